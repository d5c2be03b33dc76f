//! Puts the tests of one version of a file together with the product of the other.

use std::collections::BTreeMap;

use goesred_grammars::{ClassForm, Kind, Lines, Node, Span};
use serde_json::Value;

use crate::documents::evidence::Test;
use crate::documents::identity::squeezed;
use crate::scanning::scan::Analyser;

/// The keys of each manifest that are for tests alone.
const KEYS_FOR_TESTS: &[(&str, &[&[&str]])] = &[
    ("pyproject.toml", &[&["tool", "pytest"]]),
    ("Cargo.toml", &[&["dev-dependencies"], &["test"]]),
    ("package.json", &[&["jest"], &["mocha"], &["scripts", "test"]]),
];

/// A file on the two sides that mix the versions. With no text, it is not there.
pub(super) struct Spliced {
    /// The old tests beside the new product.
    pub old_form: Option<String>,
    /// The new tests beside the old product.
    pub on_base: Option<String>,
    pub changes_product: bool,
    /// All that is for tests in it, in the base and now.
    pub forms: [String; 2],
}

/// Splices a manifest whose settings for tests changed. `texts` are its old and its new one.
pub(super) fn manifest(name: &str, texts: &[Option<String>; 2]) -> Option<Spliced> {
    let (_, keys) = KEYS_FOR_TESTS.iter().find(|(known, _)| *known == name)?;
    let is_json = name.ends_with(".json");
    let parse = |text: &Option<String>| -> Option<Value> {
        if is_json {
            serde_json::from_str(text.as_ref()?).ok()
        } else {
            toml::from_str(text.as_ref()?).ok()
        }
    };
    let write =
        |value: &Value| if is_json { Some(value.to_string()) } else { toml::to_string(value).ok() };
    let (old, new) = (parse(&texts[0])?, parse(&texts[1])?);
    let grafted = |product: &Value, form: &Value| {
        let mut whole = product.clone();
        keys.iter().for_each(|key| graft(&mut whole, form, key));
        whole
    };
    let (old_form, on_base) = (grafted(&new, &old), grafted(&old, &new));
    (old_form != new).then_some(())?;
    Some(Spliced {
        changes_product: on_base != new,
        old_form: Some(write(&old_form)?),
        on_base: Some(write(&on_base)?),
        forms: Default::default(),
    })
}

/// Gives `target` what `source` has under a key, or takes it away if that has nothing.
fn graft(target: &mut Value, source: &Value, key: &[&str]) {
    let (Some(table), [name, rest @ ..]) = (target.as_object_mut(), key) else { return };
    match (&source[name], rest) {
        (Value::Null, []) => _ = table.remove(*name),
        (value, []) => _ = table.insert((*name).to_owned(), value.clone()),
        (Value::Null, _) if !table.contains_key(*name) => {}
        (inner, _) => {
            graft(table.entry(*name).or_insert(Value::Object(Default::default())), inner, rest)
        }
    }
}

/// One version of a source file, taken apart.
#[derive(Default)]
struct Pieces<'t> {
    text: &'t str,
    /// The declarations that are for tests, each with the path of the module that holds it.
    tests: Vec<(String, Span)>,
    /// Where each module's last declaration ends.
    ends: BTreeMap<String, u32>,
}

/// Splices a source file, if either version has something for tests.
pub(super) fn source(
    analyser: &Analyser,
    path: &str,
    texts: &[Option<String>; 2],
    tests: [&[Test]; 2],
) -> Option<Spliced> {
    let is_marked = texts.iter().flatten().any(|text| text.contains("test"));
    if !is_marked && tests.iter().all(|tests| tests.is_empty()) {
        return None;
    }
    let [old, new] = [0, 1].map(|age| {
        Pieces::of(analyser, path, texts[age].as_deref().unwrap_or_default(), tests[age])
    });
    let (old, new) = (old?, new?);
    if old.tests.is_empty() && new.tests.is_empty() {
        return None;
    }
    let nothing = Pieces::default();
    Some(Spliced {
        old_form: texts[1].is_some().then(|| new.with_tests_of(&old)),
        on_base: texts[0].is_some().then(|| old.with_tests_of(&new)),
        changes_product: squeezed(&old.with_tests_of(&nothing))
            != squeezed(&new.with_tests_of(&nothing)),
        forms: [&old, &new]
            .map(|pieces| pieces.tests.iter().map(|(_, span)| span.of(pieces.text)).collect()),
    })
}

impl<'t> Pieces<'t> {
    fn of(analyser: &Analyser, path: &str, text: &'t str, tests: &[Test]) -> Option<Pieces<'t>> {
        let lines = Lines::of(text);
        let starts: Vec<Span> = tests
            .iter()
            .map(|test| Span { start: lines.start(test.line), end: lines.start(test.end_line + 1) })
            .collect();
        let mut pieces = Pieces { text, ..Pieces::default() };
        pieces.ends.insert(String::new(), text.len() as u32);
        analyser
            .with_tree(path, text, |_, _, tree| pieces.gather(&tree.statements, "", &starts))
            .ok()?;
        Some(pieces)
    }

    fn gather(&mut self, statements: &[Node], module: &str, tests: &[Span]) {
        for node in statements {
            let (attributes, namespace) = match &node.kind {
                Kind::Function(function) => (&function.attributes[..], None),
                Kind::Class(class) => {
                    (&class.attributes[..], (class.form == ClassForm::Namespace).then_some(class))
                }
                _ => (&[][..], None),
            };
            let mut span =
                attributes.iter().fold(node.span, |span, attribute| span.to(attribute.span));
            // An attribute's span may leave out its brackets, and a statement's its semicolon.
            let before = self.text[..span.start as usize].trim_end_matches(['#', '[']);
            span.start = before.len() as u32;
            span.end += u32::from(self.text[span.end as usize..].starts_with(';'));
            if self.tests.last().is_some_and(|(_, earlier)| span.start < earlier.end) {
                continue;
            }

            let is_only_for_tests = attributes.iter().any(|attribute| {
                let words = squeezed(attribute.span.of(self.text));
                words.contains("cfg(test)") || words.contains("cfg(all(test,")
            });
            let holds_a_test =
                tests.iter().any(|test| test.start < span.end && span.start < test.end);
            match namespace {
                Some(class) if !is_only_for_tests => {
                    let inner = format!("{module}::{}", class.name);
                    // Before its closing brace.
                    self.ends.insert(inner.clone(), node.span.end - 1);
                    self.gather(&class.body, &inner, tests);
                }
                _ if is_only_for_tests || holds_a_test => {
                    self.tests.push((module.to_owned(), span))
                }
                _ => {}
            }
        }
    }

    /// This text with the tests of `other` in place of its own. Those of a module that it lacks are lost.
    fn with_tests_of(&self, other: &Pieces) -> String {
        let mut edits: Vec<(Span, String)> =
            self.tests.iter().map(|(_, span)| (*span, String::new())).collect();
        for (module, span) in &other.tests {
            if let Some(end) = self.ends.get(module) {
                edits.push((
                    Span { start: *end, end: *end },
                    format!("\n{}\n", span.of(other.text)),
                ));
            }
        }
        edits.sort_by_key(|(span, _)| span.start);
        let (mut text, mut copied) = (String::new(), 0);
        for (span, replacement) in edits {
            text.extend([Span { start: copied, end: span.start }.of(self.text), &replacement]);
            copied = copied.max(span.end);
        }
        text + &self.text[copied as usize..]
    }
}
