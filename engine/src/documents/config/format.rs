//! `goesred.toml`, exactly as it is written.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::documents::catalogue;

/// The settings in `goesred.toml`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Settings {
    /// Files and folders whose tests are not judged, as patterns of a `.gitignore` file.
    pub exclude: Vec<String>,
    /// Further files and folders that a runner collects tests from, as patterns of the same kind.
    pub test_paths: Vec<String>,
    /// Further functions and methods that are assertions. `*` stands for any run of characters.
    pub assertions: Vec<String>,
    /// Functions and methods that are no assertions, though they are named or called like one.
    pub not_assertions: Vec<String>,
    /// The guesses that are not to be made. `goesred explain` lists them.
    #[schemars(schema_with = "guess_list")]
    pub distrust: Vec<goesred_rules::Guess>,
    /// The level of each rule that should not have its usual one.
    #[schemars(schema_with = "levels_by_rule")]
    pub rules: BTreeMap<String, Setting>,
    /// Other levels for some files and folders. Where several apply, the last one wins.
    pub overrides: Vec<Override>,
    /// Whole framework definitions, each with the `languages` that it applies to.
    #[schemars(schema_with = "framework_list")]
    pub frameworks: Vec<toml::Table>,
    /// What the code that `goesred probe` runs may do beyond its confinement.
    pub probe: ProbeSettings,
}

/// The `[probe]` table.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ProbeSettings {
    /// Files and folders that it may write to, from the project's root or from `~/`.
    pub allow_write: Vec<String>,
    /// Whether it may connect to any server.
    pub allow_network: bool,
}

/// The levels of some rules in a part of the project.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Override {
    /// The files and folders, as patterns of a `.gitignore` file.
    pub paths: Vec<String>,
    /// The level of each rule that should have another one there.
    #[schemars(schema_with = "levels_by_rule")]
    pub rules: BTreeMap<String, Setting>,
}

/// What a rule's findings count as.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Setting {
    Off,
    Note,
    Warning,
    Error,
}

fn levels_by_rule(generator: &mut SchemaGenerator) -> Schema {
    let level = generator.subschema_for::<Setting>();
    let rules: BTreeMap<_, _> = catalogue::all().map(|rule| (rule.id, &level)).collect();
    json_schema!({ "type": "object", "properties": rules, "additionalProperties": false })
}

fn guess_list(_: &mut SchemaGenerator) -> Schema {
    let names: Vec<&str> = goesred_rules::GUESSES.iter().map(|guess| guess.id).collect();
    json_schema!({ "type": "array", "items": { "type": "string", "examples": names } })
}

fn framework_list(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "items": {
            "type": "object",
            "required": ["name", "languages"],
            "properties": {
                "name": { "type": "string" },
                "languages": { "type": "array", "minItems": 1, "items": { "enum": super::languages() } },
            },
        },
    })
}
