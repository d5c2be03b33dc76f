//! What `phpunit.xml` and `composer.json` say about which tests run.

use std::sync::Arc;

use crate::collect::{Found, commands};
use crate::model::{File, Status, paths};
use crate::resolve::Context;
use crate::vocabulary::matches;

const PROGRAMS: &[&str] = &["phpunit", "simple-phpunit", "paratest", "pest", "artisan", "codecept"];

/// One `phpunit.xml`.
#[derive(Default)]
struct Configuration {
    suites: Vec<Suite>,
    excluded_groups: Vec<String>,
    /// Whether a test in which no assertion runs fails.
    fails_on_risky: bool,
}

struct Suite {
    /// Patterns for the folders and files, each with the suffix that a file's name must have.
    included: Vec<(String, String)>,
    excluded: Vec<String>,
}

impl Configuration {
    /// Those in the folders above `path`.
    fn above(context: &Context, path: &str) -> Vec<Arc<Configuration>> {
        let files = paths::ancestors(path).flat_map(|folder| {
            let names = context.project.files_in(folder).unwrap_or_default().iter();
            let names = names.filter(|name| name.starts_with("phpunit") && name.contains(".xml"));
            names.map(move |name| paths::join(folder, name))
        });
        files
            .map(|it| context.memo(&it, || Configuration::read(context, &it).unwrap_or_default()))
            .collect()
    }

    fn read(context: &Context, path: &str) -> Option<Configuration> {
        let text = context.project.text(path)?;
        let document = roxmltree::Document::parse(&text).ok()?;
        let named =
            |name: &'static str| document.descendants().filter(move |it| it.has_tag_name(name));
        let suite = |suite: roxmltree::Node| {
            let place = |entry: roxmltree::Node| {
                paths::join(paths::folder(path), entry.text().unwrap_or_default().trim())
            };
            let (excluded, included): (Vec<_>, Vec<_>) = suite
                .children()
                .filter(|it| it.is_element())
                .partition(|it| it.has_tag_name("exclude"));
            let suffix = |it: roxmltree::Node| {
                it.attribute("suffix")
                    .unwrap_or(if it.has_tag_name("file") { "" } else { "Test.php" })
                    .to_owned()
            };
            Suite {
                included: included.into_iter().map(|it| (place(it), suffix(it))).collect(),
                excluded: excluded.into_iter().map(place).collect(),
            }
        };
        let is_excluded =
            |it: &roxmltree::Node| it.parent().is_some_and(|it| it.has_tag_name("exclude"));
        let groups = named("group").filter(is_excluded).filter_map(|it| it.text());
        Some(Configuration {
            suites: named("testsuite").map(suite).collect(),
            fails_on_risky: document.root_element().attribute("failOnRisky") == Some("true")
                && document.root_element().attribute("beStrictAboutTestsThatDoNotTestAnything")
                    != Some("false"),
            excluded_groups: groups.map(|it| it.trim().to_owned()).collect(),
        })
    }
}

/// Whether a suite of some configuration above a file takes it.
pub(super) fn takes(context: &Context, path: &str) -> bool {
    struct Above(Vec<Arc<Configuration>>);
    let above = context.memo(paths::folder(path), || Above(Configuration::above(context, path)));
    let mut included = above.0.iter().flat_map(|it| &it.suites).flat_map(|suite| &suite.included);
    // With a bare `.php`, a suite's folder may well hold the product too.
    included.any(|(place, suffix)| {
        suffix != ".php" && path.ends_with(suffix) && covered(place, path).is_some()
    })
}

pub(super) fn demands_assertions(context: &Context, path: &str) -> bool {
    Configuration::above(context, path).first().is_some_and(|nearest| nearest.fails_on_risky)
}

/// The outermost of the file and its folders that `pattern` names.
fn covered<'a>(pattern: &str, path: &'a str) -> Option<&'a str> {
    [path].into_iter().chain(paths::ancestors(path)).filter(|it| matches(pattern, it)).last()
}

/// Why a file is never loaded: no configuration above it takes it, and no command does.
pub(super) fn exclusion(context: &Context, path: &str) -> Option<Status> {
    let configurations = Configuration::above(context, path);
    if configurations.is_empty() || configurations.iter().any(|it| it.suites.is_empty()) {
        return None;
    }
    let suites = || configurations.iter().flat_map(|it| &it.suites);
    let takes = |suite: &&Suite| {
        suite
            .included
            .iter()
            .any(|(place, suffix)| path.ends_with(suffix) && covered(place, path).is_some())
    };
    let excluded = |suite: &Suite| suite.excluded.iter().find_map(|place| covered(place, path));
    if suites().filter(takes).any(|suite| excluded(suite).is_none()) {
        return None;
    }
    let has_suffix = path.ends_with("Test.php")
        || suites()
            .flat_map(|it| &it.included)
            .any(|(_, suffix)| !suffix.is_empty() && path.ends_with(suffix));
    let (status, within) = match suites().filter(takes).find_map(excluded) {
        Some(place) => (Status::opted_out("`phpunit.xml` excludes its file"), place),
        None if has_suffix && has_another_runner(context, path) => return None,
        None if has_suffix => (Status::opted_out("no suite of `phpunit.xml` holds its folder"), ""),
        None => (misnamed(path), path),
    };
    let runs = |it: &commands::Command| {
        it.runs(PROGRAMS, path, within) || (has_suffix && names_other_settings(it))
    };
    (!commands::any(context, path, runs)).then_some(status)
}

/// Dusk, Codeception and a package inside the project have their own ways to their tests.
fn has_another_runner(context: &Context, path: &str) -> bool {
    let has_file = |folder: &str, prefix: &str| {
        context.project.files_in(folder).unwrap_or_default().iter().any(|it| it.starts_with(prefix))
    };
    let mut below_settings = paths::ancestors(path).take_while(|it| !has_file(it, "phpunit"));
    paths::folder_names(path).any(|it| it == "Browser")
        || below_settings.any(|it| has_file(it, "composer.json"))
        || paths::ancestors(path).any(|it| has_file(it, "codeception"))
        || context.project.files().iter().any(|it| {
            paths::name(it).starts_with("phpunit")
                && it.contains(".xml")
                && paths::relative(path, paths::folder(it)).is_none()
        })
}

fn names_other_settings(command: &commands::Command) -> bool {
    let arguments = command.arguments_of(PROGRAMS).unwrap_or_default();
    commands::flag_values(arguments, &["--configuration", "-c"])
        .any(|it| !it.trim_start_matches("./").starts_with("phpunit"))
}

fn misnamed(path: &str) -> Status {
    let reason =
        "its file's name does not end in `Test.php`, or in another suffix of `phpunit.xml`";
    let is_input = paths::folder_names(path).any(|name| name.to_lowercase().contains("fixture"));
    let is_base =
        ["TestCase", "Base", "Abstract"].iter().any(|part| paths::name(path).contains(part));
    if is_input || is_base { Status::opted_out(reason) } else { Status::missed(reason) }
}

/// Leaves out the tests of a group that every configuration excludes and no command asks for.
pub(super) fn exclude_groups(context: &Context, file: File, found: &mut [Found]) {
    let configurations = Configuration::above(context, file.path);
    let groups = configurations.first().into_iter().flat_map(|it| &it.excluded_groups);
    let mut groups = groups
        .filter(|it| configurations.iter().all(|other| other.excluded_groups.contains(it)))
        .peekable();
    let Some(text) = groups.peek().and_then(|_| context.project.text(file.path)) else { return };
    for group in groups.filter(|it| text.contains(it.as_str())) {
        let asks = |it: &commands::Command| {
            names_other_settings(it)
                || commands::flag_values(&it.words, &["--group"])
                    .any(|it| it.contains(group.as_str()) || it.contains('$'))
        };
        if commands::any(context, file.path, asks) {
            continue;
        }
        let marks =
            [format!("@group {group}"), format!("Group('{group}')"), format!("Group(\"{group}\")")];
        // The docblock and the attributes stand between a name and the code before it.
        let is_marked = |name_start: usize| {
            let before = text.get(..name_start).unwrap_or_default();
            let header = &before[before.rfind([';', '{', '}']).unwrap_or_default()..];
            let is_whole = |(at, mark): (usize, &str)| {
                !header[at + mark.len()..]
                    .starts_with(|it: char| it.is_alphanumeric() || "-_".contains(it))
            };
            marks.iter().any(|mark| header.match_indices(mark.as_str()).any(is_whole))
        };
        for test in found.iter_mut().filter(|it| it.function.file == file && it.status.runs()) {
            let class = test.function.class().and_then(|it| {
                let start = it.facts().span.start as usize;
                Some(start + text.get(start..)?.find("class ")?)
            });
            if is_marked(test.name_span.start as usize) || class.is_some_and(is_marked) {
                test.exclude(Status::opted_out(format!(
                    "`phpunit.xml` excludes the group `{group}`"
                )));
            }
        }
    }
}

/// The oldest major version of PHPUnit that the project allows.
pub(super) fn oldest_version(context: &Context, path: &str) -> Option<u32> {
    struct Oldest(Option<u32>);
    let folder = context.nearest_with(path, "composer.json")?;
    let read = || {
        let text = context.project.text(&paths::join(folder, "composer.json"))?;
        let manifest: serde_json::Value = serde_json::from_str(&text).ok()?;

        let major = |range: &str| {
            range
                .trim_start_matches(['^', '~', '>', '=', ' '])
                .split('.')
                .next()?
                .trim()
                .parse::<u32>()
                .ok()
        };
        let oldest = |package: &str| {
            let allowed = manifest["require-dev"][package].as_str()?;
            allowed.split('|').filter(|it| !it.is_empty()).map(major).min()?
        };
        // Each major version of Pest brings its own of PHPUnit: Pest 4 has PHPUnit 12.
        oldest("phpunit/phpunit").max(oldest("pestphp/pest").map(|pest| pest + 8))
    };
    context.memo(folder, || Oldest(read())).0
}
