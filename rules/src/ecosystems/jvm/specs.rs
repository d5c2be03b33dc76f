//! Kotest, ScalaTest, MUnit and specs2, whose tests are calls in the body of a class.

use goesred_grammars::{Language, Span};

use super::classes;
use super::packages;
use crate::collect::{Found, declared};
use crate::model::{Action, File, Member, Reference, Role, Root, Site, Status};
use crate::resolve::{ClassRef, FunctionRef, Linker};

const LIBRARIES: &[(&str, &str)] = &[
    ("io.kotest.core", "kotest"),
    ("io.kotlintest", "kotest"),
    ("org.scalatest", "scalatest"),
    ("munit", "munit"),
    ("org.specs2", "specs2"),
];

pub fn collect<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
    let is_in_test =
        |it: FunctionRef| it.enclosing().any(|outer| outer.facts().declares(Role::Test));
    let declared = declared::collect(file, " ").into_iter();
    let outermost = declared.filter(|it| !it.framework.is_empty() && !is_in_test(it.function));
    let tests = outermost.filter_map(|mut test| {
        let Some(class) = test.function.class() else {
            // A test factory stands outside any class, and runs in the specs that include it.
            let is_factory =
                test.framework == "kotest" && linker.context.text_contains(file.path, &["Spec {"]);
            return is_factory.then_some(Found { status: Status::Runs, ..test });
        };
        let framework = classes::nesting(class).find_map(|it| framework(linker, it))?;
        let is_switched_off =
            |it: FunctionRef| it.facts().declared().is_some() && it.facts().name.starts_with('!');
        match framework {
            "kotest" => {
                test.is_skipped |= [test.function]
                    .into_iter()
                    .chain(test.function.enclosing())
                    .any(is_switched_off)
            }
            _ => test.unawaited = lost_callbacks(linker, class, test.function, framework),
        }
        test.returns_verdict = is_judged_by_result(test.function, framework);
        // A method that declares tests may be called from any heir.
        if !test.function.facts().declared()?.is_unreachable {
            test.status = Status::Runs;
        }
        test.is_skipped |= framework == "munit" && is_ignored_suite(linker, class);
        if class.body().facts().attribute(|name| name.ends_with("DoNotDiscover")).is_some()
            && !packages::is_used(linker.context, file, &class.facts().name)
        {
            test.exclude(Status::opted_out(
                "its class has `@DoNotDiscover`, and no suite holds it",
            ));
        }
        Some(Found { framework: framework.into(), class: Some(class), ..test })
    });
    tests.collect()
}

fn is_ignored_suite<'p>(linker: &Linker<'_, 'p>, class: ClassRef<'p>) -> bool {
    let is_true = |(owner, switch): (ClassRef, &Member)| {
        let text = linker.context.project.text(owner.file.path).unwrap_or_default();
        switch.span.of(&text).split_once('=').is_some_and(|(_, value)| value.trim() == "true")
    };
    class.body().facts().attribute(|name| name.ends_with("IgnoreSuite")).is_some()
        || linker.lineage(class).member("munitIgnore").is_some_and(is_true)
}

/// The framework that a class is a suite of.
fn framework<'p>(linker: &Linker<'_, 'p>, class: ClassRef<'p>) -> Option<&'static str> {
    let of = |module: &str| {
        LIBRARIES.iter().find(|(package, _)| module.starts_with(package)).map(|(_, name)| *name)
    };
    let lineage = linker.lineage(class);
    let is_style = |base: &&Reference| {
        ["Spec", "Suite", "Like", "Specification"].iter().any(|it| base.name().contains(it))
    };
    let styles: Vec<&Reference> = lineage.outside.iter().filter(is_style).collect();
    // A base that came with a wildcard import is known only by the imports around it.
    let is_unqualified = styles.iter().any(|base| base.root == Root::Global);
    let mut open = lineage
        .classes
        .iter()
        .flat_map(|it| &it.file.facts.imported_whole)
        .filter(|_| is_unqualified);
    // A project may hold the framework itself, or a stand-in for it.
    let in_tree = || lineage.classes[1..].iter().find_map(|base| of(&base.file.facts.package));
    let named = styles
        .iter()
        .find_map(|base| of(&base.text))
        .or_else(in_tree)
        .or_else(|| open.find_map(|module| of(&module.text)));
    // A suite from another library, such as Akka's or Play's, shows its framework in what it mixes in.
    let is_scala = class.file.language == Language::Scala;
    named.or_else(|| {
        lineage
            .outside
            .iter()
            .filter(|_| is_scala && !styles.is_empty())
            .find_map(|base| of(&base.text))
    })
}

/// specs2 takes an example's value for its result, and so do the properties of MUnit and ScalaCheck.
fn is_judged_by_result(test: FunctionRef, framework: &str) -> bool {
    let sites = &test.facts().sites;
    let quantifies = |site: &Site| matches!(&site.action, Action::Call { callee, .. } if callee.name().starts_with("forAll"));
    let is_property = test.facts().declared().is_some_and(|it| it.by.name() == "property")
        || sites.iter().any(quantifies);
    let is_check_at = |span: Span| {
        sites.iter().any(|it| matches!(it.action, Action::Check { .. }) && it.span == span)
    };
    let has_own_result =
        sites.iter().any(|it| matches!(it.action, Action::Result { .. }) && !is_check_at(it.span));
    has_own_result && (framework == "specs2" || (framework == "munit" && is_property))
}

/// The calls that give a callback to a future which the runner never sees.
fn lost_callbacks<'p>(
    linker: &Linker<'_, 'p>,
    class: ClassRef<'p>,
    test: FunctionRef<'p>,
    framework: &str,
) -> Vec<Span> {
    use crate::model::Usage::{Dropped, Returned};
    let lineage = linker.lineage(class);
    let is_async =
        lineage.has_unseen_base || lineage.outside.iter().any(|base| base.name().contains("Async"));
    let ignores_result = framework == "scalatest" && !is_async;
    let is_lost = |site: &&Site| match &site.action {
        Action::Call { callee, usage, .. } => {
            let is_unseen = match callee.name() {
                "foreach" | "onComplete" => matches!(usage, Dropped | Returned),
                "map" | "flatMap" => *usage == Dropped || (*usage == Returned && ignores_result),
                _ => false,
            };
            is_unseen && is_on_future(linker, callee)
        }
        _ => false,
    };
    test.facts().sites.iter().filter(is_lost).map(|site| site.span).collect()
}

/// Whether the method is called on a `Future`, or on what a production class declares to be one.
fn is_on_future(linker: &Linker, callee: &Reference) -> bool {
    let steps: Vec<&str> =
        callee.split().0.split('.').map(|step| step.trim_end_matches("()")).collect();
    let [.., class, method] = steps[..] else { return steps == ["Future"] };
    let paths = packages::production(linker.context, Language::Scala, class);
    let files = paths.iter().filter_map(|path| linker.context.project.file(path));
    let mut namesakes =
        files.flat_map(|file| &file.facts.functions).filter(|it| it.name == method).peekable();
    let is_future = |written: &str| written.rsplit('.').next() == Some("Future");
    [class, method].contains(&"Future")
        || (namesakes.peek().is_some()
            && namesakes.all(|it| it.result_type.as_deref().is_some_and(is_future)))
}
