//! The six inner loops.

use super::*;

pub fn register(r: &mut Registry) {
    each_loop!(L => {
        struct A(L::State);
        struct B(L::Input);

        fn run(t: &mut Timer, pass: impl Fn(&mut World)) -> u64 {
            let mut w = populate(SMALL, |i| (A(L::state(i)), B(L::input(i)))).0;
            t.repeat(|| pass(&mut w));
            sum(&w, |a: &A| L::digest(&a.0))
        }
        r.add(L::NAME, "for_each", |t| {
            run(t, |w| w.query_mut::<(&mut A, &B)>().into_iter().for_each(|(a, b)| L::step(&mut a.0, &b.0)))
        });
        r.add(L::NAME, "columns", |t| {
            run(t, |w| {
                for table in w.archetypes() {
                    if let (Some(mut a), Some(b)) = (table.get::<&mut A>(), table.get::<&B>()) {
                        zip_each(&mut a, &b, |a, b| L::step(&mut a.0, &b.0));
                    }
                }
            })
        });
    });
}
