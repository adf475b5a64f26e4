//! Change detection.

use super::*;

pub fn register(r: &mut Registry) {
    /// Sums the rows whose tick is new, column by column, skipping columns the summary tick clears.
    fn scan<S: Scalar, const ADDED: bool>(q: &mut QueryState<Ref<'static, S>>, w: &World) -> u64 {
        let mut total = 0;
        for column in q.contiguous_iter(w).unwrap() {
            let (values, ticks) = ContiguousRef::split(column);
            if ticks.summary_tick_is_changed() != Some(false) {
                let (last, now) = (ticks.last_run(), ticks.this_run());
                let row = |(v, tick): (&S, &Tick)| bits(v.get()) * tick.is_newer_than(last, now) as u64;
                total += values.iter().zip(if ADDED { ticks.added() } else { ticks.changed() }).map(row).sum::<u64>();
            }
        }
        total
    }
    fn filter<S: Scalar, F: QueryFilter>(q: &mut QueryState<&'static S, F>, w: &World) -> u64 {
        q.iter(w).fold(0, |total, v| total + bits(v.get()))
    }
    fn detect<S: Scalar, D: QueryData, F: QueryFilter>(
        t: &mut Timer,
        (mut w, ids): (World, Vec<Entity>),
        written: usize,
        read: impl Fn(&mut QueryState<D, F>, &World) -> u64,
    ) -> u64 {
        let (mut q, written) = (w.query_filtered(), subset(ids.len(), written));
        for pass in t.passes() {
            w.clear_trackers();
            written.iter().for_each(|&i| *w.get_mut(ids[i]).unwrap() = S::new(scalar(i, pass)));
            t.time(|| read(&mut q, &w));
        }
        0
    }
    fn one_table<S: Scalar>() -> (World, Vec<Entity>) {
        populate(MEDIUM, |i| S::new(scalar(i, 0)))
    }
    fn hundred_tables<S: Scalar>() -> (World, Vec<Entity>) {
        fragmented(LARGE, |i| S::new(scalar(i, 0)), |i| i / 1000)
    }
    fn added<S: Scalar, D: QueryData, F: QueryFilter>(
        t: &mut Timer,
        read: impl Fn(&mut QueryState<D, F>, &World) -> u64,
    ) -> u64 {
        let mut w = one_table::<S>().0;
        let mut q = w.query_filtered();
        t.time(|| read(&mut q, &w));
        0
    }

    for (name, n) in CHANGED_SHARES {
        r.add(name, "filter", move |t| detect::<Data, _, _>(t, one_table::<Data>(), n, filter::<Data, Changed<Data>>));
        r.add(name, "summary_scan", move |t| {
            detect::<Summarised, _, _>(t, one_table::<Summarised>(), n, scan::<Summarised, false>)
        });
    }
    r.add("none_changed_100_tables", "filter", |t| {
        detect::<Data, _, _>(t, hundred_tables::<Data>(), 0, filter::<Data, Changed<Data>>)
    });
    r.add("none_changed_100_tables", "summary_scan", |t| {
        detect::<Summarised, _, _>(t, hundred_tables::<Summarised>(), 0, scan::<Summarised, false>)
    });
    r.add("all_added", "filter", |t| added::<Data, _, _>(t, filter::<Data, Added<Data>>));
    r.add("all_added", "summary_scan", |t| added::<Summarised, _, _>(t, scan::<Summarised, true>));

    macro_rules! tracked_write {
        ($P:ident, $run:expr) => {
            |t| {
                let w = &mut populate(SMALL, |i| ($P(pos(i)), Vel(vel(i)))).0;
                w.clear_trackers();
                queried::<(&mut $P, &Vel)>(t, w, $run);
                w.query_filtered::<&$P, Changed<$P>>().iter(w).map(|p| p.0.digest()).sum()
            }
        };
        ($P:ident: $rows:literal, $columns:literal) => {
            r.add("tracked_write", $rows, tracked_write!($P, |q, w| q.iter_mut(w).for_each(|(mut p, v)| p.0 += v.0)));
            r.add(
                "tracked_write",
                $columns,
                tracked_write!($P, |q, w| {
                    q.contiguous_iter_mut(w).unwrap().for_each(|(mut p, v)| zip_each(&mut p, v, |p, v| p.0 += v.0))
                }),
            );
        };
    }
    tracked_write!(Pos: "for_each", "contiguous");
    tracked_write!(SummarisedPos: "summary_for_each", "summary_contiguous");
}
