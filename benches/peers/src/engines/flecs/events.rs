//! Messages, hooks and observers.

use super::*;

pub fn register(r: &mut Registry) {
    // Flecs has no message buffer: each message is delivered to an observer as it is sent.
    for (name, n) in MESSAGE_COUNTS {
        r.add(name, "emit", move |t| {
            let w = World::new();
            let sink = mover(&w, 0);
            w.observer::<Note, &Pos>().each_iter(|it, _, _| tally(payload_digest(&it.param().0)));
            take_tally();
            t.repeat(|| {
                (0..n).for_each(|i| w.event().add(Pos::id()).entity(sink).emit(&Note(payload(i))));
                take_tally()
            });
            0
        });
    }
    for (variant, storage) in [TABLE, DONT_FRAGMENT] {
        r.add("hook_add_remove", variant, move |t| {
            let w = storage.world::<Status>();
            w.component::<Status>().on_add(|_, _| tally(1)).on_remove(|_, _| tally(3));
            let ids = movers(&w, SMALL);
            take_tally();
            t.repeat(|| {
                each(&w, &ids, set_status);
                each(&w, &ids, remove_status);
            });
            take_tally()
        });
    }

    // Flecs propagates events the other way, from the root to its descendants.
    r.add("observer_propagate", "native_down", |t| {
        let w = World::new();
        let chain = movers(&w, DEPTH);
        chain.windows(2).for_each(|pair| _ = w.entity_from_id(pair[1]).child_of(pair[0]));
        let root = w.entity_from_id(chain[0]).set(Data(0.0));
        w.observer::<Bubble, &Data>().term_at(0).self_().up().each(|_| tally(1));
        take_tally();
        t.repeat(|| w.event().add(Data::id()).entity(root).emit(&Bubble));
        take_tally()
    });
}
