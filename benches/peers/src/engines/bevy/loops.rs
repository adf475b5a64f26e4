//! The six inner loops.

use super::*;

pub fn register(r: &mut Registry) {
    each_loop!(L => {
        #[derive(Component)]
        struct A(L::State);
        #[derive(Component)]
        struct B(L::Input);

        fn run(t: &mut Timer, pass: impl Fn(&mut QueryState<(&'static mut A, &'static B)>, &mut World)) -> u64 {
            let w = &mut populate(SMALL, |i| (A(L::state(i)), B(L::input(i)))).0;
            queried(t, w, pass);
            sum(w, |a: &A| L::digest(&a.0))
        }
        r.add(L::NAME, "for_each_bypass", |t| {
            run(t, |q, w| q.iter_mut(w).for_each(|(mut a, b)| L::step(&mut a.bypass_change_detection().0, &b.0)))
        });
        r.add(L::NAME, "contiguous_bypass", |t| {
            run(t, |q, w| {
                for (mut a, b) in q.contiguous_iter_mut(w).unwrap() {
                    zip_each(a.bypass_change_detection(), b, |a, b| L::step(&mut a.0, &b.0));
                }
            })
        });
    });
}
