//! The six inner loops.

use super::*;

pub fn register(r: &mut Registry) {
    each_loop!(L => {
        #[derive(Component)]
        struct A(L::State);
        #[derive(Component)]
        struct B(L::Input);

        r.add(L::NAME, "for_each", |t| {
            let (w, _) = populate(SMALL, |i| (A(L::state(i)), B(L::input(i))));
            t.repeat(|| (&mut view_mut::<A>(&w), &view::<B>(&w)).iter().for_each(|(a, b)| L::step(&mut a.0, &b.0)));
            sum(&w, |a: &A| L::digest(&a.0))
        });
    });
}
