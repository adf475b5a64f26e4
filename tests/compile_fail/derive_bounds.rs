// A type that does not fit its derive is an error at that type.
use std::rc::Rc;
use transecs::prelude::*;

#[derive(Component)]
struct Shared(Rc<u32>);

#[derive(Relation)]
struct Counted(std::cell::Cell<u32>);

#[derive(Component)]
#[component(clone)]
struct NotClone;

#[derive(Component)]
struct NoDefault;

#[derive(Component)]
#[component(requires(NoDefault))]
struct Needy;

struct Plain;

#[derive(Bundle)]
struct Body {
    fine: NoDefault,
    wrong: Plain,
}

#[derive(QueryData)]
struct Drawn<'a> {
    fine: &'a NoDefault,
    wrong: NoDefault,
}

fn main() {}

// A marked field must say where its handles are.
struct Threat(Entity);

#[derive(Component)]
struct Aggro(#[component(entities)] Vec<Threat>);
