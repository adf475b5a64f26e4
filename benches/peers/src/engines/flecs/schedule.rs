//! Systems and threads.

use super::*;

pub fn register(r: &mut Registry) {
    r.add("schedule_empty_100", "pipeline", |t| {
        let w = World::new();
        (0..100).for_each(|_| _ = w.system::<()>().run(|mut it| while it.next() {}));
        t.repeat(|| _ = w.progress_time(1.0));
        0
    });
    r.add("schedule_small", "pipeline", |t| {
        let w = World::new();
        eights(&w, SCHEDULED);
        macro_rules! accumulate {
            ($($A:ident $B:ident),*) => {$(
                w.system::<(&mut $A, &$B)>().run(|mut it| {
                    while it.next() {
                        zip_each(it.field_mut::<$A>(0).as_mut_slice(), it.field::<$B>(1).as_slice(), |a, b| a.0 += b.0);
                    }
                });
            )*};
        }
        for _ in 0..5 {
            accumulate!(C0 C4, C1 C5, C2 C6, C3 C7);
        }
        t.repeat(|| _ = w.progress_time(1.0));
        let mut total = 0;
        w.new_query::<(&C0, &C1, &C2, &C3)>().each(|c| total += bits(c.0.0) + bits(c.1.0) + bits(c.2.0) + bits(c.3.0));
        total
    });
    r.add("par_heavy", "par_each", |t| {
        let w = World::new();
        bodies(&w, SCHEDULED);
        w.set_threads(2);
        w.system::<&mut Mat>().par_each(|m| heavy(&mut m.0));
        t.repeat(|| _ = w.progress_time(1.0));
        sum!(w, m: Mat => matrix_digest(&m.0))
    });
}
