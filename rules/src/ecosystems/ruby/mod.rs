//! RSpec, and Minitest with Rails' `test "…"`.

mod loading;
mod minitest;
mod rspec;

use goesred_grammars::Text;
use rustc_hash::FxHashMap;

use crate::collect::{Collector, Found, declared};
use crate::model::{Action, File, FunctionForm, Role, paths};
use crate::resolve::{
    ClassRef, Companions, Context, Declaration, Entity, FunctionRef, Linker, Modules, Scope,
    is_free,
};

pub(super) struct Ruby;

impl Collector for Ruby {
    fn configuration_files(&self) -> &'static [&'static str] {
        &["Gemfile", "*.gemspec", ".rspec", "Rakefile"]
    }

    fn is_helper(&self, file: File) -> bool {
        paths::stem(file.path).ends_with("_helper")
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let stem = paths::stem(path);
        let is_prefixed = (stem.starts_with("test_") || stem.starts_with("spec_"))
            && !stem.contains("helper")
            && !paths::folder_names(path).any(|name| name == "support");
        let is_named = stem.ends_with("_spec") || stem.ends_with("_test") || is_prefixed;
        is_named && (loading::test_root(path).is_some() || !is_product(path))
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        let declarers = [
            "describe",
            "shared_examples",
            "def test_",
            "test \"",
            "test '",
            "should \"",
            "should '",
        ];
        self.is_named_like_test(path)
            || (loading::test_root(path).is_some() && context.text_contains(path, &declarers))
    }

    fn declaration_line(&self) -> &'static str {
        r#"def test_|(?:it|specify|scenario|test|should) ["'].* do\s*$"#
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let mut found = declared::collect(file, " ");
        found.retain(|test| is_in_group(test.function));
        // Other files may call the methods with which a helper file declares tests.
        found.retain(|test| test.status.runs() || self.is_named_like_test(file.path));
        // Only shoulda declares tests with `should`, in the classes of Minitest.
        found.retain(|test| test.framework != "shoulda" || test.function.class().is_some());
        if minitest::runs(linker, file) {
            found.iter_mut().for_each(|test| minitest::adopt(linker, test));
            found.extend(minitest::group_methods(file));
        } else {
            rspec::exclude_unloaded(linker.context, file, &mut found);
            rspec::exclude_filtered(linker, file, &mut found);
            let is_focused =
                |it: FunctionRef| it.facts().declared().is_some_and(|it| it.focus.is_some());
            if FunctionRef::all_in(file).any(is_focused) && !rspec::filters_by_focus(linker, file) {
                found.iter_mut().for_each(|test| test.honours_focus = false);
            }
        }
        found.extend(minitest::class_methods(linker, file));
        found
    }

    fn heritable_names<'p>(&self, file: File<'p>) -> Vec<&'p str> {
        minitest::holders_of_tests(file)
    }

    fn hooks<'p>(&self, linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        let mut hooks = declared::hooks(test.function);
        // An application that a test builds has `before` and `after` blocks of its own.
        let own = test.function.facts().hooks.iter();
        hooks.extend(own.map(|id| Scope::from(FunctionRef { id: *id, ..test.function })));
        hooks.extend(stand_ins(test.function.file));
        hooks.extend(minitest::hooks(linker, test));
        hooks.extend(rspec::shared_hooks(linker, test.function));
        hooks
    }
}

impl Modules for Ruby {
    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        loading::required(linker.context, from.path, name).map(Entity::module)
    }

    fn companions<'p>(&self, context: &Context<'p>, file: File<'p>) -> Companions<'p> {
        loading::loaded_with(context, file)
    }

    fn files_of(&self, context: &Context, test_root: &str) -> Vec<String> {
        loading::helpers(context, test_root)
    }

    /// A method that is defined in a group, which any example may have been given.
    fn unbound<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        scope: Scope<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        const MOST_FILES: usize = 64;
        struct Free(FxHashMap<Text, Vec<usize>>);
        let mut methods = Vec::new();
        let kind = Declaration::FreeFunction;
        for file in linker.companions_with(scope.function.file, kind, name, MOST_FILES) {
            let free = linker.context.memo(file.path, || {
                let mut free: FxHashMap<Text, Vec<usize>> = FxHashMap::default();
                for function in FunctionRef::all_in(file).filter(|it| is_free(*it)) {
                    free.entry(function.facts().name.clone()).or_default().push(function.id);
                }
                Free(free)
            });
            let ids = free.0.get(name).into_iter().flatten();
            methods.extend(ids.map(|id| Scope::from(FunctionRef { file, id: *id })));
        }
        (!methods.is_empty()).then_some(Entity::Functions(methods))
    }
}

/// The class methods that assert and that nothing in their file calls. They are there for the code
/// under test, which finds their class or module by its name.
fn stand_ins(file: File<'_>) -> impl Iterator<Item = Scope<'_>> {
    let is_called = move |name: &str| {
        let mut sites = file.facts.functions.iter().flat_map(|it| &it.sites);
        sites.any(|it| matches!(&it.action, Action::Call { callee, .. } if callee.name() == name))
    };
    let is_stand_in = move |method: &FunctionRef| {
        let facts = method.facts();
        let asserts = facts.sites.iter().any(|it| matches!(it.action, Action::Check { .. }));
        facts.modifiers.is_static && asserts && !is_called(&facts.name)
    };
    let owners = ClassRef::all_in(file).filter(|it| it.facts().bases.is_empty());
    owners.flat_map(ClassRef::methods).filter(is_stand_in).map(Scope::from)
}

fn is_product(path: &str) -> bool {
    paths::folder_names(path).any(|name| matches!(name, "lib" | "app" | "config" | "db"))
}

/// Words such as `test` and `example` are also the methods of other languages built on blocks.
fn is_in_group(test: FunctionRef) -> bool {
    let is_group = |it: FunctionRef| it.facts().declares(Role::Suite) || it.class().is_some();
    let is_nested = test
        .enclosing()
        .any(|outer| outer.facts().declares(Role::Test) || outer.facts().declares(Role::Hook));
    !is_nested
        && test
            .enclosing()
            .any(|outer| is_group(outer) || outer.facts().form == FunctionForm::Plain)
}
