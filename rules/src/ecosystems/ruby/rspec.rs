//! What RSpec loads, and what its shared groups bring.

use super::loading;
use crate::collect::Found;
use crate::model::{File, Role, Status, paths};
use crate::resolve::{Context, FunctionRef, Linker, Scope};

fn is_shared_group(function: FunctionRef) -> bool {
    function.facts().declared().is_some_and(|it| it.by.name().starts_with("shared_"))
}

/// RSpec loads `spec/**/*_spec.rb`. Shared examples are loaded by whatever uses them.
pub(super) fn exclude_unloaded(context: &Context, file: File, found: &mut [Found]) {
    let is_own = |test: &&mut Found| {
        test.function.class().is_none() && !test.function.enclosing().any(is_shared_group)
    };
    let mut tests = found.iter_mut().filter(is_own).peekable();
    if tests.peek().is_some() && is_never_loaded(context, file.path) {
        for test in tests {
            test.status = Status::missed("its file's name does not end in `_spec.rb`");
            test.ids.clear();
        }
    }
}

fn is_never_loaded(context: &Context, path: &str) -> bool {
    let Some(root) = loading::test_root(path).filter(|it| paths::name(it) == "spec") else {
        return false;
    };
    let beside = |name| paths::join(paths::folder(root), name);
    let is_required = || {
        let mut others =
            context.files_under(root).iter().filter(|it| *it != path && it.ends_with(".rb"));
        let stem = paths::stem(path);
        others.any(|other| {
            context.text_contains(
                other,
                &[&format!("{stem}\""), &format!("{stem}'"), &format!("{stem}.rb")],
            )
        })
    };
    !path.ends_with("_spec.rb")
        && !loading::is_helper(path)
        && !paths::folder_names(path).any(|name| name.contains("fixture"))
        && (context.project.has_file(&beside(".rspec")) || context.text_contains(path, &["RSpec."]))
        && !context.text_contains(&beside(".rspec"), &["pattern", "-P"])
        && !context.text_contains(&beside("Rakefile"), &["pattern"])
        && !is_required()
}

/// Whether a focus may have any effect. It has none unless the configuration asks for it, and a
/// configuration that is out of sight may.
pub(super) fn filters_by_focus<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> bool {
    let context = linker.context;
    let loaded = linker.companions(file);
    let holds = |needles: &[&str]| loaded.iter().any(|it| context.text_contains(it.path, needles));
    let options = context.nearest_with(file.path, ".rspec").map(|it| paths::join(it, ".rspec"));
    !holds(&["RSpec.configure"])
        || holds(&["filter_run", "inclusion_filter"])
        || options.is_some_and(|path| context.text_contains(&path, &["focus"]))
}

/// The hooks that may come with a shared group. Which group is used where is not tracked.
pub(super) fn shared_hooks<'p>(linker: &Linker<'_, 'p>, test: FunctionRef<'p>) -> Vec<Scope<'p>> {
    let is_hook = |it: &FunctionRef| it.facts().declares(Role::Hook);
    let mut hooks = Vec::new();
    if test.enclosing().any(is_shared_group) {
        hooks.extend(FunctionRef::all_in(test.file).filter(is_hook));
    }
    if test.file.facts.mentions("include_context") {
        let companions = linker.companions(test.file);
        let all = companions.iter().flat_map(|file| FunctionRef::all_in(*file)).filter(is_hook);
        let is_context = |it: FunctionRef| {
            it.facts().declared().is_some_and(|it| it.by.name() == "shared_context")
        };
        hooks.extend(all.filter(|hook| hook.enclosing().next().is_some_and(is_context)));
    }
    hooks.into_iter().map(Scope::from).collect()
}
