//! The six inner loops.

use super::*;

pub fn register(r: &mut Registry) {
    each_loop!(L => {
        // A component that owns memory has to have a `Default`.
        #[derive(Component, Default)]
        struct A(L::State);
        #[derive(Component)]
        struct B(L::Input);

        fn run(t: &mut Timer, pass: impl Fn(&Query<(&'static mut A, &'static B)>)) -> u64 {
            let w = World::new();
            (0..SMALL).for_each(|i| _ = w.entity().set(A(L::state(i))).set(B(L::input(i))));
            let q = w.query::<(&mut A, &B)>().set_cached().build();
            t.repeat(|| pass(&q));
            sum!(w, a: A => L::digest(&a.0))
        }
        r.add(L::NAME, "each", |t| run(t, |q| q.each(|(a, b)| L::step(&mut a.0, &b.0))));
        r.add(L::NAME, "run", |t| {
            run(t, |q| {
                q.run(|mut it| {
                    while it.next() {
                        let (mut a, b) = (it.field_mut::<A>(0), it.field::<B>(1));
                        zip_each(a.as_mut_slice(), b.as_slice(), |a, b| L::step(&mut a.0, &b.0));
                    }
                })
            })
        });
    });
}
