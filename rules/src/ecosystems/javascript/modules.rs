//! Finds the file that an import names: by a relative path, an alias or a workspace package.

use std::collections::BTreeMap;

use serde_json::Value;

use super::package::{json_file, manifest};
use crate::guesses::folders;
use crate::model::paths;
use crate::resolve::{Context, Entity};

const EXTENSIONS: &[&str] = &["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts"];

pub(super) fn resolve<'p>(context: &Context, from: &str, name: &str) -> Option<Entity<'p>> {
    if name.starts_with('.') {
        let target = paths::join(paths::folder(from), name);
        // What is missing has most likely not been built, unless it is among the tests.
        let missing = if folders::suggests_test_support(&target) && !target.ends_with(".json") {
            Entity::OutOfSight
        } else {
            Entity::Production
        };
        return Some(source_file(context, &target).map_or(missing, Entity::module));
    }
    if name.starts_with("node:") {
        return None;
    }
    aliased(context, from, name).or_else(|| in_workspace(context, name)).map(Entity::module)
}

/// The source file at `target`, which may lack its extension, have the compiled one, or be a folder.
fn source_file(context: &Context, target: &str) -> Option<String> {
    let bare =
        target.rsplit_once('.').filter(|(_, it)| EXTENSIONS.contains(it)).map(|(bare, _)| bare);
    let exact = bare.map(|_| target.to_owned());
    let stems = [bare.unwrap_or(target).to_owned(), paths::join(target, "index")];
    let completed =
        stems.iter().flat_map(|stem| EXTENSIONS.iter().map(move |it| format!("{stem}.{it}")));
    exact.into_iter().chain(completed).find(|path| context.project.has_file(path))
}

/// Follows `compilerOptions.paths` and `baseUrl`, and the `imports` of `package.json`.
fn aliased(context: &Context, from: &str, name: &str) -> Option<String> {
    const LONGEST_CHAIN: usize = 5;
    paths::ancestors(from).find_map(|folder| {
        let extended = |path: &String| {
            let base =
                paths::join(paths::folder(path), json_file(context, path)["extends"].as_str()?);
            Some(if base.ends_with(".json") { base } else { base + ".json" })
        };
        let own = ["tsconfig.json", "jsconfig.json"].map(|it| paths::join(folder, it));
        let own = own.into_iter().find(|it| context.project.has_file(it));
        let in_configuration =
            std::iter::successors(own, extended).take(LONGEST_CHAIN).find_map(|path| {
                let options = &json_file(context, &path)["compilerOptions"];
                let base_url = options["baseUrl"].as_str();
                let base = paths::join(paths::folder(&path), base_url.unwrap_or_default());
                mapped(context, &options["paths"], &base, name).or_else(|| {
                    base_url.and_then(|_| source_file(context, &paths::join(&base, name)))
                })
            });
        in_configuration.or_else(|| {
            name.starts_with('#')
                .then(|| mapped(context, &manifest(context, folder)["imports"], folder, name))?
        })
    })
}

/// Applies a table of patterns with one `*` each.
fn mapped(context: &Context, table: &Value, base: &str, name: &str) -> Option<String> {
    table.as_object()?.iter().find_map(|(pattern, targets)| {
        let matched = match pattern.split_once('*') {
            Some((prefix, suffix)) => name.strip_prefix(prefix)?.strip_suffix(suffix)?,
            None => name.strip_prefix(pattern.as_str()).filter(|rest| rest.is_empty())?,
        };
        strings(targets)
            .into_iter()
            .find_map(|it| source_file(context, &paths::join(base, &it.replace('*', matched))))
    })
}

/// Every string in a value, as in the conditions of an export.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Only a package that is named for tests is looked for, since the search lists the whole tree.
fn in_workspace(context: &Context, name: &str) -> Option<String> {
    struct Packages(BTreeMap<String, String>);
    let is_library = ["@testing-library/", "@playwright/", "@std/", "assert"]
        .iter()
        .any(|it| name.starts_with(it));
    if !folders::suggests_test_support(name) || is_library {
        return None;
    }
    let packages = context.memo("", || {
        let manifests = context.files_with_stem("package");
        let folders = manifests
            .iter()
            .filter(|it| paths::name(it) == "package.json")
            .map(|it| paths::folder(it));
        let named = folders.filter_map(|folder| {
            Some((manifest(context, folder)["name"].as_str()?.to_owned(), folder.to_owned()))
        });
        Packages(named.collect())
    });
    let length = name
        .split('/')
        .take(if name.starts_with('@') { 2 } else { 1 })
        .map(|it| it.len() + 1)
        .sum::<usize>()
        - 1;
    let (package, rest) = name.split_at(length);
    let folder = packages.0.get(package)?;
    let manifest = manifest(context, folder);
    let main = manifest["main"].as_str().filter(|_| rest.is_empty());
    let mut guesses = [
        main.map(|it| paths::join(folder, it)),
        Some(format!("{folder}/src{rest}")),
        Some(format!("{folder}{rest}")),
    ]
    .into_iter()
    .flatten();
    mapped(context, &manifest["exports"], folder, &format!(".{rest}"))
        .or_else(|| guesses.find_map(|it| source_file(context, &it)))
}
