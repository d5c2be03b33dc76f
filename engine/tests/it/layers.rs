//! Imports go in one direction in every crate.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;

use crate::support::in_project;

type Imports = BTreeMap<String, BTreeSet<String>>;

/// The first name of each path that follows `prefix`, as in `crate::a::b` or `crate::{a, b::C}`.
fn first_names(text: &str, prefix: &str) -> Vec<String> {
    let paths = Regex::new(&format!(r"\b{prefix}::(\w+|\{{[^;]*)")).unwrap();
    let (inner, name) = (Regex::new(r"::(\{[^}]*\}|\w+)").unwrap(), Regex::new(r"\w+").unwrap());
    let lists = paths.captures_iter(text).map(|it| inner.replace_all(&it[1], "").into_owned());
    lists
        .flat_map(|it| Vec::from_iter(name.find_iter(&it).map(|it| it.as_str().to_owned())))
        .collect()
}

/// The top-level modules that each top-level module of a crate names, through re-exports too.
fn imports(name: &str) -> Imports {
    let source = in_project(name).join("src");
    let comments = Regex::new("//.*").unwrap();
    let mut texts: BTreeMap<String, String> = BTreeMap::new();
    for entry in ignore::Walk::new(&source).map(Result::unwrap) {
        let path = entry.path().strip_prefix(&source).unwrap().with_extension("");
        if entry.path().extension().is_some_and(|it| it == "rs") {
            let module = path.iter().next().unwrap().to_str().unwrap().to_owned();
            let text = fs::read_to_string(entry.path()).unwrap();
            *texts.entry(module).or_default() += &comments.replace_all(&text, "");
        }
    }
    let root = texts.remove("lib").unwrap();
    let mut homes: BTreeMap<String, &String> = texts.keys().map(|it| (it.clone(), it)).collect();
    for module in texts.keys() {
        homes.extend(
            first_names(&root, &format!("use {module}")).into_iter().map(|it| (it, module)),
        );
    }
    let used = |(module, text): (&String, &String)| {
        let named = first_names(text, "crate").into_iter().filter_map(|it| homes.get(&it).copied());
        (module.clone(), named.filter(|it| *it != module).cloned().collect())
    };
    texts.iter().map(used).collect()
}

#[test]
fn no_crate_has_a_cycle_of_modules() {
    for name in ["engine", "grammars", "rules"] {
        let mut left = imports(name);
        assert!(left.values().flatten().count() > 10, "the imports of {name} were not read");
        loop {
            let is_lowest = |used: &BTreeSet<String>| used.iter().all(|it| !left.contains_key(it));
            let Some((lowest, _)) = left.iter().find(|(_, used)| is_lowest(used)) else { break };
            left.remove(&lowest.clone());
        }
        assert_eq!(left, Imports::new(), "these modules of {name} are in a cycle, or above one");
    }
}

#[test]
fn each_module_of_the_rules_imports_only_what_the_architecture_allows() {
    let allowed = BTreeMap::from([
        ("model", ""),
        ("guesses", "model"),
        ("runs", "vocabulary guesses model"),
        ("tampering", "vocabulary guesses model"),
        ("vocabulary", "guesses model"),
        ("flow", "vocabulary guesses model"),
        ("compare", "flow vocabulary guesses model"),
        ("mend", "vocabulary model"),
        ("conduct", "flow vocabulary guesses model"),
        ("resolve", "vocabulary guesses model"),
        ("collect", "runs resolve vocabulary guesses model"),
        ("judge", "collect resolve vocabulary guesses model"),
        ("ecosystems", "runs collect resolve vocabulary guesses model"),
        ("rules", "model"),
    ]);
    for (module, used) in imports("rules").iter().filter(|(module, _)| *module != "analysis") {
        let allowed: Vec<&str> = allowed[module.as_str()].split(' ').collect();
        let forbidden = used.iter().find(|it| !allowed.contains(&it.as_str()));
        assert_eq!(forbidden, None, "`{module}` may import only {allowed:?}");
    }
}
