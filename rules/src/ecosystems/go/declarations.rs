//! The functions, methods, suites and specs that `go test` takes for tests.

use goesred_grammars::ClassForm;

use super::sources;
use crate::collect::{Found, declared, unmarked};
use crate::guesses::folders;
use crate::model::{Declared, File, FunctionFacts, FunctionForm, Status, TOP_LEVEL, paths};
use crate::resolve::{ClassRef, Context, FunctionRef, Linker};

pub(super) fn takes_only(function: &FunctionFacts, handle: &str) -> bool {
    let is_handle = |written: &str| written.strip_prefix("testing.").unwrap_or(written) == handle;
    matches!(&function.parameters[..], [only] if only.declared_type.as_deref().is_some_and(is_handle))
}

/// Whether `name` is `prefix` followed by anything but a lower-case letter.
pub(super) fn is_named(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

pub(super) fn function_test<'p>(
    linker: &Linker<'_, 'p>,
    function: FunctionRef<'p>,
) -> Option<Found<'p>> {
    let facts = function.facts();
    let name = facts.name.as_str();
    if facts.parent != Some(TOP_LEVEL) || facts.form != FunctionForm::Plain {
        return None;
    }
    let is_test = takes_only(facts, "T") && facts.result_type.is_none();
    let has_output = || {
        facts.sites.iter().any(|it| {
            matches!(
                it.action,
                crate::model::Action::Check { grade: crate::model::Grade::Static, .. }
            )
        })
    };
    let takes_handle_first =
        facts.parameters.first().is_some_and(|it| it.declared_type.as_deref() == Some("testing.T"));
    let status = if (is_named(name, "Test") && is_test)
        || (is_named(name, "Fuzz") && takes_only(facts, "F"))
        || (is_named(name, "Example") && facts.parameters.is_empty() && has_output())
    {
        Status::Runs
    } else if is_named(name, "Test") && takes_handle_first {
        Status::missed("a test takes one `*testing.T` and returns nothing")
    } else if is_test && name.to_lowercase().starts_with("test") {
        Status::missed("its name must be `Test` followed by anything but a lower-case letter")
    } else if is_test
        && ["xTest", "XTest", "_Test", "DisabledTest", "SkipTest"]
            .iter()
            .any(|it| name.starts_with(it))
    {
        Status::opted_out("its name has been changed to switch it off")
    } else if is_test
        && function.file.path.ends_with("_test.go")
        && !is_mentioned(linker, function.file, name)
    {
        let text = linker.context.project.text(function.file.path)?;
        let is_helper = facts.span.of(&text).contains(".Helper()");
        (!is_helper).then(|| {
            unmarked::status(linker.context, function, "its name does not start with `Test`")
        })??
    } else {
        return None;
    };
    // What other code calls is a helper, whatever its name.
    let is_in_test_file = function.file.path.ends_with("_test.go");
    let is_helper =
        (!status.runs() || !is_in_test_file) && is_mentioned(linker, function.file, name);
    (!is_helper).then(|| {
        Found::new(function, "go")
            .with(status, name.to_owned())
            .collected_by("its name and signature, in a `_test.go` file")
    })
}

/// A method that a helper finds by reflection and runs as a subtest, as in gRPC and gocheck.
pub(super) fn method_test<'p>(
    linker: &Linker<'_, 'p>,
    method: FunctionRef<'p>,
) -> Option<Found<'p>> {
    let (facts, file) = (method.facts(), method.file);
    let [handle] = &facts.parameters[..] else { return None };
    let is_gocheck =
        handle.declared_type.as_deref().is_some_and(|it| it == "C" || it.ends_with(".C"));
    let is_test = method.class().is_some()
        && file.path.ends_with("_test.go")
        && is_named(&facts.name, "Test")
        && facts.result_type.is_none()
        && (is_gocheck || takes_only(facts, "T"));
    let is_called = || linker.context.text_contains(file.path, &[&format!(".{}(", facts.name)]);
    let found = Found {
        class: method.class(),
        ..Found::new(method, if is_gocheck { "gocheck" } else { "go" })
    };
    (is_test && !is_called())
        .then(|| found.collected_by("its name, as a method that its suite finds by reflection"))
}

/// Ginkgo's specs, and its tables.
pub(super) fn specs<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
    let mut specs = declared::collect(file, " ");
    specs.retain(|it| !it.framework.is_empty());
    // Any file of the package, or an importer, may call a function that declares specs.
    let is_in_function =
        |it: &Found| it.function.enclosing().any(|it| it.facts().form == FunctionForm::Plain);
    specs.iter_mut().filter(|it| is_in_function(it)).for_each(|it| it.status = Status::Runs);
    let is_never_started = !specs.is_empty() && is_never_started(linker.context, file.path);
    for spec in &mut specs {
        let is_empty =
            |it: &Declared| it.by.name().ends_with("Table") && !it.has_options && !it.is_pending;
        if is_never_started {
            spec.exclude(Status::missed("nothing in its package calls `RunSpecs`"));
        } else if spec.function.facts().declared().is_some_and(is_empty) {
            spec.exclude(Status::missed("its table has no entries"));
        }
    }
    specs
}

/// Whether neither the package nor a helper that it could import starts Ginkgo.
fn is_never_started(context: &Context, path: &str) -> bool {
    struct Starts(bool);
    let starts = |path: &String| context.text_contains(path, &["RunSpecs"]);
    let folder = paths::folder(path);
    let is_started = || {
        let is_helper = |it: &&String| {
            it.ends_with(".go") && !it.ends_with("_test.go") && folders::suggests_test_support(it)
        };
        let has_tests =
            sources(context, folder).any(|it| context.text_contains(&it, &["testing.T)"]));
        sources(context, folder).any(|it| starts(&it))
            || (has_tests && context.project.files().iter().filter(is_helper).any(starts))
    };
    // Without a module file, this may be only a part of the package.
    path.ends_with("_test.go")
        && context.nearest_with(path, "go.mod").is_some()
        && !context.memo(folder, || Starts(is_started())).0
}

fn is_mentioned<'p>(linker: &Linker<'_, 'p>, file: File<'p>, name: &str) -> bool {
    let context = linker.context;
    let elsewhere = |path: &String| {
        *path != file.path
            && path.ends_with(".go")
            && context.text_contains(path, &[&format!(".{name}")])
    };
    let is_exported = name.starts_with(char::is_uppercase) && !file.path.ends_with("_test.go");
    file.facts.mentions(name)
        || linker.companions(file).iter().any(|other| other.facts.mentions(name))
        || (is_exported
            && context
                .project
                .files()
                .iter()
                .filter(|it| folders::suggests_test_support(it))
                .any(elsewhere))
}

/// The test methods in one part of a suite.
pub(super) fn suite_tests<'p>(linker: &Linker<'_, 'p>, part: ClassRef<'p>) -> Vec<Found<'p>> {
    let is_test =
        |it: &FunctionRef| it.facts().name.starts_with("Test") && it.facts().parameters.is_empty();
    let methods: Vec<FunctionRef> = part.methods().filter(is_test).collect();
    if methods.is_empty() || part.facts().form != ClassForm::Extension {
        return Vec::new();
    }
    let lineage = linker.lineage(part);
    let is_suite = lineage.outside.iter().any(|base| base.text.ends_with("suite.Suite"));
    let may_be_suite = lineage.has_unseen_base && part.facts().name.ends_with("Suite");
    if !is_suite && !may_be_suite {
        return Vec::new();
    }
    let name = part.facts().name.as_str();
    let companions = linker.companions(part.file);
    let registrations = companions
        .iter()
        .flat_map(|file| file.facts.registrations.iter().map(move |it| (file, it)));
    let runners =
        registrations.filter(|(_, it)| it.targets.iter().any(|target| target.root_name() == name));
    let runners: Vec<&str> =
        runners.map(|(file, it)| file.facts.functions[it.within].name.as_str()).collect();
    let is_used = !runners.is_empty()
        || is_mentioned(linker, part.file, name)
        || is_embedded(&companions, name);
    let found = methods.into_iter().map(|method| Found {
        status: if is_used {
            Status::Runs
        } else {
            Status::missed(format!("no test passes `{name}` to `suite.Run`"))
        },
        ids: runners.iter().map(|runner| format!("{runner}/{}", method.facts().name)).collect(),
        class: Some(part),
        is_skipped: lineage
            .methods(&["SetupTest", "SetupSuite"], part)
            .iter()
            .any(|it| it.function.facts().skip.is_some()),
        ..Found::new(method, "testify")
            .collected_by("its name, as a method of a suite that `suite.Run` is given")
    });
    found.collect()
}

fn is_embedded(files: &[File], name: &str) -> bool {
    files
        .iter()
        .flat_map(|file| &file.facts.classes)
        .flat_map(|class| &class.bases)
        .any(|base| base.name() == name)
}
