//! What it is to find a test as its runner would, whatever the language.

pub(crate) mod commands;
pub(crate) mod declared;
pub(crate) mod methods;
pub(crate) mod unmarked;
pub(crate) mod unseen;
pub(crate) mod usage;

use goesred_grammars::{Span, Text};

use crate::guesses::folders;
use crate::model::{File, Flaw, FunctionFacts, Grade, Status, paths};
use crate::resolve::{ClassRef, Context, FunctionRef, Linker, Modules, Scope};

/// The conventions of one language's test runners.
pub(crate) trait Collector: Modules {
    /// Patterns for the names of its manifests, and of every other file that it reads as text.
    fn configuration_files(&self) -> &'static [&'static str];

    /// Whether the name alone says that a file is there to hold tests.
    fn is_named_like_test(&self, path: &str) -> bool;

    /// Whether a file must be analysed for tests. This should rule out most files by their path.
    fn may_hold_tests(&self, context: &Context, path: &str) -> bool;

    /// Whether tests at this path are where the ecosystem expects them.
    fn is_conventional(&self, _context: &Context, path: &str) -> bool {
        self.is_named_like_test(path) || folders::suggests_test_support(paths::folder(path))
    }

    /// The tests that the runner finds, or fails to find, when it is shown `file`. Those that the
    /// file inherits are among them.
    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>>;

    /// A regular expression for the start of a line that declares a test, without its indentation.
    /// It is tried only on files that did not parse.
    fn declaration_line(&self) -> &'static str;

    /// Whether a file that is named like a test's is always a helper if it has no known test.
    fn is_helper(&self, _file: File) -> bool {
        false
    }

    /// Whether a file in which no tests are looked for may declare some that others inherit.
    fn may_lend_tests(&self, _context: &Context, _path: &str) -> bool {
        false
    }

    /// Whether a file that does not parse is an input of some test, and no test itself.
    fn is_broken_input(&self, _context: &Context, _path: &str) -> bool {
        false
    }

    /// The names through which another file could run tests that are declared in a helper file.
    fn heritable_names<'p>(&self, _file: File<'p>) -> Vec<&'p str> {
        Vec::new()
    }

    /// Whether a hook runs only for the tests that ask for it.
    fn is_asked_for(&self, _hook: &FunctionFacts) -> bool {
        false
    }

    /// What the runner runs before and after a test. It is asked only of tests that need it.
    fn hooks<'p>(&self, _linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        declared::hooks(test.function)
    }
}

/// One way in which a test is run, or the reason why it is not.
#[derive(Clone)]
pub(crate) struct Found<'p> {
    /// Its body, in the file where it is declared.
    pub function: FunctionRef<'p>,
    pub name: Text,
    pub name_span: Span,
    pub span: Span,
    pub framework: Text,
    pub status: Status,
    /// What makes the runner take it, as a phrase that completes "it is collected by …".
    pub collected_by: Text,
    pub ids: Vec<String>,
    /// The class whose instance it runs on.
    pub class: Option<ClassRef<'p>>,
    /// What in its own body or attributes always skips it, as far as its runner heeds that.
    pub skip: Option<Span>,
    /// Whether something other than its own body or attributes always skips it.
    pub is_skipped: bool,
    /// A check that is made outside its body, such as an expected exit code.
    pub outer_check: Option<Grade>,
    /// Why the runner hears of none of its checks. A cause is in the test's own file.
    pub lost: Option<Flaw>,
    /// Whether the runner learns of a failed assertion even if a handler catches it.
    pub records_failures: bool,
    /// Whether the runner takes what it returns for its result.
    pub returns_verdict: bool,
    /// Whether the runner waits for matchers that the test does not.
    pub awaits_matchers: bool,
    /// Whether a `then` of unknown type may be that of the runner's own queue of commands.
    pub queues_callbacks: bool,
    /// Whether a hook or a setting fails it if no assertion runs.
    pub must_assert: bool,
    /// Whether it tests a helper that holds the repository's files to a rule, which then counts as the product.
    pub tests_a_detector: bool,
    /// Whether the runner, as it is configured, leaves out the other tests when one is focused.
    pub honours_focus: bool,
    /// The calls in its body whose callbacks nobody waits for, as only declared types can show.
    pub unawaited: Vec<Span>,
    /// A name that any other file which runs this test would have to mention.
    pub reached_through: Option<&'p str>,
}

impl<'p> Found<'p> {
    /// A test that runs, unless a suite, class or file around it is skipped.
    pub fn new(function: FunctionRef<'p>, framework: &str) -> Found<'p> {
        let facts = function.facts();
        Found {
            function,
            name: facts.name.clone(),
            name_span: facts.name_span,
            span: facts.span,
            framework: framework.into(),
            status: Status::Runs,
            collected_by: Text::default(),
            ids: Vec::new(),
            skip: facts.skip,
            class: None,
            is_skipped: function.enclosing().any(|outer| outer.facts().skip.is_some()),
            outer_check: None,
            lost: None,
            records_failures: false,
            returns_verdict: false,
            awaits_matchers: false,
            queues_callbacks: false,
            must_assert: false,
            tests_a_detector: false,
            honours_focus: true,
            unawaited: Vec::new(),
            reached_through: None,
        }
    }

    /// Sets the status, and the id if that status is to run.
    pub fn with(mut self, status: Status, id: String) -> Found<'p> {
        self.ids.extend(status.runs().then_some(id));
        Found { status, ..self }
    }

    pub fn collected_by(self, reason: impl Into<Text>) -> Found<'p> {
        Found { collected_by: reason.into(), ..self }
    }

    /// Says why the runner passes over it, so that no id selects it.
    pub fn exclude(&mut self, status: Status) {
        (self.status, self.ids) = (status, Vec::new());
    }
}
