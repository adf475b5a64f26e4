//! Actions that write values in place, by each path that lends a `&mut`.

use super::log::bits;
use super::play::{Actions, Game};
use super::scripts::by_chunks;
use super::types::*;
use transecs::*;

pub fn actions(actions: &mut Actions) {
    macro_rules! each {
        ($list:ident: $($name:ident)*) => { $($list::<$name>(actions);)* };
    }
    each!(by_world: Position Health Plan Name Burn Chill Cargo Route);
    each!(resource: Score Weather Novelty);
    each!(by_view: Burn Chill Cargo Route);
    each!(by_threads: Cargo);
    each!(by_chunks: Name Burn Chill Cargo Route);
    let first_walk = actions.all.len();
    each!(by_view: Position Health);
    each!(by_threads: Position Health);
    each!(by_chunks: Position Health);

    macro_rules! chunks {
        ($($name:ident)*) => {$(
            actions.add::<$name>(&[("chunks_mut", |game| {
                let (by, runs) = (game.number(), game.one_of(&[1, usize::MAX]));
                let (query, world) = game.query::<(Entity, &mut $name)>();
                let mut view = query.view_mut(world);
                // Where a run ends is not promised, but the first row of all is in the first run.
                match runs {
                    1 if !<$name as Component>::Mode::TRACKED => {
                        view.chunks_mut().next().into_iter().for_each(|run| stir(&mut run.1[0], by));
                    }
                    _ => view.chunks_mut().for_each(|run| run.1.iter_mut().for_each(|value| stir(value, by))),
                }
            })]);
        )*};
    }
    chunks!(Position Health);
    actions.walks = first_walk..actions.all.len();
    chunks!(Burn Chill Cargo Route);

    macro_rules! tracked {
        ($($name:ident)*) => {$(
            actions.add::<$name>(&[
                ("bypass", |game| {
                    let entity = game.holder::<$name>();
                    game.call(|world| world.get_mut::<$name>(entity).map(|mut value| hide(value.bypass())));
                }),
                ("bypass in a loop", |game| {
                    let chosen = game.some();
                    let (query, world) = game.query::<(Entity, &mut $name)>();
                    query.iter_mut(world).filter(|it| chosen(it.0)).for_each(|mut it| hide(it.1.bypass()));
                }),
                ("bypass in a view", |game| {
                    let entity = game.holder::<$name>();
                    let (query, world) = game.query::<(Entity, &mut $name)>();
                    _ = query.view_mut(world).get_mut(entity).map(|mut it| hide(it.1.bypass()));
                }),
                ("set_changed", |game| {
                    let entity = game.holder::<$name>();
                    game.call(|world| world.get_mut::<$name>(entity).map(|mut value| value.set_changed()));
                }),
                ("into_inner", |game| {
                    let (entity, by) = (game.holder::<$name>(), game.number());
                    game.call(|world| world.get_mut::<$name>(entity).map(|value| stir(value.into_inner(), by)));
                }),
            ]);
        )*};
    }
    tracked!(Health Chill Route);

    actions.add::<Score>(&[("bypass", |game| {
        game.call(|world| world.resource_mut::<Score>().map(|mut score| hide(score.bypass())));
    })]);
    actions.add::<Flag>(&[("get_mut", get_mut::<Flag>)]);
    actions.add::<Option<()>>(&[
        ("iter_mut", |game| {
            let (chosen, by) = (game.some(), game.number());
            let (query, world) = game.query::<(Entity, Option<&mut Plan>, Option<&mut Cargo>)>();
            for (_, plan, cargo) in query.iter_mut(world).filter(|it| chosen(it.0)) {
                plan.into_iter().for_each(|plan| stir(plan, by));
                cargo.into_iter().for_each(|cargo| stir(cargo, by));
            }
        }),
        ("get_mut in a view", |game| {
            let (entity, by) = (game.holder::<Plan>(), game.number());
            let (query, world) = game.query::<(Entity, Option<&mut Plan>, Option<&mut Cargo>)>();
            _ = query.view_mut(world).get_mut(entity).map(|it| it.1.map(|plan| stir(plan, by)));
        }),
    ]);
    actions.add::<Derived>(&[("iter_mut", |game| {
        let by = game.number();
        let (query, world) = game.query::<Derived>();
        query.iter_mut(world).for_each(|it| stir(it.plan, by + it.above.get() % 100));
    })]);
    actions.add::<Id>(&[("iter_mut with", |game| {
        let (book, by) = (game.book(), game.number());
        let ids = [book.tags[0].into(), Id::pair(book.relations[0], book.tags[0]), Id::any_target(book.relations[1])];
        let mut query = Query::<(Entity, &mut Position), Without<Statue>>::new().with_id(game.one_of::<Id>(&ids));
        game.log.list::<Id>("written", query.iter_mut(&mut game.world).map(|it| (it.0, stirred(it.1, by))));
    })]);
    actions.add::<Key<String>>(&[
        ("get_key_mut", |game| {
            let Ok(key) = game.world.key::<String>(KEYS[0]) else { return };
            let (entity, number) = (game.among(game.world.each(key).collect()), game.number());
            game.call(|world| world.get_key_mut(entity, key).map(|value| *value = number.to_string()));
        }),
        ("iter_key_mut", |game| {
            let Ok(key) = game.world.key::<String>(KEYS[0]) else { return };
            let (count, number) = (game.one_of(&[1, usize::MAX]), game.number());
            game.world.iter_key_mut(key).take(count).for_each(|it| *it.1 = number.to_string());
        }),
    ]);
}

#[derive(QueryData)]
struct Derived<'a> {
    plan: &'a mut Plan,
    above: Up<ChildOf, &'a Position>,
}

fn hide<T: Number>(value: &mut T) {
    *value = T::new(value.get().wrapping_add(HIDDEN));
}

fn stirred<T: Number>(value: &mut T, by: u32) -> u64 {
    stir(value, by);
    value.get().into()
}

fn get_mut<T: Value + Mutable>(game: &mut Game) {
    let (entity, by) = (game.holder::<T>(), game.number());
    game.call(|world| world.get_mut::<T>(entity).map(|mut value| stir(&mut *value, by)));
}

fn by_world<T: Value + Mutable>(actions: &mut Actions) {
    actions.add::<T>(&[
        ("get_mut", get_mut::<T>),
        ("fetch_mut", |game| {
            let (entity, by) = (game.holder::<T>(), game.number());
            game.call(|world| world.fetch_mut::<&mut T>(entity).map(|mut value| stir(&mut *value, by)));
        }),
        ("uncached iter_mut", |game| {
            let (chosen, by, in_a_loop) = (game.some(), game.number(), game.below(2) == 0);
            game.disturbed = true;
            let mut items = game.world.iter_mut::<(Entity, &mut T)>();
            let write = |(entity, mut value): (Entity, Write<'_, T>)| _ = chosen(entity).then(|| stir(&mut *value, by));
            if in_a_loop { std::iter::from_fn(|| items.next()).for_each(write) } else { items.for_each(write) }
        }),
    ]);
}

/// Runs `write` on a view of every `T`, with a holder, a choice of entities and a number.
fn in_view<T: Value + Mutable>(
    game: &mut Game,
    write: fn(View<'_, (Entity, &'static mut T), Without<Statue>>, Entity, &(dyn Fn(Entity) -> bool + Sync), u32),
) {
    let (entity, chosen, by) = (game.holder::<T>(), game.some(), game.number());
    let (query, world) = game.query();
    write(query.view_mut(world), entity, &chosen, by);
}

fn by_view<T: Value + Mutable>(actions: &mut Actions) {
    actions.add::<T>(&[
        ("a loop over", |game| {
            in_view::<T>(game, |view, _, chosen, by| {
                for (entity, mut value) in view {
                    chosen(entity).then(|| stir(&mut *value, by));
                }
            });
        }),
        ("the first of", |game| {
            in_view::<T>(game, |mut view, _, _, by| _ = view.iter_mut().next().map(|mut it| stir(&mut *it.1, by)));
        }),
        ("for_each", |game| {
            in_view::<T>(game, |mut view, _, chosen, by| {
                view.iter_mut().for_each(|mut it| _ = chosen(it.0).then(|| stir(&mut *it.1, by)));
            });
        }),
        ("get_mut in a view", |game| {
            in_view::<T>(game, |mut view, entity, _, by| _ = view.get_mut(entity).map(|mut it| stir(&mut *it.1, by)));
        }),
        ("get_mut in a query", |game| {
            let (entity, by) = (game.holder::<T>(), game.number());
            let (query, world) = game.query::<(Entity, &mut T)>();
            _ = query.get_mut(world, entity).map(|mut it| stir(&mut *it.1, by));
        }),
        ("single_mut", |game| {
            let (tag, by) = (game.book().tags[game.below(3)], game.number());
            let mut query = Query::<(Entity, &mut T), Without<Statue>>::new().with_id(tag);
            _ = query.single_mut(&mut game.world).map(|mut it| stir(&mut *it.1, by));
        }),
        ("get_disjoint_mut", |game| {
            in_view::<T>(game, |mut view, entity, _, by| {
                let other = view.iter().last().map_or(entity, |it| it.0);
                view.get_disjoint_mut([entity, other]).into_iter().flatten().for_each(|mut it| stir(&mut *it.1, by));
            });
        }),
        ("for_each_many_mut", |game| {
            in_view::<T>(game, |mut view, entity, _, by| {
                view.for_each_many_mut([entity; 2], |mut it| stir(&mut *it.1, by));
            });
        }),
        ("for_each_pair_mut", |game| {
            in_view::<T>(game, |mut view, _, _, _| {
                let first = view.iter().next().map(|it| it.0);
                view.for_each_pair_mut(|a, mut b| _ = (Some(a.0) == first).then(|| stir(&mut *b.1, a.1.get())));
            });
        }),
        ("for_each_link_mut", |game| {
            in_view::<T>(game, |mut view, _, _, by| {
                view.for_each_link_mut::<Likes>(|mut source, mut target| {
                    stir(&mut *source.1, by);
                    stir(&mut *target.1, source.1.get());
                });
            });
        }),
        ("cascade", |game| {
            in_view::<T>(game, |mut view, _, _, _| {
                view.cascade::<ChildOf>(|parent, mut it| _ = parent.map(|above| stir(&mut *it.1, above.0.index())));
            });
        }),
        ("cascade_from", |game| {
            in_view::<T>(game, |mut view, root, _, by| {
                view.cascade_from::<ChildOf>([root], |_, mut it| stir(&mut *it.1, by));
            });
        }),
        ("sorted_by_key", |game| {
            in_view::<T>(game, |mut view, _, _, by| {
                view.sorted_by_key(|it| it.0.index() % 5).take(3).for_each(|mut it| stir(&mut *it.1, by));
            });
        }),
    ]);
}

fn by_threads<T: Value + Mutable>(actions: &mut Actions) {
    actions.add::<T>(&[
        #[cfg(feature = "parallel")]
        ("par_iter_mut", |game| {
            use rayon::iter::ParallelIterator;
            in_view::<T>(game, |mut view, _, chosen, by| {
                view.par_iter_mut().for_each(|mut it| _ = chosen(it.0).then(|| stir(&mut *it.1, by)));
            });
        }),
    ]);
}

fn resource<T: Value + Mutable>(actions: &mut Actions) {
    actions.add::<T>(&[
        ("take_resource", |game| _ = game.call(World::take_resource::<T>)),
        ("insert_resource", |game| {
            let value = game.value::<T>();
            game.world.insert_resource(value);
        }),
        ("resource_mut", |game| {
            let by = game.number();
            game.call(|world| world.resource_mut::<T>().map(|mut value| stir(&mut *value, by)));
        }),
        ("ResMut", |game| {
            let by = game.number();
            game.call(|world| world.run(|mut value: ResMut<T>| stir(&mut *value, by)));
        }),
        ("a value on the entity of", |game| {
            let (host, health) = (game.world.component::<T>(), game.value::<Health>());
            let (held, likes) =
                (game.world.get::<Health>(host).map_or(0, Health::get), game.world.target::<Likes>(host));
            game.log.numbers::<T>("on the type", [held.into(), likes.map_or(1, bits)]);
            let target = game.entity();
            game.call(|world| world.insert(host, health).and(world.relate(host, Likes::new(held), target)));
        }),
    ]);
}
