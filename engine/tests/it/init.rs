//! `goesred init`, on empty repositories and on files that hold other settings.

use std::fs;

use serde_json::{Value, json};

use crate::history::assert_refused;
use crate::support::{Repository, in_project};

const TARGETS: [(&str, &str); 8] = [
    ("github", ".github/workflows/goesred.yml"),
    ("gitlab", ".gitlab-ci.yml"),
    ("pre-commit", ".pre-commit-config.yaml"),
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("copilot", ".github/hooks/goesred.json"),
    ("cursor", ".cursor/hooks.json"),
];

/// The file of `target` after a run, which a second run must leave alone.
fn set_up(target: &str, before: Option<&str>) -> String {
    let path = TARGETS.iter().find(|(name, _)| *name == target).unwrap().1;
    let repository = Repository::with(&Vec::from_iter(before.map(|text| (path, text))));
    let run = || {
        let run = repository.run(&["init", target]);
        assert_eq!(run.status, 0, "{run:#?}");
        fs::read_to_string(repository.root().join(path)).unwrap()
    };
    let (first, second) = (run(), run());
    assert_eq!(first, second);
    first
}

#[test]
fn each_agent_gets_its_hooks_in_its_own_shape() {
    for (agent, events, command) in [
        (
            "claude",
            ["PostToolUse", "SessionStart", "UserPromptSubmit", "Stop"],
            "/0/hooks/0/command",
        ),
        (
            "codex",
            ["PostToolUse", "SessionStart", "UserPromptSubmit", "Stop"],
            "/0/hooks/0/command",
        ),
        (
            "gemini",
            ["AfterTool", "SessionStart", "BeforeAgent", "AfterAgent"],
            "/0/hooks/0/command",
        ),
        (
            "copilot",
            ["postToolUse", "sessionStart", "userPromptSubmitted", "agentStop"],
            "/0/command",
        ),
        ("cursor", ["postToolUse", "sessionStart", "beforeSubmitPrompt", "stop"], "/0/command"),
    ] {
        let settings: Value = serde_json::from_str(&set_up(agent, None)).unwrap();
        let wanted = format!("goesred hook --agent {agent}")
            .replace(" --agent claude", "")
            .replace("gemini", "gemini; exit 0");
        for event in events {
            assert_eq!(settings["hooks"][event].pointer(command), Some(&json!(wanted)));
        }
        assert!(settings["hooks"][events[0]][0]["matcher"].is_string());
        assert_eq!(settings["version"] == 1, command == "/0/command");
    }
}

#[test]
fn the_manual_shows_the_jobs_that_are_written() {
    let manual = fs::read_to_string(in_project("docs/gate.md")).unwrap();
    for target in ["github", "gitlab"] {
        let written = set_up(target, None).replace("\"main\"", "main");
        assert!(manual.contains(&written), "{written}");
    }
}

#[test]
fn nothing_in_a_file_is_lost() {
    for (target, before) in [
        (
            "claude",
            "{\n\t\"model\": \"x\",\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": []}\n\t\t]\n\t},\n\t\"env\": {}\n}\n",
        ),
        ("gemini", "\u{feff}{\r\n  // Ours.\r\n  \"theme\": 1.50\r\n}"),
        ("gitlab", "stages: [build]\n# Ours.\nbuild:\n  script: !reference [.a, script]"),
        (
            "pre-commit",
            "# Ours.\r\nrepos:\r\n-   repo: a\r\n    hooks:\r\n    -   id: b\r\nfail_fast: true\r\n",
        ),
        ("pre-commit", "# Later.\n"),
    ] {
        let after = set_up(target, Some(before));
        let mut rest = after.chars();
        assert!(before.chars().all(|old| rest.any(|new| new == old)), "{after}");
        assert!(after.contains("goesred"));
        assert_eq!(after.contains("\r\n"), !after.replace("\r\n", "").contains('\n'), "{after:?}");
    }
    assert!(set_up("gitlab", Some("stages: [build]\n")).contains("stage: \"build\""));
    assert!(set_up("pre-commit", Some("repos: []\n")).starts_with("repos:\n  - repo: local"));
}

#[test]
fn a_file_that_cannot_be_parsed_stops_everything_and_stays_whole() {
    for (index, broken) in [
        (0, "name: Ours\n"),
        (1, "a: [b\n"),
        (2, "repos: [{repo: a}]\n"),
        (3, "{\"a\": 1,}"),
        (4, "[]"),
        (7, "{\"hooks\": 1}"),
    ] {
        let (target, path) = TARGETS[index];
        let repository = Repository::with(&[(path, broken)]);
        assert_refused(&repository.run(&["init", "gemini", target]), path);
        assert_eq!(fs::read_to_string(repository.root().join(path)).unwrap(), broken);
        assert!(!repository.root().join(".gemini").exists());
    }
}

#[test]
fn where_husky_runs_the_hooks_the_commit_hook_goes_into_its_script() {
    let preamble = "#!/usr/bin/env sh\n. \"$(dirname -- \"$0\")/_/husky.sh\"\n";
    let script = format!("{preamble}exec npx lint-staged\n");
    let repository = Repository::with(&[(".husky/pre-commit", &script)]);

    let runs = ["pre-commit", "husky"].map(|target| repository.run(&["init", target]).stdout);

    let written = fs::read_to_string(repository.root().join(".husky/pre-commit")).unwrap();
    let added = written.strip_prefix(preamble).unwrap().strip_suffix("exec npx lint-staged\n");
    assert!(added.unwrap().contains("goesred scan --staged"), "{written}");
    assert!(runs[1].contains("runs goesred already"), "{runs:?}");
    assert!(!repository.root().join(".pre-commit-config.yaml").exists());
}

#[test]
fn it_says_when_git_ignores_what_it_wrote() {
    let repository = Repository::with(&[(".gitignore", ".claude/\n")]);
    let mut git = std::process::Command::new("git");
    git.args(["init", "--quiet"]).current_dir(repository.root()).status().unwrap();

    let said = repository.run(&["init", "claude", "github"]).stdout;

    assert!(said.contains("Git ignores .claude/settings.json"), "{said}");
    assert_eq!(said.matches("Git ignores").count(), 1);
}
