//! A component's value as one line of RON, in both directions.

use ron::{Deserializer, Options, extensions::Extensions, ser::PrettyConfig};
use transecs::{Entity, Error, Registry, Result, World};

/// `Health(100.0)` is written `100.0`.
fn options() -> Options {
    Options::default().with_default_extension(Extensions::UNWRAP_NEWTYPES)
}

pub fn get(world: &World, registry: &Registry, entity: Entity, name: &str) -> Result<String> {
    let one_line = PrettyConfig::new().compact_structs(true).compact_arrays(true).compact_maps(true);
    options().to_string_pretty(&registry.get(world, entity, name)?, one_line).map_err(Error::other)
}

/// Changes nothing unless the whole text is one value of the component's type.
pub fn set(world: &mut World, registry: &Registry, entity: Entity, name: &str, text: &str) -> Result<()> {
    let mut parser = Deserializer::from_str_with_options(text, &options()).map_err(Error::other)?;
    let value = registry.read(name, &mut parser)?;
    if parser.end().is_err() {
        return Err(Error::other(format!("the `{name}` is followed by `{}`", parser.remainder().trim())));
    }
    value.insert(world, entity)
}
