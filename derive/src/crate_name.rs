//! Finds the name under which the crate being compiled depends on transecs.
//!
//! When the manifests do not say (no Cargo, or transecs's own targets), the name is `transecs`.

use crate::manifest::{Entry, entries};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

const PACKAGE: &str = "transecs";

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
    let own = entries(manifest);
    let workspace = workspace_manifest(folder, &own, read);
    let inherited = entries(&workspace);
    let candidates = own.iter().filter_map(|entry| {
        let depth = if entry.path[0] == "target" { 2 } else { 0 };
        let &[table, name, ..] = entry.path.get(depth..)? else { return None };
        if !matches!(table.replace('_', "-").as_str(), "dependencies" | "dev-dependencies" | "build-dependencies") {
            return None;
        }
        let field = |field| value(&own, &[&entry.path[..depth + 2], &[field]].concat());
        let package = match field("workspace") {
            Some(_) => value(&inherited, &["workspace", "dependencies", name, "package"]),
            None => field("package"),
        };
        (package.unwrap_or(name) == PACKAGE).then_some((table != "dependencies", name != PACKAGE, name))
    });
    candidates.min().map_or(PACKAGE, |(_, _, name)| name).replace('-', "_")
}

/// The manifest that `package.workspace` names, or else the nearest that has a `workspace` table.
fn workspace_manifest(folder: &Path, own: &[Entry], read: &dyn Fn(&Path) -> String) -> String {
    if let Some(root) = value(own, &["package", "workspace"]) {
        return read(&folder.join(root));
    }
    let is_root = |manifest: &String| entries(manifest).iter().any(|entry| entry.path[0] == "workspace");
    folder.ancestors().map(read).find(is_root).unwrap_or_default()
}

fn value<'a>(entries: &[Entry<'a>], path: &[&str]) -> Option<&'a str> {
    entries.iter().find(|entry| entry.path == path).map(|entry| entry.value)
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
        let nearer = "[workspace.dependencies]\necs = '1'";
        assert_eq!(name(member, &[("/studio", root), ("/studio/games", nearer)]), "transecs");
    }

    #[test]
    fn of_two_versions_the_ordinary_dependency_wins_and_then_the_plain_name() {
        assert_eq!(name("dev-dependencies.transecs = '1'\ndependencies.ecs.package = 'transecs'", &[]), "ecs");
        assert_eq!(name("[dependencies]\nold.package = 'transecs'\ntransecs = '2'", &[]), "transecs");
    }
}
