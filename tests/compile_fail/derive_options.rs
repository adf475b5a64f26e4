// A wrong attribute is an error at its own tokens, and says what to write.
use transecs::prelude::*;

#[derive(Component)]
#[component(maybe, traked)]
struct Misspelled;

#[derive(Relation)]
#[relation(tracked)]
struct OptionOfAnotherDerive;

#[derive(Bundle)]
#[bundle(clone)]
struct NoOptions;

#[derive(Component)]
#[component(maybe)]
#[component(maybe)]
struct Repeated;

#[derive(Component)]
#[component(tracked = true)]
struct WithValue;

#[derive(Component)]
#[component]
struct WithoutList;

#[derive(Component)]
#[component(requires = Misspelled)]
struct RequiresWithoutList;

#[derive(QueryData)]
#[query_data(crate = "transecs")]
struct QuotedPath;

#[derive(Component)]
struct OnField(#[component(tracked)] u32);

#[derive(Relation)]
enum OnVariant {
    #[relation(exclusive)]
    Guards,
}

#[derive(Bundle)]
enum EnumBundle {}

#[derive(QueryData)]
union UnionData {
    entity: Entity,
}

#[derive(Component)]
#[component(crate = nowhere)]
struct WrongPath;

#[derive(Component)]
#[component(entities)]
struct MarkedTwice(#[component(entities)] Entity);

#[derive(Component)]
enum MarkedVariant {
    #[component(entities)]
    Chases(Entity),
}

#[derive(Bundle)]
struct MarkedBundle(#[bundle(entities)] Misspelled);

#[derive(Component)]
#[component(transient, requires(Misspelled))]
struct TransientWithRequirements;

fn main() {}
