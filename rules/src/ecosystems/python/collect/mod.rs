//! What pytest and unittest collect from one module.

mod classes;
mod files;
mod overlooked;

use std::sync::Arc;

use classes::{drops_coroutines, is_test_case, is_unittest, only_marks};
use compact_str::format_compact;
pub(super) use files::looks_like_test_file;
use files::{is_stray, module_exclusion};
use goesred_grammars::{Span, Text};
use rustc_hash::FxHashSet;

use super::configuration::Pytest;
use super::{deselection, fixtures};
use crate::collect::Found;
use crate::guesses::folders;
use crate::model::{
    Deferral, File, Flaw, FlawKind, FunctionForm, Grade, Member, Members, Root, Status,
};
use crate::resolve::{ClassRef, Entity, FunctionRef, Linker, Scope};

struct Collector<'a, 'p> {
    linker: &'a Linker<'a, 'p>,
    file: File<'p>,
    pytest: Arc<Pytest>,
    /// Whether a plugin may collect what pytest itself would not.
    has_collection_hooks: bool,
    /// Why the file is never loaded, if that is so.
    exclusion: Option<Status>,
    found: Vec<Found<'p>>,
    /// How many nested classes have been reached through a base. Their number can double at each level.
    inherited_classes: usize,
}

pub(super) fn collect<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
    let pytest = Pytest::governing(linker.context, file.path);
    let conftests: Vec<File> = fixtures::conftests(linker, file).collect();
    let has_collection_hooks = conftests.iter().any(|conftest| {
        let hooks = ["pytest_pycollect_makeitem", "pytest_collect_file"];
        let is_plugin = |module: &crate::model::Reference| module.text.contains("plugin");
        hooks.iter().any(|hook| !conftest.facts.names.named(hook).is_empty())
            || conftest.facts.imported_whole.iter().any(is_plugin)
    });
    let exclusion =
        pytest.exclusion(linker.context, file.path).or_else(|| module_exclusion(file, &conftests));
    if is_stray(linker, &pytest, file, has_collection_hooks) {
        return Vec::new();
    }
    let mut collector = Collector {
        linker,
        file,
        pytest,
        has_collection_hooks,
        exclusion,
        found: Vec::new(),
        inherited_classes: 0,
    };
    collector.namespace(file, &file.facts.names, file.path, 0);
    collector.whole_imports(file, 0);
    collector.nested_functions();
    collector.unmarked_functions();
    deselection::apply(linker, &collector.pytest, file, &conftests, &mut collector.found);
    collector.found
}

/// Whether a name is one that somebody would give a test.
fn looks_like_test(name: &str) -> bool {
    name.starts_with("test_")
        || name.strip_prefix("test").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// The later definition that certainly replaces `member`.
fn replacement(members: &Members, member: &Member, file: File) -> Option<Span> {
    let is_definition = |it: &Member| {
        it.value.is_bare() && matches!(it.value.root, Root::Function(_) | Root::Class(_))
    };
    let last = members.named(&member.name).last().filter(|last| last.span != member.span)?;
    // What is used before it is replaced, as a base or by a decorator, may live on elsewhere.
    let is_replaced = is_definition(last)
        && !last.is_conditional
        && !member.is_conditional
        && !file.facts.mentions(&member.name);
    is_replaced.then(|| match last.value.root {
        Root::Function(id) => file.facts.functions[id as usize].name_span,
        _ => last.span,
    })
}

impl<'p> Collector<'_, 'p> {
    /// The tests among the top-level names of `owner`, which is this file or one it imports whole.
    fn namespace(&mut self, owner: File<'p>, names: &'p Members, prefix: &str, depth: usize) {
        for member in &names.0 {
            let is_own = member.value.is_bare()
                && matches!(member.value.root, Root::Function(_) | Root::Class(_));
            let is_test_name =
                self.pytest.names_function(&member.name) || looks_like_test(&member.name);
            if !is_own && !is_test_name && !member.name.contains("Test") {
                continue;
            }
            if (!is_own || owner != self.file) && !self.pytest.collects_imported_tests() {
                continue;
            }
            let shadowed = replacement(names, member, owner).map(|by| Status::Shadowed { by });
            let id = format!("{prefix}::{}", member.name);
            match self.linker.resolve(Scope::top_of(owner), &member.value) {
                Entity::Class(class) => self.class(class, &member.name, &id, shadowed, depth),
                Entity::Functions(found) if is_test_name && member.value.callee().is_none() => {
                    let is_declared_here = is_own && owner == self.file;
                    let is_switched_off = names
                        .named(&format!("{}.__test__", member.name))
                        .iter()
                        .any(|it| it.truth == Some(false));
                    let switched_off =
                        is_switched_off.then(|| Status::opted_out("its `__test__` is false"));
                    let status =
                        shadowed.or(switched_off).or_else(|| self.function_status(&member.name));
                    // What the module calls itself is a helper, or is run by hand.
                    let is_called = owner.facts.mentions(&member.name) && !is_switched_off;
                    let is_helper = status.is_some() && (!is_declared_here || is_called);
                    let is_helper = is_helper
                        || self.is_unittest_helper(found[0].function)
                        || self.is_step_of_a_script(found[0].function);
                    if !is_helper && found[0].function.facts().form == FunctionForm::Plain {
                        self.add(found[0].function, None, status.unwrap_or(Status::Runs), id);
                    }
                }
                _ => {}
            }
        }
    }

    /// `from other import *` brings the other module's tests with it.
    fn whole_imports(&mut self, importer: File<'p>, depth: usize) {
        const DEEPEST: usize = 2;
        for module in &importer.facts.imported_whole {
            if let Entity::Module(files) = self.linker.resolve(Scope::top_of(importer), module)
                && let Some(path) =
                    files.first().filter(|path| folders::suggests_test_support(path))
                && let Some(imported) =
                    self.linker.context.project.file(path).filter(|_| depth < DEEPEST)
            {
                self.namespace(imported, &imported.facts.names, self.file.path, 0);
                self.whole_imports(imported, depth + 1);
            }
        }
    }

    /// Where nothing says that pytest runs a module of test cases, a function that takes arguments
    /// or is decorated by the module's own code is only named like a test.
    fn is_unittest_helper(&self, function: FunctionRef<'p>) -> bool {
        let facts = function.facts();
        let uses_pytest = self.pytest.is_configured()
            || self
                .file
                .facts
                .imports
                .iter()
                .any(|it| it.starts_with("pytest") || it.starts_with("hypothesis"));
        let has_cases = || {
            ClassRef::all_in(function.file)
                .any(|it| is_unittest(&self.linker.lineage(it), &it.facts().name))
        };
        let takes_arguments = facts.parameters.iter().any(|it| !fixtures::is_built_in(&it.name));
        let is_used = takes_arguments || function.file.facts.mentions(&facts.name);
        !uses_pytest
            && is_used
            && fixtures::conftests(self.linker, self.file).next().is_none()
            && has_cases()
    }

    /// A script's own `main` calls such a function, with an argument that no fixture gives.
    fn is_step_of_a_script(&self, function: FunctionRef<'p>) -> bool {
        let (file, facts) = (function.file.facts, function.facts());
        file.mentions("__name__")
            && file.mentions(&facts.name)
            && facts.attributes.is_empty()
            && facts
                .parameters
                .first()
                .is_some_and(|first| !fixtures::exists(self.linker, function.into(), &first.name))
    }

    fn may_inherit_class(&mut self) -> bool {
        const MOST: usize = 20_000;
        self.inherited_classes += 1;
        if self.inherited_classes > MOST {
            self.linker
                .context
                .refusal
                .set(Some("its classes inherit more than 20,000 nested classes"));
        }
        self.inherited_classes <= MOST
    }

    fn function_status(&self, name: &str) -> Option<Status> {
        let is_misnamed = !self.pytest.names_function(name) && !self.has_collection_hooks;
        let misnamed = is_misnamed
            .then(|| Status::missed("its name does not match pytest's `python_functions`"));
        self.exclusion.clone().or_else(|| self.misnamed_file(false)).or(misnamed)
    }

    fn class(
        &mut self,
        class: ClassRef<'p>,
        name: &str,
        id: &str,
        outer: Option<Status>,
        depth: usize,
    ) {
        const DEEPEST: usize = 16;
        let lineage = self.linker.lineage(class);
        let is_unittest = is_unittest(&lineage, name);
        let status = outer.or_else(|| self.class_status(class, &lineage, name, is_unittest));
        let mut seen = FxHashSet::default();
        for owner in &lineage.classes {
            let members = &owner.facts().members;
            // What a class that does not run inherits is reported with its own class, if at all.
            if status.is_some() && (*owner != class || class.file != self.file) {
                break;
            }
            for member in members.0.iter().rev() {
                let is_visible = seen.insert(member.name.as_str());
                let is_named = if is_unittest {
                    member.name.starts_with("test") || member.name == "runTest"
                } else {
                    self.pytest.names_function(&member.name)
                };
                let id = || format!("{id}::{}", member.name);
                if let Root::Class(inner) = member.value.root
                    && is_visible
                    && !lineage.outside.iter().any(is_test_case)
                    && depth < DEEPEST
                    && member.value.is_bare()
                    && (*owner == class || self.may_inherit_class())
                {
                    self.class(
                        ClassRef { file: owner.file, id: inner as usize },
                        &member.name,
                        &id(),
                        status.clone(),
                        depth + 1,
                    );
                }
                let Some(method) =
                    owner.method(member).filter(|_| is_named || looks_like_test(&member.name))
                else {
                    continue;
                };
                let is_overridden = !is_visible
                    && !std::ptr::eq(
                        lineage.member(&member.name).map_or(members, |it| &it.0.facts().members),
                        members,
                    );
                let own_status = match replacement(members, member, owner.file) {
                    Some(by) if *owner == class => Some(Status::Shadowed { by }),
                    Some(_) => continue,
                    None if is_overridden => continue,
                    None if !is_named && !self.has_collection_hooks => {
                        Some(Status::missed("its name does not match pytest's `python_functions`"))
                    }
                    None => None,
                };
                let is_idle =
                    status.as_ref().is_some_and(|it| !self.is_worth_reporting(class, method, it));
                if method.facts().form == FunctionForm::Plain && !is_idle {
                    self.add(
                        method,
                        Some(class),
                        status.clone().or(own_status).unwrap_or(Status::Runs),
                        id(),
                    );
                }
            }
        }
    }

    fn add(
        &mut self,
        function: FunctionRef<'p>,
        class: Option<ClassRef<'p>>,
        status: Status,
        id: String,
    ) {
        let facts = function.facts();
        let is_property = facts
            .attribute(|name| {
                name.ends_with("property")
                    || name.ends_with(".setter")
                    || name.ends_with("contextmanager")
            })
            .is_some();
        if fixtures::marker(facts).is_some() || is_property {
            return;
        }
        let lineage = class.map(|class| self.linker.lineage(class));
        let is_unittest = lineage.as_ref().is_some_and(|it| !it.outside.is_empty());
        let framework =
            if is_unittest && !self.pytest.is_configured() { "unittest" } else { "pytest" };
        let mut found = Found::new(function, framework).with(status, id);
        found.collected_by = match self.pytest.source {
            "" => Text::const_new("its name and its file's, which the runner's defaults match"),
            source => format_compact!(
                "its name and its file's, which pytest matches with the settings in `{source}`"
            ),
        };
        let classes = lineage.as_ref().map_or(&[][..], |it| &it.classes);
        let around =
            || classes.iter().map(|class| class.body()).chain([Scope::top_of(self.file).function]);
        let set_up =
            ["setUp", "setUpClass", "setup_method", "setup_class"].into_iter().filter_map(|name| {
                let (owner, member) = lineage.as_ref()?.member(name)?;
                owner.method(member)
            });
        let switches_off = !facts.does_work
            && classes.iter().any(|base| {
                Some(*base) != function.class()
                    && !base.facts().members.named(&facts.name).is_empty()
                    || lineage.as_ref().is_some_and(|it| it.has_unseen_base)
            });
        let may_fail = around().chain([function]).any(|it| it.facts().tolerates_failure.is_some());
        if may_fail && self.pytest.is_xfail_strict() {
            found.outer_check = Some(Grade::Strong);
        }
        found.is_skipped = around().chain(set_up).any(|it| it.facts().skip.is_some())
            || (class.is_none() && found.is_skipped)
            || switches_off
            || (may_fail && found.outer_check.is_none());
        if facts.modifiers.is_async
            && facts.attributes.iter().all(only_marks)
            && lineage.as_deref().is_some_and(drops_coroutines)
        {
            found.lost = Some(Flaw::new(FlawKind::Unawaited(Deferral::Promise)));
        }
        found.class = class;
        found.reached_through = function.class().map(|owner| owner.facts().name.as_str());
        self.found.push(found);
    }
}
