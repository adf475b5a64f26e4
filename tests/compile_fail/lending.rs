use transecs::prelude::*;

#[derive(Component)]
struct Mass(u32);

fn an_end_outlives_its_call(mut view: View<&mut Mass>) {
    let mut kept = Vec::new();
    view.for_each_link_mut::<ChildOf>(|_, target| kept.push(target));
}

fn an_ancestor_outlives_its_call(mut view: View<&mut Mass>) {
    let mut kept = Vec::new();
    view.cascade_from::<ChildOf>([], |above, _| kept.push(above));
}

fn a_key_keeps_what_it_read(mut view: View<&mut Mass>) {
    let mut kept = Vec::new();
    view.sorted_by_key(|mass| kept.push(mass));
}

fn sorted_items_outlive_another_borrow(mut view: View<&mut Mass>) {
    let first = view.sorted_by_key(|mass| mass.0).next();
    view.iter().count();
    drop(first);
}

fn main() {}
