//! pytest's fixtures, which a test asks for by the names of its parameters.

use crate::model::{Attribute, File, FunctionFacts, Reference, paths};
use crate::resolve::{Entity, FunctionRef, Linker, Scope};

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

/// The fixtures that are declared where `scope` can ask for them, nearest first.
fn declared<'p>(linker: &Linker<'_, 'p>, scope: Scope<'p>) -> Vec<Scope<'p>> {
    let file = scope.function.file;
    let classes = scope.this.map(|class| linker.lineage(class).classes.clone()).unwrap_or_default();
    let in_classes = classes.into_iter().flat_map(|class| {
        class.file.facts.classes[class.id].members.0.iter().filter_map(move |it| class.method(it))
    });
    let in_classes = in_classes
        .filter(|it| marker(it.facts()).is_some())
        .map(|function| Scope { function, ..scope });
    let in_files = [file].into_iter().chain(conftests(linker, file)).flat_map(|file| {
        FunctionRef::all_in(file).filter(|it| {
            !it.facts().attributes.is_empty()
                && it.facts().class.is_none()
                && marker(it.facts()).is_some()
        })
    });
    in_classes.chain(in_files.map(Scope::from)).collect()
}

fn find<'p>(
    linker: &Linker<'_, 'p>,
    scope: Scope<'p>,
    declared: &[Scope<'p>],
    name: &str,
) -> Option<Scope<'p>> {
    let is_named = |fixture: &&Scope| {
        let facts = fixture.function.facts();
        fixture.function != scope.function
            && marker(facts).and_then(|it| it.argument("name")).unwrap_or(&facts.name) == name
    };
    declared.iter().find(is_named).copied().or_else(|| {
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
    match find(linker, scope, &declared(linker, scope), name) {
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
    let declared = declared(linker, test);
    let is_automatic = |it: &&Scope| {
        marker(it.function.facts()).and_then(|it| it.argument("autouse")) == Some("true")
    };
    let mut used: Vec<Scope> = declared.iter().filter(is_automatic).copied().collect();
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
        for fixture in names.filter_map(|name| find(linker, test, &declared, name)) {
            if !used.contains(&fixture) {
                used.push(fixture);
                unvisited.push(fixture.function);
            }
        }
    }
    used
}
