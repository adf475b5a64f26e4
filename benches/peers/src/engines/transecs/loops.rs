//! The six inner loops. Only `for_each` hands its loop to the library, which may pick an AVX2 copy of it; `for` and
//! `chunks` are compiled here, for the baseline target.

use super::*;

pub fn register(r: &mut Registry) {
    each_loop!(L => {
        #[derive(Component)]
        struct A(L::State);
        #[derive(Component)]
        struct B(L::Input);

        fn run(t: &mut Timer, pass: impl Fn(&mut Query<(&'static mut A, &'static B)>, &mut World)) -> u64 {
            let (mut w, mut q) = (populate(SMALL, |i| (A(L::state(i)), B(L::input(i)))).0, Query::new());
            t.repeat(|| pass(&mut q, &mut w));
            sum(&w, |a: &A| L::digest(&a.0))
        }
        r.add(L::NAME, "for_each", |t| run(t, |q, w| q.iter_mut(w).for_each(|(a, b)| L::step(&mut a.0, &b.0))));
        r.add(L::NAME, "for", |t| {
            run(t, |q, w| {
                for (a, b) in q.iter_mut(w) {
                    L::step(&mut a.0, &b.0);
                }
            })
        });
        r.add(L::NAME, "chunks", |t| {
            run(t, |q, w| {
                for (a, b) in q.view_mut(w).chunks_mut() {
                    zip_each(a, b, |a, b| L::step(&mut a.0, &b.0));
                }
            })
        });
    });
}
