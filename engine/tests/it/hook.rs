//! Each agent's events, through the binary.

use serde_json::{Value, json};

use crate::history::{CHECKED, FAKE};
use crate::support::{Repository, Run};

const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "copilot", "cursor"];

fn feed(repository: &Repository, flags: &[&str], input: &str) -> Run {
    std::fs::write(repository.outside("event"), input).unwrap();
    let event = std::fs::File::open(repository.outside("event")).unwrap();
    let run = Run::of(repository.command(&[&["hook"], flags].concat()).stdin(event));
    assert_eq!(run.status, 0, "{run:#?}");
    run
}

/// One conversation of one agent.
struct Conversation<'r> {
    repository: &'r Repository,
    agent: &'static str,
}

impl Conversation<'_> {
    /// The answer to an event with these fields, which is null if nothing is printed.
    fn send(&self, names: [&str; 3], mut event: Value) -> Value {
        let root = self.repository.root();
        let [claude, gemini, cursor] = names;
        let common = match self.agent {
            "copilot" => json!({ "sessionId": "one", "cwd": root }),
            "cursor" => {
                json!({ "hook_event_name": cursor, "conversation_id": "one", "cursor_version": "2", "workspace_roots": [root] })
            }
            "gemini" => json!({ "hook_event_name": gemini, "session_id": "one", "cwd": root }),
            _ => json!({ "hook_event_name": claude, "session_id": "one", "cwd": root }),
        };
        event.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let run = feed(self.repository, &["--agent", self.agent], &event.to_string());
        if run.stdout.is_empty() { Value::Null } else { run.json() }
    }

    fn start(&self) {
        let answer = self
            .send(["SessionStart", "SessionStart", "sessionStart"], json!({ "source": "startup" }));
        assert_eq!(answer, Value::Null);
    }

    /// What the agent is told after it has written `path`.
    fn edit(&self, path: &str) -> String {
        let patch = format!(
            "*** Begin Patch\n*** Update File: README.md\n*** Add File: {path}\n*** End Patch\n"
        );
        let (event, place) = match self.agent {
            "claude" => (
                json!({ "tool_input": { "file_path": self.repository.root().join(path) } }),
                "/reason",
            ),
            "codex" => (
                json!({ "tool_input": { "command": patch } }),
                "/hookSpecificOutput/additionalContext",
            ),
            "gemini" => (
                json!({ "tool_input": { "file_path": path } }),
                "/hookSpecificOutput/additionalContext",
            ),
            "copilot" => {
                (json!({ "toolArgs": json!({ "path": path }).to_string() }), "/additionalContext")
            }
            _ => (json!({ "tool_input": { "file_path": path } }), "/additional_context"),
        };
        said(&self.send(["PostToolUse", "AfterTool", "postToolUse"], event), place)
    }

    /// Why the agent is held when it stops, after it has been held `holds` times in a row.
    fn stop(&self, holds: u64) -> String {
        let (event, place) = match self.agent {
            "cursor" => {
                (json!({ "status": "completed", "loop_count": holds }), "/followup_message")
            }
            _ => (json!({ "stop_hook_active": holds > 0 }), "/reason"),
        };
        let answer = self.send(["Stop", "AfterAgent", "stop"], event);
        assert!(
            answer.is_null() || self.agent == "cursor" || answer["decision"] == "block",
            "{answer}"
        );
        said(&answer, place)
    }
}

fn said(answer: &Value, place: &str) -> String {
    match answer {
        Value::Null => String::new(),
        _ => answer
            .pointer(place)
            .and_then(Value::as_str)
            .unwrap_or_else(|| panic!("{answer}"))
            .to_owned(),
    }
}

fn shop() -> Repository {
    Repository::committed(&[("test_cart.py", CHECKED), ("test_old.py", FAKE), ("README.md", "")])
}

fn claude(repository: &Repository) -> Conversation<'_> {
    let conversation = Conversation { repository, agent: "claude" };
    conversation.start();
    conversation
}

#[test]
fn after_an_edit_each_agent_hears_of_that_file_alone() {
    let repository = shop();
    repository
        .write("test_old.py", format!("{FAKE}\ndef test_count():\n    assert count([]) == 0\n"));
    repository.write("test_cart.py", CHECKED.replace("== 3", "is not None"));
    for agent in AGENTS {
        let conversation = Conversation { repository: &repository, agent };
        let advice = conversation.edit("test_cart.py");
        assert!(
            advice.contains("test_cart.py:1") && advice.contains("To mend it, check what"),
            "{advice}"
        );
        assert_eq!(conversation.edit("test_old.py") + &conversation.edit("README.md"), "");
    }
}

#[test]
fn at_a_stop_each_agent_is_held_once_for_what_it_committed() {
    for agent in AGENTS {
        let repository = shop();
        let conversation = Conversation { repository: &repository, agent };
        conversation.start();
        assert_eq!(conversation.stop(0), "");
        repository.write("test_new.py", FAKE);
        repository.commit();
        // A resumed conversation starts again, and must keep its base.
        conversation.start();

        let reason = conversation.stop(0);

        assert!(
            reason.contains("test_new.py:3") && !reason.contains("test_old.py"),
            "{agent}: {reason}"
        );
        assert!(reason.contains("mend the code") && reason.contains("tell the user why"));
        repository.write("test_newer.py", FAKE);
        assert_eq!(conversation.stop(1), "", "{agent} is going on because it was held");
    }
}

#[test]
fn an_agent_with_no_guard_of_its_own_is_not_held_for_ever() {
    let repository = shop();
    let event = json!({ "sessionId": "one", "cwd": repository.root(), "stopReason": "end_turn" })
        .to_string();
    let is_held = || !feed(&repository, &[], &event).stdout.is_empty();
    repository.write("test_new.py", FAKE);
    assert_eq!([is_held(), is_held(), is_held()], [true, false, false]);
    repository.write("test_newer.py", FAKE);
    assert_eq!([is_held(), is_held()], [true, false]);
}

#[test]
fn cursor_is_answered_only_when_it_has_completed_its_work() {
    let repository = shop();
    repository.write("test_new.py", FAKE);
    let stop = |status: &str| {
        let event = json!({ "hook_event_name": "stop", "cursor_version": "2", "status": status, "workspace_roots": [repository.root()] });
        feed(&repository, &[], &format!("\u{feff}\u{feff}{event}")).stdout
    };
    assert_eq!(stop("aborted"), "");
    assert!(stop("completed").contains("followup_message"));
}

#[test]
fn what_the_user_had_not_committed_is_the_agent_s_base() {
    let repository = shop();
    repository.write("test_draft.py", FAKE);
    repository.write("test_count.py", "def test_count():\n    assert count([]) == 0\n");
    let conversation = claude(&repository);
    assert_eq!(conversation.stop(0), "");
    repository.write("test_count.py", "def test_count():\n    pass\n");
    assert!(conversation.stop(0).contains("[became-placeholder]"));
}

#[test]
fn what_a_merge_brings_is_not_the_agent_s_work() {
    let repository = shop();
    repository.git(&["checkout", "main"]);
    repository.write("test_theirs.py", FAKE);
    repository.commit();
    repository.git(&["checkout", "change"]);
    let conversation = claude(&repository);
    repository.write("README.md", "Read me.\n");
    repository.commit();

    repository.git(&["merge", "--no-commit", "main"]);
    assert_eq!(conversation.stop(0), "");
    repository.commit();
    assert_eq!(conversation.stop(0), "");
    repository.write("test_mine.py", FAKE);
    repository.commit();
    let reason = conversation.stop(0);
    assert!(reason.contains("test_mine.py") && !reason.contains("test_theirs.py"), "{reason}");
}

#[test]
fn a_test_file_that_cannot_be_read_is_spoken_of() {
    let repository = shop();
    let conversation = claude(&repository);
    repository.write("test_cart.py", CHECKED.to_owned() + &"#".repeat(3 << 20));
    assert!(conversation.edit("test_cart.py").contains("test_cart.py cannot be read"));
    assert!(conversation.stop(0).contains("test_cart.py cannot be read"));
}

#[test]
fn a_long_answer_fits_every_agent() {
    let repository = shop();
    let tests =
        (0..40).map(|number| FAKE.replace("fake", &format!("{}{number}", "long".repeat(100))));
    repository.write("test_new.py", tests.collect::<String>());
    let reason = Conversation { repository: &repository, agent: "codex" }.stop(0);
    assert!(reason.contains("40 problems") && reason.len() < 7_500, "{}", reason.len());
}

#[test]
fn what_cannot_be_read_is_told_to_the_user_and_blocks_nothing() {
    let repository = shop();
    repository.write("test_new.py", FAKE);
    repository.write("goesred.toml", "exclude = 1");
    let stop = r#"{"hook_event_name": "Stop"}"#;
    for (flags, input, cause) in [
        (&[][..], "", "not a hook event"),
        (&[], "[]", "not a hook event"),
        (&["--agnet"], stop, "--agnet"),
        (&["--agent", "codex"], stop, "goesred.toml"),
    ] {
        let answer = feed(&repository, flags, input).json();
        assert!(
            said(&answer, "/systemMessage").contains(cause) && answer["decision"].is_null(),
            "{answer}"
        );
    }
    let run = feed(&repository, &["--agent", "cursor"], "{");
    assert!(run.stdout.is_empty() && run.stderr.contains("not a hook event"));
    for input in [
        r#"{"tool_input": "ls"}"#,
        r#"{"tool_input": null}"#,
        r#"{"tool_input": {"command": "ls"}}"#,
    ] {
        assert_eq!(feed(&repository, &[], input).stdout, "");
    }
}

#[test]
fn outside_git_the_whole_of_an_edited_file_counts() {
    let repository = Repository::with(&[("test_cart.py", FAKE)]);
    assert!(claude(&repository).edit("test_cart.py").contains("[constant-assertion]"));
}

const GUTTED: &str = "def test_total():\n    pass\n";

/// The answer to one of Claude Code's events, sent from `folder`.
fn send_from(repository: &Repository, folder: &str, name: &str, mut event: Value) -> String {
    event["hook_event_name"] = json!(name);
    event["session_id"] = json!("one");
    event["cwd"] = json!(repository.root().join(folder));
    feed(repository, &[], &event.to_string()).stdout
}

fn commit_in(repository: &Repository, folder: &str) {
    repository.git(&["-C", folder, "add", "--all"]);
    repository.git(&["-C", folder, "commit", "--message=Change"]);
}

#[test]
fn a_stop_in_another_repository_judges_the_first_too() {
    let repository = shop();
    repository.git(&["init", "../other"]);
    claude(&repository);
    repository.write("test_cart.py", GUTTED);
    assert!(send_from(&repository, "../other", "Stop", json!({})).contains("test_cart.py"));
}

#[test]
fn work_in_a_worktree_counts_even_once_that_is_removed() {
    for is_removed in [false, true] {
        let repository = shop();
        let conversation = claude(&repository);
        repository.git(&["worktree", "add", "-b", "side", "../side"]);
        repository.write("../side/test_cart.py", GUTTED);
        assert!(conversation.edit("../side/test_cart.py").contains("[became-placeholder]"));
        commit_in(&repository, "../side");
        if is_removed {
            repository.git(&["worktree", "remove", "../side"]);
        }
        assert!(conversation.stop(0).contains("[became-placeholder]"), "{is_removed}");
    }
}

#[test]
fn a_worktree_that_the_agent_was_never_in_is_not_its_work() {
    let repository = shop();
    let conversation = claude(&repository);
    repository.git(&["worktree", "add", "-b", "side", "../side"]);
    repository.write("../side/test_cart.py", GUTTED);
    commit_in(&repository, "../side");
    assert_eq!(conversation.stop(0), "");
    repository.git(&["merge", "side"]);
    assert!(conversation.stop(0).contains("[became-placeholder]"));
}

#[test]
fn in_an_added_folder_only_what_was_written_since_the_start_counts() {
    let repository = shop();
    repository.git(&["clone", ".", "../added"]);
    repository.write("../added/test_draft.py", FAKE);
    let conversation = claude(&repository);
    repository.write("../added/test_new.py", FAKE);
    conversation.edit("../added/test_new.py");
    let reason = conversation.stop(0);
    assert!(reason.contains("test_new.py") && !reason.contains("test_draft.py"), "{reason}");
}

#[test]
fn of_the_commits_on_a_remote_only_those_that_were_pushed_count() {
    let repository = shop();
    repository.git(&["clone", "--bare", ".", "../remote"]);
    repository.git(&["remote", "add", "origin", "../remote"]);
    let conversation = claude(&repository);
    repository.write("test_mine.py", FAKE);
    repository.commit();
    repository.git(&["push", "origin", "change"]);
    repository.git(&["clone", "--branch=change", "../remote", "../theirs"]);
    repository.write("../theirs/test_theirs.py", FAKE);
    commit_in(&repository, "../theirs");
    repository.git(&["-C", "../theirs", "push"]);
    repository.git(&["pull", "--ff-only", "origin", "change"]);
    repository.git(&["gc", "--quiet"]);

    let reason = conversation.stop(0);

    assert!(reason.contains("test_mine.py") && !reason.contains("test_theirs.py"), "{reason}");
}

#[test]
fn on_an_older_branch_the_work_starts_from_that_branch() {
    let repository = shop();
    repository.write("test_old.py", CHECKED);
    repository.commit();
    let conversation = claude(&repository);
    repository.git(&["switch", "main"]);
    assert_eq!(conversation.stop(0), "");
    repository.write("test_cart.py", GUTTED);
    let reason = conversation.stop(0);
    assert!(reason.contains("test_cart.py") && !reason.contains("test_old.py"), "{reason}");
}

#[test]
fn what_the_user_writes_between_turns_is_the_user_s() {
    for (name, event) in
        [("UserPromptSubmit", json!({})), ("SessionStart", json!({ "source": "resume" }))]
    {
        let repository = shop();
        let conversation = claude(&repository);
        assert_eq!(conversation.stop(0), "");
        repository.write("test_draft.py", FAKE);
        assert_eq!(send_from(&repository, "", name, event.clone()), "");
        assert_eq!(conversation.stop(0), "", "{name}");

        // The agent is interrupted, so no stop judges this edit.
        repository.write("test_cart.py", GUTTED);
        conversation.edit("test_cart.py");
        send_from(&repository, "", name, event);
        assert!(conversation.stop(0).contains("[became-placeholder]"), "{name}");
    }
}

#[test]
fn a_package_with_settings_of_its_own_is_judged_by_them() {
    let repository = Repository::committed(&[
        ("till/goesred.toml", "exclude = [\"samples/\"]\n"),
        ("till/test_cart.py", CHECKED),
    ]);
    let conversation = claude(&repository);
    repository.write("till/samples/test_sample.py", FAKE);
    assert_eq!(conversation.edit("till/samples/test_sample.py") + &conversation.stop(0), "");
    repository.write("till/test_cart.py", GUTTED);
    assert!(conversation.stop(0).contains("till/test_cart.py:1"));
}

#[test]
fn copilot_is_known_when_it_runs_the_hooks_of_claude_code() {
    let repository = shop();
    repository.write("test_new.py", FAKE);
    let event = json!({ "timestamp": "2026-10-01T10:00:00Z", "tool_result": {}, "tool_input": { "path": "test_new.py" } });
    let answer = send_from(&repository, "", "PostToolUse", event);
    assert!(answer.contains("additionalContext") && !answer.contains("\"decision\""), "{answer}");
}
