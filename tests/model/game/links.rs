//! Actions that make, break, reorder and write links.

use super::play::{Actions, Game};
use super::types::*;
use transecs::*;

pub fn actions(actions: &mut Actions) {
    any::<ChildOf>(actions);
    any::<Likes>(actions);
    any::<CarriedBy>(actions);
    any::<Envies>(actions);
    with_values::<Likes>(actions);
    with_values::<CarriedBy>(actions);
    actions.add::<Likes>(&[("more than a short list of", |game| {
        let (hub, outwards) = (game.entity(), game.below(2) == 0);
        for other in Vec::from_iter(game.world.iter::<(Entity, &Crowd)>().map(|it| it.0).take(35)) {
            let ((source, target), likes) = (if outwards { (hub, other) } else { (other, hub) }, game.value::<Likes>());
            game.call(|world| world.relate(source, likes, target));
        }
    })]);
    actions.add::<Id>(&[
        ("add a pair", |game| {
            let (entity, pair) = (game.entity(), pair(game));
            game.call(|world| world.add_id(entity, pair));
        }),
        ("remove a pair", |game| {
            let pair = pair(game);
            let entity = game.among(game.world.each(pair).collect());
            game.call(|world| world.remove_id(entity, pair));
        }),
        ("remove any target", |game| {
            let any = Id::any_target(game.book().relations[game.below(2)]);
            let entity = game.among(game.world.each(any).collect());
            game.call(|world| world.remove_id(entity, any));
        }),
        ("replace a relation", |game| {
            let (nth, source, book) = (game.below(2), game.entity(), game.book());
            let new = game.world.spawn(());
            game.world.resource_mut::<Book>().unwrap().relations[nth] = new;
            game.call(|world| {
                world.despawn(book.relations[nth]).and(world.add_id(source, Id::pair(new, book.tags[0])))
            });
        }),
    ]);
}

fn pair(game: &mut Game) -> Id {
    let book = game.book();
    Id::pair(game.one_of(&book.relations), game.one_of(&book.tags))
}

/// The ends of a link, if there is any.
fn link<R: Relation>(game: &mut Game) -> (Entity, Entity) {
    let sources = game.world.iter::<(Entity, Targets<R>, Has<Disabled>)>().map(|it| it.0);
    let hosts = game.hosts.into_iter().filter(|&host| game.world.target::<R>(host).is_some());
    let source = game.among(sources.chain(hosts).collect());
    (source, game.among(game.world.targets::<R>(source).collect()))
}

fn any<R: Relation + Number>(actions: &mut Actions) {
    actions.add::<R>(&[
        ("relate", |game| {
            let (source, value, target) = (game.entity(), game.value::<R>(), game.entity());
            game.call(|world| world.relate(source, value, target));
        }),
        ("relate again", |game| {
            let ((source, target), value) = (link::<R>(game), game.value::<R>());
            game.call(|world| world.relate(source, value, target));
        }),
        ("relate those who have links", |game| {
            let (source, value, target) = (link::<R>(game).0, game.value::<R>(), link::<R>(game).1);
            game.call(|world| world.relate(source, value, target));
        }),
        ("spawn_linked", |game| {
            let (health, value, target) = (game.value::<Health>(), game.value::<R>(), game.entity());
            game.make(|world| world.spawn_linked(health, value, target));
        }),
        ("unrelate", |game| {
            let (source, target) = link::<R>(game);
            game.call(|world| world.unrelate::<R>(source, target));
        }),
        ("unrelate_all", |game| {
            let source = link::<R>(game).0;
            game.call(|world| world.unrelate_all::<R>(source));
        }),
        ("despawn a source of", |game| {
            let source = link::<R>(game).0;
            game.call(|world| world.despawn(source));
        }),
        ("reorder_source", |game| {
            let (source, target) = link::<R>(game);
            let position = game.below(game.world.sources::<R>(target).count().max(1));
            game.call(|world| world.reorder_source::<R>(target, source, position));
        }),
        ("sort_sources_by_key", |game| {
            let (target, mask) = (link::<R>(game).1, game.number());
            game.call(|world| {
                world.sort_sources_by_key::<R, _>(target, |_, source| super::log::bits(source) as u32 ^ mask)
            });
        }),
    ]);
}

fn with_values<R: Relation + Number>(actions: &mut Actions) {
    actions.add::<R>(&[
        ("link_mut", |game| {
            let ((source, target), by) = (link::<R>(game), game.number());
            game.call(|world| world.link_mut::<R>(source, target).map(|value| stir(value, by)));
        }),
        ("iter_mut", |game| {
            let by = game.number();
            let (query, world) = game.query::<TargetsMut<R>>();
            query.iter_mut(world).flatten().for_each(|link| stir(link.1, by));
        }),
        ("get_mut in a view", |game| {
            let (source, by) = (link::<R>(game).0, game.number());
            let (query, world) = game.query::<TargetsMut<R>>();
            query.view_mut(world).get_mut(source).into_iter().flatten().for_each(|link| stir(link.1, by));
        }),
        ("fetch_mut", |game| {
            let (source, by) = (link::<R>(game).0, game.number());
            game.call(|world| world.fetch_mut::<TargetsMut<R>>(source).map(|it| it.for_each(|link| stir(link.1, by))));
        }),
    ]);
}
