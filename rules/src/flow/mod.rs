//! The flow pass: one walk over a neutral tree that turns each function into check sites.
//!
//! The walk evaluates expressions to abstract [`Value`]s. It errs on the test's side throughout: a
//! site is live until something positive shows that it is not. Nothing here names a language.

mod assertions;
mod builtins;
mod calls;
mod chains;
mod checks;
mod claims;
mod conditions;
mod control;
mod declarations;
mod definitions;
mod dependence;
mod discards;
mod expressions;
mod fingerprint;
mod guards;
mod handlers;
mod loose_names;
mod marks;
mod mock_table;
mod mocks;
mod occurrences;
mod parts;
mod patches;
mod promises;
mod recording;
mod records;
mod remains;
mod scope;
mod settings;
mod tolerance;
mod touches;
mod trace;
mod unit;

mod value;

use goesred_grammars::{Kind, Language, Node, Refusal, Source, Text, Tree};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::*;
use crate::vocabulary::Vocabulary;
use mock_table::Mocks;
use parts::Input;
use scope::Scopes;
use touches::Touches;
pub(crate) use trace::{Claim, Mark, Operand, Style, Trace};
use unit::Unit;

/// Reads one file into the facts that every later stage works from.
pub fn analyse(
    language: Language,
    source: Source,
    vocabulary: &Vocabulary,
) -> Result<FileFacts, Refusal> {
    let tree = goesred_grammars::lower(language, source)?;
    let (mut facts, _) = walk(&tree, language, source, vocabulary, None);

    let is_directive = |comment: &str| {
        comment.trim_start_matches(['/', '#', '*', '!', ' ', '\t']).starts_with("goesred:")
    };
    let macro_text = |(name, span): &(Text, goesred_grammars::Span)| {
        (name.clone(), span.of(source.text).to_owned())
    };
    facts.has_code = tree.statements.iter().any(is_code);
    facts.test_macros = tree.test_macros.iter().map(macro_text).collect();
    if is_settings(source.path) {
        facts.settings = settings::read(&tree);
    }
    facts.directives = tree.comments;
    facts.directives.retain(|comment| is_directive(comment.of(source.text)));
    facts.directives.shrink_to_fit();
    facts.package = tree.package;
    facts.build_constraint = tree.build_constraint;
    facts.malformed = tree.malformed;
    facts.recovery = tree.recovery;
    Ok(facts)
}

/// Walks a tree, and fills in `trace` if there is one.
pub(crate) fn walk(
    tree: &Tree,
    language: Language,
    source: Source,
    vocabulary: &Vocabulary,
    trace: Option<Trace>,
) -> (FileFacts, Option<Trace>) {
    let imports = imports(tree);
    let lexicon = vocabulary.of(language);
    let top_level = FunctionFacts { form: FunctionForm::Body, ..FunctionFacts::default() };
    let input = Input {
        text: source.text,
        comments: &tree.comments,
        dropped_names: &tree.dropped_names,
        dialect: lexicon.for_imports(&imports),
        semantics: &lexicon.semantics,
        guesses: lexicon.guesses,
    };
    let mut walker = Walker {
        input: &input,
        facts: FileFacts { functions: vec![top_level], imports, ..FileFacts::default() },
        unit: Unit::new(TOP_LEVEL, &tree.statements),
        scopes: Scopes::default(),
        hoisted: FxHashMap::default(),
        extensions: FxHashMap::default(),
        mentions: FxHashSet::default(),
        own_methods: FxHashSet::default(),
        mocks: Mocks::default(),
        replaced: Vec::new(),
        real_calls: 0,
        answers: 0,
        uses_queue: false,
        compares_nothing: false,
        touches: Touches::new(tree),
        trace,
    };
    walker.statements(&tree.statements, Usage::Dropped);
    walker.close_unit();
    let trace = walker.trace.take();
    (walker.finish(), trace)
}

/// What, besides its text, the facts of a file depend on: its extension, and whether it is named
/// like a configuration file.
pub fn variant(path: &str) -> (&str, bool) {
    (path.rsplit('.').next().unwrap_or_default(), is_settings(path))
}

fn is_settings(path: &str) -> bool {
    let name = crate::model::paths::name(path);
    name.contains("conf") || name.starts_with(".mocharc")
}

struct Walker<'t> {
    input: &'t Input<'t>,
    facts: FileFacts,
    /// The function being walked.
    unit: Unit<'t>,
    scopes: Scopes<'t>,
    /// The index that each function or class got when its block was entered, by its node.
    hoisted: FxHashMap<*const Node, FunctionId>,
    /// The class that gathers a type's separately written methods, by scope and type.
    extensions: FxHashMap<(FunctionId, &'t str), usize>,
    mentions: FxHashSet<&'t str>,
    /// The methods that a bare name may mean.
    own_methods: FxHashSet<&'t str>,
    mocks: Mocks,
    /// The names that stand for mocks all over the file.
    replaced: Vec<(Text, usize)>,
    /// How many calls so far may run the code under test.
    real_calls: usize,
    /// How often so far a value was used that the product may have given.
    answers: usize,
    /// Whether the file uses a queue of commands that its runner waits for.
    uses_queue: bool,
    /// Whether delegated assertions were last given a comparer that does nothing.
    compares_nothing: bool,
    touches: Touches,
    trace: Option<Trace>,
}

impl Walker<'_> {
    fn finish(mut self) -> FileFacts {
        self.toucher().finish_touches();
        let mut facts = self.facts;

        facts.mentions = self.mentions.into_iter().map(Text::from).collect();
        facts.mentions.sort_unstable();
        let classes = facts.classes.iter_mut().map(|class| &mut class.members);
        for members in classes.chain([&mut facts.names]) {
            members.0.sort_by(|left, right| left.name.cmp(&right.name));
            members.0.shrink_to_fit();
        }
        facts.functions.shrink_to_fit();
        facts
    }
}

fn imports(tree: &Tree) -> Vec<Text> {
    fn gather(node: &Node, modules: &mut Vec<Text>) {
        match &node.kind {
            Kind::Module(module) => modules.push(module.clone()),
            _ => node.each_child(&mut |child| gather(child, modules)),
        }
    }
    let mut modules = Vec::new();
    tree.statements.iter().for_each(|statement| gather(statement, &mut modules));
    modules.sort_unstable();
    modules.dedup();
    modules
}

/// Whether a statement is more than an import or a bare string.
fn is_code(statement: &Node) -> bool {
    match &statement.kind {
        Kind::Nothing | Kind::Literal(_) | Kind::ImportAll(_) => false,
        // A file of the project that is imported for its effect may declare tests.
        Kind::Module(module) => module.starts_with('.'),
        Kind::Member { object, .. } => is_code(object),
        Kind::Binding(binding) => !binding.value.any(&mut |it| matches!(it.kind, Kind::Module(_))),
        Kind::Group(statements) => statements.iter().any(is_code),
        _ => true,
    }
}
