//! pytest's configuration files.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{Status, paths};
use crate::resolve::Context;

/// In the order in which pytest tries them.
pub(super) const FILES: &[&str] = &[
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
];

type Options = BTreeMap<String, Vec<String>>;

/// The settings that decide what pytest collects.
#[derive(Default)]
pub(super) struct Pytest {
    /// The folder of the configuration file.
    folder: String,
    /// None where the project does not say that it uses pytest.
    options: Option<Options>,
    pub python_path: Vec<String>,
}

impl Pytest {
    /// The nearest configuration above `path`.
    pub fn governing(context: &Context, path: &str) -> Arc<Pytest> {
        struct Governing(Arc<Pytest>);
        let folder = paths::folder(path);
        let governing = context.memo(folder, || {
            let file = |name: &&str| {
                Some(paths::join(folder, name)).filter(|it| context.project.has_file(it))
            };
            let own =
                FILES.iter().filter_map(file).find_map(|it| read(&it, &context.project.text(&it)?));
            Governing(match own {
                Some(options) => {
                    let roots = options.get("pythonpath").into_iter().flatten();
                    let python_path = roots.map(|root| paths::join(folder, root)).collect();
                    Arc::new(Pytest {
                        folder: folder.to_owned(),
                        options: Some(options),
                        python_path,
                    })
                }
                None if folder.is_empty() => Arc::default(),
                None => Pytest::governing(context, folder),
            })
        });
        governing.0.clone()
    }

    pub fn is_configured(&self) -> bool {
        self.options.is_some()
    }

    fn option(&self, name: &str) -> Option<&[String]> {
        self.options.as_ref()?.get(name).map(Vec::as_slice)
    }

    pub fn sets_file_names(&self) -> bool {
        self.option("python_files").is_some()
    }

    pub fn is_xfail_strict(&self) -> bool {
        let is_on = |name| {
            self.option(name)
                .is_some_and(|it| it.iter().any(|value| value.eq_ignore_ascii_case("true")))
        };
        ["xfail_strict", "strict_xfail", "strict"].into_iter().any(is_on)
    }

    /// Whether `python_files` matches, or the file is named outright.
    pub fn names_file(&self, path: &str) -> bool {
        let name = paths::name(path);
        let matches = |pattern: &String| match pattern.contains('/') {
            true => fnmatch(&format!("*/{pattern}"), &format!("/{path}")),
            false => fnmatch(pattern, name),
        };
        let is_listed = |option| {
            self.option(option)
                .into_iter()
                .flatten()
                .any(|it| it.ends_with(".py") && paths::join(&self.folder, it) == path)
        };
        let by_pattern = match self.option("python_files") {
            Some(patterns) => patterns.iter().any(matches),
            None => name.starts_with("test_") || name.ends_with("_test.py"),
        };
        (by_pattern && name != "conftest.py") || is_listed("testpaths")
    }

    pub fn names_class(&self, name: &str) -> bool {
        self.names("python_classes", "Test", name)
    }

    pub fn names_function(&self, name: &str) -> bool {
        self.names("python_functions", "test", name)
    }

    fn names(&self, option: &str, default: &str, name: &str) -> bool {
        match self.option(option) {
            Some(patterns) => {
                patterns.iter().any(|it| name.starts_with(it.as_str()) || fnmatch(it, name))
            }
            None => name.starts_with(default),
        }
    }

    /// Why a bare `pytest` never looks at the file. Naming it on the command line still would.
    pub fn exclusion(&self, context: &Context, path: &str) -> Option<Status> {
        let relative = paths::relative(path, &self.folder)?;
        let covers = |entry: &str| {
            let entry = paths::join("", entry);
            entry.is_empty()
                || fnmatch(&entry, relative)
                || fnmatch(&format!("{entry}/*"), relative)
        };
        let exists = |entry: &String| {
            entry.contains('*')
                || entry.ends_with(".py")
                || context.project.files_in(&paths::join(&self.folder, entry)).is_some()
        };
        let test_paths = self.option("testpaths").filter(|entries| entries.iter().any(exists));
        if test_paths.is_some_and(|entries| !entries.iter().any(|entry| covers(entry))) {
            return Some(Status::opted_out("its file is outside pytest's `testpaths`"));
        }
        let is_pruned = |pattern: &String| match pattern.contains('/') {
            true => covers(pattern),
            false => {
                test_paths.is_none()
                    && paths::folder_names(relative).any(|name| fnmatch(pattern, name))
            }
        };
        if self.option("norecursedirs").into_iter().flatten().any(is_pruned) {
            return Some(Status::opted_out("its folder is among pytest's `norecursedirs`"));
        }
        let words = self.option("addopts").unwrap_or_default();
        let joined = words
            .iter()
            .filter_map(|it| it.strip_prefix("--ignore=").or(it.strip_prefix("--ignore-glob=")));
        let separate = words
            .windows(2)
            .filter(|pair| pair[0].starts_with("--ignore") && !pair[0].contains('='))
            .map(|pair| pair[1].as_str());
        joined
            .chain(separate)
            .any(covers)
            .then(|| Status::opted_out("pytest's `addopts` ignores its file"))
    }
}

/// Python's `fnmatch`, in which `*` also matches `/`.
pub(super) fn fnmatch(pattern: &str, text: &str) -> bool {
    match pattern.contains(['?', '[']) {
        true => globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(text)),
        false => crate::vocabulary::matches(pattern, text),
    }
}

/// pytest's options in one file, if the file configures pytest at all.
fn read(path: &str, text: &str) -> Option<Options> {
    match paths::name(path) {
        "pyproject.toml" if !text.contains("pytest") => None,
        "pyproject.toml" => {
            let document: toml::Table = text.parse().ok()?;
            let pytest = document.get("tool")?.get("pytest")?;
            from_toml(pytest.get("ini_options").unwrap_or(pytest))
        }
        "pytest.toml" | ".pytest.toml" => Some(
            text.parse::<toml::Table>().ok()?.get("pytest").and_then(from_toml).unwrap_or_default(),
        ),
        "tox.ini" => from_ini(text, "[pytest]"),
        "setup.cfg" => from_ini(text, "[tool:pytest]"),
        _ => Some(from_ini(text, "[pytest]").unwrap_or_default()),
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().map(|word| word.trim_matches(['"', '\'']).to_owned())
}

fn from_toml(section: &toml::Value) -> Option<Options> {
    let values = |value: &toml::Value| match value {
        toml::Value::Array(items) => {
            items.iter().filter_map(toml::Value::as_str).flat_map(words).collect()
        }
        toml::Value::String(text) => words(text).collect(),
        other => vec![other.to_string()],
    };
    Some(section.as_table()?.iter().map(|(key, value)| (key.clone(), values(value))).collect())
}

fn from_ini(text: &str, section: &str) -> Option<Options> {
    let mut lines = text.lines().skip_while(|line| line.trim_end() != section);
    lines.next()?;
    let mut options = Options::new();
    let mut key = "";
    for line in lines.take_while(|line| !line.starts_with('[')) {
        let line = line.split(['#', ';']).next().unwrap_or_default();
        let value = match line.split_once(['=', ':']) {
            Some((name, value)) if !line.starts_with([' ', '\t']) => {
                key = name.trim();
                value
            }
            _ => line,
        };
        options.entry(key.to_owned()).or_default().extend(words(value));
    }
    Some(options)
}
