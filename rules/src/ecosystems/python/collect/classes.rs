//! Whether a class's tests run, and whether those that do not are worth a word.

use goesred_grammars::Text;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Collector, looks_like_test};
use crate::collect::usage;
use crate::guesses::naming;
use crate::model::{Action, Attribute, Grade, Reference, Status, TOP_LEVEL};
use crate::resolve::{ClassRef, FunctionRef, Lineage, words};

impl<'p> Collector<'_, 'p> {
    /// Why a class does not run.
    pub(super) fn class_status(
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
    pub(super) fn is_worth_reporting(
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
}

/// A base that cannot be seen may be a `TestCase`, if anything about the class says "test".
pub(super) fn is_unittest(lineage: &Lineage, name: &str) -> bool {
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
pub(super) fn only_marks(decorator: &Attribute) -> bool {
    const WORDS: &[&str] = &["mark", "requires", "require", "needs", "skip", "skipif", "patch"];
    naming::has_word(&decorator.name.text, WORDS)
}

/// Whether a class is a plain `TestCase`, which calls an `async` test and never starts it.
pub(super) fn drops_coroutines(lineage: &Lineage) -> bool {
    let runs_in_its_own_way =
        ["run", "__call__", "_callTestMethod", "__init__", "__init_subclass__", "__getattribute__"];
    matches!(&lineage.outside[..], [only] if only.text == "unittest.TestCase")
        && !lineage.has_unseen_base
        && runs_in_its_own_way.iter().all(|it| lineage.member(it).is_none())
        && lineage.classes.iter().flat_map(|it| &it.body().facts().attributes).all(only_marks)
}

pub(super) fn is_test_case(base: &Reference) -> bool {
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
