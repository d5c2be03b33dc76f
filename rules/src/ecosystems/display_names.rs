//! The names under which runners report a test in place of its function's.

use crate::model::FunctionFacts;

/// An attribute, the label of the argument that holds the name, and the name without that argument.
type Mark = (&'static str, &'static str, Option<&'static str>);

const JUNIT: &[Mark] = &[
    ("DisplayName", "", None),
    ("ParameterizedTest", "name", Some("[{index}] {arguments}")),
    ("RepeatedTest", "name", Some("repetition {currentRepetition} of {totalRepetitions}")),
    ("TestFactory", "name", Some("{name}")),
];
const DOTNET: &[Mark] = &[
    ("Fact", "DisplayName", None),
    ("Theory", "DisplayName", None),
    ("TestMethod", "", None),
    ("TestMethod", "DisplayName", None),
    ("DataRow", "DisplayName", None),
    ("TestCase", "TestName", None),
];

/// Braces in a name stand for what a run fills in.
pub(crate) fn display_names(framework: &str, test: &FunctionFacts) -> Vec<String> {
    let marks = match framework {
        "junit5" | "kotlin.test" => JUNIT,
        "xunit" | "nunit" | "mstest" => DOTNET,
        "swift-testing" => &[("Test", "", None)],
        _ => return Vec::new(),
    };
    let mut names = Vec::new();
    for attribute in &test.attributes {
        for (_, label, usual) in marks.iter().filter(|mark| mark.0 == attribute.name.name()) {
            let written = attribute.argument(label).filter(|name| !name.is_empty());
            names.extend(written.or(*usual).map(String::from));
        }
    }
    names
}
