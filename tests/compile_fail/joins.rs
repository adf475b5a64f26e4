use transecs::{Index, Via, prelude::*};

#[derive(Component, Clone, PartialEq, Eq, Hash)]
struct Plain(u32);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(indexed)]
struct Cell(u32);

#[derive(Component, Clone, PartialEq, Eq)]
#[component(indexed)]
struct Unhashed(u32);

fn a_join_only_reads(world: &mut World) {
    world.iter_mut::<Via<ChildOf, &mut Plain>>();
}

fn an_indexed_component_is_immutable(world: &mut World, e: Entity) {
    world.get_mut::<Cell>(e);
}

fn only_an_indexed_component_is_found(world: &World, _: Index<Cell>) {
    world.find(&Plain(0));
}

fn main() {}
