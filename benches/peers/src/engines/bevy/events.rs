//! Messages, hooks and observers.

use super::*;

#[derive(Message)]
struct Note(Payload);

#[derive(EntityEvent)]
#[entity_event(propagate, auto_propagate)]
struct Bubble {
    entity: Entity,
}

pub fn register(r: &mut Registry) {
    fn send_read(t: &mut Timer, send: impl Fn(&mut Messages<Note>)) -> u64 {
        let mut messages = Messages::default();
        let mut cursor = messages.get_cursor();
        t.repeat(|| {
            send(&mut messages);
            let total = cursor.read(std::hint::black_box(&messages)).map(|m| payload_digest(&m.0)).sum::<u64>();
            messages.update();
            total
        });
        0
    }
    for (name, n) in MESSAGE_COUNTS {
        r.add(name, "write", move |t| send_read(t, |m| (0..n).for_each(|i| _ = m.write(Note(payload(i))))));
        r.add(name, "write_batch", move |t| send_read(t, |m| _ = m.write_batch((0..n).map(|i| Note(payload(i))))));
    }

    fn hooked<S: Scalar, const OBSERVER: bool>(t: &mut Timer) -> u64 {
        let (mut w, ids) = populate(SMALL, mover);
        if OBSERVER {
            w.add_observer(|_: On<Add<S>>| tally(1));
            w.add_observer(|_: On<Remove<S>>| tally(3));
        } else {
            w.register_component_hooks::<S>().on_add(|_, _| tally(1)).on_remove(|_, _| tally(3));
        }
        take_tally();
        frames(t, &mut w, |w| {
            add_all(w, &ids, || S::new(1.0));
            remove_all::<S>(w, &ids);
        });
        take_tally()
    }
    r.add("hook_add_remove", "table", hooked::<Hooked, false>);
    r.add("hook_add_remove", "sparse", hooked::<sparse::Hooked, false>);
    r.add("hook_add_remove", "table_observer", hooked::<Hooked, true>);

    for (variant, per_entity) in [("global", false), ("per_entity", true)] {
        r.add("observer_propagate", variant, move |t| {
            let (mut w, chain) = populate(DEPTH, mover);
            chain.windows(2).for_each(|pair| _ = w.entity_mut(pair[1]).insert(ChildOf(pair[0])));
            if per_entity {
                chain.iter().for_each(|&e| _ = w.entity_mut(e).observe(|_: On<Bubble>| tally(1)));
            } else {
                w.add_observer(|_: On<Bubble>| tally(1));
            }
            w.flush();
            take_tally();
            t.repeat(|| w.trigger(Bubble { entity: chain[DEPTH - 1] }));
            take_tally()
        });
    }
}
