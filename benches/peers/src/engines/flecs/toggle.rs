//! A component that comes and goes.

use super::*;

pub fn register(r: &mut Registry) {
    /// The component stays on every entity; a bit says whether queries see it.
    fn all_disabled(w: &World, spawn: impl Fn() -> Vec<Entity>) -> Vec<Entity> {
        w.component::<Status>().add_trait::<flecs::CanToggle>();
        let ids = spawn();
        each(w, &ids, |e| _ = e.set(Status(0.0)).disable(Status::id()));
        ids
    }
    fn enable(e: EntityView) {
        e.set(Status(1.0)).enable(Status::id());
    }
    for (variant, storage) in STORAGES {
        r.add("toggle", variant, move |t| {
            let w = storage.world::<Status>();
            let ids = eights(&w, SMALL);
            t.repeat(|| {
                each(&w, &ids, set_status);
                each(&w, &ids, remove_status);
            });
            count(&w, &ids, has_status)
        });
        r.add("first_insert", variant, move |t| {
            let w = storage.world::<Status>();
            let ids = eights(&w, SMALL);
            t.time(|| each(&w, &ids, set_status));
            count(&w, &ids, has_status)
        });
    }
    r.add("toggle", "can_toggle", |t| {
        let w = World::new();
        let ids = all_disabled(&w, || eights(&w, SMALL));
        t.repeat(|| {
            each(&w, &ids, enable);
            each(&w, &ids, |e| _ = e.disable(Status::id()));
        });
        count(&w, &ids, |e| e.is_enabled(Status::id()))
    });

    fn give(w: &World, ids: &[Entity], n: usize, f: fn(EntityView)) {
        subset(LARGE, n).into_iter().for_each(|i| f(w.entity_from_id(ids[i])));
    }
    fn run(t: &mut Timer, w: &World) -> u64 {
        let q = w.query::<(&mut Pos, &Status)>().set_cached().build();
        t.repeat(|| q.each(|(p, s)| p.0.x += s.0));
        pos_digest(w)
    }
    for (name, n) in STATUS_SHARES {
        pairwise!(r, name, |w| give(w, &movers(w, LARGE), n, set_status), |p, s: Status| p.0.x += s.0);
        r.add(name, "dont_fragment", move |t| {
            let w = Storage::DontFragment.world::<Status>();
            give(&w, &movers(&w, LARGE), n, set_status);
            run(t, &w)
        });
        r.add(name, "can_toggle", move |t| {
            let w = World::new();
            give(&w, &all_disabled(&w, || movers(&w, LARGE)), n, enable);
            run(t, &w)
        });
    }
}
