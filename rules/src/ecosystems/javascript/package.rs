//! `package.json`.

use std::sync::Arc;

use serde_json::Value;

use crate::model::paths;
use crate::resolve::Context;

/// A JSON file, which may have comments. It is null if it is missing or broken.
pub(super) fn json_file(context: &Context, path: &str) -> Arc<Value> {
    context.memo(path, || {
        let text = context.project.has_file(path).then(|| context.project.text(path)).flatten();
        text.and_then(|text| serde_json::from_str(&text).ok().or_else(|| parse_relaxed(&text)))
            .unwrap_or_default()
    })
}

/// The relaxed parser recurses without a limit of its own.
fn parse_relaxed(text: &str) -> Option<Value> {
    const MOST_BRACKETS: usize = 500;
    (text.matches(['{', '[']).count() <= MOST_BRACKETS)
        .then(|| json5::from_str(text).ok())
        .flatten()
}

pub(super) fn manifest(context: &Context, folder: &str) -> Arc<Value> {
    json_file(context, &paths::join(folder, "package.json"))
}

/// The `scripts.test` of a `package.json` with this text, and whether it is a real command.
pub fn test_script(manifest: &str) -> Option<(String, bool)> {
    let manifest: Value = serde_json::from_str(manifest).ok()?;
    let script = manifest["scripts"]["test"].as_str()?;
    Some((script.to_owned(), is_real(script, &manifest["scripts"], 0)))
}

/// Whether any command of a script does more than print or set the exit status.
fn is_real(script: &str, scripts: &Value, depth: usize) -> bool {
    const DEEPEST: usize = 3;
    commands(script).iter().any(|command| {
        let mut words = command.split_whitespace().skip_while(|word| word.contains('='));
        match words.next() {
            None | Some("echo" | "printf" | "true" | "false" | ":" | "exit" | "/bin/true") => false,
            Some("npm" | "pnpm" | "yarn") if depth < DEEPEST => {
                let other =
                    words.find(|word| *word != "run").and_then(|name| scripts[name].as_str());
                other.is_none_or(|other| is_real(other, scripts, depth + 1))
            }
            Some(_) => true,
        }
    })
}

/// Splits a script at the shell's separators, leaving out quoted text and comments.
fn commands(script: &str) -> Vec<String> {
    let mut commands = vec![String::new()];
    let mut quote = None;
    let mut previous = ' ';
    for character in script.chars() {
        match (quote, character) {
            (Some(open), _) => quote = (character != open || previous == '\\').then_some(open),
            (None, '"' | '\'') => quote = Some(character),
            (None, '#') if previous == ' ' => break,
            (None, '&') if previous == '>' => {}
            (None, '&' | '|' | ';' | '\n' | '(' | ')') => commands.push(String::new()),
            (None, _) => commands.last_mut().into_iter().for_each(|it| it.push(character)),
        }
        previous = character;
    }
    commands
}
