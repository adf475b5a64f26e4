//! `World::layout` and `World::inspect`.

#![cfg(feature = "derive")]
// The fields are here for their sizes.
#![allow(dead_code)]

use transecs::{ErrorKind, Id, prelude::*};

#[derive(Component)]
struct Position(f32, f32);
#[derive(Component)]
#[component(tracked)]
struct Health(u32);
#[derive(Component)]
#[component(maybe)]
struct OnFire(u16);
#[derive(Component)]
struct Wrapped<T>(T);
#[derive(Relation)]
struct Likes;

/// Three rocks, and three ships of which one burns. Returns the ships.
fn populate(world: &mut World) -> [Entity; 3] {
    world.spawn_batch([(); 3].map(|()| Position(0.0, 0.0)));
    let ships = [(); 3].map(|()| world.spawn((Position(0.0, 0.0), Health(1), OnFire(1))));
    ships[1..].iter().for_each(|&ship| world.remove::<OnFire>(ship).unwrap());
    ships
}

/// What follows the name in a line of the text.
fn fields(world: &World, name: &str) -> Vec<String> {
    let text = world.layout().to_string();
    let rest = text.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_else(|| panic!("no {name}:\n{text}"));
    rest.split_whitespace().map(String::from).collect()
}

/// The unescaped texts of a picture. Panics unless its elements are the expected ones, and nest.
fn texts(svg: &str) -> Vec<String> {
    let (mut open, mut texts) = (Vec::new(), Vec::new());
    for piece in svg.split('<').skip(1) {
        let (tag, content) = piece.split_once('>').expect("a tag is closed");
        let name = tag.split(' ').next().unwrap();
        if let Some(closed) = name.strip_prefix('/') {
            assert_eq!(open.pop(), Some(closed));
        } else {
            assert!(["svg", "style", "title", "g", "rect", "text"].contains(&name), "<{tag}>");
            open.extend((!tag.ends_with('/')).then_some(name));
        }
        if name == "text" || name == "title" {
            assert!(!content.contains(|c: char| c.is_control() || "\u{fffe}\u{ffff}>".contains(c)), "{content:?}");
            let content = content.replace("&lt;", "<").replace("&gt;", ">");
            assert_eq!(content.matches('&').count(), content.matches("&amp;").count(), "{content}");
            texts.push(content.replace("&amp;", "&"));
        }
    }
    assert!(open.is_empty());
    texts
}

#[track_caller]
fn assert_shows(svg: &str, expected: &[&str]) {
    let texts = texts(svg);
    for expected in expected {
        assert!(texts.iter().any(|text| text == expected), "no {expected:?} in {texts:?}");
    }
}

#[test]
fn the_text_shows_rows_presence_and_bytes() {
    let mut world = World::new();
    populate(&mut world);
    world.compact();
    let expected = "\
6 entities in 3 tables, 115 B in 4 columns
table                      0   1    2  all  bytes
rows                       0   3    3    6
inspect::Health (tracked)  -   -    3    3     60
inspect::OnFire (maybe)    -   -  1/3    1      7
inspect::Position          -   3    3    6     48
bytes                      0  24   91  115";
    assert_eq!(world.layout().to_string(), expected);
}

#[test]
fn the_picture_shows_rows_presence_and_bytes_under_short_names() {
    let mut world = World::new();
    populate(&mut world);
    world.spawn(Wrapped(Some(Position(0.0, 0.0))));
    world.compact();
    let names = ["OnFire", "inspect::OnFire (maybe)", "Wrapped<Option<Position>>"];
    assert_shows(&world.layout().to_svg(), &names);
    assert_shows(&world.layout().to_svg(), &["1/3", "91 B", "table 2: 1/3 values in 1 column, 7 B"]);
}

#[test]
fn bytes_count_spare_capacity_and_presence_counts_every_word() {
    let mut world = World::new();
    let all: Vec<_> = (0..130).map(|_| world.spawn((Position(0.0, 0.0), OnFire(0)))).collect();
    world.remove::<OnFire>(all[0]).unwrap();
    world.despawn(all[70]).unwrap();
    assert_eq!(fields(&world, "inspect::OnFire (maybe)")[..3], ["-", "128/129", "128"]);
    assert!(fields(&world, "inspect::Position")[3].parse::<usize>().unwrap() >= 130 * 8);
    world.compact();
    assert_eq!(fields(&world, "inspect::Position")[3], (129 * 8).to_string());
}

#[test]
fn resources_unused_types_and_dead_tags_are_left_out() {
    let mut world = World::new();
    world.insert_resource(Position(0.0, 0.0));
    world.component::<Health>();
    let [tag, holder] = [(); 2].map(|()| world.spawn(()));
    world.add_id(holder, tag).unwrap();
    assert_eq!(fields(&world, "tag 0v1"), ["-", "1", "1", "0"]);
    world.clear();
    assert_eq!(world.layout(), World::new().layout());
    assert_shows(&world.layout().to_svg(), &["0 entities in 1 table, 0 B in 0 columns"]);
}

#[test]
fn nothing_depends_on_the_order_of_registration() {
    /// Registers a type, or spawns an entity with it. Every use makes another type of the same name.
    macro_rules! twin {
        ($value:ty) => {{
            #[derive(Component, Default)]
            struct Twin($value);
            (|world| _ = world.component::<Twin>(), |world| _ = world.spawn(Twin::default()))
        }};
    }
    let twins: [(fn(&mut World), fn(&mut World)); 2] = [twin!(u8), twin!(u64)];
    let mut registrations: [fn(&mut World); 7] = [
        twins[0].0,
        twins[1].0,
        |world| _ = world.component::<Position>(),
        |world| _ = world.component::<OnFire>(),
        |world| world.insert_resource(Health(0)),
        |world| _ = world.relation::<Likes>(),
        |world| _ = world.relation::<ChildOf>(),
    ];
    let [forwards, backwards] = [(); 2].map(|()| {
        let mut world = World::new();
        registrations.iter().for_each(|register| register(&mut world));
        registrations.reverse();
        let [a, b, _] = populate(&mut world);
        twins.iter().for_each(|(_, spawn)| spawn(&mut world));
        let of_type = world.component::<Position>();
        world.relate(a, Likes, of_type).unwrap();
        world.relate(a, ChildOf, b).unwrap();
        let [a, of_type] = [a, of_type].map(|e| world.inspect(e).unwrap().to_string());
        [world.layout().to_string(), world.layout().to_svg(), a, of_type]
    });
    assert_eq!(forwards, backwards);
    assert_eq!(forwards[3], "entity `inspect::Position`\n  inspect::Likes <- 3v1");
}

#[test]
fn names_stay_text_whatever_they_hold() {
    let names = [
        ("</text><script>&amp;]]>", "</text><script>&amp;]]>"),
        ("two\nlines\r\t", r"two\nlines\r\t"),
        ("\u{1b}[2J\0\u{85}", r"\u{1b}[2J\0\u{85}"),
        ("\u{202e}\u{2028}\u{ffff}", r"\u{202e}\u{2028}\u{ffff}"),
        (r#"it's "a::b" \n \""#, r#"it's "a::b" \\n \\""#),
        ("体力 é", "体力 é"),
    ];
    for (name, shown) in names {
        let mut world = World::new();
        let (e, key) = (world.spawn(()), world.define::<u8>(name));
        world.set_key(e, key, 0).unwrap();
        assert_eq!(fields(&world, &format!("{shown} (key)"))[..3], ["-", "1", "1"]);
        assert_eq!(world.layout().to_string().lines().count(), 5);
        assert_shows(&world.layout().to_svg(), &[shown, &format!("{shown} (key)")]);
        let inspection = world.inspect(e).unwrap();
        assert_eq!(inspection.to_string(), format!("entity {e}\n  {shown} (key)"));
        assert!(inspection.components().eq([name]));
    }
}

#[test]
fn a_long_name_widens_neither_the_other_lines_nor_the_picture() {
    let name = "é".repeat(if cfg!(miri) { 200 } else { 70_000 });
    let mut world = World::new();
    let (e, key) = (world.spawn(Position(0.0, 0.0)), world.define::<u8>(&name));
    world.set_key(e, key, 0).unwrap();
    assert_eq!(world.layout().to_string().lines().filter(|line| line.len() > 100).count(), 1);
    assert_shows(&world.layout().to_svg(), &[&("é".repeat(27) + "…"), &format!("{name} (key)")]);
}

#[test]
fn thousands_of_tables_and_components_fit_a_page_and_keep_their_totals() {
    let count = if cfg!(miri) { 70 } else { 3000 };
    let mut world = World::new();
    for _ in 0..count {
        let [tag, e] = [world.spawn(()), world.spawn(Position(0.0, 0.0))];
        world.add_id(e, tag).unwrap();
    }
    let cells = fields(&world, "inspect::Position");
    let (bands, totals) = cells.split_at(cells.len() - 2);
    assert!(bands.len() <= 8);
    assert_eq!(bands.iter().map(|cell| cell.parse::<usize>().unwrap()).sum::<usize>(), count);
    assert_eq!(totals[0], count.to_string());
    assert!(fields(&world, "table")[bands.len() - 1].ends_with(&format!("-{}", count + 1)));
    assert_eq!(world.layout().to_string().lines().filter(|line| line.starts_with("tag ")).count(), count);

    let svg = world.layout().to_svg();
    let others = count - 38;
    assert_shows(&svg, &["Position", &format!("{others} others"), &others.to_string()]);
    let view = svg.split("viewBox=\"").nth(1).unwrap().split('"').next().unwrap();
    assert!(view.split(' ').all(|pixels| pixels.parse::<u32>().unwrap() <= 1400), "{view}");
}

#[test]
fn an_inspection_lists_present_components_and_links_in_link_order() {
    let mut world = World::new();
    let [a, b, c] = populate(&mut world);
    let [team, guards] = [(); 2].map(|()| world.spawn(()));
    world.add_id(b, team).unwrap();
    world.add_id(b, Id::pair(guards, a)).unwrap();
    for (source, target) in [(b, c), (b, a), (c, b)] {
        world.relate(source, Likes, target).unwrap();
    }
    world.relate(b, ChildOf, a).unwrap();
    world.unrelate::<ChildOf>(b, a).unwrap();

    let inspection = world.inspect(b).unwrap();
    assert!(inspection.components().eq(["inspect::Health", "inspect::Position", "tag 6v1"]));
    assert!(inspection.targets().eq([("inspect::Likes", c), ("inspect::Likes", a), ("relation 7v1", a)]));
    assert!(inspection.sources().eq([("inspect::Likes", c)]));
    let expected = "\
entity 4v1
  inspect::Health (tracked)
  inspect::Position
  tag 6v1
  inspect::Likes -> 5v1, 3v1
  relation 7v1 -> 3v1
  inspect::Likes <- 5v1";
    assert_eq!(inspection.to_string(), expected);
}

#[test]
fn inspecting_a_dead_entity_is_an_error_that_names_it() {
    let mut world = World::new();
    let dead = world.spawn(());
    world.despawn(dead).unwrap();
    let heir = world.spawn(());
    let error = world.inspect(dead).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DeadEntity);
    assert!(error.to_string().contains("0v1"));
    assert_eq!(world.inspect(heir).unwrap().to_string(), "entity 0v3");
}
