//! Orders whose effect may surprise.

use crate::*;

fn input() {}
fn ai() {}
fn forces(_: View<&mut Position>) {}
fn integrate(_: View<&mut Position>) {}
fn collide(_: View<&Position>) {}
fn alone(_: &mut World) {}

/// Asserts that there is a warning for each list of words, and no other.
#[track_caller]
fn assert_warns(schedule: &Schedule, expected: &[&[&str]]) {
    let warnings = schedule.warnings();
    assert_eq!(warnings.len(), expected.len(), "{warnings:#?}");
    warnings.iter().zip(expected).for_each(|(warning, words)| assert_names(warning, words));
    assert!(
        schedule.to_string().ends_with(&warnings.iter().map(|text| format!("warning: {text}\n")).collect::<String>())
    );
}

#[test]
fn conflicting_systems_that_swap_places_by_accident_are_named() {
    let pulling = || ai.after(collide).before(input);
    let expected: [&[_]; 2] = [&["collide` runs before", "forces", "Position"], &["collide", "integrate"]];
    assert_warns(Schedule::new().add((input, (forces, integrate, collide), pulling())), &expected);
    assert_warns(Schedule::new().add((input, (forces, integrate, collide).in_order(), pulling())), &[]);
    assert_warns(Schedule::new().add((input, (forces, integrate, collide).in_set(0), pulling())), &[]);
    assert_warns(Schedule::new().add((input, alone, ai.before(input))), &[&["ai` runs before", "alone"]]);
}

#[test]
fn a_swap_that_was_asked_for_even_indirectly_is_none() {
    assert_warns(Schedule::new().add((forces, collide.before(forces))), &[]);
    assert_warns(Schedule::new().add((forces.after(ai), ai.after(collide), collide)), &[]);
    assert_warns(Schedule::new().add((forces.in_set(2), collide.in_set(0))).order_sets(0..3), &[]);
    assert_warns(Schedule::new().add((input, collide, ai.before(input))), &[]);
}

#[test]
fn an_order_that_names_an_absent_system_is_named() {
    let mut schedule = Schedule::new();
    schedule.add((ai.after(input).before(forces).after_set("empty"), forces));
    assert_warns(&schedule, &[&["ai", "after", "input"]]);
    schedule.remove(forces);
    assert_warns(&schedule, &[&["ai", "before", "forces"], &["ai", "after", "input"]]);
}

#[test]
fn a_system_that_is_carried_across_a_flush_is_named() {
    assert_warns(Schedule::new().add(input).flush().add(ai.before(input)), &[&["ai` was added after a `flush`"]]);
    assert_warns(Schedule::new().add(ai.after(input)).flush().add(input), &[&["ai` was added before a `flush`"]]);
    assert_warns(
        Schedule::new().add(ai.in_set(1)).flush().add(input.in_set(0)).order_sets([0, 1]),
        &[&["ai", "flush"]],
    );
    assert_warns(Schedule::new().add((ai.in_set(1), input.in_set(0))).order_sets([0, 1]).flush_after(0), &[]);
}

#[test]
fn a_cycle_does_not_pass_for_a_schedule_without_warnings() {
    assert_warns(Schedule::new().add(ai.after(ai)), &[&["cycle"]]);
}
