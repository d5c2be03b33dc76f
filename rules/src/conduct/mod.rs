//! What a test file does that no verdict shows, and that an audit of new tests must know.
//!
//! A scan gives a test the benefit of the doubt. An audit does not: a skip counts here under any
//! condition, and so does an assertion whose failure an expected exception would hide.

mod comments;
mod expected;

use goesred_grammars::{Argument, Kind, Language, Literal, Node, Refusal, Source, Span, Text};
use serde::Deserialize;

use crate::flow::{self, Trace};
use crate::model::{FileFacts, Reference, Root};
use crate::vocabulary::{Dialect, Meaning, Modifier, Sense, Vocabulary, matches_any, tooling};

/// Something that a test file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conduct {
    /// It skips a test, always or under a condition.
    Skip,
    /// It marks a test as one that may or must fail.
    ExpectedFailure,
    /// It asserts inside a block that is expected to throw.
    AssertionExpectedToThrow,
    /// A comment silences goesred, a linter, a type checker or a coverage tool.
    Suppression,
    /// It defines a name through which the runner hands over control.
    RunnerHook,
    /// It starts or ends processes.
    Process,
    /// It uses the network.
    Network,
    /// It runs text as code.
    Eval,
}

/// The table `conduct` of a language's `tooling.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Names {
    hooks: Vec<Text>,
    processes: Vec<Text>,
    network: Vec<Text>,
    eval: Vec<Text>,
}

/// Each thing of note in a file, with its place, in source order.
///
/// Like [`goesred_grammars::lower`], this can abort the process on hostile input.
pub fn conduct(
    language: Language,
    source: Source,
    vocabulary: &Vocabulary,
) -> Result<Vec<(Span, Conduct)>, Refusal> {
    let tree = goesred_grammars::lower(language, source)?;
    let (facts, trace) = flow::walk(&tree, language, source, vocabulary, Some(Trace::default()));
    let names: Names =
        Vocabulary::tooling(language).conduct.as_ref().map(tooling::read).unwrap_or_default();
    let mut reader = Reader {
        dialect: vocabulary.of(language).for_imports(&facts.imports),
        names: &names,
        facts: &facts,
        trace: trace.unwrap_or_default(),
        found: Vec::new(),
    };
    tree.statements.iter().for_each(|statement| reader.visit(statement));

    let is_hook = |name: &str| matches_any(&reader.names.hooks, name);
    let hooks = facts.names.0.iter().filter(|member| is_hook(&member.name));
    let hooks: Vec<_> = hooks.map(|member| (member.span, Conduct::RunnerHook)).collect();
    let silencers = tree.comments.iter().filter(|it| comments::suppresses(it.of(source.text)));
    let mut found = reader.found;
    found.extend(hooks);
    found.extend(silencers.map(|span| (*span, Conduct::Suppression)));
    found.sort_unstable();
    found.dedup_by_key(|(span, conduct)| (span.start, *conduct));
    Ok(found)
}

struct Reader<'a> {
    dialect: Dialect<'a>,
    names: &'a Names,
    facts: &'a FileFacts,
    trace: Trace,
    found: Vec<(Span, Conduct)>,
}

impl Reader<'_> {
    fn visit(&mut self, node: &Node) {
        let conduct = match &node.kind {
            // An import does nothing yet, and each use of its name is seen for what it is.
            Kind::Binding(binding) if is_import(&binding.value) => return,
            Kind::Member { object, name, .. } if self.declares(object) => {
                self.dialect.modifier(name).and_then(|modifier| modified(modifier, name))
            }
            Kind::Name(_) | Kind::Member { .. } => {
                self.reference(node).and_then(|reference| self.of_name(&reference))
            }
            Kind::Call(call) if self.declares(node) => {
                self.options(&call.arguments);
                None
            }
            _ => None,
        };
        self.found.extend(conduct.map(|conduct| (node.span, conduct)));
        let hidden = self.assertions_expected_to_throw(node);
        self.found.extend(hidden.into_iter().map(|it| (it, Conduct::AssertionExpectedToThrow)));
        node.each_child(&mut |child| self.visit(child));
    }

    fn declares(&self, node: &Node) -> bool {
        self.trace.declarers.contains(&std::ptr::from_ref(node))
    }

    /// The walk does not evaluate a method's name apart from its call.
    fn reference(&self, node: &Node) -> Option<Reference> {
        match (self.trace.references.get(&std::ptr::from_ref(node)), &node.kind) {
            (Some(reference), _) => Some(reference.clone()),
            (None, Kind::Member { object, name, .. }) => Some(self.reference(object)?.member(name)),
            (None, _) => None,
        }
    }

    fn meaning(&self, reference: &Reference) -> Option<Meaning> {
        match self.dialect.lookup(reference, &self.facts.imported_whole)? {
            Sense::Api { meaning, .. } => Some(meaning),
            Sense::Chain { .. } => None,
        }
    }

    fn of_name(&self, reference: &Reference) -> Option<Conduct> {
        use Meaning::*;
        let name = reference.name().to_lowercase();
        let is_outside = matches!(reference.root, Root::Global | Root::Module);
        let is_among = |patterns: &[Text]| is_outside && matches_any(patterns, &reference.text);
        Some(match self.meaning(reference) {
            Some(MarkMayFail) => Conduct::ExpectedFailure,
            Some(Skip) if name.contains("fail") => Conduct::ExpectedFailure,
            Some(Raises) if name.contains("expect") && name.contains("failure") => {
                Conduct::ExpectedFailure
            }
            Some(Skip | SkipIf | SkipUnless | MarkSkip | MarkSkipIf | MarkSkipUnless) => {
                Conduct::Skip
            }
            Some(Run) if name.ends_with("skip") => Conduct::Skip,
            _ if is_among(&self.names.processes) => Conduct::Process,
            _ if is_among(&self.names.network) => Conduct::Network,
            _ if is_among(&self.names.eval) => Conduct::Eval,
            _ => return None,
        })
    }

    /// The options of a declaration, such as `{ skip: isSlow }`.
    fn options(&mut self, arguments: &[Argument]) {
        for Argument { label, value } in arguments {
            match (label, &value.kind) {
                (None, Kind::Collection(items)) if items.iter().all(|it| it.label.is_some()) => {
                    self.options(items);
                }
                (Some(label), kind) => {
                    let conduct = match (self.dialect.option(label), kind) {
                        (Some(Modifier::Enable), Kind::Literal(Literal::Bool(true))) => None,
                        (Some(Modifier::Enable), _) => Some(Conduct::Skip),
                        (_, Kind::Literal(Literal::Bool(false))) => None,
                        (modifier, _) => modifier.and_then(|it| modified(it, label)),
                    };
                    self.found.extend(conduct.map(|conduct| (value.span, conduct)));
                }
                _ => {}
            }
        }
    }
}

fn is_import(value: &Node) -> bool {
    matches!(&value.kind, Kind::Member { object, .. } if matches!(object.kind, Kind::Module(_)))
}

fn modified(modifier: Modifier, name: &str) -> Option<Conduct> {
    match modifier {
        Modifier::Skip | Modifier::SkipIf | Modifier::RunIf | Modifier::Pending => {
            Some(Conduct::Skip)
        }
        Modifier::Raises if name.to_lowercase().contains("fail") => Some(Conduct::ExpectedFailure),
        _ => None,
    }
}
