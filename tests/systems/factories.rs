//! Systems and conditions that are known only by a bound: `impl Fn`, a type parameter, or `dyn FnMut`.

use crate::{Health, Hit, Position, Score, assert_names};
use transecs::{Error, Result, prelude::*};

fn world() -> (World, Entity) {
    let mut world = World::new();
    world.insert_resource(Score(0));
    let entity = world.spawn(Position(0));
    (world, entity)
}

fn score(world: &World) -> i32 {
    world.resource::<Score>().unwrap().0
}

fn walk(step: i32) -> impl FnMut(View<&mut Position>) + Send + 'static {
    move |view| view.into_iter().for_each(|position| position.0 += step)
}

fn award(points: i32) -> impl Fn(ResMut<Score>) {
    move |mut score| score.0 += points
}

fn spawn<T: Component + Clone>(value: T) -> impl Fn(&mut Commands) {
    move |commands| commands.spawn(value.clone())
}

fn score_is(wanted: i32) -> impl Fn(Res<Score>) -> bool + Clone + Send + 'static {
    move |score| score.0 == wanted
}

fn fail_on_run(last: u32) -> impl FnMut(Local<u32>, View<(Entity, &Position)>, &mut Commands) -> Result<()> {
    move |mut runs, view, commands| {
        *runs += 1;
        view.iter().for_each(|(entity, _)| commands.insert(entity, Health(*runs as i32)));
        if *runs == last { Err(Error::other(std::fmt::Error)) } else { Ok(()) }
    }
}

#[test]
fn a_function_can_return_a_system() -> Result<()> {
    fn send(damage: i32) -> impl FnMut((MessageWriter<Hit>, Option<Res<Score>>), Spawner) {
        move |(mut hits, _), _| hits.send(Hit(damage))
    }
    fn count() -> impl FnMut(MessageReader<Hit>, ResMut<Score>) {
        |mut hits, mut score| score.0 += hits.read().map(|hit| hit.0).sum::<i32>()
    }
    fn double() -> impl FnMut(&mut World) -> Result<()> {
        |world| world.resource_mut::<Score>().map(|score| score.0 *= 2)
    }
    fn idle() -> impl Fn() {
        || {}
    }
    let ((mut world, entity), mut schedule) = (world(), Schedule::new());
    schedule.add((walk(2), walk(3), spawn(Health(1)), send(10), count(), double(), idle(), award(1).before(double())));
    schedule.run(&mut world)?;
    assert_eq!((world.get::<Position>(entity)?.0, score(&world), world.len()), (5, 22, 2));
    Ok(())
}

#[test]
fn a_returned_system_keeps_its_locals_and_reports_its_error() -> Result<()> {
    let ((mut world, entity), mut schedule) = (world(), Schedule::new());
    schedule.add(fail_on_run(2)).run(&mut world)?;
    assert_eq!(world.get::<Health>(entity)?, &Health(1));
    assert_names(schedule.run(&mut world).unwrap_err(), &["fail_on_run"]);
    Ok(())
}

#[test]
fn a_function_can_return_a_condition() -> Result<()> {
    fn every(period: u32) -> impl FnMut(Local<u32>, View<&Position>) -> bool + Clone {
        move |mut runs, view| {
            *runs += view.count() as u32;
            runs.is_multiple_of(period)
        }
    }
    let ((mut world, _), mut schedule) = (world(), Schedule::new());
    schedule.add((award(1).run_if(score_is(0)), award(10).run_if(every(2))));
    (0..4).try_for_each(|_| schedule.run(&mut world))?;
    assert_eq!(score(&world), 21);
    Ok(())
}

#[test]
fn a_type_parameter_can_be_a_system_or_a_condition() -> Result<()> {
    fn add_if<T: Component, C>(
        schedule: &mut Schedule,
        system: impl FnMut(View<&T>, ResMut<Score>, &mut Commands) -> Result<()> + Send + 'static,
        condition: C,
    ) where
        C: Fn(Res<Score>) -> bool + Clone + Send + 'static,
    {
        schedule.add(system.run_if(condition));
    }
    let ((mut world, _), mut schedule) = (world(), Schedule::new());
    add_if::<Position, _>(
        &mut schedule,
        |view, mut score, _| {
            score.0 += view.count() as i32;
            Ok(())
        },
        |score| score.0 < 2,
    );
    (0..3).try_for_each(|_| schedule.run(&mut world))?;
    assert_eq!(score(&world), 2);
    Ok(())
}

#[test]
fn a_boxed_function_is_a_system() -> Result<()> {
    type Rule = Box<dyn FnMut(Local<u32>, View<(Entity, &Position)>, &mut Commands) -> Result<()> + Send>;
    let rule: Rule = Box::new(fail_on_run(9));
    let step: Box<dyn FnMut(View<&mut Position>) + Send> = Box::new(walk(4));
    let condition: &(dyn Fn(Res<Score>) -> bool + Sync) = &|score| score.0 == 0;
    let ((mut world, entity), mut schedule) = (world(), Schedule::new());
    schedule.add((rule, step).run_if(condition)).run(&mut world)?;
    assert_eq!((world.get::<Position>(entity)?, world.get::<Health>(entity)?), (&Position(4), &Health(1)));
    Ok(())
}

#[test]
fn run_takes_a_returned_function() -> Result<()> {
    fn report(mut lines: Vec<i32>) -> impl FnOnce(View<&Position>, Res<Score>) -> Vec<i32> {
        move |view, score| {
            lines.extend(view.iter().map(|position| position.0).chain([score.0]));
            lines
        }
    }
    let (mut world, _) = world();
    world.run(walk(2))?;
    world.run(award(3))?;
    world.run(spawn(Position(7)))?;
    assert!(world.run(score_is(3))?);
    assert_eq!(world.run(report(vec![1]))?, [1, 2, 7, 3]);
    assert!(world.run(fail_on_run(1))?.is_err());
    Ok(())
}

#[test]
fn run_takes_a_type_parameter_and_a_trait_object() -> Result<()> {
    fn once<T: Component, R>(world: &mut World, system: impl FnOnce(View<&T>, &mut Commands) -> R) -> Result<R> {
        world.run(system)
    }
    fn twice(world: &mut World, mut system: impl FnMut(ResMut<Score>)) -> Result<()> {
        world.run(&mut system)?;
        world.run(system)
    }
    let ((mut world, _), mut seen) = (world(), Vec::new());
    assert_eq!(once::<Position, _>(&mut world, |view, _| view.count())?, 1);
    twice(&mut world, award(2))?;
    world.run(&mut award(1) as &mut dyn FnMut(ResMut<Score>))?;
    world.run(Box::new(|score: Res<Score>| seen.push(score.0)) as Box<dyn FnOnce(Res<Score>)>)?;
    assert_eq!(seen, [5]);
    Ok(())
}
