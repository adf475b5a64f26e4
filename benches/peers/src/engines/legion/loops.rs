//! The six inner loops.

use super::*;

pub fn register(r: &mut Registry) {
    each_loop!(L => {
        struct A(L::State);
        struct B(L::Input);

        fn run(t: &mut Timer, mut pass: impl FnMut(&mut World)) -> u64 {
            let mut w = populate(SMALL, |i| (A(L::state(i)), B(L::input(i)))).0;
            t.repeat(|| pass(&mut w));
            sum(&w, |a: &A| L::digest(&a.0))
        }
        r.add(L::NAME, "for_each", |t| {
            let mut q = <(&mut A, &B)>::query();
            run(t, |w| q.for_each_mut(w, |(a, b)| L::step(&mut a.0, &b.0)))
        });
        r.add(L::NAME, "chunks", |t| {
            let mut q = <(&mut A, &B)>::query();
            run(t, |w| {
                for chunk in q.iter_chunks_mut(w) {
                    let (a, b) = chunk.into_components();
                    zip_each(a, b, |a, b| L::step(&mut a.0, &b.0));
                }
            })
        });
    });
}
