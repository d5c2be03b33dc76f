//! The commands in a project's scripts and CI, which may run what a bare runner passes over.
//!
//! They are read generously, and only ever to excuse a test.

use std::sync::Arc;

use goesred_grammars::Text;
use rustc_hash::FxHashMap;

use crate::model::paths;
use crate::resolve::Context;
use crate::runs::mentions;
use crate::vocabulary::{matches, matches_any};

const SCRIPT_FILES: &[&str] = &[
    "*akefile",
    "*.mk",
    "*ustfile",
    "Taskfile*",
    "Rakefile",
    "Jenkinsfile*",
    "Dockerfile*",
    "*.sh",
    "*.ps1",
    "*.bat",
    "tox.*",
    "noxfile.py",
    "tasks.py",
    "run*test*",
    "pyproject.toml",
    "hatch.toml",
    "*mise.toml",
    "pixi.toml",
    "setup.cfg",
    "package.json",
    "project.json",
    "composer.json",
    ".gitlab-ci.yml",
    ".travis.yml",
    "*pipeline*.yml",
    "*compose*.y*ml",
    "*appveyor.yml",
    ".drone.yml",
    ".cirrus.yml",
];

/// The folders in which every file is a script.
const SCRIPT_FOLDERS: &[&str] = &[
    ".github/workflows",
    ".github/scripts",
    ".circleci",
    ".gitlab",
    ".gitlab/ci",
    ".buildkite",
    ".ci",
    "ci",
    "script",
    "scripts",
    "scripts/ci",
    "bin",
    "tools",
];

/// The flags after which a path is not one that is run.
const OTHER_PATH_FLAGS: &[&str] = &["--ignore*", "--exclude*", "--deselect", "--cov*", "--source"];

const INTERPRETERS: &[&str] = &["python", "python3", "coverage", "run", "npx", "php", "ruby"];

/// One command line.
pub(crate) struct Command {
    pub words: Vec<String>,
    /// Each name that may be a program's, with the index of its word. Every test file asks every
    /// command for these.
    names: Vec<(Text, usize)>,
    /// Every path in its file, if it has a variable that may stand for one.
    substitutes: Arc<[String]>,
    /// The folders that its file changes into, in any of which it may run.
    folders: Arc<[String]>,
}

/// The commands of one folder's scripts.
struct Scripts {
    commands: Vec<Command>,
    /// The commands that have each name. Most lines of most scripts start no runner.
    by_name: FxHashMap<Text, Vec<usize>>,
}

/// Whether any command in the scripts of the folders above `path` satisfies `is_wanted`.
pub(crate) fn any(
    context: &Context,
    path: &str,
    mut is_wanted: impl FnMut(&Command) -> bool,
) -> bool {
    paths::ancestors(path).any(|folder| {
        let scripts = context.memo(folder, || Scripts::read(context, folder));
        scripts.commands.iter().any(&mut is_wanted)
    })
}

/// The same, of the commands that name one of `programs` or an interpreter.
pub(crate) fn any_naming(
    context: &Context,
    path: &str,
    programs: &[&str],
    mut is_wanted: impl FnMut(&Command) -> bool,
) -> bool {
    paths::ancestors(path).any(|folder| {
        let scripts = context.memo(folder, || Scripts::read(context, folder));
        let naming =
            programs.iter().chain(INTERPRETERS).filter_map(|name| scripts.by_name.get(*name));
        naming.flatten().any(|index| is_wanted(&scripts.commands[*index]))
    })
}

impl Scripts {
    fn read(context: &Context, folder: &str) -> Scripts {
        let listed = |folder: String| {
            let names = context.project.files_in(&folder).unwrap_or_default();
            names.iter().map(move |name| paths::join(&folder, name))
        };
        let own = listed(folder.to_owned()).filter(|it| matches_any(SCRIPT_FILES, paths::name(it)));
        let is_text = |path: &String| {
            let extension = paths::name(path).rsplit_once('.').map_or("", |(_, it)| it);
            matches!(extension, "" | "yml" | "yaml" | "sh" | "bash" | "ps1" | "py" | "js" | "mjs")
        };
        let inner = SCRIPT_FOLDERS.iter().flat_map(|name| listed(paths::join(folder, name)));
        let files = own.chain(inner.filter(is_text));
        let commands: Vec<Command> = files.flat_map(|path| commands_of(context, &path)).collect();
        let mut by_name: FxHashMap<Text, Vec<usize>> = FxHashMap::default();
        for (index, command) in commands.iter().enumerate() {
            for (name, _) in &command.names {
                let naming = by_name.entry(name.clone()).or_default();
                naming.extend((naming.last() != Some(&index)).then_some(index));
            }
        }
        Scripts { commands, by_name }
    }
}

fn commands_of(context: &Context, path: &str) -> Vec<Command> {
    let text = context.project.text(path).unwrap_or_default();
    of_one_file(mentions::in_file(path, &text))
}

/// The commands of a script.
pub(crate) fn split(script: &str) -> Vec<Command> {
    of_one_file(mentions::in_script(script))
}

/// `lines` are the words of each command.
fn of_one_file(lines: Vec<Vec<String>>) -> Vec<Command> {
    const ENTERING: [&str; 5] = ["cd", "pushd", "working-directory", "changedir", "change_dir"];
    let (mut all_paths, mut folders, mut all_names) = (Vec::new(), Vec::new(), Vec::new());
    for words in &lines {
        let (mut names, mut previous) = (Vec::new(), "");
        for (index, word) in words.iter().enumerate() {
            for piece in pieces(word) {
                let name = if piece.ends_with("py.test") { "pytest" } else { paths::stem(piece) };
                names.push((Text::from(name), index));
                if piece.contains('/') || piece.contains("test") {
                    all_paths.push(piece.to_owned());
                }
                if ENTERING.contains(&previous) {
                    folders.push(piece.to_owned());
                }
                previous = piece;
            }
        }
        all_names.push(names);
    }
    let (all_paths, folders): (Arc<[String]>, Arc<[String]>) = (all_paths.into(), folders.into());
    let is_variable = |word: &String| word.contains('$') && !matches!(word.as_str(), "$@" | "$*");
    let mut commands = Vec::with_capacity(lines.len());
    for (words, names) in lines.into_iter().zip(all_names) {
        let has_variable = words.iter().any(is_variable);
        let substitutes = if has_variable { all_paths.clone() } else { Arc::default() };
        commands.push(Command { words, names, substitutes, folders: folders.clone() });
    }
    commands
}

/// The names and paths in a word such as `--flag=value` or `{env:NAME:default}`.
fn pieces(word: &str) -> impl Iterator<Item = &str> + Clone {
    let is_separator = |sign: char| {
        sign.is_whitespace()
            || matches!(
                sign,
                ',' | ':' | ';' | '=' | '(' | ')' | '[' | ']' | '{' | '}' | '"' | '\''
            )
    };
    word.split(is_separator).filter(|piece| !piece.is_empty())
}

/// The words of a runner's options, which may span lines. A runner refuses to start if their quotes
/// are not in pairs.
pub(crate) fn words(options: &str) -> Vec<String> {
    shlex::split(&options.replace("\r\n", "\n")).unwrap_or_default()
}

/// The values of `--flag value`, `--flag=value` and `-fvalue` among `words`.
pub(crate) fn flag_values<'w>(
    words: &'w [String],
    flags: &'w [&str],
) -> impl Iterator<Item = &'w str> {
    words.iter().enumerate().filter_map(move |(at, word)| {
        flags.iter().find_map(|flag| match word.strip_prefix(flag)? {
            "" => words.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('=').or((flag.len() == 2).then_some(rest)),
        })
    })
}

impl Command {
    /// The words after the first that names one of `programs`, unless the command installs it.
    pub fn arguments_of(&self, programs: &[&str]) -> Option<&[String]> {
        let at = self.names.iter().find(|(name, _)| programs.contains(&name.as_str()))?.1;
        let installs =
            self.words[..at].iter().any(|it| matches!(it.as_str(), "install" | "add" | "i"));
        (!installs).then(|| &self.words[at + 1..])
    }

    /// Whether it runs one of `programs` with one of `flags`.
    pub fn has_flag(&self, programs: &[&str], flags: &[&str]) -> bool {
        let words = self.arguments_of(programs).unwrap_or_default();
        words.iter().flat_map(|word| pieces(word)).any(|piece| flags.contains(&piece))
    }

    /// Whether it may run `program` from a folder of `path` that lies below `root`.
    pub fn starts_below(&self, program: &str, path: &str, root: &str) -> bool {
        self.arguments_of(&[program]).is_some()
            && self.folders.iter().any(|it| reach(it, path) > Some(root.len()))
    }

    /// Whether it gives one of `programs` the file `path`, or a folder of it that is `within` or lies
    /// inside that. An interpreter counts too if it is given the file itself.
    pub fn runs(&self, programs: &[&str], path: &str, within: &str) -> bool {
        let is_the_file = |it: &str| it.contains('/') && reach(it, path) == Some(path.len());
        let Some(arguments) = self.arguments_of(programs) else {
            return operands(self.arguments_of(INTERPRETERS).unwrap_or_default())
                .any(|it| !it.contains('*') && is_the_file(it));
        };
        let mut named = operands(arguments).chain(self.substitutes.iter().map(String::as_str));
        named.any(|it| reach(it, path).is_some_and(|length| length >= within.len()))
    }
}

fn operands(words: &[String]) -> impl Iterator<Item = &str> {
    let all = words.iter().flat_map(|word| pieces(word));
    let previous = [""].into_iter().chain(all.clone());
    all.zip(previous)
        .filter(|(_, flag)| !matches_any(OTHER_PATH_FLAGS, flag))
        .map(|(piece, _)| piece)
}

/// The length of the start of `path` that `argument` names, from whichever folder it is run in.
fn reach(argument: &str, path: &str) -> Option<usize> {
    if matches!(argument, "." | "./") {
        return Some(0);
    }
    let is_known = |part: &&str| !matches!(*part, "" | "." | ".." | "**") && !part.contains('$');
    let parts: Vec<&str> = argument.split('/').filter(is_known).collect();
    let first = parts.iter().position(|part| *part != "*")?;
    let pattern = parts[first..].join("/");
    let names = |start: &&str| {
        let inner = start.match_indices('/').map(|(at, _)| &start[at + 1..]);
        [*start].into_iter().chain(inner).any(|tail| matches(&pattern, tail))
    };
    [path].into_iter().chain(paths::ancestors(path)).find(names).map(str::len)
}
