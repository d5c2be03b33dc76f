//! pytest's fixtures, which a test asks for by the names of its parameters.

use goesred_grammars::Text;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Attribute, ClassId, File, FunctionFacts, FunctionId, Reference, paths};
use crate::resolve::{ClassRef, Entity, FunctionRef, Linker, Scope};

pub(super) fn marker(function: &FunctionFacts) -> Option<&Attribute> {
    function.attribute(|name| name.ends_with("fixture"))
}

/// The `conftest.py` files that apply to `file`, nearest first.
pub(super) fn conftests<'p>(
    linker: &Linker<'_, 'p>,
    file: File<'p>,
) -> impl Iterator<Item = File<'p>> {
    let project = &linker.context.project;
    let paths = paths::ancestors(file.path).map(|folder| paths::join(folder, "conftest.py"));
    paths.filter(move |path| project.has_file(path)).filter_map(move |path| project.file(&path))
}

/// The fixtures of one file, each under the class that it is written in.
#[derive(Default)]
struct Fixtures {
    by_name: FxHashMap<(Option<ClassId>, Text), Vec<FunctionId>>,
    automatic: FxHashMap<Option<ClassId>, Vec<FunctionId>>,
}

impl Fixtures {
    fn of(file: File) -> Fixtures {
        let mut fixtures = Fixtures::default();
        let free = FunctionRef::all_in(file).filter(|it| it.facts().class.is_none());
        let methods = ClassRef::all_in(file)
            .flat_map(|class| class.methods().map(move |method| (Some(class.id), method)));
        for (class, function) in free.map(|it| (None, it)).chain(methods) {
            let Some(marker) = marker(function.facts()) else { continue };
            let name = marker.argument("name").unwrap_or(&function.facts().name);
            fixtures.by_name.entry((class, name.into())).or_default().push(function.id);
            if marker.argument("autouse") == Some("true") {
                fixtures.automatic.entry(class).or_default().push(function.id);
            }
        }
        fixtures
    }
}

/// Those that `choose` picks of the fixtures that `scope` can ask for, nearest first.
fn declared<'p>(
    linker: &Linker<'_, 'p>,
    scope: Scope<'p>,
    choose: impl Fn(&Fixtures, Option<ClassId>) -> Option<&Vec<FunctionId>>,
) -> Vec<Scope<'p>> {
    let own = scope.function.file;
    let lineage = scope.this.map(|class| linker.lineage(class));
    let classes = lineage.iter().flat_map(|it| &it.classes).map(|it| (it.file, Some(it.id)));
    let files = [own].into_iter().chain(conftests(linker, own)).map(|file| (file, None));
    let mut chosen = Vec::new();
    for (file, class) in classes.chain(files) {
        let fixtures = linker.context.memo(file.path, || Fixtures::of(file));
        chosen.extend(choose(&fixtures, class).into_iter().flatten().map(|id| Scope {
            function: FunctionRef { file, id: *id },
            this: class.and(scope.this),
        }));
    }
    chosen
}

fn find<'p>(linker: &Linker<'_, 'p>, scope: Scope<'p>, name: &str) -> Option<Scope<'p>> {
    let named = declared(linker, scope, |all, class| all.by_name.get(&(class, name.into())));
    named.into_iter().find(|fixture| fixture.function != scope.function).or_else(|| {
        let file = scope.function.file;
        [file].into_iter().chain(conftests(linker, file)).find_map(|file| {
            match linker.named_in(file, name)? {
                Entity::Functions(imported) => imported.into_iter().find(|it| {
                    it.function != scope.function && marker(it.function.facts()).is_some()
                }),
                _ => None,
            }
        })
    })
}

/// Whether pytest itself, or a plugin that most projects have, gives a fixture of this name, and
/// nothing else would name a parameter so.
pub(super) fn is_built_in(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "capfd",
        "caplog",
        "capsys",
        "monkeypatch",
        "mocker",
        "pytestconfig",
        "recwarn",
        "subtests",
        "tmp_path",
        "tmp_path_factory",
        "tmpdir",
    ];
    NAMES.contains(&name)
}

pub(super) fn exists<'p>(linker: &Linker<'_, 'p>, scope: Scope<'p>, name: &str) -> bool {
    is_built_in(name) || name == "request" || find(linker, scope, name).is_some()
}

/// What the parameter at the root of `reference` holds.
pub(super) fn value<'p>(
    linker: &Linker<'_, 'p>,
    scope: Scope<'p>,
    reference: &Reference,
) -> Entity<'p> {
    let name = reference.root_name();
    let takes_it =
        |it: &FunctionRef| it.facts().parameters.iter().any(|parameter| parameter.name == name);
    let Some(function) =
        [scope.function].into_iter().chain(scope.function.enclosing()).find(takes_it)
    else {
        return Entity::Unknown;
    };
    let facts = function.facts();
    let is_supplied = facts.name.starts_with("test") || marker(facts).is_some();
    let is_parametrized = |it: &Attribute| {
        it.name.name() != "fixture"
            && it.arguments.iter().any(|(label, value)| label == name || value.contains(name))
    };
    if !is_supplied || facts.attributes.iter().any(is_parametrized) {
        return Entity::Unknown;
    }
    let scope = Scope { function, ..scope };
    match find(linker, scope, name) {
        Some(fixture) => linker.result(Entity::Functions(vec![fixture])),
        // A plugin's fixture that is called is as likely as not to check.
        None if reference.is_bare() && facts.attributes.is_empty() && name != "benchmark" => {
            Entity::OutOfSight
        }
        None => Entity::Unknown,
    }
}

/// Every fixture that runs for a test: those it asks for, those they ask for, and automatic ones.
pub(super) fn used_by<'p>(linker: &Linker<'_, 'p>, test: Scope<'p>) -> Vec<Scope<'p>> {
    let mut used = declared(linker, test, |all, class| all.automatic.get(&class));
    let mut seen: FxHashSet<Scope> = used.iter().copied().collect();
    let mut unvisited: Vec<FunctionRef> =
        [test.function].into_iter().chain(test.function.enclosing()).collect();
    while let Some(function) = unvisited.pop() {
        let facts = function.facts();
        let marks = facts.attributes.iter().filter(|it| it.name.name() == "usefixtures");
        let names = facts
            .parameters
            .iter()
            .map(|it| &it.name)
            .chain(marks.flat_map(|it| &it.arguments).map(|it| &it.1));
        for fixture in names.filter_map(|name| find(linker, test, name)) {
            if seen.insert(fixture) {
                used.push(fixture);
                unvisited.push(fixture.function);
            }
        }
    }
    used
}
