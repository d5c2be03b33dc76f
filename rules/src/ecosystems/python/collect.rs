//! What pytest and unittest collect from one module.

use std::sync::Arc;

use compact_str::format_compact;
use goesred_grammars::{Span, Text};
use rustc_hash::{FxHashMap, FxHashSet};

use super::configuration::{self, Pytest, fnmatch};
use super::{deselection, fixtures};
use crate::collect::{Found, unmarked, usage};
use crate::guesses::{folders, naming};
use crate::model::{
    Action, Attribute, Deferral, File, Flaw, FlawKind, FunctionForm, Grade, Member, Members,
    Reference, Root, Status, TOP_LEVEL, paths,
};
use crate::resolve::{ClassRef, Entity, FunctionRef, Lineage, Linker, Scope, words};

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

/// Whether a file has a name that some runner's discovery takes, or nearly so.
pub(super) fn looks_like_test_file(path: &str) -> bool {
    let stem = paths::stem(path);
    stem.starts_with("test") || stem.ends_with("_tests") || stem.ends_with("_test")
}

/// Whether a file of no test's name is there to be imported, so that its importers account for it.
fn is_stray(linker: &Linker, pytest: &Pytest, file: File, has_plugins: bool) -> bool {
    let (context, path) = (linker.context, file.path);
    let is_discovered = looks_like_test_file(path)
        || pytest.names_file(path)
        || paths::stem(path) == "__init__"
        || (context.is_test_path)(path);
    !is_discovered
        && !configuration::is_run_by_a_command(context, path, path)
        && (!pytest.is_configured()
            || has_plugins
            || file.facts.mentions("__name__")
            || usage::is_named_elsewhere(context, file, &[paths::stem(path)]))
}

fn module_exclusion(file: File, conftests: &[File]) -> Option<Status> {
    if file.facts.names.named("__test__").last().is_some_and(|it| it.truth == Some(false)) {
        return Some(Status::opted_out("its module sets `__test__ = False`"));
    }
    let ignores = |conftest: &File| {
        let relative = paths::relative(file.path, paths::folder(conftest.path)).unwrap_or_default();
        let is_unconditional =
            |key: &str| matches!(conftest.facts.names.named(key), [only] if !only.is_conditional);
        let lists = conftest
            .facts
            .settings
            .iter()
            .filter(|it| it.key.starts_with("collect_ignore") && is_unconditional(&it.key));
        let mut entries = lists.flat_map(|it| it.values.iter().flatten());
        entries.any(|entry| {
            fnmatch(entry, relative)
                || paths::relative(relative, entry.trim_end_matches('/')).is_some()
        })
    };
    conftests
        .iter()
        .any(ignores)
        .then(|| Status::opted_out("a `conftest.py` lists its file in `collect_ignore`"))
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
                    let is_helper = status.is_some()
                        && (!is_declared_here || owner.facts.mentions(&member.name));
                    let is_helper = is_helper || self.is_unittest_helper(found[0].function);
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
        let is_used = !facts.parameters.is_empty() || function.file.facts.mentions(&facts.name);
        !uses_pytest
            && is_used
            && fixtures::conftests(self.linker, self.file).next().is_none()
            && has_cases()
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

    /// unittest's own discovery takes `test*.py`, and any file can be run by name.
    fn misnamed_file(&self, is_unittest: bool) -> Option<Status> {
        let is_evident = if is_unittest {
            let is_discoverable =
                looks_like_test_file(self.file.path) || paths::stem(self.file.path) == "__init__";
            (self.pytest.sets_file_names() || !is_discoverable)
                && !self.file.facts.mentions("__name__")
        } else {
            self.pytest.is_configured()
        };
        let is_misnamed = is_evident
            && !self.pytest.names_file(self.file.path)
            && !(self.linker.context.is_test_path)(self.file.path)
            && !self.has_collection_hooks
            && !configuration::is_run_by_a_command(
                self.linker.context,
                self.file.path,
                self.file.path,
            );
        is_misnamed
            .then(|| Status::missed("its file's name does not match pytest's `python_files`"))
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

    /// Why a class does not run.
    fn class_status(
        &self,
        class: ClassRef<'p>,
        lineage: &Lineage<'p>,
        name: &str,
        is_unittest: bool,
    ) -> Option<Status> {
        let switch = lineage.member("__test__").and_then(|(_, it)| it.truth);
        if switch == Some(false) {
            return Some(Status::opted_out("its class has `__test__ = False`"));
        }
        let is_plugin_test = self.has_collection_hooks
            && !name.starts_with('_')
            && lineage.classes[1..].iter().any(|it| it.facts().name.contains("Test"));
        let is_decorated = class.body().facts().attributes.iter().any(|it| !only_marks(it));
        let own = if is_unittest || is_plugin_test {
            None
        } else if !self.pytest.names_class(name) && switch != Some(true) {
            let reason = "its class's name does not match pytest's `python_classes`, and no class that runs inherits it";
            let is_base =
                ["Mixin", "Base", "Abstract", "Common"].iter().any(|it| name.contains(it))
                    || name.starts_with('_');
            Some(if is_base || is_decorated {
                Status::opted_out(reason)
            } else {
                Status::missed(reason)
            })
        } else {
            unmakeable(class, lineage).map(Status::missed)
        };
        own.or_else(|| self.exclusion.clone()).or_else(|| self.misnamed_file(is_unittest))
    }

    /// Whether a method of a class that does not run was meant as a test, and is not run elsewhere.
    fn is_worth_reporting(
        &self,
        class: ClassRef<'p>,
        method: FunctionRef<'p>,
        status: &Status,
    ) -> bool {
        let name = &class.facts().name;
        let is_explicit = |action: &Action| matches!(action, Action::Check { grade, .. } if *grade != Grade::Incidental);
        let is_meant = naming::suggests_test_support(name)
            || method.facts().sites.iter().any(|it| is_explicit(&it.action));
        let is_used = matches!(status, Status::Uncollected { is_deliberate: false, .. })
            && self.is_used(name);
        // A class that calls its own tests is run in some way of the project's own.
        let is_step = || {
            let call = format!("self.{}", method.facts().name);
            let (context, file) = (self.linker.context, self.file);
            usage::is_repeated(context, file, &method.facts().name)
                && context.text_contains(file.path, &[&call])
        };
        is_meant
            && !is_used
            && !is_step()
            && (looks_like_test(&method.facts().name)
                || self.pytest.names_function(&method.facts().name)
                    && method.facts().name != "test")
    }

    /// Whether the module does more with a class than derive others from it, at its top level. If
    /// one of those runs, so do the tests that it inherits.
    fn is_used(&self, class: &str) -> bool {
        struct Used(FxHashSet<Text>);
        let (context, facts) = (self.linker.context, self.file.facts);
        let find = || {
            let text = context.project.text(self.file.path).unwrap_or_default();
            let mut uses: FxHashMap<&str, i32> = FxHashMap::default();
            words(&text).for_each(|word| *uses.entry(word).or_default() += 1);
            let mut used = FxHashSet::default();
            // An heir stands after its bases.
            for class in facts.classes.iter().rev() {
                let body = &facts.functions[class.body];
                let is_used = uses.get(class.name.as_str()) > Some(&1);
                used.extend(is_used.then(|| class.name.clone()));
                if !is_used
                    && body.parent == Some(TOP_LEVEL)
                    && body.attributes.iter().all(only_marks)
                {
                    class.bases.iter().for_each(|base| *uses.entry(base.name()).or_default() -= 1);
                }
            }
            Used(used)
        };
        facts.mentions(class) && context.memo(self.file.path, find).0.contains(class)
    }

    /// The functions that stand among running tests and lack only their prefix.
    fn unmarked_functions(&mut self) {
        let running = self.found.iter().filter(|it| it.status.runs());
        let homes: FxHashSet<Option<ClassRef>> = running.map(|it| it.class).collect();
        let is_bare = self.found.is_empty() && self.pytest.names_file(self.file.path);
        let known: FxHashSet<FunctionRef> = self.found.iter().map(|it| it.function).collect();
        for function in FunctionRef::all_in(self.file).filter(|it| !known.contains(it)) {
            let (facts, class) = (function.facts(), function.class());
            let is_member = function.enclosing().all(|it| it.facts().form == FunctionForm::Body);
            let is_marked = |it: &Attribute| it.name.split().0.ends_with("mark");
            let is_switched_off = unmarked::is_switched_off(&facts.name);
            // Only a test's name or a mark shows that parameters are fixtures.
            let is_shaped = facts.attributes.iter().all(is_marked)
                && (facts.parameters.is_empty() || !facts.attributes.is_empty());
            let is_candidate = is_member
                && (is_switched_off
                    || (is_shaped
                        && (homes.contains(&class) || (is_bare && self.is_test_home(class)))))
                && !looks_like_test(&facts.name)
                && !self.pytest.names_function(&facts.name)
                && !self.has_collection_hooks
                && self.exclusion.is_none();
            let lack = "its name does not start with `test`";
            if is_candidate
                && let Some(status) = unmarked::status(self.linker.context, function, lack)
            {
                self.add(function, class, status, String::new());
            }
        }
    }

    fn is_test_home(&self, class: Option<ClassRef<'p>>) -> bool {
        let is_case = |it| self.linker.lineage(it).outside.iter().any(is_test_case);
        class.is_none_or(|it| self.pytest.names_class(&it.facts().name) || is_case(it))
    }

    /// A test that is indented into another function.
    fn nested_functions(&mut self) {
        for function in FunctionRef::all_in(self.file) {
            let facts = function.facts();
            if facts.is_unused && looks_like_test(&facts.name) && facts.form == FunctionForm::Plain
            {
                let status = Status::missed("it is defined inside another function");
                self.add(function, None, status, String::new());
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

/// A base that cannot be seen may be a `TestCase`, if anything about the class says "test".
fn is_unittest(lineage: &Lineage, name: &str) -> bool {
    let has_tests = || {
        lineage
            .classes
            .iter()
            .flat_map(|it| &it.facts().members.0)
            .any(|it| looks_like_test(&it.name))
    };
    lineage.outside.iter().any(is_test_case)
        || (lineage.has_unseen_base && (naming::suggests_test_support(name) || has_tests()))
}

/// Whether a decorator is named like one that skips or patches, and so hands its class to nobody.
fn only_marks(decorator: &Attribute) -> bool {
    const WORDS: &[&str] = &["mark", "requires", "require", "needs", "skip", "skipif", "patch"];
    naming::has_word(&decorator.name.text, WORDS)
}

/// Whether a class is a plain `TestCase`, which calls an `async` test and never starts it.
fn drops_coroutines(lineage: &Lineage) -> bool {
    let runs_in_its_own_way =
        ["run", "__call__", "_callTestMethod", "__init__", "__init_subclass__", "__getattribute__"];
    matches!(&lineage.outside[..], [only] if only.text == "unittest.TestCase")
        && !lineage.has_unseen_base
        && runs_in_its_own_way.iter().all(|it| lineage.member(it).is_none())
        && lineage.classes.iter().flat_map(|it| &it.body().facts().attributes).all(only_marks)
}

fn is_test_case(base: &Reference) -> bool {
    base.name().contains("TestCase") || base.name().ends_with("Case")
}

/// Why pytest cannot make an instance of a class.
fn unmakeable(class: ClassRef, lineage: &Lineage) -> Option<&'static str> {
    let is_dataclass = |it: &ClassRef| {
        let decorator = it.body().facts().attribute(|name| name.ends_with("dataclass"));
        decorator.is_some_and(|it| it.argument("init").is_none())
    };
    let is_abstract =
        |it: &FunctionRef| it.facts().attribute(|name| name.ends_with("abstractmethod")).is_some();
    let is_left_abstract = |it: FunctionRef| {
        let visible = lineage.member(&it.facts().name).and_then(|(owner, it)| owner.method(it));
        visible.is_some_and(|it| is_abstract(&it))
    };
    if lineage.member("__init__").or(lineage.member("__new__")).is_some() {
        Some("pytest passes over a class with `__init__`")
    } else if lineage.classes.iter().any(is_dataclass) {
        Some("pytest passes over a dataclass, which has `__init__`")
    } else if lineage.outside.iter().any(|base| base.name() == "ABC")
        && class.methods().any(is_left_abstract)
    {
        Some("pytest passes over an abstract class, and no class that runs inherits it")
    } else {
        None
    }
}
