//! Finds the shell scripts in a file: a package's scripts, a makefile's recipes, a CI job's steps.

use goesred_grammars::{Language, Lines};
use jsonc_parser::ast::Value;

use super::shell::Shell;
use super::{Effect, Switch, Unreadable, ini, pipeline};
use crate::model::paths;

pub(super) struct Script {
    /// The name of its script, target or job.
    pub scope: String,
    /// Its first line in the file.
    pub line: u32,
    pub text: String,
    pub shell: Shell,
    /// What stands outside its text and changes what it proves.
    pub switches: Vec<Switch>,
    /// The `PYTEST_ADDOPTS` of its job, with the line that sets them.
    pub pytest_options: Option<(String, u32)>,
}

/// The kinds of file that hold commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    /// `package.json` and its like.
    Package,
    /// A makefile or a justfile.
    Makefile,
    /// A shell script.
    Shell,
    /// The jobs of a CI service.
    Pipeline,
    /// Holds flags that pytest adds to every run, and perhaps tox's commands.
    PythonSettings,
    /// `.rspec`.
    RspecOptions,
}

impl Holder {
    /// The kind of the file at `path`.
    pub fn of(path: &str) -> Option<Holder> {
        let (folder, name) = (paths::folder(path), paths::name(path));
        let is_in = |folders: &[&str]| folder.split('/').any(|it| folders.contains(&it));
        Some(match name {
            "package.json" | "composer.json" | "deno.json" => Holder::Package,
            "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" => Holder::Makefile,
            "pyproject.toml" | "pytest.toml" | "pytest.ini" | ".pytest.ini" | "setup.cfg"
            | "tox.ini" => Holder::PythonSettings,
            ".rspec" => Holder::RspecOptions,
            _ if name.ends_with(".yml") || name.ends_with(".yaml") => {
                let is_named =
                    [".gitlab-ci", ".travis", "azure-pipelines", "bitbucket-pipelines", "Taskfile"];
                let is_pipeline = is_named.iter().any(|it| name.contains(it))
                    || is_in(&[".github"]) && is_in(&["workflows", "actions"])
                    || is_in(&[".gitlab", ".circleci", ".buildkite", ".forgejo", ".gitea"]);
                return is_pipeline.then_some(Holder::Pipeline);
            }
            _ if name.ends_with(".mk") => Holder::Makefile,
            _ if name.ends_with(".sh") || name.ends_with(".bash") => Holder::Shell,
            _ if !name.contains('.')
                && is_in(&["script", "scripts", "bin", "ci", ".ci", ".husky"]) =>
            {
                Holder::Shell
            }
            _ => return None,
        })
        .filter(|_| Language::of_path(path).is_none())
    }

    pub(super) fn scripts(self, path: &str, text: &str) -> Result<Vec<Script>, Unreadable> {
        Ok(match self {
            Holder::Package => package(text)?,
            Holder::Makefile => recipes(text),
            Holder::Shell => {
                let stops = text
                    .lines()
                    .next()
                    .is_some_and(|it| it.starts_with("#!") && it.contains(" -e"));
                vec![Script::new("", 1, text, if stops { Shell::STOPPING } else { Shell::PLAIN })]
            }
            Holder::Pipeline => pipeline::scripts(text)?,
            Holder::PythonSettings => python(path, text)?,
            Holder::RspecOptions => {
                vec![Script::new(
                    "",
                    1,
                    &format!("rspec {}", text.replace('\n', " ")),
                    Shell::PLAIN,
                )]
            }
        })
    }
}

impl Script {
    pub fn new(scope: &str, line: u32, text: &str, shell: Shell) -> Script {
        let text = text.replace("\r\n", "\n");
        Script {
            scope: scope.to_owned(),
            line,
            text,
            shell,
            switches: Vec::new(),
            pytest_options: None,
        }
    }

    /// A line of make or tox, where a leading dash drops the failure.
    fn of_recipe(scope: &str, line: u32, recipe: &str) -> Script {
        let command = recipe.trim_start_matches(['@', '-', '+', ' ', '\t']);
        let mut script = Script::new(scope, line, &command.replace("$$", "$"), Shell::PLAIN);
        if recipe[..recipe.len() - command.len()].contains('-') {
            script.switches.push(Switch { effect: Effect::IgnoresFailure, line });
        }
        script
    }
}

fn package(text: &str) -> Result<Vec<Script>, Unreadable> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .map_err(|fault| Unreadable(format!("it is not JSON: {fault}")))?;
    let Some(Value::Object(manifest)) = parsed.value else { return Ok(Vec::new()) };
    let lines = Lines::of(text);
    let tables = ["scripts", "tasks"].into_iter().filter_map(|name| manifest.get_object(name));
    let mut scripts = Vec::new();
    for property in tables.flat_map(|table| &table.properties) {
        // Composer takes a list of commands.
        let commands = match &property.value {
            Value::Array(list) => &list.elements[..],
            single => std::slice::from_ref(single),
        };
        for command in commands.iter().filter_map(Value::as_string_lit) {
            let line = lines.line(command.range.start as u32);
            scripts.push(Script::new(property.name.as_str(), line, &command.value, Shell::PLAIN));
        }
    }
    Ok(scripts)
}

fn recipes(text: &str) -> Vec<Script> {
    let mut scripts: Vec<Script> = Vec::new();
    let (mut target, mut continues) = ("", false);
    for (number, line) in (1..).zip(text.lines()) {
        match scripts.last_mut() {
            Some(script) if continues => script.text += &format!("\n{}", line.replace("$$", "$")),
            _ if line.starts_with(['\t', ' ']) => {
                scripts.push(Script::of_recipe(target, number, line))
            }
            _ => {
                target = line.split_once(':').map_or(target, |(name, _)| name);
                continue;
            }
        }
        continues = line.ends_with('\\');
    }
    scripts
}

fn python(path: &str, text: &str) -> Result<Vec<Script>, Unreadable> {
    let mut scripts = Vec::new();
    // Every run has these flags, so there is a run here even if there are none.
    let line =
        text.lines().position(|line| line.contains("addopts")).unwrap_or_default() as u32 + 1;
    let mut flags = Script::new("addopts", line, "pytest ", Shell::PLAIN);
    if path.ends_with(".toml") {
        let settings = text
            .parse::<toml::Table>()
            .map_err(|fault| Unreadable(format!("it is not TOML: {}", fault.message())))?;
        let pytest =
            settings.get("tool").and_then(|it| it.get("pytest")).or(settings.get("pytest"));
        let options = pytest.and_then(|it| it.get("ini_options").unwrap_or(it).get("addopts"));
        let words = options.and_then(|it| it.as_array()).into_iter().flatten();
        let words = shlex::try_join(words.filter_map(|it| it.as_str())).unwrap_or_default();
        flags.text += &options.and_then(|it| it.as_str()).unwrap_or(&words).replace('\n', " ");
        return Ok(vec![flags]);
    }
    let mut ignoring = Vec::new();
    for ini::Entry { section, key, value, line: number } in ini::entries(text) {
        match key {
            "addopts" => flags.text += &format!(" {value}"),
            "commands" => scripts.push(Script::of_recipe(section, number, value)),
            "ignore_outcome" if value.trim().eq_ignore_ascii_case("true") => {
                ignoring.push((section, number))
            }
            _ => {}
        }
    }
    for script in &mut scripts {
        let own = ignoring.iter().filter(|(section, _)| *section == script.scope);
        script
            .switches
            .extend(own.map(|(_, line)| Switch { effect: Effect::IgnoresFailure, line: *line }));
    }
    scripts.push(flags);
    Ok(scripts)
}
