//! What each language's runners collect, and how its modules are found.
//!
//! This is the only part of the crate that names languages.

mod c;
mod csharp;
mod declared;
mod go;
mod javascript;
mod jvm;
mod methods;
mod php;
mod python;
mod ruby;
mod rust;
mod swift;

use goesred_grammars::{Language, Span, Text};
pub use javascript::test_script;

use crate::analysis::Analysis;
use crate::facts::Grade;
use crate::link::{ClassRef, Entity, FunctionRef, Linker, Scope};
use crate::paths;
use crate::project::File;
use crate::reference::Reference;
use crate::report::Basis;

pub(crate) fn of(language: Language) -> &'static dyn Ecosystem {
    match language {
        Language::Go => &go::Go,
        Language::JavaScript | Language::TypeScript => &javascript::JavaScript,
        Language::Python => &python::Python,
        Language::Rust => &rust::Rust,
        Language::C | Language::Cpp => &c::C,
        Language::CSharp => &csharp::CSharp,
        Language::Java => &jvm::JAVA,
        Language::Kotlin => &jvm::KOTLIN,
        Language::Php => &php::Php,
        Language::Ruby => &ruby::Ruby,
        Language::Scala => &jvm::SCALA,
        Language::Swift => &swift::Swift,
    }
}

/// Whether a file of this name is a manifest or a runner's configuration.
pub fn is_configuration(name: &str) -> bool {
    let configures = |language: &Language| {
        crate::vocabulary::matches_any(of(*language).configuration_files(), name)
    };
    Language::ALL.iter().any(configures)
}

/// The conventions of one language and its test runners.
pub(crate) trait Ecosystem: Sync {
    /// The text of its framework files, those that take precedence first.
    fn frameworks(&self) -> &'static [&'static str];

    /// Patterns for the names of its manifests, and of every other file that it reads as text.
    fn configuration_files(&self) -> &'static [&'static str];

    /// Whether the name alone says that a file is there to hold tests.
    fn is_named_like_test(&self, path: &str) -> bool;

    /// Whether a file must be analysed for tests. This should rule out most files by their path.
    fn may_hold_tests(&self, analysis: &Analysis, path: &str) -> bool;

    /// Whether tests at this path are where the ecosystem expects them.
    fn is_conventional(&self, _analysis: &Analysis, path: &str) -> bool {
        self.is_named_like_test(path) || paths::suggests_test_support(paths::folder(path))
    }

    /// Whether a file may hold helpers whose checks count as a test's own.
    fn is_support(&self, _analysis: &Analysis, path: &str) -> bool {
        paths::suggests_test_support(path)
    }

    /// Whether a support file ships inside the product, for its users' tests.
    fn is_published(&self, _analysis: &Analysis, _path: &str) -> bool {
        false
    }

    /// Whether a function of a test or support file is test code, where one file can hold both.
    fn is_support_function<'p>(
        &self,
        _linker: &Linker<'_, 'p>,
        _function: FunctionRef<'p>,
    ) -> bool {
        true
    }

    /// The tests that the runner finds, or fails to find, when it is shown `file`. Those that the
    /// file inherits are among them.
    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>>;

    /// The names through which another file could run tests that are declared in a helper file.
    fn heritable_names<'p>(&self, _file: File<'p>) -> Vec<&'p str> {
        Vec::new()
    }

    /// The module of the project that `from` imports by this name; nothing for a library.
    fn module<'p>(&self, linker: &Linker<'_, 'p>, from: File<'p>, name: &str)
    -> Option<Entity<'p>>;

    /// Whether what a module imports can be imported from it in turn.
    fn passes_on_imports(&self) -> bool {
        true
    }

    /// The file of the module `name` inside the module whose file is `path`.
    fn submodule(&self, _analysis: &Analysis, _path: &str, _name: &str) -> Option<String> {
        None
    }

    /// The module that a declaration such as `mod name;` stands for.
    fn mounted<'p>(&self, _linker: &Linker<'_, 'p>, _mount: ClassRef<'p>) -> Entity<'p> {
        Entity::Unknown
    }

    /// The support files whose top-level names `file` sees without importing them.
    fn companions<'p>(&self, _analysis: &Analysis<'p>, _file: File<'p>) -> Vec<File<'p>> {
        Vec::new()
    }

    /// What a name is that no scope, class, import or companion declares.
    fn unbound<'p>(
        &self,
        _linker: &Linker<'_, 'p>,
        _scope: Scope<'p>,
        _name: &str,
    ) -> Option<Entity<'p>> {
        None
    }

    /// What the root of `reference`, a variable of unknown value, is if the runner supplies it.
    fn parameter<'p>(
        &self,
        _linker: &Linker<'_, 'p>,
        _scope: Scope<'p>,
        _reference: &Reference,
    ) -> Entity<'p> {
        Entity::Unknown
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
    pub ids: Vec<String>,
    /// The class whose instance it runs on.
    pub class: Option<ClassRef<'p>>,
    /// Whether something other than its own body or attributes always skips it.
    pub is_skipped: bool,
    /// A check that is made outside its body, such as an expected exit code.
    pub outer_check: Option<(Grade, Basis)>,
    /// Whether the runner takes what it returns for its result.
    pub returns_verdict: bool,
    /// Whether the runner waits for matchers that the test does not.
    pub awaits_matchers: bool,
    /// Whether the runner, as it is configured, leaves out the other tests when one is focused.
    pub honours_focus: bool,
    /// The calls in its body whose callbacks nobody waits for, as only declared types can show.
    pub unawaited: Vec<Span>,
    /// A name that any other file which runs this test would have to mention.
    pub reached_through: Option<&'p str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Status {
    Runs,
    /// `reason` completes "it is never collected: …".
    Uncollected {
        reason: String,
        is_deliberate: bool,
    },
    Shadowed {
        by: Span,
    },
}

impl Status {
    pub fn missed(reason: impl Into<String>) -> Status {
        Status::Uncollected { reason: reason.into(), is_deliberate: false }
    }

    pub fn opted_out(reason: impl Into<String>) -> Status {
        Status::Uncollected { reason: reason.into(), is_deliberate: true }
    }

    pub fn runs(&self) -> bool {
        matches!(self, Status::Runs)
    }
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
            ids: Vec::new(),
            class: None,
            is_skipped: function.enclosing().any(|outer| outer.facts().skip.is_some()),
            outer_check: None,
            returns_verdict: false,
            awaits_matchers: false,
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

    pub fn hooks(&self, linker: &Linker<'_, 'p>) -> Vec<Scope<'p>> {
        of(self.function.file.language).hooks(linker, self)
    }
}
