//! The jobs of GitHub and GitLab, and the hook of pre-commit, in YAML. Lines are added to the text,
//! which is then parsed again to make sure that they mean what they should.

use anyhow::{Context, Result, ensure};

use crate::input::yaml::{self, Node};

/// Stands in the templates for the repository that goesred is built from.
pub(crate) const PLACEHOLDER: &str = "OWNER/goesred";

const GITHUB: &str = include_str!("github.yml");
const GITLAB: &str = include_str!("gitlab.yml");
const PRE_COMMIT: &str = include_str!("pre-commit.yml");
const NO_ROOM: &str = "nothing can be added to it in the style that it is written in";

/// `branch` is the repository's default one.
pub(crate) fn github(text: &str, source: &str, branch: &str) -> Result<Option<String>> {
    let Some(workflow) = settings(text)? else {
        let workflow = GITHUB.replace(PLACEHOLDER, source);
        let branch = serde_json::to_string(branch)?;
        return Ok(Some(appended(text, &workflow.replace("[main]", &format!("[{branch}]")))));
    };
    let steps = workflow.get("jobs").into_iter().flat_map(Node::entries);
    let steps = steps.filter_map(|(_, job)| job.get("steps")).flat_map(Node::items);
    let mut commands = steps.flat_map(|step| [step.get("uses"), step.get("run")]).flatten();
    ensure!(
        commands.any(|it| it.text().is_some_and(|it| it.contains("goesred"))),
        "it holds a workflow that does not run goesred"
    );
    Ok(None)
}

pub(crate) fn gitlab(text: &str, source: &str) -> Result<Option<String>> {
    let pipeline = settings(text)?;
    let get = |key| pipeline.as_ref().and_then(|it| it.get(key));
    if get("goesred").is_some() {
        return Ok(None);
    }
    let mut job = GITLAB.replace(PLACEHOLDER, source);
    // A job's stage is `test` unless it names one, and GitLab runs no pipeline that lacks a job's.
    let stages: Vec<&str> =
        get("stages").map_or(&[][..], Node::items).iter().filter_map(Node::text).collect();
    let stage = match stages.first() {
        Some(_) if stages.contains(&"test") => None,
        Some(first) => Some(serde_json::to_string(first)?),
        // An included file may list the stages. Every pipeline has this one.
        None => get("include").map(|_| ".post".to_owned()),
    };
    if let Some(stage) = stage {
        job = job.replacen('\n', &format!("\n  stage: {stage}\n"), 1);
    }
    let added = appended(text, &job);
    let keys = |it: Option<Node>| it.map_or(0, |it| it.entries().count());
    ensure!(keys(settings(&added).context(NO_ROOM)?) == keys(pipeline) + 1, NO_ROOM);
    Ok(Some(added))
}

pub(crate) fn pre_commit(text: &str) -> Result<Option<String>> {
    let before = settings(text)?;
    let hooks = |settings: &Option<Node>| -> Vec<String> {
        let repos = settings.iter().filter_map(|it| it.get("repos")).flat_map(Node::items);
        let hooks = repos.filter_map(|it| it.get("hooks")).flat_map(Node::items);
        hooks.filter_map(|it| Some(it.get("id")?.text()?.to_owned())).collect()
    };
    if hooks(&before).iter().any(|id| id == "goesred") {
        return Ok(None);
    }
    let indented = |indent: &str| -> String {
        PRE_COMMIT.lines().map(|it| format!("{indent}{it}\n")).collect()
    };
    let added = match before.as_ref().and_then(|it| it.entry("repos")) {
        None => appended(text, &format!("repos:\n{}", indented("  "))),
        Some((key, _)) => {
            let lines: Vec<&str> = text.split_inclusive('\n').collect();
            let (above, below) = lines.split_at_checked(key.line as usize).context(NO_ROOM)?;
            let (heading, above) = above.split_last().context(NO_ROOM)?;
            let first_item = below
                .iter()
                .find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
            let indent = first_item
                .and_then(|it| Some(&it[..it.find('-')?]))
                .filter(|it| it.trim().is_empty());
            let heading = heading.replacen(" []", "", 1);
            let inserted = format!("{}\n{}", heading.trim_end(), indented(indent.unwrap_or("  ")));
            [above.concat(), with_endings_of(text, &inserted), below.concat()].concat()
        }
    };
    ensure!(hooks(&settings(&added).context(NO_ROOM)?).len() == hooks(&before).len() + 1, NO_ROOM);
    Ok(Some(added))
}

/// The map that a file holds, unless it holds only comments.
fn settings(text: &str) -> Result<Option<Node>> {
    let document = yaml::parse(text).context("it is not valid YAML")?;
    let document = document.filter(|it| it.text() != Some(""));
    ensure!(document.as_ref().is_none_or(Node::is_map), "it is not a YAML map");
    Ok(document)
}

fn appended(text: &str, addition: &str) -> String {
    let gap = match text {
        "" => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    text.to_owned() + &with_endings_of(text, &format!("{gap}{addition}"))
}

fn with_endings_of(text: &str, addition: &str) -> String {
    if text.contains("\r\n") { addition.replace('\n', "\r\n") } else { addition.to_owned() }
}
