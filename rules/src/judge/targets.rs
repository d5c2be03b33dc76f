//! What a call site may run, and what is assumed when its code is out of sight.

use goesred_grammars::ClassForm;

use super::Judge;
use crate::model::*;
use crate::resolve::{ClassRef, Entity, Scope};
use crate::vocabulary::{Meaning, Sense, matches_any};

/// Which checks come back along an edge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passage {
    All,
    /// Those that are written in order to check.
    Explicit,
    /// Those, and the assumed ones.
    Deliberate,
}

/// A way from one function to another.
#[derive(Clone, Copy)]
pub(super) struct Edge<'p> {
    pub to: Scope<'p>,
    pub passage: Passage,
    /// Set if it is only a guess that this function runs.
    pub guess: Option<Guess>,
    /// Whether it is the very function called: not the maker of an object, nor one of several.
    pub is_certain: bool,
}

#[derive(Default)]
pub(super) struct Targets<'p> {
    /// The check that the call itself is, or is assumed to be.
    pub check: Option<(Grade, Delivery)>,
    pub edges: Vec<Edge<'p>>,
}

impl<'p> Targets<'p> {
    fn assuming(guess: Option<Guess>) -> Targets<'p> {
        Targets {
            check: guess.map(|it| (Grade::Assumed(it), Delivery::Assertion)),
            edges: Vec::new(),
        }
    }

    fn running(
        mut self,
        functions: impl IntoIterator<Item = Scope<'p>>,
        passage: Passage,
        guess: Option<Guess>,
    ) -> Self {
        self.edges.extend(functions.into_iter().map(|to| Edge {
            to,
            passage,
            guess,
            is_certain: false,
        }));
        self
    }
}

/// What the look of a call suggests.
struct Signs {
    /// Its name says outright that it asserts.
    assertion: Option<Guess>,
    /// That, or it is given the handle.
    strong: Option<Guess>,
    /// That, or it is a statement with a name that suggests a check.
    any: Option<Guess>,
    is_statement: bool,
    is_passed: bool,
}

impl<'p> Judge<'_, 'p> {
    pub(super) fn targets(&self, scope: Scope<'p>, site: &Site) -> Targets<'p> {
        let Action::Call { callee, usage, passes_handle } = &site.action else {
            return Targets::default();
        };
        let file = scope.function.file;
        let mut targets = self.resolved_targets(
            scope,
            callee,
            *usage,
            &self.signs(file, callee, *usage, *passes_handle),
        );
        let is_named = |edge: &Edge| edge.to.function.facts().name == callee.name();
        if let [only] = &mut targets.edges[..] {
            only.is_certain = only.guess.is_none()
                && callee.callee().is_none()
                && (callee.is_bare() || is_named(only));
        }
        // An extension is called like a method of its receiver, whatever that resolves to.
        let semantics = &self.lexicon(file).semantics;
        let may_be_extension = (semantics.implicit_this || semantics.extension_methods)
            && !callee.is_bare()
            && (*usage != Usage::Passed
                || (semantics.extension_properties && callee.callee().is_none()))
            && targets.check.is_none()
            && !targets.edges.iter().any(|edge| edge.guess.is_none() && is_named(edge));
        let Some(guess) = self.guesses(file).make(Guess::MethodByName, may_be_extension) else {
            return targets;
        };
        let namesakes = self.linker.namesakes(file, callee.name());
        let implements = |class: ClassRef| {
            class.facts().form == ClassForm::Extension && !class.facts().bases.is_empty()
        };
        let extensions = namesakes.iter().filter(|it| {
            it.facts().is_extension
                || (!semantics.implicit_this && it.class().is_some_and(implements))
        });
        targets.running(extensions.map(|it| Scope::from(*it)), Passage::All, Some(guess))
    }

    fn signs(&self, file: File, callee: &Reference, usage: Usage, passes_handle: bool) -> Signs {
        let guesses = self.guesses(file);
        let is_passed = usage == Usage::Passed;
        let is_statement = !matches!(usage, Usage::Read | Usage::Kept | Usage::Passed);
        // The name of a module is a path, which says nothing of what it exports.
        let is_nameless =
            callee.is_bare() && callee.root == Root::Module && callee.text.starts_with('.');
        let is_data = is_passed && callee.is_bare() && callee.root == Root::Variable;
        let assertion = guesses.named_like_an_assertion(callee).filter(|_| !is_data);
        let strong = assertion.or(guesses.make(Guess::PassesTheHandle, passes_handle));
        let named =
            || guesses.named_like_a_check(callee.name()).filter(|_| is_statement && !is_nameless);
        Signs { assertion, strong, any: strong.or_else(named), is_statement, is_passed }
    }

    fn resolved_targets(
        &self,
        scope: Scope<'p>,
        callee: &Reference,
        usage: Usage,
        signs: &Signs,
    ) -> Targets<'p> {
        let file = scope.function.file;
        let (semantics, guesses) = (&self.lexicon(file).semantics, self.guesses(file));
        // Decorators that support code brings are mostly about skipping, and throw when misused.
        let passage = if usage == Usage::Decorator { Passage::Explicit } else { Passage::All };
        let is_macro = semantics.bang_macros && callee.name().ends_with('!');
        let entity = match signs.is_passed {
            true => self.linker.resolve(scope, callee),
            false => self.linker.callee(scope, callee),
        };
        match entity {
            Entity::Functions(functions) => {
                // `helper().assertEquals(…)` leads to the helper, and the method is out of sight.
                let is_unseen = callee.split().0.contains("()")
                    && functions.iter().all(|it| it.function.facts().name != callee.name());
                let targets = Targets::assuming(signs.assertion.filter(|_| is_unseen));
                self.implementations(targets, &functions).running(functions, passage, None)
            }
            Entity::Class(class) | Entity::Instance(class) if signs.is_passed => {
                self.any_method(scope, class)
            }
            Entity::Class(class) | Entity::Instance(class) => {
                let lineage = self.linker.lineage(class);
                Targets::assuming(signs.any.filter(|_| lineage.has_unseen_base))
                    .running(lineage.methods(&semantics.lifecycle, class), passage, None)
                    .running(lineage.methods(&[&class.facts().name], class), passage, None)
            }
            Entity::Product(maker) => self.methods_named(file, callee, signs.any).running(
                [maker],
                Passage::Explicit,
                None,
            ),
            Entity::Production => {
                Targets::assuming(signs.strong.or(signs.any.and(guesses.check_of_a_fake(callee))))
            }
            Entity::OutOfSight => {
                Targets::assuming(signs.any.or(guesses.make(Guess::OutOfSight, signs.is_statement)))
            }
            // An annotation is only data, whatever its name.
            Entity::Outside(_) | Entity::Unknown
                if usage == Usage::Decorator
                    && !semantics.decorators_wrap
                    && semantics.implicit_this =>
            {
                Targets::default()
            }
            Entity::Outside(name) => {
                if let Some(check) = self.library_check(file, &name).filter(|_| !signs.is_passed) {
                    return Targets { check: Some(check), edges: Vec::new() };
                }
                let guess =
                    signs.any.or_else(|| self.assumed_of_library(file, &name, is_macro, signs));
                match name.root == Root::Global && !signs.is_passed {
                    true => self.methods_named(file, callee, guess),
                    false => Targets::assuming(guess),
                }
            }
            Entity::Unknown if is_macro => {
                Targets::assuming(guesses.make(Guess::UnknownMacro, true))
            }
            Entity::Unknown if signs.is_passed && callee.is_bare() => Targets::assuming(signs.any),
            Entity::Unknown | Entity::Module(_) => self.methods_named(file, callee, signs.any),
        }
    }

    fn assumed_of_library(
        &self,
        file: File,
        name: &Reference,
        is_macro: bool,
        signs: &Signs,
    ) -> Option<Guess> {
        let (semantics, guesses) = (&self.lexicon(file).semantics, self.guesses(file));
        if let Some(guess) = guesses.of_an_assertion_class(name).filter(|_| signs.is_statement) {
            return Some(guess);
        }
        let is_imported = signs.is_statement && name.root == Root::Module;
        let of_module = || guesses.library_for_tests(name.root_name()).filter(|_| is_imported);
        let guess = guesses.make(Guess::UnknownMacro, is_macro).or_else(of_module);
        guess.filter(|_| !matches_any(&semantics.known_libraries, &name.text))
    }

    /// A check from a library that only the linker could name, through a field or a re-export.
    fn library_check(&self, file: File<'p>, name: &Reference) -> Option<(Grade, Delivery)> {
        match self.dialect(file).with_import(name.root_name()).lookup(name, &[])? {
            Sense::Api { meaning: Meaning::Wait, api, .. } => Some((Grade::Implicit, api.delivery)),
            Sense::Api { meaning, api, .. } => (meaning.is_check() || meaning == Meaning::Verify)
                .then_some((Grade::Strong, api.delivery)),
            Sense::Chain { chain, .. } => {
                (!chain.uncertain).then_some((Grade::Strong, chain.delivery))
            }
        }
    }

    /// An abstract method may be any that its file declares under that name.
    fn implementations(&self, targets: Targets<'p>, called: &[Scope<'p>]) -> Targets<'p> {
        let [Scope { function, .. }] = *called else { return targets };
        let (file, facts) = (function.file, function.facts());
        let Some(guess) = self.guesses(file).make(Guess::MethodByName, facts.modifiers.is_abstract)
        else {
            return targets;
        };
        let namesakes = self.linker.namesakes(file, &facts.name).into_iter();
        let beside = namesakes.filter(|it| it.file == file && *it != function).map(Scope::from);
        targets.running(beside, Passage::Explicit, Some(guess))
    }

    /// Whoever is given an object may call any of its methods.
    fn any_method(&self, scope: Scope<'p>, class: ClassRef<'p>) -> Targets<'p> {
        // A test's own class is full of other tests.
        if Some(class) == scope.this {
            return Targets::default();
        }
        let is_local = class.file == scope.function.file
            && scope.function.facts().span.contains(class.facts().span);
        let methods =
            self.linker.lineage(class).classes.clone().into_iter().flat_map(ClassRef::methods);
        // In Rust, a type of the product shares its file with the tests.
        let modules = self.linker.context.modules(class.file.language);
        let methods =
            methods.filter(|method| is_local || modules.is_support_function(self.linker, *method));
        let bodies = methods.chain(is_local.then(|| class.body()));
        let scopes = bodies.map(|function| Scope { function, this: Some(class) });
        match self.guesses(class.file).make(Guess::MethodByName, true) {
            _ if is_local => Targets::default().running(scopes, Passage::All, None),
            None => Targets::default(),
            guess => Targets::default().running(scopes, Passage::Deliberate, guess),
        }
    }

    /// A method of an object of unknown type may be any of that name in the support code that
    /// `file` can see. This is a guess, and so can only ever lead to an assumed check.
    fn methods_named(
        &self,
        file: File<'p>,
        callee: &Reference,
        assumed: Option<Guess>,
    ) -> Targets<'p> {
        let semantics = &self.lexicon(file).semantics;
        let is_common = semantics.common_methods.iter().any(|it| it == callee.name());
        let is_method = !callee.is_bare() || semantics.implicit_this;
        match self
            .guesses(file)
            .make(Guess::MethodByName, assumed.is_none() && !is_common && is_method)
        {
            None => Targets::assuming(assumed),
            guess => {
                let methods = self.linker.namesakes(file, callee.name());
                Targets::default().running(
                    methods.iter().map(|it| Scope::from(*it)),
                    Passage::Explicit,
                    guess,
                )
            }
        }
    }
}
