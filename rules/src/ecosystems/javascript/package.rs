//! `package.json`.

use std::sync::Arc;

use serde_json::Value;

use crate::model::paths;
use crate::resolve::Context;
use crate::runs::shell;

/// A JSON file, which may have comments. It is null if it is missing or broken.
pub(super) fn json_file(context: &Context, path: &str) -> Arc<Value> {
    context.memo(path, || {
        let text = context.project.has_file(path).then(|| context.project.text(path)).flatten();
        text.and_then(|text| serde_json::from_str(&text).ok().or_else(|| parse_relaxed(&text)))
            .unwrap_or_default()
    })
}

fn parse_relaxed(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()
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
    shell::commands(script).iter().any(|command| {
        let mut words =
            command.words.iter().map(String::as_str).skip_while(|word| word.contains('='));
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
