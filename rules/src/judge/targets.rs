//! What a call site may run, and what is assumed when its code is out of sight.

use super::Judge;
use super::summary::Edge;
use crate::guesses::naming;
use crate::model::*;
use crate::resolve::{ClassRef, Entity, Scope};
use crate::vocabulary::{Meaning, Sense, matches_any};

#[derive(Default)]
pub(crate) struct Targets<'p> {
    /// The checks that the call itself is, or is assumed to be.
    pub checks: Checks,
    pub edges: Vec<Edge<'p>>,
}

impl<'p> Targets<'p> {
    fn assumed_if(is_assumed: bool) -> Targets<'p> {
        let assumed = Checks::of(Grade::Assumed, Delivery::Assertion);
        Targets { checks: if is_assumed { assumed } else { Checks::NONE }, edges: Vec::new() }
    }

    fn running(
        functions: impl IntoIterator<Item = Scope<'p>>,
        lets_through: Checks,
        is_guess: bool,
    ) -> Targets<'p> {
        let edges = functions.into_iter().map(|to| Edge { to, lets_through, is_guess });
        Targets { checks: Checks::NONE, edges: edges.collect() }
    }
}

impl<'p> Judge<'_, 'p> {
    pub fn targets(&self, scope: Scope<'p>, site: &Site) -> Targets<'p> {
        let mut targets = self.resolved_targets(scope, site);
        let file = scope.function.file;
        // An extension is called like a method of its receiver, whatever that resolves to.
        if let Action::Call { callee, usage, .. } = &site.action
            && self.linker.context.vocabulary.of(file.language).semantics.implicit_this
            && !callee.is_bare()
            && *usage != Usage::Passed
            && !targets.checks.any()
            && !targets.edges.iter().any(|it| it.to.function.facts().name == callee.name())
        {
            let extensions = self
                .linker
                .namesakes(file, callee.name())
                .into_iter()
                .filter(|it| it.facts().is_extension);
            targets
                .edges
                .extend(Targets::running(extensions.map(Scope::from), Checks::ALL, true).edges);
        }
        targets
    }

    fn resolved_targets(&self, scope: Scope<'p>, site: &Site) -> Targets<'p> {
        let Action::Call { callee, usage, passes_handle } = &site.action else {
            return Targets::default();
        };
        let semantics = &self.linker.context.vocabulary.of(scope.function.file.language).semantics;
        let is_passed = *usage == Usage::Passed;
        let is_statement = !matches!(usage, Usage::Read | Usage::Kept | Usage::Passed);
        let name = callee.name();
        let is_named_assertion = (naming::promises_assertion(name)
            && !(is_passed && callee.is_bare() && callee.root == Root::Variable))
            || naming::opens_assertion(callee.split().0);
        let is_promising =
            *passes_handle || is_named_assertion || (is_statement && naming::promises_check(name));
        // Decorators that support code brings are mostly about skipping, and throw when misused.
        let lets_through = if *usage == Usage::Decorator { Checks::EXPLICIT } else { Checks::ALL };
        let entity = self.linker.resolve(scope, callee);
        match if is_passed { entity } else { self.linker.callable(entity) } {
            Entity::Functions(functions) => {
                // `helper().assertEquals(…)` leads to the helper, and the method is out of sight.
                let is_unseen = callee.split().0.contains("()")
                    && functions.iter().all(|it| it.function.facts().name != name);
                let edges = Targets::running(functions, lets_through, false).edges;
                Targets { edges, ..Targets::assumed_if(is_unseen && is_named_assertion) }
            }
            Entity::Class(class) | Entity::Instance(class) if is_passed => {
                self.any_method(scope, class)
            }
            Entity::Class(class) | Entity::Instance(class) => {
                let lineage = self.linker.lineage(class);
                let mut methods = lineage.methods(&semantics.lifecycle, class);
                methods.extend(lineage.methods(&[&class.facts().name], class));
                let targets = Targets::running(methods, lets_through, false);
                Targets {
                    edges: targets.edges,
                    ..Targets::assumed_if(lineage.has_unseen_base && is_promising)
                }
            }
            Entity::Product(maker) => {
                let mut targets = self.methods_named(scope.function.file, callee, is_promising);
                targets.edges.push(Edge {
                    to: maker,
                    lets_through: Checks::EXPLICIT,
                    is_guess: false,
                });
                targets
            }
            Entity::Production => {
                // A fake that ships with the product still checks on the test's behalf.
                let is_of_fake = is_promising && naming::suggests_fake(callee.split().0);
                Targets::assumed_if(*passes_handle || is_named_assertion || is_of_fake)
            }
            Entity::OutOfSight => Targets::assumed_if(is_statement || is_promising),
            // An annotation is only data, whatever its name.
            Entity::Outside(_) | Entity::Unknown
                if *usage == Usage::Decorator
                    && !semantics.decorators_wrap
                    && semantics.implicit_this =>
            {
                Targets::default()
            }
            Entity::Outside(full_name) => {
                if let Some(checks) =
                    self.library_check(scope.function.file, &full_name).filter(|_| !is_passed)
                {
                    return Targets { checks, edges: Vec::new() };
                }
                let is_known = matches_any(&semantics.known_libraries, &full_name.text);
                let is_for_tests = full_name.root == Root::Module
                    && naming::suggests_test_support(full_name.root_name());
                let is_macro = name.ends_with('!');
                let owner = full_name.split().0.rsplit('.').next().unwrap_or_default();
                let is_of_assertion_class = is_statement
                    && owner.starts_with(char::is_uppercase)
                    && (naming::promises_assertion(owner)
                        || naming::ends_with_word(owner, &["test", "tester", "verifier"]));
                let is_assumed = is_promising
                    || is_of_assertion_class
                    || (!is_known && (is_macro || (is_for_tests && is_statement)));
                match full_name.root == Root::Global && !is_passed {
                    true => self.methods_named(scope.function.file, callee, is_assumed),
                    false => Targets::assumed_if(is_assumed),
                }
            }
            Entity::Unknown if name.ends_with('!') && !semantics.implicit_this => {
                Targets::assumed_if(true)
            }
            Entity::Unknown if is_passed && callee.is_bare() => Targets::assumed_if(is_promising),
            Entity::Unknown | Entity::Module(_) => {
                self.methods_named(scope.function.file, callee, is_promising)
            }
        }
    }

    /// A check from a library that only the linker could name, through a field or a re-export.
    fn library_check(&self, file: File<'p>, name: &Reference) -> Option<Checks> {
        use Meaning::*;
        let dialect = self
            .linker
            .context
            .vocabulary
            .of(file.language)
            .for_imports(&[name.root_name().into()]);
        match dialect.lookup(name, &[])? {
            Sense::Api {
                meaning:
                    Equal | NotEqual | Truthy | Falsy | Exists | Absent | Check | Inspect | Matches
                    | Raises | Fail | Verify,
                api,
                ..
            } => Some(Checks::of(Grade::Strong, api.delivery)),
            Sense::Chain { chain, .. } => Some(Checks::of(Grade::Strong, chain.delivery)),
            Sense::Api { .. } => None,
        }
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
        let bodies = methods.chain(is_local.then(|| class.body()));
        let scopes = bodies.map(|function| Scope { function, this: Some(class) });
        let deliberate = Checks::EXPLICIT.or(Checks::graded(Grade::Assumed));
        Targets::running(scopes, if is_local { Checks::ALL } else { deliberate }, !is_local)
    }

    /// A method of an object of unknown type may be any of that name in the support code that
    /// `file` can see. This is a guess, and so can only ever lead to an assumed check.
    fn methods_named(&self, file: File<'p>, callee: &Reference, is_assumed: bool) -> Targets<'p> {
        let semantics = &self.linker.context.vocabulary.of(file.language).semantics;
        let is_common = semantics.common_methods.iter().any(|it| it == callee.name());
        if is_assumed || is_common || (callee.is_bare() && !semantics.implicit_this) {
            return Targets::assumed_if(is_assumed);
        }
        let methods = self.linker.namesakes(file, callee.name());
        Targets::running(methods.into_iter().map(Scope::from), Checks::EXPLICIT, true)
    }
}
