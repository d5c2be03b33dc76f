//! The settings of Jest, Vitest and Mocha, from JSON, YAML or code.

use serde_json::Value;

use super::package::{json_file, manifest};
use crate::model::{FileFacts, MERGED, paths};
use crate::resolve::Context;

/// One configuration.
#[derive(Default)]
pub(super) struct Settings {
    entries: Vec<Entry>,
    /// Whether settings that are out of sight are merged with these.
    pub is_partial: bool,
}

#[derive(Clone)]
struct Entry {
    key: String,
    strings: Vec<String>,
    /// Whether the strings are all of its value.
    is_whole: bool,
}

impl Settings {
    /// The settings of `runner` in the file at `path`.
    pub fn read(context: &Context, runner: &str, path: &str) -> Settings {
        let name = paths::name(path);
        if name == "package.json" {
            return match &manifest(context, paths::folder(path))[runner] {
                Value::Null => Settings::default(),
                section => Settings::of_json(section),
            };
        }
        if name.ends_with(".json") || name.ends_with(".jsonc") {
            return Settings::of_json(&json_file(context, path));
        }
        if name.ends_with(".yml") || name.ends_with(".yaml") {
            return Settings::of_yaml(&context.project.text(path).unwrap_or_default());
        }
        match context.project.file(path) {
            Some(file) => Settings::of_code(file.facts, runner),
            None => Settings { is_partial: true, ..Settings::default() },
        }
    }

    fn of_json(json: &Value) -> Settings {
        let entry = |(key, value): (&String, &Value)| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let spelled = |it: &Value| {
                it.as_str().map(String::from).or(it.as_bool().map(|it| it.to_string()))
            };
            let strings: Vec<String> = items.iter().filter_map(spelled).collect();
            Entry { key: key.clone(), is_whole: strings.len() == items.len(), strings }
        };
        let entries = json.as_object().into_iter().flatten().map(entry).collect();
        Settings { entries, is_partial: !json.is_object() }
    }

    /// Mocha's settings are flat: a key has one value, or a list of them.
    fn of_yaml(text: &str) -> Settings {
        let mut entries: Vec<Entry> = Vec::new();
        for line in text.lines().map(|it| it.split(" #").next().unwrap_or(it).trim()) {
            let value = match (line.strip_prefix("- "), line.split_once(':')) {
                _ if line.starts_with('#') => continue,
                (Some(item), _) => item,
                (None, Some((key, value))) => {
                    entries.push(Entry {
                        key: key.to_owned(),
                        strings: Vec::new(),
                        is_whole: true,
                    });
                    value.trim()
                }
                (None, None) => continue,
            };
            if let Some(entry) = entries.last_mut().filter(|_| !value.is_empty()) {
                let is_plain = !value.starts_with(['[', '|', '>', '*', '&']);
                entry.is_whole &= is_plain;
                entry.strings.extend(is_plain.then(|| value.trim_matches(['"', '\'']).to_owned()));
            }
        }
        Settings { entries, is_partial: false }
    }

    fn of_code(facts: &FileFacts, runner: &str) -> Settings {
        // The members of an exported object are the file's names, and their own keys stand alone.
        let is_unwrapped = runner == "vitest" && !facts.names.named("test").is_empty();
        let prefix = if is_unwrapped { "test." } else { "" };
        let written = facts.settings.iter().map(|it| Entry {
            key: format!("{prefix}{}", it.key),
            strings: it
                .values
                .as_ref()
                .unwrap_or(&it.among_others)
                .iter()
                .map(|it| it.to_string())
                .collect(),
            is_whole: it.values.is_some(),
        });
        let mut entries: Vec<Entry> = written.collect();
        let is_new = |name: &str| !is_unwrapped && facts.settings.iter().all(|it| it.key != name);
        entries.extend(facts.names.0.iter().filter(|it| is_new(&it.name)).map(|it| Entry {
            key: it.name.to_string(),
            strings: it.truth.iter().map(bool::to_string).collect(),
            is_whole: it.truth.is_some(),
        }));
        let is_known = |module: &str| {
            ["node:", "vitest", "vite-", "@vitejs/", "@jest/", "ts-jest", "@playwright/"]
                .iter()
                .any(|it| module.starts_with(it))
                || matches!(module, "vite" | "jest" | "path" | "url" | "fs" | "os" | "dotenv")
        };
        let may_configure = |module: &str| {
            module.starts_with('.')
                || ["config", "jest", "next", "preset"].iter().any(|it| module.contains(it))
        };
        let is_merge = |key: &str| {
            key == MERGED
                || key.strip_suffix(MERGED).is_some_and(|it| matches!(it, "test" | "test."))
        };
        let is_hidden = entries.iter().any(|it| it.key == "test" || is_unwrapped)
            && !entries.iter().any(|it| it.key.starts_with("test."));
        let is_partial = is_hidden
            || !facts.imported_whole.is_empty()
            || facts.imports.iter().any(|it| !is_known(it) && may_configure(it))
            || entries.iter().any(|it| is_merge(&it.key));
        Settings { entries, is_partial }
    }

    fn all(&self, key: &str) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |it| it.key == key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.all(key).next().is_some()
    }

    /// The strings that a setting certainly holds. One that is written twice may hold either.
    pub fn certain(&self, key: &str) -> &[String] {
        let mut entries = self.entries.iter().filter(|it| it.key == key);
        match (entries.next(), entries.next()) {
            (Some(only), None) => &only.strings,
            _ => &[],
        }
    }

    /// Whether [`Settings::certain`] gives all of a setting.
    pub fn is_whole(&self, key: &str) -> bool {
        self.all(key).count() <= 1 && self.all(key).all(|it| it.is_whole)
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.certain(key) == ["true"]
    }

    /// The settings of each object in the list under `key`, in code.
    pub fn items(&self, key: &str) -> Vec<Settings> {
        let start = format!("{key}[]");
        let mut items = Vec::new();
        for entry in &self.entries {
            match (entry.key.strip_prefix(&start), items.last_mut()) {
                (Some(""), _) => items.push(Settings::default()),
                (Some(inner), Some(item)) => {
                    let key = if inner == MERGED { inner } else { &inner[1..] };
                    item.entries.push(Entry { key: key.to_owned(), ..entry.clone() });
                }
                _ => {}
            }
        }
        items
    }

    /// The strings under a key of this name, at any depth.
    pub fn anywhere(&self, key: &str) -> impl Iterator<Item = &String> {
        let is_it = move |it: &&Entry| {
            it.key.strip_suffix(key).is_some_and(|it| it.is_empty() || it.ends_with('.'))
        };
        self.entries.iter().filter(is_it).flat_map(|it| &it.strings)
    }
}
