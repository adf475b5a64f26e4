//! Finds the name under which the crate being compiled depends on transecs.
//!
//! When the manifests do not say (no Cargo, or transecs's own targets), the name is `transecs`.
//!
//! `proc-macro-crate` does this job for other crates. It does not read build dependencies, where we promise to find a
//! rename, and it takes three times as long to build as the parser used here.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};
use toml::de::{DeTable, DeValue};

const PACKAGE: &str = "transecs";

/// The tables of dependencies. Editions before 2024 also allow the spellings with an underscore.
const KINDS: [&str; 5] =
    ["dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"];

pub(crate) fn crate_name() -> String {
    /// The last manifest and its answer. An editor keeps this library loaded across packages and edits.
    static LAST: Mutex<Option<(String, String)>> = Mutex::new(None);

    let Some(folder) = env::var_os("CARGO_MANIFEST_DIR") else { return PACKAGE.to_owned() };
    let folder = Path::new(&folder);
    let manifest = read_manifest(folder);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    last.take_if(|(known, _)| *known != manifest);
    let (_, name) = last.get_or_insert_with(|| {
        let name = find(folder, &manifest, &read_manifest);
        (manifest, name)
    });
    name.clone()
}

fn read_manifest(folder: &Path) -> String {
    fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default()
}

/// Of several candidates, an ordinary dependency wins over one for tests or builds, then one that is not renamed.
fn find(folder: &Path, manifest: &str, read: &dyn Fn(&Path) -> String) -> String {
    let own = parse(manifest);
    let workspace = workspace_manifest(folder, &own, read);
    let workspace = parse(&workspace);
    let targets = entries(&own, "target").map(|(_, target)| target);
    let mut candidates = Vec::new();
    for scope in targets.chain([&own]) {
        for kind in KINDS {
            for (name, dependency) in entries(scope, kind) {
                let package = match get(dependency, &["workspace"]) {
                    Some(_) => get(&workspace, &["workspace", "dependencies", name, "package"]),
                    None => get(dependency, &["package"]),
                };
                if package.and_then(DeValue::as_str).unwrap_or(name) == PACKAGE {
                    candidates.push((kind != "dependencies", name != PACKAGE, name));
                }
            }
        }
    }
    candidates.into_iter().min().map_or(PACKAGE, |(_, _, name)| name).replace('-', "_")
}

/// The manifest that `package.workspace` names, or else the nearest that has a `workspace` table.
fn workspace_manifest(folder: &Path, own: &DeValue, read: &dyn Fn(&Path) -> String) -> String {
    if let Some(root) = get(own, &["package", "workspace"]).and_then(DeValue::as_str) {
        return read(&folder.join(root));
    }
    let is_root = |manifest: &String| get(&parse(manifest), &["workspace"]).is_some();
    folder.ancestors().map(read).find(is_root).unwrap_or_default()
}

/// An editor may expand macros while the manifest is half written, so this keeps what it can and reports nothing.
fn parse(manifest: &str) -> DeValue<'_> {
    DeValue::Table(DeTable::parse_recoverable(manifest).0.into_inner())
}

fn get<'a, 't>(value: &'a DeValue<'t>, path: &[&str]) -> Option<&'a DeValue<'t>> {
    path.iter().try_fold(value, |value, &name| Some(value.get(name)?.get_ref()))
}

/// The entries of the table called `name`, if `value` has one.
fn entries<'a, 't>(value: &'a DeValue<'t>, name: &str) -> impl Iterator<Item = (&'a str, &'a DeValue<'t>)> {
    let table = get(value, &[name]).and_then(DeValue::as_table);
    table.into_iter().flatten().map(|(name, value)| (&**name.get_ref(), value.get_ref()))
}

#[cfg(test)]
mod tests {
    use super::find;
    use std::path::Path;

    /// The name found for the package in `/studio/games/pong`, given its manifest and those of other folders.
    fn name(manifest: &str, others: &[(&str, &str)]) -> String {
        let folder = "/studio/games/pong";
        let read = |wanted: &Path| {
            let mut all = others.iter().copied().chain([(folder, manifest)]);
            all.find(|(folder, _)| wanted == Path::new(folder)).map_or("", |(_, text)| text).to_owned()
        };
        find(Path::new(folder), manifest, &read)
    }

    #[test]
    fn a_rename_is_found_in_every_spelling_and_kind_of_dependency() {
        for manifest in [
            "[dependencies]\nother = '1'\nmy-ecs = { version = '1', features = ['std'], package = 'transecs' }",
            "[dependencies.my-ecs]\npackage = \"transecs\"",
            "[dependencies]\n\"my-ecs\".package = 'transecs'",
            "dependencies = { my_ecs = { package = 'transecs' } }",
            "[dev-dependencies]\nmy-ecs.package = 'transecs'",
            "[dev_dependencies]\nmy-ecs.package = 'transecs'",
            "[build-dependencies]\nmy-ecs.package = 'transecs'",
            "[target.'cfg(target_os = \"linux\")'.dependencies]\nmy-ecs.package = 'transecs'",
            "[target.wasm32-wasip1.dev-dependencies.my-ecs]\npackage = 'transecs'",
            "[dependencies]\ntransecs.package = 'other'\nmy-ecs.package = 'transecs'",
            "\u{feff}[dependencies]\r\nmy-ecs.package = 'transecs'\r\n",
            "[dependencies]\n\"my\\u002decs\".package = \"trans\\u0065cs\"",
            "[dependencies]\nmy-ecs.package = '''\ntransecs'''",
            "[dependencies]\nmy-ecs.package = \"\"\"trans\\\n    ecs\"\"\"",
            "[dependencies]\nmy-ecs.package = 'transecs'\nhalf-written = { version =",
        ] {
            assert_eq!(name(manifest, &[]), "my_ecs", "{manifest}");
        }
    }

    #[test]
    fn what_is_not_a_dependency_on_transecs_renames_nothing() {
        for manifest in [
            "",
            "[package]\nname = 'transecs'",
            "[dependencies]\ntransecs = '1'",
            "[dependencies]\n# ecs.package = 'transecs'\nmacros.package = 'transecs-derive'",
            "[package.metadata.dependencies]\necs.package = 'transecs'",
            "[patch.crates-io]\necs.package = 'transecs'",
            "[workspace.dependencies]\necs.package = 'transecs'",
        ] {
            assert_eq!(name(manifest, &[]), "transecs", "{manifest}");
        }
    }

    #[test]
    fn a_rename_is_inherited_from_the_workspace() {
        let root = "[workspace.dependencies]\necs = { package = 'transecs' }\n";
        let member = "[dependencies]\necs.workspace = true\n";
        assert_eq!(name(member, &[("/studio", root), ("/studio/games", "[package]\nname = 'games'")]), "ecs");
        assert_eq!(name(&format!("{root}{member}"), &[]), "ecs");
        assert_eq!(name(&format!("package.workspace = '/elsewhere'\n{member}"), &[("/elsewhere", root)]), "ecs");
        let escaped = format!("package.workspace = \"/else\\\\where\"\n{member}");
        assert_eq!(name(&escaped, &[("/else\\where", root)]), "ecs");
        let nearer = "[workspace.dependencies]\necs = '1'";
        assert_eq!(name(member, &[("/studio", root), ("/studio/games", nearer)]), "transecs");
    }

    #[test]
    fn of_two_versions_the_ordinary_dependency_wins_and_then_the_plain_name() {
        assert_eq!(name("dev-dependencies.transecs = '1'\ndependencies.ecs.package = 'transecs'", &[]), "ecs");
        assert_eq!(name("[dependencies]\nold.package = 'transecs'\ntransecs = '2'", &[]), "transecs");
    }
}
