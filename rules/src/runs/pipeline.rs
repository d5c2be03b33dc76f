//! The scripts of a CI service's jobs, with what each job and step does to their failure.

use std::collections::{BTreeMap, BTreeSet};

use super::scripts::Script;
use super::shell::Shell;
use super::yaml::{self, Node};
use super::{Effect, Switch, Unreadable};

/// Aliases can make a small document stand for very many scripts.
const MOST_NODES: usize = 100_000;
/// How deep steps and templates may nest.
const DEEPEST: usize = 12;

const SCRIPT_KEYS: [&str; 6] = ["run", "script", "command", "commands", "cmds", "bash"];

pub(super) fn scripts(text: &str) -> Result<Vec<Script>, Unreadable> {
    let Some(document) = yaml::parse(text)? else { return Ok(Vec::new()) };
    // GitHub's default shell has no `pipefail`. GitLab's has, and so has any that is named.
    let is_default = document.get("jobs").is_some() && !text.contains("shell:");
    let jobs = document.get("jobs").unwrap_or(&document);
    let mut reader = Reader {
        text,
        lines: text.lines().collect(),
        jobs: jobs.entries().filter_map(|(name, job)| Some((name.text()?, job))).collect(),
        shell: if is_default { Shell::STOPPING } else { Shell::STRICT },
        nodes_left: MOST_NODES,
        scripts: Vec::new(),
    };
    let everywhere = Place { switches: only_by_hand(&document), ..Place::default() };
    let everywhere = everywhere.with_environment(document.get("env").or(document.get("variables")));
    let extended: BTreeSet<&str> = jobs.entries().flat_map(|(_, job)| templates(job)).collect();
    for (name, job) in jobs.entries() {
        let scope = name.text().unwrap_or_default();
        // GitLab never runs `.base` itself, and the jobs that extend it have its script.
        if !(scope.starts_with('.') && extended.contains(scope)) {
            reader.visit(scope, job, &Place { scope, ..everywhere.clone() });
        }
    }
    if reader.nodes_left == 0 {
        return Err(Unreadable(format!("it stands for more than {MOST_NODES} values")));
    }
    Ok(reader.scripts)
}

/// What a script has from the maps around it.
#[derive(Clone, Default)]
struct Place<'d> {
    scope: &'d str,
    switches: Vec<Switch>,
    /// The value of `PYTEST_ADDOPTS`.
    pytest_options: Option<&'d Node>,
    depth: usize,
}

impl<'d> Place<'d> {
    fn with_environment(self, variables: Option<&'d Node>) -> Place<'d> {
        let own = variables.and_then(|variables| variables.get("PYTEST_ADDOPTS"));
        Place { pytest_options: own.or(self.pytest_options), ..self }
    }
}

struct Reader<'d> {
    text: &'d str,
    lines: Vec<&'d str>,
    jobs: BTreeMap<&'d str, &'d Node>,
    shell: Shell,
    nodes_left: usize,
    scripts: Vec<Script>,
}

impl<'d> Reader<'d> {
    fn visit(&mut self, key: &str, node: &'d Node, around: &Place<'d>) {
        if self.nodes_left == 0 || around.depth > DEEPEST {
            return;
        }
        self.nodes_left -= 1;
        if let Some(text) = node.text() {
            if SCRIPT_KEYS.contains(&key) {
                self.add_script(node.line, text, around);
            }
            return;
        }
        let mut inside = Place { depth: around.depth + 1, ..around.clone() };
        for item in node.items() {
            self.visit(key, item, &inside);
        }
        let mut entries = Vec::new();
        self.inherit(node, 0, &mut entries);
        inside.switches.extend(self.switches(&entries));
        let inside = inside.with_environment(get(&entries, "env").or(get(&entries, "variables")));
        for (key, value) in entries {
            self.visit(key.text().unwrap_or_default(), value, &inside);
        }
    }

    fn add_script(&mut self, line: u32, text: &str, place: &Place) {
        // A block of text starts on the line after its key.
        let heading = self.lines.get(line as usize - 1).map_or("", |line| line.trim_end());
        let line = line + u32::from(heading.trim_end_matches(['-', '+']).ends_with(['|', '>']));
        let mut script = Script::new(place.scope, line, text, self.shell);
        script.switches.clone_from(&place.switches);
        script.pytest_options =
            place.pytest_options.and_then(|node| Some((node.text()?.to_owned(), node.line)));
        self.scripts.push(script);
    }

    /// Adds the entries of a map, and then those that `<<` and `extends` give it and it lacks.
    fn inherit(&mut self, map: &'d Node, depth: usize, entries: &mut Vec<(&'d Node, &'d Node)>) {
        if self.nodes_left == 0 || depth > DEEPEST {
            return;
        }
        self.nodes_left -= 1;
        let nearer: BTreeSet<Option<&str>> = entries.iter().map(|(key, _)| key.text()).collect();
        let is_new = |key: &Node| key.text() != Some("<<") && !nearer.contains(&key.text());
        entries.extend(map.entries().filter(|(key, _)| is_new(key)));
        for merged in map.get("<<").into_iter().flat_map(Node::each) {
            self.inherit(merged, depth + 1, entries);
        }
        // The last template that is named wins.
        for name in templates(map).into_iter().rev() {
            if let Some(template) = self.jobs.get(name) {
                self.inherit(template, depth + 1, entries);
            }
        }
    }

    /// What the keys of a job or a step do to its scripts.
    fn switches(&self, entries: &[(&Node, &Node)]) -> Vec<Switch> {
        // A later step may fail the job by this one's outcome.
        let id = get(entries, "id").and_then(Node::text);
        let is_asked = id.is_some_and(|id| self.text.contains(&format!("steps.{id}.outcome")));
        // GitLab's first rule decides if it has no condition.
        let rule = get(entries, "rules").and_then(|rules| rules.items().first());
        let rule = rule
            .filter(|rule| ["if", "changes", "exists"].iter().all(|key| rule.get(key).is_none()));

        let mut switches = Vec::new();
        for (key, value) in entries.iter().copied().chain(rule.into_iter().flat_map(Node::entries))
        {
            let (Some(name), Some(value)) = (key.text(), value.text()) else { continue };
            let said = value.trim_start_matches("${{").trim_end_matches("}}").trim();
            let effect = match (name, said) {
                (
                    "continue-on-error" | "allow_failure" | "continueOnError" | "soft_fail",
                    "true",
                ) if !is_asked => Effect::IgnoresFailure,
                ("if" | "condition", _) if is_never(said) => Effect::RunsNothing,
                ("when", "never" | "manual") => Effect::RunsNothing,
                ("retry" | "max_attempts", _) if said != "0" => Effect::Retries,
                _ => continue,
            };
            switches.push(Switch { effect, line: key.line });
        }
        switches
    }
}

fn get<'d>(entries: &[(&'d Node, &'d Node)], name: &str) -> Option<&'d Node> {
    entries.iter().find(|(key, _)| key.text() == Some(name)).map(|(_, value)| *value)
}

/// The names after a GitLab job's `extends`.
fn templates(job: &Node) -> Vec<&str> {
    job.get("extends").into_iter().flat_map(Node::each).filter_map(Node::text).collect()
}

/// Whether a condition such as `false && success()` or `1 == 0` can never hold.
fn is_never(condition: &str) -> bool {
    let is_false = |term: &str| match term.split_once("==") {
        Some((left, right)) => match (left.trim().parse::<i64>(), right.trim().parse::<i64>()) {
            (Ok(left), Ok(right)) => left != right,
            _ => false,
        },
        None => matches!(term.trim(), "false" | "0" | "!true" | "!always()"),
    };
    !condition.contains("||") && condition.split("&&").any(is_false)
}

/// The switch of a GitHub workflow that nothing starts but a person.
fn only_by_hand(document: &Node) -> Vec<Switch> {
    let Some((key, triggers)) = document.entry("on") else { return Vec::new() };
    let events = triggers.each().chain(triggers.entries().map(|(event, _)| event));
    let events: Vec<&str> = events.filter_map(Node::text).collect();
    if events != ["workflow_dispatch"] {
        return Vec::new();
    }
    vec![Switch { effect: Effect::OnlyByHand, line: key.line }]
}
