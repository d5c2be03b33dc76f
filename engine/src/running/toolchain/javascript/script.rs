//! What `scripts.test` gives its runner, as far as that decides how the tests run.

use goesred_rules::runs;
use serde_json::Value;

use super::package::Tool;
use crate::input::files;

/// The flags that take a value. The others choose tests or reporters, which is goesred's to do.
const KEPT_WITH_VALUE: &[&str] = &[
    "--require",
    "-r",
    "--import",
    "--loader",
    "--conditions",
    "-C",
    "--env-file",
    "--env-file-if-exists",
    "--config",
    "-c",
    "--ui",
    "--env",
    "--environment",
    "--mode",
    "--pool",
    "--file",
    "--timeout",
    "--testTimeout",
    "--test-timeout",
];
const KEPT_ALONE: &[&str] = &["--globals", "--dom", "--expose-gc", "--enable-source-maps"];

#[derive(Default)]
pub(super) struct Script {
    /// Set before the runner, as in `TZ=UTC jest` and `cross-env TZ=UTC jest`.
    pub variables: Vec<(String, String)>,
    /// For Node itself, as in `node --experimental-vm-modules node_modules/.bin/jest`.
    pub node_flags: Vec<String>,
    pub flags: Vec<String>,
}

impl Script {
    pub fn of(manifest: &Value, tool: Tool) -> Script {
        let mut script = Script::default();
        let commands = runs::test_scripts(manifest).into_iter().flat_map(runs::shell::commands);
        for words in commands.map(|command| command.words) {
            let start = words.iter().position(|word| tool.is_started_by(word));
            let start =
                start.filter(|_| tool != Tool::Node || words.iter().any(|word| word == "--test"));
            // The variables of a command such as `TZ=UTC npm run unit` reach the runner too.
            let is_on_the_way = ["export", "npm", "yarn", "pnpm"]
                .iter()
                .any(|name| words.iter().any(|word| word == name));
            if start.is_none() && !is_on_the_way {
                continue;
            }
            let (before, own) = words.split_at(start.unwrap_or(words.len()));
            script.variables.extend(before.iter().filter_map(|word| variable(word)));
            if start.is_some() {
                script.node_flags =
                    before.iter().filter(|word| is_experimental(word)).cloned().collect();
                script.flags = kept_flags(own, tool);
                break;
            }
        }
        script
    }
}

/// One whose value only a shell could work out is left out.
fn variable(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=').filter(|(_, value)| !value.contains(['$', '`']))?;
    let is_name = !name.is_empty()
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_name.then(|| (name.to_owned(), value.to_owned()))
}

fn is_experimental(flag: &str) -> bool {
    flag.starts_with("--experimental-") && !flag.contains("coverage")
}

fn kept_flags(words: &[String], tool: Tool) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let flag = word.split('=').next().unwrap_or(word);
        if KEPT_WITH_VALUE.contains(&flag) {
            kept.push(word.clone());
            kept.extend((flag == word).then(|| words.next().cloned()).flatten());
        } else if KEPT_ALONE.contains(&flag) || (tool == Tool::Node && is_experimental(flag)) {
            kept.push(word.clone());
        }
    }
    kept
}

impl Tool {
    pub(super) fn is_started_by(self, word: &str) -> bool {
        let program = files::split(word)
            .1
            .trim_start_matches('_')
            .trim_end_matches(".mjs")
            .trim_end_matches(".js");
        program == self.name()
            || matches!((self, program), (Tool::Node, "tsx") | (Tool::Vitest, "vp"))
    }
}
