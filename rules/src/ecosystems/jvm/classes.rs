//! What the runners that find tests by reflection have in common.

use rustc_hash::FxHashMap;

use super::packages;
use crate::collect::Found;
use crate::model::{Action, Attribute, FunctionForm, Guess, Status};
use crate::resolve::{ClassRef, Entity, FunctionRef, Lineage, Linker, Scope};

/// A method as an instance of a class has it.
pub struct Method<'p> {
    pub function: FunctionRef<'p>,
    /// The methods that it overrides, nearest first.
    pub overridden: Vec<FunctionRef<'p>>,
}

pub fn methods<'p>(lineage: &Lineage<'p>) -> Vec<Method<'p>> {
    let mut methods: Vec<Method> = Vec::new();
    // Where in `methods` the heirs so far have each name and number of parameters.
    let mut overriding: FxHashMap<(&str, usize), usize> = FxHashMap::default();
    let signature = |it: FunctionRef<'p>| (it.facts().name.as_str(), it.facts().parameters.len());
    for owner in &lineage.classes {
        let inheritors = methods.len();
        for function in owner
            .methods()
            .filter(|it| it.facts().form == FunctionForm::Plain && it.class() == Some(*owner))
        {
            match *overriding.entry(signature(function)).or_insert(methods.len()) {
                heir if heir < inheritors => methods[heir].overridden.push(function),
                _ => methods.push(Method { function, overridden: Vec::new() }),
            }
        }
    }
    methods
}

/// The class and the classes around it, innermost first.
pub fn nesting(class: ClassRef) -> impl Iterator<Item = ClassRef> {
    class.file.facts.nesting(Some(class.id)).map(move |id| ClassRef { id, ..class })
}

/// The class's full name, with `separator` before that of a nested class.
pub fn full_name(class: ClassRef, separator: &str) -> String {
    let mut names: Vec<&str> = nesting(class).map(|it| it.facts().name.as_str()).collect();
    names.reverse();
    match class.file.facts.package.as_str() {
        "" => names.join(separator),
        package => format!("{package}.{}", names.join(separator)),
    }
}

/// The class that an attribute names, if the tests declare it themselves.
pub fn declaration<'p>(
    linker: &Linker<'_, 'p>,
    on: FunctionRef<'p>,
    attribute: &Attribute,
) -> Option<ClassRef<'p>> {
    match linker.resolve(on.into(), &attribute.name) {
        Entity::Class(class) => Some(class),
        _ => None,
    }
}

/// An abstract class runs only through its heirs, which may be in another project if it is shipped.
pub fn unextended(linker: &Linker, class: ClassRef) -> Option<Status> {
    let facts = class.facts();
    let is_shipped = class.file.path.contains("src/main/") || class.file.path.contains("ixtures/");
    // Heirs are looked for in test code, and outside a folder of tests they need not look like it.
    let is_among_tests = crate::guesses::folders::suggests_test_support(
        crate::model::paths::folder(class.file.path),
    );
    let is_idle = facts.modifiers.is_abstract
        && is_among_tests
        && !is_shipped
        && !packages::is_used(linker.context, class.file, &facts.name);
    is_idle.then(|| Status::missed("its class is abstract, and nothing extends it"))
}

/// `method` as a test of `class`.
pub fn test<'p>(
    linker: &Linker<'_, 'p>,
    class: ClassRef<'p>,
    method: &Method<'p>,
    framework: &str,
) -> Found<'p> {
    let facts = method.function.facts();
    let is_marked = nesting(class).any(|it| it.body().facts().skip.is_some());
    let switches_off = !facts.does_work && method.overridden.iter().any(|it| it.facts().does_work);
    let is_open =
        class.facts().modifiers.is_abstract && leaves_work_to_heirs(linker, method.function);
    Found {
        class: Some(class),
        is_skipped: is_marked || switches_off,
        outer_check: linker
            .context
            .assume(method.function.file, Guess::OutOfSight)
            .filter(|_| is_open),
        reached_through: method.function.class().map(|owner| owner.facts().name.as_str()),
        ..Found::new(method.function, framework)
            .collected_by("its annotation, or its name in a class of tests")
    }
}

/// Whether a test has no check of its own and calls an abstract method, whose body may hold one.
fn leaves_work_to_heirs<'p>(linker: &Linker<'_, 'p>, test: FunctionRef<'p>) -> bool {
    let sites = &test.facts().sites;
    let calls_abstract = |action: &Action| match action {
        Action::Call { callee, .. } => match linker.resolve(test.into(), callee) {
            Entity::Functions(found) => {
                found.iter().any(|it| it.function.facts().modifiers.is_abstract)
            }
            _ => false,
        },
        _ => false,
    };
    !sites.iter().any(|it| matches!(it.action, Action::Check { .. }))
        && sites.iter().any(|it| calls_abstract(&it.action))
}

/// The methods that run after a test of `class`, by their names or those of their attributes.
pub fn teardown<'p>(
    linker: &Linker<'_, 'p>,
    class: ClassRef<'p>,
    names: &[&str],
) -> Vec<Scope<'p>> {
    let is_hook = |method: &FunctionRef| {
        let facts = method.facts();
        names.contains(&facts.name.as_str())
            || facts.attributes.iter().any(|it| names.contains(&it.name.name()))
    };
    linker.hooks_of(class, || {
        let classes = nesting(class).flat_map(|it| linker.lineage(it).classes.clone());
        let hooks = classes.flat_map(ClassRef::methods).filter(is_hook);
        hooks.map(|function| Scope { function, this: Some(class) }).collect()
    })
}
