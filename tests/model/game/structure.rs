//! Actions that add, remove and move rows and values.

use super::log::bits;
use super::play::{Actions, EXTERNAL_IDS, Game};
use super::types::*;
use transecs::*;

pub fn actions(actions: &mut Actions) {
    macro_rules! each {
        ($list:ident: $($name:ident)*) => { $($list::<$name>(actions);)* };
    }
    each!(single: Position Health Plan Name Burn Chill Cargo Route Flag Stun Team Zone Novelty Disabled);
    each!(bulk: Position Health Name Burn Chill Cargo Stun Zone Disabled);
    actions.add::<Entity>(&[
        ("populate", populate),
        ("spawn", |game| _ = spawn(game)),
        ("spawn in a crowd", |game| {
            let bundle = (Crowd, game.value::<Position>(), game.value::<Health>());
            game.make(|world| Ok(world.spawn(bundle)));
        }),
        ("replace the last row with another", |game| {
            let Some((last, _)) = game.world.iter::<(Entity, &Crowd)>().last() else { return };
            let bundle = (Crowd, game.value::<Position>(), game.value::<Health>());
            game.make(|world| world.despawn(last).map(|()| world.spawn(bundle)));
        }),
        ("spawn_batch", |game| {
            let first = game.number();
            let spawned = game.world.spawn_batch((first..first + 3).map(|it| (Name::new(it), Route::new(it))));
            game.log.numbers::<Entity>("results", spawned.map(bits));
        }),
        ("reserve", |game| _ = game.make(|world| Ok(world.reserve()))),
        ("spawn_at", |game| {
            let handle = game.one_of(&[1, 3, 5]) << 32 | game.below(EXTERNAL_IDS as usize) as u64;
            let (entity, bundle) =
                (Entity::from_bits(handle).unwrap(), (game.value::<Health>(), game.value::<Cargo>()));
            let old = game.world.iter::<Entity>().find(|it| it.index() == entity.index());
            game.call(|world| old.map_or(Ok(()), |old| world.despawn(old)).and(world.spawn_at(entity, bundle)));
        }),
        ("despawn", |game| on_any(game, World::despawn)),
        ("spawn and despawn", |game| _ = game.call(|world| Ok(world.spawn(())).and_then(|it| world.despawn(it)))),
        ("despawn_batch", |game| {
            let entities = [game.entity(), game.entity()];
            game.call(|world| world.despawn_batch(entities));
        }),
        ("despawn_all", |game| {
            let count = Query::<(), (With<Stun>, With<Name>)>::new().despawn_all(&mut game.world);
            game.log.numbers::<usize>("results", [count as u64]);
        }),
        ("clear_entity", |game| on_any(game, World::clear_entity)),
        ("disable_tree", |game| on_any(game, World::disable_tree)),
        ("enable_tree", |game| {
            let root = game.holder::<Disabled>();
            game.call(|world| world.enable_tree(root));
        }),
        ("clone_entity", |game| on_any(game, World::clone_entity)),
        ("clone_tree", |game| on_any(game, World::clone_tree)),
        ("make a template", make_template),
        ("instantiate", |game| {
            let (template, health) = (game.book().template, game.value::<Health>());
            game.make(|world| world.instantiate(template, health));
        }),
        ("take_entity", |game| {
            let entity = game.entity();
            game.make(|world| world.take_entity(entity).map(|mut builder| world.spawn_built(&mut builder)));
        }),
        ("insert_built", |game| {
            let (entity, mut builder) = (game.entity(), builder(game));
            game.call(|world| world.insert_built(entity, &mut builder));
        }),
        ("insert_built over values", |game| {
            let (entity, mut builder) = (game.holder::<Position>(), EntityBuilder::new());
            builder.add(game.value::<Position>());
            game.call(|world| world.insert_built(entity, &mut builder));
        }),
        ("insert a bundle over values", |game| {
            let (entity, bundle) = (game.holder::<Crowd>(), (game.value::<Position>(), game.value::<Burn>()));
            game.call(|world| world.insert(entity, bundle));
        }),
        ("insert what requires", |game| {
            let (entity, aim) = (game.entity(), Aim(game.among(Vec::new())));
            game.call(|world| world.insert(entity, aim));
        }),
        ("insert what requires over a value", |game| {
            let (entity, aim) = (game.holder::<Aim>(), Aim(game.among(Vec::new())));
            game.call(|world| world.insert(entity, aim));
        }),
        ("append", |game| append(game, 3)),
        ("append or despawn a horde", |game| {
            let mut horde = Query::<(), (With<Crowd>, With<Plan>)>::new();
            if horde.despawn_all(&mut game.world) < 100 {
                append(game, 130);
            }
        }),
        ("compact", |game| game.world.compact()),
    ]);
    actions.add::<Id>(&[
        ("add a tag", |game| {
            let (entity, tag) = (game.entity(), game.book().tags[game.below(3)]);
            game.call(|world| world.add_id(entity, tag));
        }),
        ("remove a tag", |game| {
            let tag = game.book().tags[game.below(3)];
            let entity = game.among(game.world.each(tag).collect());
            game.call(|world| world.remove_id(entity, tag));
        }),
        ("replace a tag", |game| {
            let (nth, holder) = (game.below(3), game.entity());
            let (old, new) = (game.book().tags[nth], game.world.spawn(()));
            game.world.resource_mut::<Book>().unwrap().tags[nth] = new;
            game.call(|world| world.despawn(old).and(world.add_id(holder, new)));
        }),
        ("despawn the holders and then the tag", |game| {
            let tag = game.book().tags[2];
            game.call(|world| world.despawn_batch(Vec::from_iter(world.each(tag).chain([tag]))));
        }),
        ("add a component by its", |game| {
            let (entity, id) = (game.entity(), game.world.component::<Disabled>());
            game.call(|world| world.add_id(entity, id));
        }),
        ("remove a component by its", |game| {
            let (entity, id) = (game.holder::<Burn>(), game.world.component::<Burn>());
            game.call(|world| world.remove_id(entity, id));
        }),
    ]);
    actions.add::<Key<String>>(&[
        ("set_key", |game| {
            let (entity, name) = (game.entity(), game.one_of(&KEYS));
            set_key(game, entity, name);
        }),
        ("set_key over a value", |game| {
            let Ok(key) = game.world.key::<String>(KEYS[0]) else { return };
            let entity = game.among(game.world.each(key).collect());
            set_key(game, entity, KEYS[0]);
        }),
        ("despawn", |game| _ = game.call(|world| world.despawn(world.key::<String>(KEYS[1])?.entity()))),
    ]);
}

fn on_any<R>(game: &mut Game, call: fn(&mut World, Entity) -> Result<R>) {
    let entity = game.entity();
    game.call(|world| call(world, entity));
}

fn set_key(game: &mut Game, entity: Entity, name: &str) {
    let (key, number) = (game.world.define::<String>(name), game.number());
    game.call(|world| world.set_key(entity, key, number.to_string()));
}

/// One of a few sets of ordinary components, so that rows share tables, and any maybe ones.
fn builder(game: &mut Game) -> EntityBuilder {
    let (mut builder, number) = (EntityBuilder::new(), game.number());
    match game.below(4) {
        0 => builder.add((Position::new(number), Health::new(number))),
        1 => builder.add((Position::new(number), Plan::new(number), Name::new(number))),
        2 => builder.add((Health::new(number), Team::new(number), Flag::new(number))),
        _ => builder.add((Position::new(number), Health::new(number), Plan::new(number), Name::new(number))),
    };
    macro_rules! maybe {
        ($($name:ident)*) => { $((game.below(2) == 0).then(|| builder.add($name::new(number)));)* };
    }
    maybe!(Burn Chill Cargo Route Stun Zone);
    builder
}

fn spawn(game: &mut Game) -> Entity {
    let mut builder = builder(game);
    game.make(|world| Ok(world.spawn_built(&mut builder))).unwrap()
}

/// Spawns a few entities with something of everything.
pub fn populate(game: &mut Game) {
    let ([a, b, c, d, e, f], book) = ([(); 6].map(|()| spawn(game)), game.book());
    for child in [b, c, d] {
        let likes = game.value::<Likes>();
        game.call(|world| world.relate(child, ChildOf, a).and(world.relate(e, likes, child)));
    }
    let (carried, likes, tag) = (game.value::<CarriedBy>(), game.value::<Likes>(), game.one_of(&book.tags[..2]));
    game.call(|world| world.relate(f, carried, e).and(world.relate(a, likes, b)));
    game.call(|world| world.add_id(a, tag).and(world.add_id(b, Id::pair(book.relations[0], book.tags[0]))));
    game.call(|world| world.add_id(c, Id::pair(book.relations[1], tag)));
    game.call(|world| world.add_id(f, book.tags[2]));
    set_key(game, d, KEYS[0]);
    super::scripts::equip(game, d);
}

pub fn make_template(game: &mut Game) {
    let (root, part, carried) = (spawn(game), spawn(game), game.value::<CarriedBy>());
    game.call(|world| world.insert(root, (Aim(part), Disabled)).and(world.insert(part, Disabled)));
    game.call(|world| world.relate(part, carried, root));
    game.world.resource_mut::<Book>().unwrap().template = root;
}

fn append(game: &mut Game, count: u32) {
    let (mut other, first) = (World::new(), game.number());
    let rows = (first..first + count).map(|number| (Crowd, Plan::new(number), Health::new(number)));
    let rows = Vec::from_iter(other.spawn_batch(rows));
    let root = other.spawn_built(&mut builder(game));
    other.insert(root, Aim(rows[0])).unwrap();
    other.relate(rows[0], ChildOf, root).and(other.relate(root, Likes::new(first), rows[1])).unwrap();
    let key = other.define::<String>(KEYS[0]);
    other.set_key(root, key, first.to_string()).unwrap();
    game.make(|world| Ok(world.append(&mut other)?.get(root).unwrap()));
}

fn single<T: Value>(actions: &mut Actions) {
    fn insert<T: Value>(game: &mut Game, entity: Entity) {
        let value = game.value::<T>();
        game.call(|world| world.insert(entity, value));
    }
    actions.add::<T>(&[
        ("insert", |game| {
            let entity = game.entity();
            insert::<T>(game, entity);
        }),
        ("insert over", |game| {
            let entity = game.holder::<T>();
            insert::<T>(game, entity);
        }),
        ("remove", |game| {
            let (entity, takes) = (game.holder::<T>(), game.below(2) == 0);
            game.call(|world| if takes { world.take::<T>(entity).map(drop) } else { world.remove::<T>(entity) });
        }),
    ]);
}

/// Matches whole tables, or some rows of them.
fn few(game: &mut Game) -> Query<(), Without<Statue>> {
    let book = game.book();
    let ids = [book.tags[0], game.world.component::<Flag>(), game.world.component::<Burn>()];
    Query::new().with_id(game.one_of(&ids))
}

fn bulk<T: Value>(actions: &mut Actions) {
    actions.add::<T>(&[
        ("insert_batch", |game| {
            let items = [(); 3].map(|()| (game.holder::<Crowd>(), game.value::<T>()));
            game.call(|world| world.insert_batch(items));
        }),
        ("insert_all", |game| {
            let (mut query, value) = (few(game), game.value::<T>());
            game.log.numbers::<usize>("results", [query.insert_all(&mut game.world, value) as u64]);
        }),
        ("insert_all over", |game| {
            let (id, value) = (game.world.component::<T>(), game.value::<T>());
            Query::<(), Without<Statue>>::new().with_id(id).insert_all(&mut game.world, value);
        }),
        ("remove_all", |game| {
            // A query that does not name `Disabled` would find none to take it from.
            let id = game.world.component::<T>();
            let count = few(game).with_id(id).remove_all::<T>(&mut game.world);
            game.log.numbers::<usize>("results", [count as u64]);
        }),
    ]);
}
