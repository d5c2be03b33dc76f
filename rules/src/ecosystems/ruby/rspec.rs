//! What RSpec loads, and what its shared groups bring.

use super::loading;
use crate::collect::{Found, commands};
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
        && !commands::any(context, path, |it| {
            it.runs(&["rspec"], path, path) || it.has_flag(&["rspec"], &["--pattern", "-P"])
        })
}

/// Leaves out what `.rspec` excludes by a pattern, and what it or the configuration does by a tag.
pub(super) fn exclude_filtered<'p>(
    linker: &Linker<'_, 'p>,
    file: File<'p>,
    found: &mut [Found<'p>],
) {
    let context = linker.context;
    let Some(root) = loading::test_root(file.path).filter(|_| !found.is_empty()) else { return };
    let filters = context.memo(root, || Filters::read(context, root));
    let relative = paths::relative(file.path, paths::folder(root)).unwrap_or(file.path);
    if filters.patterns.iter().any(|it| it.is_match(relative))
        && !commands::any(context, file.path, |it| {
            it.runs(&["rspec"], file.path, paths::folder(file.path))
        })
    {
        let status = Status::opted_out("the `--exclude-pattern` in `.rspec` matches its file");
        return found.iter_mut().for_each(|test| test.exclude(status.clone()));
    }
    let text = if filters.tags.is_empty() { None } else { context.project.text(file.path) };
    let Some(text) = text else { return };
    for test in found {
        let declarations = [test.function].into_iter().chain(test.function.enclosing());
        let mut headers = declarations.filter(|it| it.facts().declared().is_some()).map(|it| {
            let after_title = text.get(it.facts().name_span.end as usize..).unwrap_or_default();
            after_title.lines().next().unwrap_or_default().trim_end().trim_end_matches(" do")
        });
        let tag = headers.find_map(|header| {
            let has = |tag: &&String| {
                header
                    .split(',')
                    .map(str::trim)
                    .any(|it| it.strip_prefix(':').or(it.strip_suffix(": true")) == Some(tag))
            };
            filters.tags.iter().find(has)
        });
        if let Some(tag) = tag {
            test.exclude(Status::opted_out(format!("RSpec's settings leave out the tag `{tag}`")));
        }
    }
}

struct Filters {
    patterns: Vec<globset::GlobMatcher>,
    /// The excluded tags that no command asks for.
    tags: Vec<String>,
}

impl Filters {
    fn read(context: &Context, root: &str) -> Filters {
        let text = |folder: &str, name: &str| {
            context.project.text(&paths::join(folder, name)).unwrap_or_default()
        };
        let options = commands::words(&text(paths::folder(root), ".rspec"));
        let patterns = commands::flag_values(&options, &["--exclude-pattern"])
            .filter_map(|it| globset::Glob::new(it).ok());
        let flagged =
            commands::flag_values(&options, &["--tag", "-t"]).filter_map(|it| it.strip_prefix('~'));
        let helpers = [text(root, "spec_helper.rb"), text(root, "rails_helper.rb")];
        // A line that is indented further, or that says more, excludes under a condition.
        let lines = helpers
            .iter()
            .flat_map(|it| it.lines())
            .filter_map(|it| it.strip_prefix("  config.filter_run_excluding "));
        let configured = lines.filter_map(|it| {
            it.trim_end().strip_prefix(':').or(it.trim_end().strip_suffix(": true"))
        });
        let is_asked_for = |tag: &&str| {
            let asks = |it: &commands::Command| {
                commands::flag_values(&it.words, &["--tag", "-t"])
                    .any(|it| it.starts_with(tag) || it.contains('$'))
            };
            commands::any(context, root, asks)
        };
        let tags = flagged.chain(configured).filter(|tag| !is_asked_for(tag));
        Filters {
            patterns: patterns.map(|it| it.compile_matcher()).collect(),
            tags: tags.map(String::from).collect(),
        }
    }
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
