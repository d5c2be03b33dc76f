//! The `[language]` table of a framework file.

use std::collections::BTreeMap;

use goesred_grammars::Text;
use serde::Deserialize;
use toml::{Table, Value};

/// The few ways in which languages differ that the neutral tree does not hide.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Semantics {
    /// Assigning makes a variable of the enclosing function, and blocks open no scope.
    pub assignment_declares: bool,
    /// A call can change a plain variable that is passed to it.
    pub passes_by_reference: bool,
    /// A bare name may be a member of the enclosing class.
    pub implicit_this: bool,
    /// Methods of one name stand side by side, where otherwise an override hides its base's.
    pub overloads: bool,
    /// An object may stand beside a class of the same name.
    pub companion_objects: bool,
    /// A name that ends in `!` is a macro.
    pub bang_macros: bool,
    /// A function can be given a closure that it has no parameter for.
    pub implicit_blocks: bool,
    /// A closure can follow a call, so one that stands alone may be a misread argument.
    pub trailing_closures: bool,
    /// The product can add methods to any type.
    pub extension_methods: bool,
    /// A class with no base may be one that is declared elsewhere, opened again.
    pub open_classes: bool,
    /// The product can add properties to any type.
    pub extension_properties: bool,
    /// A declared type means nothing when the code runs.
    pub types_are_erased: bool,
    /// A struct literal only fills in its fields, and runs no code.
    pub struct_literals: bool,
    /// Only a file's own code can assign to its variables.
    pub variables_are_private: bool,
    /// A type argument or a cast, which the neutral tree drops, can run the code of that type.
    pub types_run_code: bool,
    /// An object is made by calling its type, whose name starts with a capital.
    pub types_are_called: bool,
    /// A future does nothing until it is awaited.
    pub lazy_futures: bool,
    /// Awaiting a spawned task gives its failure as a value, and does not throw it.
    pub tasks_give_results: bool,
    /// An attribute is a function that can replace what it is applied to.
    pub decorators_wrap: bool,
    /// Where an attribute is a macro, which may be the product's: patterns for those that are not.
    pub plain_attributes: Vec<Text>,
    /// Only `false` and null are false; zero and empty things are true.
    pub only_null_is_false: bool,
    /// An empty collection is false.
    pub empty_is_false: bool,
    /// The runners object to a test with no assertion, so `assertTrue(true)` ends one that needs none.
    pub runner_wants_assertion: bool,
    /// The handler types that catch each kind of failure; `""` is a bare handler.
    pub catches: BTreeMap<Thrown, Vec<Text>>,
    /// The errors which mean that a module or program is not installed.
    pub missing_errors: Vec<Text>,
    /// The variables whose value is a mark for their whole class or file.
    pub mark_variables: Vec<Text>,
    /// The methods that run without being named when an object is made, used or dropped.
    pub lifecycle: Vec<Text>,
    /// The methods of standard interfaces, so common that one of the same name is no hint.
    pub common_methods: Vec<Text>,
    /// The types of the runner's handle, through which any function can fail a test.
    pub handles: Vec<Text>,
    /// Patterns for the library names whose every check is in the vocabulary.
    pub known_libraries: Vec<Text>,
    /// Patterns for the library names that cannot lead to the product, unless they are given it.
    pub self_contained: Vec<Text>,
    /// Patterns for those that can lead to it only by reading its files.
    pub file_readers: Vec<Text>,
    /// Patterns for those that give a path in the repository, such as `__dirname`.
    pub shipped_paths: Vec<Text>,
    /// Patterns for those that give a path in the folder for temporary files.
    pub temporary_paths: Vec<Text>,
    /// Patterns for the calls that give a path, which nothing can change in place.
    pub path_makers: Vec<Text>,
    /// Patterns for the names that look at processes or the environment.
    pub surroundings: Vec<Text>,
    /// Patterns for the self-contained names that can see what the product did without being given it.
    pub ambient: Vec<Text>,
    /// Words by which a test file shows that the product may change the language's own objects.
    pub changes_built_ins: Vec<Text>,
    /// Patterns for the names and marks of the hooks that run before a test.
    pub set_up_hooks: Vec<Text>,
    /// Patterns for the members of standard types, where the product could add its own.
    pub standard_members: Vec<Text>,
    /// How the product declares such a member.
    pub extensions: Option<Extensions>,
    /// Patterns for the types that say little of a value, such as a list or a string.
    pub plain_types: Vec<Text>,
    /// Patterns for the types that a mock throws, and does not call, when it is given one.
    pub exception_types: Vec<Text>,
    /// The declared types whose values are never null.
    pub value_types: Vec<Text>,
}

/// The look of a declaration that adds a member to a type from elsewhere.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Extensions {
    /// A regular expression that a file with one matches.
    pub sign: Text,
    /// One whose first group is the member's name.
    pub name: Text,
}

/// The deliveries that a handler can catch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Thrown {
    Assertion,
    Abort,
    Error,
}

/// What one file says of its language, which is known to fit [`Semantics`].
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Table")]
pub(crate) struct LanguageTable(Table);

impl TryFrom<Table> for LanguageTable {
    type Error = String;

    fn try_from(table: Table) -> Result<LanguageTable, String> {
        Semantics::deserialize(table.clone()).map_err(|cause| cause.message().to_owned())?;
        Ok(LanguageTable(table))
    }
}

impl Semantics {
    /// All that these tables say. Lists add up, and of any other value the first one stands.
    pub fn merged<'a>(tables: impl Iterator<Item = &'a LanguageTable>) -> Semantics {
        let mut all = Table::new();
        tables.for_each(|table| merge(&mut all, &table.0));
        all.try_into().expect("each table fits, and so their merger does")
    }
}

fn merge(all: &mut Table, more: &Table) {
    for (key, value) in more {
        match (all.get_mut(key), value) {
            (None, _) => drop(all.insert(key.clone(), value.clone())),
            (Some(Value::Array(known)), Value::Array(items)) => known.extend_from_slice(items),
            (Some(Value::Table(known)), Value::Table(inner)) => merge(known, inner),
            _ => {}
        }
    }
}
