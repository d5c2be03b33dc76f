//! PHPUnit and Pest.

mod configuration;
mod phpunit;

use crate::collect::{Collector, Found, declared};
use crate::guesses::folders;
use crate::model::{File, paths};
use crate::resolve::{ClassRef, Companions, Context, Entity, Linker, Modules, Scope};

pub(super) struct Php;

impl Collector for Php {
    fn configuration_files(&self) -> &'static [&'static str] {
        &["composer.json", "phpunit*.xml*"]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        let is_product =
            || paths::folder_names(path).any(|name| matches!(name, "src" | "app" | "lib"));
        ["Test.php", "Cest.php", "Spec.php"].iter().any(|it| path.ends_with(it))
            && (folders::suggests_test_support(paths::folder(path)) || !is_product())
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        let declarers =
            ["function test", "@test", "#[Test", "\nit(", "\ntest(", "\ndescribe(", "\narch("];
        self.is_named_like_test(path)
            || (self.is_support(context, path) && context.text_contains(path, &declarers))
    }

    fn is_conventional(&self, context: &Context, path: &str) -> bool {
        self.is_named_like_test(path)
            || folders::suggests_test_support(paths::folder(path))
            || configuration::takes(context, path)
    }

    fn declaration_line(&self) -> &'static str {
        r#"(?:public )?function test|(?:it|test)\(["']"#
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let mut found = declared::collect(file, " → ");
        found.retain(|test| test.function.class().is_none());
        // Other files may call the functions with which a helper file declares tests.
        found.retain(|test| test.status.runs() || self.is_named_like_test(file.path));
        found.extend(ClassRef::all_in(file).flat_map(|class| phpunit::collect(linker, class)));
        if let Some(status) =
            found.first().and_then(|_| configuration::exclusion(linker.context, file.path))
        {
            found.retain(|test| test.function.file == file);
            found.iter_mut().for_each(|test| test.exclude(status.clone()));
        }
        configuration::exclude_groups(linker.context, file, &mut found);
        if !found.is_empty() && configuration::demands_assertions(linker.context, file.path) {
            found.iter_mut().for_each(|test| test.must_assert = true);
        }
        found
    }

    fn heritable_names<'p>(&self, file: File<'p>) -> Vec<&'p str> {
        let holds = |class: &ClassRef| class.methods().any(|it| phpunit::is_marked(it.facts()));
        ClassRef::all_in(file).filter(holds).map(|class| class.facts().name.as_str()).collect()
    }

    fn hooks<'p>(&self, linker: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        match test.class {
            Some(class) => phpunit::hooks(linker, class),
            None => declared::hooks(test.function),
        }
    }
}

impl Modules for Php {
    fn is_support(&self, context: &Context, path: &str) -> bool {
        folders::suggests_test_support(paths::folder(path))
            || path.ends_with("Test.php")
            || path.ends_with("TestCase.php")
            || configuration::takes(context, path)
    }

    /// An included file, or a class by its full name.
    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        if name.ends_with(".php") {
            return Some(Entity::module(paths::join(paths::folder(from.path), name)));
        }
        let (namespace, name) = name.rsplit_once('.').unwrap_or(("", name));
        // The runner's own classes are known by its vocabulary, even in a tree that holds them.
        autoload(linker, namespace, name).filter(|_| namespace != "PHPUnit.Framework")
    }

    /// Pest's own set-up file, and the files of helper functions that suites load by convention.
    fn companions<'p>(&self, context: &Context<'p>, file: File<'p>) -> Companions<'p> {
        let names = [
            "Pest.php",
            "Helpers.php",
            "helpers.php",
            "functions.php",
            "bootstrap.php",
            "TestCase.php",
        ];
        let folders = paths::ancestors(file.path).filter(|it| folders::suggests_test_support(it));
        let candidates = folders.flat_map(|folder| names.map(|name| paths::join(folder, name)));
        let present = candidates.filter(|path| context.project.has_file(path));
        let files = present.filter_map(|path| context.project.file(&path));
        // A class of another namespace must not answer for a bare name.
        let is_pest = file.facts.classes.is_empty();
        let files = files.filter(|it| is_pest || it.facts.classes.is_empty());
        Companions { files: files.collect(), ..Companions::default() }
    }

    fn unbound<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        scope: Scope<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        autoload(linker, &scope.function.file.facts.package, name)
            .or_else(|| autoload(linker, "", name))
    }
}

/// Finds a class of the test support as an autoloader would: in a file of its own name.
fn autoload<'p>(linker: &Linker<'_, 'p>, namespace: &str, name: &str) -> Option<Entity<'p>> {
    let context = linker.context;
    let named = context.files_with_stem(name);
    let sources = named.iter().filter(|path| path.ends_with(".php"));
    let (support, product): (Vec<_>, Vec<_>) =
        sources.partition(|path| Php.is_support(context, path));
    let files = support.into_iter().filter_map(|path| context.project.file(path));
    let mut declaring = files.filter(|file| file.facts.package == namespace);
    let class =
        declaring.find_map(|file| ClassRef::all_in(file).find(|it| it.facts().name == name));
    class.map(Entity::Class).or((!product.is_empty()).then_some(Entity::Production))
}
