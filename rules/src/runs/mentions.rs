//! All that a file may start, read generously: a job's matrix or a nox session may name tests too.
//!
//! This serves only to excuse a test that a bare runner passes over, so a word too many costs little.

use super::{shell, yaml};

/// Aliases can make a small document stand for a huge one. One of more bytes than this is read as lines.
const MOST_BYTES: usize = 1 << 20;

/// The keys of YAML whose values are for people.
const LABELS: [&str; 3] = ["name", "displayName", "description"];

/// The words of each command that the file at `path` may hold.
pub(crate) fn in_file(path: &str, text: &str) -> Vec<Vec<String>> {
    let scripts = match path.rsplit('.').next() {
        Some("json") => Some(json_scripts(text)),
        Some("yml" | "yaml") => yaml_scripts(text),
        _ => None,
    };
    match scripts {
        Some(scripts) => scripts.iter().flat_map(|script| in_script(script)).collect(),
        None => in_script(text),
    }
}

/// The same for a script in any language. Each line is read alone, with those that continue it: one
/// of prose or of Python need not have its quotes in pairs.
pub(crate) fn in_script(script: &str) -> Vec<Vec<String>> {
    let mut lines: Vec<String> = Vec::new();
    for line in script.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        match lines.last_mut() {
            Some(last) if last.ends_with(['\\', ',', '(', '[']) || line.starts_with("--") => {
                last.truncate(last.trim_end_matches('\\').len());
                last.extend([" ", line]);
            }
            _ => lines.push(line.to_owned()),
        }
    }
    lines.iter().flat_map(|line| shell::commands(line)).map(|command| command.words).collect()
}

/// Every text under a package's `scripts`, or under the `targets` of an Nx project.
fn json_scripts(text: &str) -> Vec<String> {
    use serde_json::Value;
    let manifest: Value = serde_json::from_str(text).unwrap_or_default();
    let (mut scripts, mut unread) = (Vec::new(), vec![&manifest["targets"], &manifest["scripts"]]);
    while let Some(value) = unread.pop() {
        match value {
            Value::String(text) => scripts.push(text.clone()),
            Value::Array(items) => unread.extend(items),
            Value::Object(members) => unread.extend(members.values()),
            _ => {}
        }
    }
    scripts
}

/// Every value after its key, as in `working-directory: smoke`. A template that is not yet YAML has none.
fn yaml_scripts(text: &str) -> Option<Vec<String>> {
    let document = yaml::parse(text).ok()??;
    let (mut scripts, mut unread) = (Vec::new(), vec![("", &document)]);
    let mut bytes_left = MOST_BYTES;
    while let Some((key, node)) = unread.pop() {
        let texts: Vec<&str> = node.each().filter_map(yaml::Node::text).collect();
        let bytes: usize = texts.iter().map(|text| key.len() + text.len() + 1).sum();
        bytes_left = bytes_left.checked_sub(bytes + 1)?;
        match texts.first() {
            _ if LABELS.contains(&key) => {}
            // Compose gives one command as a list of words: `command: [pytest, tests/e2e]`.
            Some(first) if key == "command" && !first.contains(' ') => {
                scripts.push(texts.join(" "));
            }
            _ => scripts.extend(texts.iter().map(|text| format!("{key}: {text}"))),
        }
        unread.extend(
            node.items().iter().filter(|item| item.text().is_none()).map(|item| (key, item)),
        );
        unread.extend(node.entries().map(|(key, value)| (key.text().unwrap_or_default(), value)));
    }
    Some(scripts)
}
