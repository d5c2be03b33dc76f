//! The hook protocols of coding agents: what each sends, what it takes for an answer, and where its
//! settings are.

mod conversation;
mod event;
mod hook;
mod notes;
mod session;

use clap::ValueEnum;
pub(crate) use event::{Event, Moment};
pub(crate) use hook::{Hook, Running, top};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Agent {
    /// Claude Code.
    Claude,
    /// Codex CLI.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// Copilot's CLI and coding agent.
    Copilot,
    /// Cursor.
    Cursor,
}

/// Where and how an agent's hooks are configured.
pub(crate) struct Settings {
    pub path: &'static str,
    /// Whether commands stand in groups that share a matcher.
    pub is_nested: bool,
    pub start: &'static str,
    /// The user sends a message.
    pub prompt: &'static str,
    pub edit: &'static str,
    /// Matches the tools that edit.
    pub editors: &'static str,
    pub stop: &'static str,
}

impl Agent {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn settings(self) -> Settings {
        let claude = Settings {
            path: ".claude/settings.json",
            is_nested: true,
            start: "SessionStart",
            prompt: "UserPromptSubmit",
            edit: "PostToolUse",
            editors: "Edit|Write",
            stop: "Stop",
        };
        let cursor = Settings {
            path: ".cursor/hooks.json",
            is_nested: false,
            start: "sessionStart",
            prompt: "beforeSubmitPrompt",
            edit: "postToolUse",
            editors: "Write",
            stop: "stop",
        };
        match self {
            Agent::Claude => claude,
            Agent::Codex => {
                Settings { path: ".codex/hooks.json", editors: "apply_patch|Edit|Write", ..claude }
            }
            Agent::Gemini => Settings {
                path: ".gemini/settings.json",
                prompt: "BeforeAgent",
                edit: "AfterTool",
                editors: "write_file|replace",
                stop: "AfterAgent",
                ..claude
            },
            Agent::Copilot => Settings {
                path: ".github/hooks/goesred.json",
                prompt: "userPromptSubmitted",
                editors: "create|edit|str_replace_editor|apply_patch",
                stop: "agentStop",
                ..cursor
            },
            Agent::Cursor => cursor,
        }
    }

    /// Adds `advice` to what the agent learns from an edit. To Codex and Gemini a block would hide
    /// the edit's own result.
    pub fn advise(self, advice: &str) -> Value {
        match self {
            Agent::Claude => json!({ "decision": "block", "reason": advice }),
            Agent::Codex | Agent::Gemini => json!({
                "hookSpecificOutput": { "hookEventName": self.settings().edit, "additionalContext": advice }
            }),
            Agent::Copilot => json!({ "additionalContext": advice }),
            Agent::Cursor => json!({ "additional_context": advice }),
        }
    }

    /// Sends an agent that wants to stop back to work.
    pub fn hold(self, reason: &str) -> Value {
        match self {
            Agent::Cursor => json!({ "followup_message": reason }),
            _ => json!({ "decision": "block", "reason": reason }),
        }
    }

    /// Shows `message` to the user and lets the agent go on, where the protocol can.
    pub fn tell_user(self, message: &str) -> Option<Value> {
        matches!(self, Agent::Claude | Agent::Codex | Agent::Gemini)
            .then(|| json!({ "systemMessage": message }))
    }
}
