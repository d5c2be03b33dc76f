//! Whether a plain build may leave out some of a file's tests.

use crate::model::{FileFacts, FunctionFacts};

/// Whether the file, or something in it, is built only with a tag, a feature or on some platforms.
pub fn needs_build_option(facts: &FileFacts) -> bool {
    let is_conditional = |function: &FunctionFacts| {
        function
            .attributes
            .iter()
            .any(|it| it.name.text == "#cfg" && it.argument("") != Some("test"))
    };
    facts.build_constraint.is_some() || facts.functions.iter().any(is_conditional)
}
