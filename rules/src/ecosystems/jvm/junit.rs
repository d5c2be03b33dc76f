//! What JUnit, TestNG and kotlin.test collect from a class.

use std::rc::Rc;

use goesred_grammars::{Language, Visibility};

use super::classes::{self, Method};
use super::packages;
use crate::collect::{Found, unmarked, usage};
use crate::guesses::naming;
use crate::model::{Action, Attribute, FunctionFacts, Grade, Root, Status};
use crate::resolve::{ClassRef, FunctionRef, Lineage, Linker};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    JUnit3,
    JUnit4,
    Jupiter,
    TestNg,
    KotlinTest,
    Kotest,
    ArchUnit,
    Jqwik,
}

impl Runner {
    pub fn name(self) -> &'static str {
        match self {
            Runner::JUnit3 => "junit3",
            Runner::JUnit4 => "junit4",
            Runner::Jupiter => "junit5",
            Runner::TestNg => "testng",
            Runner::KotlinTest => "kotlin.test",
            Runner::Kotest => "kotest",
            Runner::ArchUnit => "archunit",
            Runner::Jqwik => "jqwik",
        }
    }

    /// The runner for which this annotation marks a test.
    fn of_annotation(package: &str, name: &str) -> Option<Runner> {
        Some(match (package, name) {
            ("org.junit", "Test") | ("org.junit.experimental.theories", "Theory") => Runner::JUnit4,
            ("org.junit.jupiter.api", "Test" | "RepeatedTest" | "TestFactory" | "TestTemplate")
            | ("org.junit.jupiter.params", "ParameterizedTest")
            | ("com.code_intelligence.jazzer.junit", "FuzzTest") => Runner::Jupiter,
            ("org.testng.annotations", "Test") => Runner::TestNg,
            ("com.tngtech.archunit.junit", "ArchTest") => Runner::ArchUnit,
            ("net.jqwik.api", "Property" | "Example") => Runner::Jqwik,
            ("kotlin.test", "Test") => Runner::KotlinTest,
            (_, "CartesianTest" | "RetryingTest") if package.starts_with("org.junitpioneer") => {
                Runner::Jupiter
            }
            _ => return None,
        })
    }
}

/// The runner that a function's or class's annotations call for, directly or through annotations
/// that the project composes.
fn marked<'p>(linker: &Linker<'_, 'p>, annotated: FunctionRef<'p>, depth: usize) -> Option<Runner> {
    const DEEPEST: usize = 4;
    let attributes = &annotated.facts().attributes;
    let direct = |attribute: &Attribute| {
        let (package, name) = attribute.name.split();
        let mut open = annotated.file.facts.imported_whole.iter().filter(|_| package.is_empty());
        Runner::of_annotation(package, name)
            .or_else(|| open.find_map(|it| Runner::of_annotation(&it.text, name)))
    };
    let composed = |attribute: &Attribute| {
        let declaration =
            classes::declaration(linker, annotated, attribute).filter(|_| depth < DEEPEST)?;
        marked(linker, declaration.body(), depth + 1)
    };
    attributes.iter().find_map(direct).or_else(|| attributes.iter().find_map(composed))
}

fn has_annotation(function: &FunctionFacts, name: &str) -> bool {
    function.attributes.iter().any(|it| it.name.name() == name)
}

struct Collector<'a, 'p> {
    linker: &'a Linker<'a, 'p>,
    class: ClassRef<'p>,
    lineage: Rc<Lineage<'p>>,
    /// Whether JUnit 3's rules apply, which go by names alone.
    is_test_case: bool,
}

/// The tests of `class`, each with the runner that it is written for.
pub fn collect<'p>(linker: &Linker<'_, 'p>, class: ClassRef<'p>) -> Vec<(Runner, Found<'p>)> {
    let lineage = linker.lineage(class);
    let methods = classes::methods(&lineage);
    let marks: Vec<Option<Runner>> =
        methods.iter().map(|it| marked(linker, it.function, 0)).collect();
    let extends =
        |is_base: fn(&str) -> bool| lineage.outside.iter().any(|base| is_base(base.name()));
    let may_extend_case = lineage.has_unseen_base
        && extends(|it| it.contains("Test"))
        && marks.iter().all(Option::is_none);
    let has_runner = lineage.classes.iter().any(|it| has_annotation(it.body().facts(), "RunWith"));
    let is_test_case = (extends(|it| it == "TestCase") || may_extend_case)
        && !(has_runner && marks.iter().any(Option::is_some));
    let is_annotation_spec = extends(|it| it == "AnnotationSpec");
    let collector = Collector { linker, class, lineage: lineage.clone(), is_test_case };
    // A class whose only test lost its annotation may still import it.
    let imported = || {
        class
            .file
            .facts
            .names
            .named("Test")
            .iter()
            .find_map(|it| Runner::of_annotation(it.value.split().0, "Test"))
    };
    let usual = marks.iter().flatten().next().copied().or_else(|| {
        imported().filter(|_| {
            class.facts().outer.is_none() && naming::suggests_test_support(&class.facts().name)
        })
    });

    let mut found = Vec::new();
    for (method, mark) in methods.iter().zip(marks) {
        let facts = method.function.facts();
        let mark = mark
            .or((is_annotation_spec && has_annotation(facts, "Test")).then_some(Runner::Kotest));
        let Some((runner, status)) =
            collector.classify(method, mark, usual).filter(|_| !facts.modifiers.is_abstract)
        else {
            continue;
        };
        // What a class does not run of its inheritance is reported with the class that declares it.
        if method.function.class() != Some(class)
            && (!status.runs() || class.facts().modifiers.is_abstract)
        {
            continue;
        }
        let id = format!("{}#{}", classes::full_name(class, "$"), facts.name);
        let mut test = classes::test(linker, class, method, runner.name()).with(status, id);
        test.ids.retain(|_| !class.facts().modifiers.is_abstract);
        test.returns_verdict = has_annotation(facts, "TestFactory") || runner == Runner::Jqwik;
        apply_annotations(runner, class, &mut test);
        found.push((runner, test));
    }
    if let Some(status) = found.first().and_then(|_| classes::unextended(linker, class)) {
        found.iter_mut().for_each(|(_, test)| test.status = status.clone());
    }
    found
}

/// Each runner heeds only its own annotations, on the test and on the classes around it.
fn apply_annotations(runner: Runner, class: ClassRef, test: &mut Found) {
    let facts = test.function.facts();
    let bodies = || classes::nesting(class).map(|it| it.body().facts());
    let has =
        |it: &FunctionFacts, names: &[&str]| names.iter().any(|name| has_annotation(it, name));
    let is_foreign = |it: &FunctionFacts| match runner {
        Runner::Jupiter => {
            it.attribute(|name| name == "org.junit.Ignore").is_some()
                && !has_annotation(it, "Disabled")
                && !bodies().any(|it| has(it, &["EnableJUnit4MigrationSupport", "ExtendWith"]))
        }
        Runner::JUnit4 => has_annotation(it, "Disabled") && !has_annotation(it, "Ignore"),
        _ => false,
    };
    if is_foreign(facts) {
        test.skip = None;
    }
    // TestNG reads `enabled` from the nearest `@Test`.
    let is_enabled_again = |it: &FunctionFacts| {
        runner == Runner::TestNg && has_annotation(facts, "Test") && !has_annotation(it, "Ignore")
    };
    let mut skipped = bodies().filter(|it| it.skip.is_some()).peekable();
    if skipped.peek().is_some() && skipped.all(|it| is_foreign(it) || is_enabled_again(it)) {
        test.is_skipped = false;
    }
    test.is_skipped |= match runner {
        Runner::Kotest => has_annotation(facts, "Ignore"),
        Runner::ArchUnit => has_annotation(facts, "ArchIgnore"),
        Runner::Jqwik => has_annotation(facts, "Disabled"),
        _ => false,
    };
    let expects = |it: &Attribute| it.argument("expectedExceptions").is_some();
    if runner == Runner::TestNg && class.body().facts().attributes.iter().any(expects) {
        test.outer_check = Some(Grade::Strong);
    }
}

/// Whether a method is declared to give a value. On the JVM, Kotlin's `TestResult` is `Unit`.
fn gives_value(method: &FunctionFacts) -> bool {
    let name = method.result_type.as_deref().and_then(|it| it.rsplit('.').next());
    name.is_some_and(|it| !matches!(it, "Unit" | "TestResult"))
}

impl<'p> Collector<'_, 'p> {
    /// Nothing for a method that is not written as a test. `usual` is the runner of its siblings.
    fn classify(
        &self,
        method: &Method<'p>,
        mark: Option<Runner>,
        usual: Option<Runner>,
    ) -> Option<(Runner, Status)> {
        let facts = method.function.facts();
        let is_named = facts.name.starts_with("test")
            && facts.parameters.is_empty()
            && facts.result_type.is_none();
        let is_public =
            facts.modifiers.visibility == Visibility::Public && !facts.modifiers.is_static;
        let inherited = || method.overridden.iter().find_map(|it| marked(self.linker, *it, 0));
        match mark {
            Some(Runner::Jupiter) => Some((Runner::Jupiter, self.jupiter_status(method.function))),
            _ if self.is_test_case && is_named && is_public => Some((Runner::JUnit3, Status::Runs)),
            Some(Runner::JUnit4) if self.is_test_case => {
                let reason = "its class extends `TestCase`, so only methods named `test…` run, whatever their annotations";
                Some((Runner::JUnit4, Status::missed(reason)))
            }
            Some(Runner::TestNg) if gives_value(facts) => Some((
                Runner::TestNg,
                Status::missed("TestNG passes over methods that return a value"),
            )),
            Some(runner) => Some((runner, Status::Runs)),
            // Jupiter alone wants an override to repeat the annotation.
            None if inherited() == Some(Runner::Jupiter) => {
                let reason =
                    "it overrides a test and has no `@Test`, which Jupiter does not inherit";
                let is_meant = unmarked::asserts(facts) && !has_annotation(facts, "Disabled");
                Some((
                    Runner::Jupiter,
                    if is_meant { Status::missed(reason) } else { Status::opted_out(reason) },
                ))
                .filter(|_| {
                    facts.does_work
                        && facts.attributes.iter().all(|it| !it.name.name().contains("Test"))
                })
            }
            None if inherited().is_some() => inherited().map(|it| (it, Status::Runs)),
            None if is_public && self.is_test_by_its_class(method.function) => {
                Some((Runner::TestNg, Status::Runs))
            }
            None if is_named && self.is_forgotten(method.function) => {
                usual.map(|runner| (runner, Status::missed("it has no `@Test` annotation")))
            }
            None => {
                let runner = usual.or(self.is_test_case.then_some(Runner::JUnit3))?;
                Some((runner, self.unmarked_status(method, runner)?))
            }
        }
    }

    /// Why a method of any name does not run, if it has the shape of a test.
    fn unmarked_status(&self, method: &Method<'p>, runner: Runner) -> Option<Status> {
        let facts = method.function.facts();
        let is_harmless = |it: &Attribute| {
            matches!(it.name.name(), "DisplayName" | "SuppressWarnings" | "Throws")
        };
        let is_shaped = method.function.class() == Some(self.class)
            && method.overridden.is_empty()
            && facts.parameters.is_empty()
            && facts.attributes.iter().all(is_harmless)
            && matches!(facts.modifiers.visibility, Visibility::Public | Visibility::Package)
            && !facts.modifiers.is_static
            && facts.name != self.class.facts().name
            // Only Java marks an override with an annotation.
            && (!self.lineage.has_unseen_base || self.class.file.language == Language::Java);
        let lack = if runner == Runner::JUnit3 {
            "its name does not start with `test`"
        } else {
            "it has no `@Test` annotation"
        };
        is_shaped.then(|| unmarked::status(self.linker.context, method.function, lack)).flatten()
    }

    /// TestNG's `@Test` on a class covers its public methods that return nothing.
    fn is_test_by_its_class(&self, method: FunctionRef<'p>) -> bool {
        let facts = method.facts();
        let is_configuration = facts.attributes.iter().any(|it| {
            let name = it.name.name();
            name.starts_with("Before")
                || name.starts_with("After")
                || matches!(name, "DataProvider" | "Factory")
        });
        let is_marked =
            |class: &ClassRef<'p>| marked(self.linker, class.body(), 0) == Some(Runner::TestNg);
        let owner = method.class().filter(|_| facts.name != "constructor");
        facts.result_type.is_none()
            && !is_configuration
            && owner.is_some_and(|owner| self.linker.lineage(owner).classes.iter().any(is_marked))
    }

    /// Whether a method looks like a test, and nothing else accounts for it.
    fn is_forgotten(&self, method: FunctionRef<'p>) -> bool {
        let (facts, context) = (method.facts(), self.linker.context);
        method.class() == Some(self.class)
            && facts.attributes.is_empty()
            && facts.does_work
            && matches!(facts.modifiers.visibility, Visibility::Public | Visibility::Package)
            && !facts.modifiers.is_static
            && !self.lineage.has_unseen_base
            && self.lineage.classes[1..]
                .iter()
                .all(|base| base.facts().members.named(&facts.name).is_empty())
            && !has_annotation(self.class.body().facts(), "RunWith")
            && !usage::is_repeated(context, method.file, &facts.name)
            && !packages::is_used(context, method.file, &self.class.facts().name)
    }

    fn jupiter_status(&self, method: FunctionRef<'p>) -> Status {
        let facts = method.facts();
        let is_unmarked_inner = |class: ClassRef<'p>| {
            let facts = class.facts();
            let is_inner =
                facts.outer.is_some() && !facts.modifiers.is_static && !facts.modifiers.is_abstract;
            is_inner && class.file.language != Language::Scala && !self.is_nested(class)
        };
        if facts.modifiers.visibility == Visibility::Private {
            Status::missed("Jupiter passes over private methods")
        } else if facts.modifiers.is_static {
            Status::missed("Jupiter passes over static methods")
        } else if !has_annotation(facts, "TestFactory")
            && (gives_value(facts) || self.infers_result(method))
        {
            Status::missed("Jupiter passes over methods that return a value")
        } else if classes::nesting(self.class).any(is_unmarked_inner) {
            Status::missed("its class is an inner one without `@Nested`")
        } else if self.class.facts().modifiers.visibility == Visibility::Private
            && self.class.facts().outer.is_some()
        {
            Status::missed("Jupiter passes over private classes")
        } else {
            Status::Runs
        }
    }

    /// Whether a class or one of its bases has `@Nested`, or an annotation that may be composed of it.
    fn is_nested(&self, class: ClassRef<'p>) -> bool {
        self.linker.lineage(class).classes.iter().any(|class| {
            let may_nest = |it: &Attribute| {
                it.name.name().contains("Nested")
                    || classes::declaration(self.linker, class.body(), it).is_some()
            };
            class.body().facts().attributes.iter().any(may_nest)
        })
    }

    /// Whether a Kotlin function's expression body ends in an assertion that is known to give a value.
    fn infers_result(&self, method: FunctionRef<'p>) -> bool {
        let facts = method.facts();
        let returns = facts.sites.iter().any(|it| matches!(it.action, Action::Result { .. }));
        let checks = facts.sites.iter().filter(|it| matches!(it.action, Action::Check { .. }));
        let Some(last) = checks
            .map(|it| it.span)
            .max_by_key(|it| it.end)
            .filter(|_| returns && method.file.language == Language::Kotlin)
        else {
            return false;
        };
        let text = self.linker.context.project.text(method.file.path).unwrap_or_default();
        let squeezed = |start: u32, end: u32| -> String {
            let lines = text.get(start as usize..end as usize).unwrap_or_default().lines();
            let code = lines.filter_map(|line| line.split("//").next());
            code.flat_map(str::split_whitespace).collect()
        };
        let (head, tail) =
            (squeezed(facts.name_span.end, last.start), squeezed(last.end, facts.span.end));
        let is_result = (head == "()=" && tail.is_empty())
            || (head.starts_with("()=runBlocking{") && tail == "}" && !head.ends_with('='));
        let called = last.of(&text).split(['(', '<', ' ', '{']).next().unwrap_or_default();
        let imports = method.file.facts.names.named(called).iter().map(|it| &it.value);
        let is_assertj = imports
            .filter(|it| it.root == Root::Module)
            .any(|it| it.text.starts_with("org.assertj"));
        let gives_value = match called {
            "assertThrows" | "assertFailsWith" | "assertFails" | "shouldThrow"
            | "assertThatThrownBy" => true,
            "assertThat" => {
                is_assertj
                    && !last.of(&text).contains("Null()")
                    && !last.of(&text).ends_with("isEmpty()")
            }
            _ => false,
        };
        is_result && gives_value
    }
}
