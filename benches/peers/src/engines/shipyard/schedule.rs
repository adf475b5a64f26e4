//! Systems and threads.

use super::*;

pub fn register(r: &mut Registry) {
    fn pool(threads: usize) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
    }
    /// Runs from inside the pool, so that no run pays to wake a thread and wait for it.
    fn run(t: &mut Timer, w: &World, threads: usize, workload: Workload) {
        workload.add_to_world(w).unwrap();
        pool(threads).install(|| t.repeat(|| w.run_default_workload().unwrap()));
    }
    for (variant, threads) in [("one_thread", 1), ("two_threads", 2)] {
        r.add("schedule_empty_100", variant, move |t| {
            run(t, &World::new(), threads, (0..100).fold(Workload::new("empty"), |all, _| all.with_system(|| {})));
            0
        });
        r.add("schedule_small", variant, move |t| {
            let (w, _) = populate(SCHEDULED, eight);
            let mut all = Workload::new("small");
            macro_rules! accumulate {
                ($($A:ident $B:ident),*) => {$(
                    all = all.with_system(|mut a: ViewMut<$A>, b: View<$B>| (&mut a, &b).iter().for_each(|(a, b)| a.0 += b.0));
                )*};
            }
            for _ in 0..5 {
                accumulate!(C0 C4, C1 C5, C2 C6, C3 C7);
            }
            run(t, &w, threads, all);
            let c = w.borrow::<(View<C0>, View<C1>, View<C2>, View<C3>)>().unwrap();
            (&c.0, &c.1, &c.2, &c.3).iter().map(|c| bits(c.0.0) + bits(c.1.0) + bits(c.2.0) + bits(c.3.0)).sum()
        });
    }
    r.add("par_heavy", "par_iter", |t| {
        let (w, _) = populate(SCHEDULED, body);
        pool(2).install(|| t.repeat(|| (&mut view_mut::<Mat>(&w)).par_iter().for_each(|m| heavy(&mut m.0))));
        sum(&w, |m: &Mat| matrix_digest(&m.0))
    });
}
