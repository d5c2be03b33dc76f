//! ExUnit, as `mix test` runs it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use goesred_grammars::Language;

use crate::collect::{Collector, Found, commands, declared, usage};
use crate::guesses::folders;
use crate::model::{File, FunctionForm, Status, paths};
use crate::resolve::{ClassRef, Context, Entity, Linker, Modules, Scope};

pub(super) struct Elixir;

const MANIFEST: &str = "mix.exs";

impl Collector for Elixir {
    fn configuration_files(&self) -> &'static [&'static str] {
        &[MANIFEST]
    }

    fn is_named_like_test(&self, path: &str) -> bool {
        path.ends_with("_test.exs")
    }

    fn may_hold_tests(&self, context: &Context, path: &str) -> bool {
        self.is_named_like_test(path)
            || (self.is_support(context, path) && context.text_contains(path, &["  test \""]))
    }

    fn declaration_line(&self) -> &'static str {
        r#"test ".*"(?:, .*)? do\s*$"#
    }

    fn is_helper(&self, file: File) -> bool {
        !self.is_named_like_test(file.path)
    }

    fn collect<'p>(&self, linker: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let mut found = declared::collect(file, " ");
        found.retain(|test| !test.framework.is_empty());
        let exclusion = found.first().and_then(|_| exclusion(linker.context, file.path));
        for test in &mut found {
            // A macro declares its tests in whichever module uses it.
            let is_in_macro =
                test.function.enclosing().any(|outer| outer.facts().form == FunctionForm::Plain);
            test.class = test.function.class();
            if is_in_macro {
                test.ids.clear();
            } else if let Some(status) = &exclusion {
                test.exclude(status.clone());
            }
        }
        found
    }
}

impl Modules for Elixir {
    fn is_support(&self, _: &Context, path: &str) -> bool {
        path.ends_with("_test.exs")
            || folders::suggests_test_support(paths::folder(path))
            || paths::stem(path).ends_with("_case")
    }

    fn module<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        from: File<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        // A module inside another is declared by its short name.
        let last = name.rsplit('.').next().unwrap_or(name);
        let is_it = |class: &ClassRef| {
            class.facts().name == name
                || (class.facts().outer.is_some() && class.facts().name == last)
        };
        if let Some(own) = ClassRef::all_in(from).find(is_it) {
            return Some(Entity::Class(own));
        }
        let context = linker.context;
        let support = Support::of(context);
        if let Some(file) = support.modules.get(name).and_then(|path| context.project.file(path)) {
            return ClassRef::all_in(file).find(is_it).map(Entity::Class);
        }
        let first = name.split('.').next().unwrap_or(name).to_lowercase();
        support.namespaces.contains(&first).then_some(Entity::Production)
    }

    /// A case template imports its helpers inside a macro, so any support module may have the name.
    fn unbound<'p>(
        &self,
        linker: &Linker<'_, 'p>,
        scope: Scope<'p>,
        name: &str,
    ) -> Option<Entity<'p>> {
        let context = linker.context;
        let support = Support::of(context);
        let uses_template = scope
            .function
            .file
            .facts
            .imported_whole
            .iter()
            .any(|module| support.modules.contains_key(module.root_name()));
        let paths = support.functions.get(name).filter(|_| uses_template)?;
        let classes =
            paths.iter().filter_map(|path| context.project.file(path)).flat_map(ClassRef::all_in);
        let methods = classes.flat_map(|class| {
            class.facts().members.named(name).iter().filter_map(move |member| class.method(member))
        });
        let functions = Vec::from_iter(methods.map(Scope::from));
        (!functions.is_empty()).then_some(Entity::Functions(functions))
    }
}

/// What the support files declare, going by their text.
#[derive(Default)]
struct Support {
    /// The file of each module.
    modules: BTreeMap<String, String>,
    /// The files that have a public function or macro of each name.
    functions: BTreeMap<String, Vec<String>>,
    /// The folders and files directly in a `lib`, without underscores. The product's modules are named after them.
    namespaces: BTreeSet<String>,
}

impl Support {
    fn of(context: &Context) -> Arc<Support> {
        context.memo("", || {
            let mut support = Support::default();
            let sources = context
                .project
                .files()
                .iter()
                .filter(|path| Language::of_path(path) == Some(Language::Elixir));
            for path in sources.filter(|path| !path.ends_with("_test.exs")) {
                if Elixir.is_support(context, path) {
                    support.add(path, &context.project.text(path).unwrap_or_default());
                } else if let Some(top) = path.split('/').skip_while(|name| *name != "lib").nth(1) {
                    support.namespaces.insert(paths::stem(top).replace('_', ""));
                }
            }
            support
        })
    }

    fn add(&mut self, path: &str, text: &str) {
        let is_in_name = |letter: char| letter.is_alphanumeric() || "_.?!".contains(letter);
        for line in text.lines() {
            let Some((keyword, rest)) = line.trim_start().split_once(' ') else { continue };
            let name =
                rest.split(|letter| !is_in_name(letter)).next().unwrap_or_default().to_owned();
            match keyword {
                "defmodule" => drop(self.modules.insert(name, path.to_owned())),
                "def" | "defmacro" => {
                    let files = self.functions.entry(name).or_default();
                    if files.last().is_none_or(|last| last != path) {
                        files.push(path.to_owned());
                    }
                }
                _ => {}
            }
        }
    }
}

/// Mix loads only `*_test.exs`, unless it is told otherwise.
fn exclusion(context: &Context, path: &str) -> Option<Status> {
    let project = context.nearest_with(path, MANIFEST)?;
    let is_in_tests = paths::relative(path, &paths::join(project, "test")).is_some();
    if !is_in_tests || path.ends_with("_test.exs") || (context.is_test_path)(path) {
        return None;
    }
    let runs_it = |command: &commands::Command| command.runs(&["mix", "elixir"], path, path);
    let is_run = context
        .text_contains(&paths::join(project, MANIFEST), &["test_pattern", "test_load_filters"])
        || usage::is_named_elsewhere(context, context.project.file(path)?, &[paths::name(path)])
        || commands::any(context, path, runs_it);
    (!is_run).then(|| Status::missed("its file's name does not end in `_test.exs`"))
}
