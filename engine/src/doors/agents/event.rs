//! Reads the event of any agent. Copilot and Cursor also run the hooks that are configured for
//! Claude Code, so no spelling is tied to one agent.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::Agent;

pub(crate) struct Event {
    /// The agent that the event's own fields give away.
    pub sender: Agent,
    pub moment: Moment,
    /// Names the conversation.
    pub conversation: Option<String>,
    /// The folders that the agent works in. There is at least one.
    pub folders: Vec<PathBuf>,
    /// What an edited file held before, if the agent says.
    pub original: Option<String>,
}

pub(crate) enum Moment {
    /// A conversation starts. It may be the same one again, as after its history was shortened.
    Start,
    /// A conversation that was closed is taken up again.
    Resume,
    /// The user sends a message.
    Prompt,
    /// These files were written.
    Edit(Vec<PathBuf>),
    Stop {
        /// Whether the agent is already going on because a hook held it, if it says.
        is_held: Option<bool>,
        /// How often hooks have held it in this conversation, if it says.
        holds: u64,
    },
    /// One that asks for no answer.
    Other,
}

const NOT_AN_EVENT: &str =
    r#"standard input is not a hook event, such as {"tool_input": {"file_path": "test_cart.py"}}"#;
const PATCH_HEADINGS: [&str; 3] = ["*** Add File:", "*** Update File:", "*** Move to:"];
const READING_TOOLS: [&str; 3] = ["Read", "read_file", "view"];

struct Fields(Map<String, Value>);

impl Event {
    pub fn parse(text: &str) -> Result<Event> {
        let text = text.trim_start_matches('\u{feff}');
        let fields = Fields(serde_json::from_str(text).context(NOT_AN_EVENT)?);
        let roots = fields.get(&["workspace_roots"]).and_then(Value::as_array);
        let roots = roots.into_iter().flatten().filter_map(Value::as_str);
        let mut folders: Vec<PathBuf> =
            fields.text(&["cwd"]).into_iter().chain(roots).map(path_of).collect();
        if folders.is_empty() {
            folders.push(PathBuf::from("."));
        }
        let moment = match fields.moment() {
            Moment::Edit(paths) => {
                Moment::Edit(paths.iter().map(|it| folders[0].join(it)).collect())
            }
            other => other,
        };
        let conversation = fields.text(&["conversation_id", "session_id", "sessionId"]);
        Ok(Event {
            sender: fields.sender(),
            moment,
            conversation: conversation.map(String::from),
            folders,
            original: fields
                .get(&["tool_response"])
                .and_then(|response| response["originalFile"].as_str())
                .map(String::from),
        })
    }
}

impl Fields {
    /// The first of these fields that has a value.
    fn get(&self, names: &[&str]) -> Option<&Value> {
        names.iter().filter_map(|name| self.0.get(*name)).find(|it| !it.is_null() && *it != "")
    }

    fn text(&self, names: &[&str]) -> Option<&str> {
        self.get(names)?.as_str()
    }

    fn has(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.0.contains_key(*name))
    }

    fn sender(&self) -> Agent {
        match (self.text(&["hook_event_name"]), self.text(&["tool_name"])) {
            _ if self.has(&["cursor_version"]) => Agent::Cursor,
            (None, _) if self.has(&["sessionId", "toolName", "toolArgs"]) => Agent::Copilot,
            (Some("AfterTool" | "AfterAgent" | "BeforeAgent"), _) => Agent::Gemini,
            // Copilot names its events when it runs the hooks of Claude Code.
            _ if self.has(&["timestamp"]) && self.has(&["tool_result", "stop_reason"]) => {
                Agent::Copilot
            }
            (_, Some("apply_patch")) => Agent::Codex,
            _ => Agent::Claude,
        }
    }

    fn moment(&self) -> Moment {
        let name = self.text(&["hook_event_name"]).map(str::to_lowercase);
        match name.as_deref() {
            Some("sessionstart") => self.start(),
            Some("userpromptsubmit" | "beforeagent" | "beforesubmitprompt") => Moment::Prompt,
            Some("posttooluse" | "aftertool") => self.edit(),
            Some("stop" | "afteragent" | "agentstop") => self.stop(),
            Some(_) => Moment::Other,
            // Copilot does not name the events of its own hooks.
            None if self.has(&["tool_input", "toolArgs", "toolName"]) => self.edit(),
            None if self.has(&["source", "initialPrompt"]) => self.start(),
            None if self.has(&["prompt"]) => Moment::Prompt,
            None if self.has(&["reason", "error"]) => Moment::Other,
            None if self.has(&["stopReason", "stop_hook_active", "sessionId"]) => self.stop(),
            None => Moment::Other,
        }
    }

    fn start(&self) -> Moment {
        if self.text(&["source"]) == Some("resume") { Moment::Resume } else { Moment::Start }
    }

    fn edit(&self) -> Moment {
        if self.text(&["tool_name", "toolName"]).is_some_and(|it| READING_TOOLS.contains(&it)) {
            return Moment::Other;
        }
        Moment::Edit(self.get(&["tool_input", "toolArgs"]).map(written_paths).unwrap_or_default())
    }

    fn stop(&self) -> Moment {
        if self.text(&["status"]).is_some_and(|status| status != "completed") {
            return Moment::Other;
        }
        Moment::Stop {
            is_held: self.get(&["stop_hook_active"]).and_then(Value::as_bool),
            holds: self.get(&["loop_count"]).and_then(Value::as_u64).unwrap_or_default(),
        }
    }
}

/// The files that a tool's input names. It is an object, an object inside a string, or a patch.
fn written_paths(input: &Value) -> Vec<PathBuf> {
    match input {
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ Value::Object(_)) => written_paths(&inner),
            _ => patched_paths(text),
        },
        Value::Object(fields) => {
            let texts = |names: [&str; 3]| names.map(|name| fields.get(name)?.as_str());
            let named = texts(["file_path", "path", "filePath"]).into_iter().flatten().map(path_of);
            let patches = texts(["command", "patch", "input"]).into_iter().flatten();
            named.chain(patches.flat_map(patched_paths)).collect()
        }
        _ => Vec::new(),
    }
}

fn patched_paths(patch: &str) -> Vec<PathBuf> {
    let named = |line| PATCH_HEADINGS.iter().find_map(|heading| str::strip_prefix(line, heading));
    patch.lines().filter_map(named).map(|path| path_of(path.trim())).collect()
}

/// On Windows, Cursor writes a root as `/c:/work`.
fn path_of(text: &str) -> PathBuf {
    let has_drive = cfg!(windows) && text.starts_with('/') && text.get(2..3) == Some(":");
    PathBuf::from(&text[usize::from(has_drive)..])
}
