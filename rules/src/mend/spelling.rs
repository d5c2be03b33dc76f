//! How each framework writes the code that a mend adds. The data is in `spellings.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Code, Fault, Spot};

/// Something that a mend wants to say.
#[derive(Clone, Copy)]
pub(super) enum Phrase<'a> {
    /// Asserts that a comparison holds.
    True,
    /// Asserts that the result of a call is true, or counts as true.
    Truthy,
    /// Asserts what this operator would say of two values.
    Equal(&'a str),
    /// The matcher for `true`, to follow a call of this name.
    Finish(&'a str),
    /// Fails since nothing was thrown.
    Fail,
    /// Fails the test if it ends without having made a check.
    SomeCheckRuns,
    /// The attribute that makes a function a test.
    Mark,
    AsyncMark,
    /// How a test's name starts.
    Prefix,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Spelling {
    languages: Vec<String>,
    frameworks: Vec<String>,
    needs: Vec<String>,
    r#true: Option<String>,
    truthy: Option<String>,
    equal: BTreeMap<String, String>,
    finish: BTreeMap<String, String>,
    fail: Option<String>,
    some_check_runs: Option<String>,
    mark: Option<String>,
    async_mark: Option<String>,
    prefix: Option<String>,
}

#[derive(Deserialize)]
struct Spellings {
    spelling: Vec<Spelling>,
}

static SPELLINGS: LazyLock<Spellings> = LazyLock::new(|| {
    toml::from_str(include_str!("spellings.toml")).expect("the built-in spellings are valid")
});

/// The first spelling of `phrase` that will compile at `spot`.
pub(super) fn of(code: &Code, fault: &Fault, spot: Spot, phrase: Phrase) -> Option<String> {
    let fits = |spelling: &&Spelling| {
        let admits =
            |names: &[String], name| names.is_empty() || names.iter().any(|one| one == name);
        admits(&spelling.languages, code.language().name())
            && admits(&spelling.frameworks, fault.framework)
            && spelling.needs.iter().all(|need| is_met(code, need))
    };
    let template = SPELLINGS.spelling.iter().filter(fits).find_map(|one| one.template(phrase))?;
    let template = template.replace("{thrown}", "expected an exception");
    let template = template.replace('\n', &code.line_break_like(spot.span().start));
    if !template.contains("{t}") {
        return Some(template);
    }
    let test = fault.test_function(spot)?.function()?;
    let handle = &test.parameters.first()?.first()?.name;
    // A subtest has a handle of its own, and `(s *Suite) TestX()` has none.
    let owner = spot.enclosing_function()?.function()?;
    let is_in_scope = std::ptr::eq(owner, test)
        || owner.parameters.iter().flatten().any(|one| one.name == *handle);
    (is_in_scope && handle != "_").then(|| template.replace("{t}", handle))
}

fn is_met(code: &Code, need: &str) -> bool {
    if let Some(member) = need.strip_prefix('.') {
        return code.has_member(member);
    }
    match need.strip_prefix("text:") {
        Some(text) => code.has_text(text),
        None => code.knows(need),
    }
}

impl Spelling {
    fn template(&self, phrase: Phrase) -> Option<&String> {
        match phrase {
            Phrase::True => self.r#true.as_ref(),
            Phrase::Truthy => self.truthy.as_ref().or(self.r#true.as_ref()),
            Phrase::Equal(operator) => self.equal.get(operator),
            Phrase::Finish(start) => self.finish.get(start),
            Phrase::Fail => self.fail.as_ref(),
            Phrase::SomeCheckRuns => self.some_check_runs.as_ref(),
            Phrase::Mark => self.mark.as_ref(),
            Phrase::AsyncMark => self.async_mark.as_ref(),
            Phrase::Prefix => self.prefix.as_ref(),
        }
    }
}
