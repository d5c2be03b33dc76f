//! Finds the shell scripts in a file: a package's scripts, a makefile's recipes, a CI job's steps.

use goesred_grammars::Language;

use super::shell::Shell;
use super::yaml::{self, Node};
use super::{Effect, Switch, Unreadable};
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

const PLAIN: Shell = Shell { stops_at_failure: false, sees_through_pipes: false };
const STOPPING: Shell = Shell { stops_at_failure: true, sees_through_pipes: false };
const STRICT: Shell = Shell { stops_at_failure: true, sees_through_pipes: true };
/// Aliases can make a small document stand for very many scripts.
const MOST_NODES: usize = 100_000;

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
                    || is_in(&[
                        ".github",
                        ".gitlab",
                        ".circleci",
                        ".buildkite",
                        ".forgejo",
                        ".gitea",
                    ]);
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

    pub(super) fn scripts(self, text: &str) -> Result<Vec<Script>, Unreadable> {
        Ok(match self {
            Holder::Package => package(text)?,
            Holder::Makefile => recipes(text),
            Holder::Shell => {
                let stops = text
                    .lines()
                    .next()
                    .is_some_and(|it| it.starts_with("#!") && it.contains(" -e"));
                vec![Script::new("", 1, text, if stops { STOPPING } else { PLAIN })]
            }
            Holder::Pipeline => pipeline(text)?,
            Holder::PythonSettings => python(text),
            Holder::RspecOptions => {
                vec![Script::new("", 1, &format!("rspec {}", text.replace('\n', " ")), PLAIN)]
            }
        })
    }
}

impl Script {
    fn new(scope: &str, line: u32, text: &str, shell: Shell) -> Script {
        let text = text.replace("\r\n", "\n");
        Script { scope: scope.to_owned(), line, text, shell, switches: Vec::new() }
    }

    /// A line of make or tox, where a leading dash drops the failure.
    fn of_recipe(scope: &str, line: u32, recipe: &str) -> Script {
        let command = recipe.trim_start_matches(['@', '-', '+', ' ', '\t']);
        let mut script = Script::new(scope, line, &command.replace("$$", "$"), PLAIN);
        if recipe[..recipe.len() - command.len()].contains('-') {
            script.switches.push(Switch { effect: Effect::IgnoresFailure, line });
        }
        script
    }
}

/// The number of the first line, from `first` on, that holds `text`.
fn line_of(whole: &str, first: u32, text: &str) -> u32 {
    let mut lines = (1..).zip(whole.lines()).skip(first as usize - 1);
    lines.find(|(_, line)| line.contains(text)).map_or(first, |(number, _)| number)
}

fn package(text: &str) -> Result<Vec<Script>, Unreadable> {
    // JSON is YAML, whose parser knows the lines.
    let Some(manifest) = yaml::parse(&text.replace('\t', " "))? else { return Ok(Vec::new()) };
    let tables = ["scripts", "tasks"].into_iter().filter_map(|it| manifest.get(it));
    let mut scripts = Vec::new();
    for (name, value) in tables.flat_map(Node::entries) {
        for command in [value].into_iter().chain(value.items()) {
            let script =
                |text| Script::new(name.text().unwrap_or_default(), command.line, text, PLAIN);
            scripts.extend(command.text().map(script));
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

fn python(text: &str) -> Vec<Script> {
    let mut scripts = Vec::new();
    // Every run has these flags, so there is a run here even if there are none.
    let mut flags = Script::new("addopts", line_of(text, 1, "addopts"), "pytest ", PLAIN);
    if let Ok(settings) = text.parse::<toml::Table>() {
        let pytest =
            settings.get("tool").and_then(|it| it.get("pytest")).or(settings.get("pytest"));
        let options = pytest.and_then(|it| it.get("ini_options").unwrap_or(it).get("addopts"));
        let words = options.and_then(|it| it.as_array()).into_iter().flatten();
        let words = shlex::try_join(words.filter_map(|it| it.as_str())).unwrap_or_default();
        flags.text += &options.and_then(|it| it.as_str()).unwrap_or(&words).replace('\n', " ");
        return vec![flags];
    }
    let (mut section, mut key) = ("", "");
    let mut ignoring = Vec::new();
    for (number, line) in
        (1..).zip(text.lines()).filter(|(_, it)| !it.trim_start().starts_with(['#', ';']))
    {
        let mut value = line;
        if line.starts_with('[') {
            (section, key) = (line.trim(), "");
        } else if let Some(pair) = line.split_once('=').filter(|_| !line.starts_with([' ', '\t'])) {
            (key, value) = (pair.0.trim(), pair.1);
        }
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
    scripts
}

fn pipeline(text: &str) -> Result<Vec<Script>, Unreadable> {
    let Some(document) = yaml::parse(text)? else { return Ok(Vec::new()) };
    // GitHub's default shell has no `pipefail`. GitLab's has, and so has any that is named.
    let is_default = document.get("jobs").is_some() && !text.contains("shell:");
    let mut reader = PipelineReader {
        text,
        lines: text.lines().collect(),
        shell: if is_default { STOPPING } else { STRICT },
        nodes_left: MOST_NODES,
        scripts: Vec::new(),
    };
    for (name, job) in document.get("jobs").unwrap_or(&document).entries() {
        let scope = name.text().unwrap_or_default();
        reader.visit(scope, scope, job, &[], 0);
    }
    Ok(reader.scripts)
}

struct PipelineReader<'t> {
    text: &'t str,
    lines: Vec<&'t str>,
    shell: Shell,
    nodes_left: usize,
    scripts: Vec<Script>,
}

impl PipelineReader<'_> {
    fn visit(&mut self, scope: &str, key: &str, node: &Node, around: &[Switch], depth: usize) {
        const DEEPEST: usize = 12;
        if self.nodes_left == 0 || depth > DEEPEST {
            return;
        }
        self.nodes_left -= 1;
        let is_script = matches!(key, "run" | "script" | "command" | "commands" | "cmds" | "bash");
        if let Some(text) = node.text().filter(|_| is_script) {
            // A block of text starts on the line after its key.
            let heading = self.lines.get(node.line as usize - 1).map_or("", |it| it.trim_end());
            let line =
                node.line + u32::from(heading.trim_end_matches(['-', '+']).ends_with(['|', '>']));
            self.scripts.push(Script {
                switches: around.to_vec(),
                ..Script::new(scope, line, text, self.shell)
            });
        }
        for item in node.items() {
            self.visit(scope, key, item, around, depth + 1);
        }
        if node.is_map() {
            let switches = [around, &self.switches(node)].concat();
            for (key, value) in node.entries() {
                self.visit(scope, key.text().unwrap_or_default(), value, &switches, depth + 1);
            }
        }
    }

    /// What the keys of a job or a step do to its scripts.
    fn switches(&self, holder: &Node) -> Vec<Switch> {
        // A later step may fail the job by this one's outcome.
        let id = holder.get("id").and_then(Node::text);
        let is_asked = id.is_some_and(|id| self.text.contains(&format!("steps.{id}.outcome")));
        let switch = |(key, value): (&Node, &Node)| {
            let said = value.text()?.trim_start_matches("${{").trim_end_matches("}}").trim();
            let effect = match (key.text()?, said) {
                (
                    "continue-on-error" | "allow_failure" | "continueOnError" | "soft_fail",
                    "true",
                ) if !is_asked => Effect::IgnoresFailure,
                ("if" | "condition", "false") | ("when", "never" | "manual") => Effect::RunsNothing,
                ("if", _) if said.starts_with("false &&") || said.ends_with("&& false") => {
                    Effect::RunsNothing
                }
                ("retry" | "max_attempts", _) if said != "0" => Effect::Retries,
                _ => return None,
            };
            Some(Switch { effect, line: key.line })
        };
        // GitLab's first rule decides if it has no condition.
        let rule = holder.get("rules").and_then(|it| it.items().first());
        let rule =
            rule.filter(|it| ["if", "changes", "exists"].iter().all(|key| it.get(key).is_none()));
        holder
            .entries()
            .chain(rule.into_iter().flat_map(Node::entries))
            .filter_map(switch)
            .collect()
    }
}
