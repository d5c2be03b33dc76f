//! What `init` writes does no harm to a pipeline, or to someone without goesred.

use std::fs;
use std::process::Command;

use crate::history::assert_refused;
use crate::support::{Repository, Run};

fn written(repository: &Repository, target: &str, path: &str) -> String {
    assert_eq!(repository.run(&["init", target]).status, 0);
    fs::read_to_string(repository.root().join(path)).unwrap()
}

#[test]
fn the_gitlab_job_starts_no_pipeline_inherits_no_script_and_has_a_stage_that_exists() {
    let repository = Repository::with(&[(".gitlab-ci.yml", "include: ci/stages.yml\n")]);
    let text = written(&repository, "gitlab", ".gitlab-ci.yml");
    assert!(!text.contains("rules:") && text.contains("default: [tags]"), "{text}");
    assert!(text.contains("stage: .post") && text.contains("needs: []"), "{text}");
}

#[test]
fn the_hooks_of_gemini_and_pre_commit_block_nobody_who_lacks_goesred() {
    let repository = Repository::with(&[]);
    let settings = written(&repository, "gemini", ".gemini/settings.json");
    let settings: serde_json::Value = serde_json::from_str(&settings).unwrap();
    let hook = written(&repository, "pre-commit", ".pre-commit-config.yaml");
    let entry = hook.lines().find_map(|line| line.trim().strip_prefix("entry: ")).unwrap();
    let command = settings["hooks"]["AfterAgent"][0]["hooks"][0]["command"].as_str().unwrap();

    for command in [command, entry] {
        let run =
            Run::of(Command::new("/bin/sh").args(["-c", command]).env("PATH", "/usr/bin:/bin"));
        assert_eq!(run.status, 0, "{run:#?}");
    }
}

#[test]
fn an_agent_that_starts_in_a_subfolder_finds_its_hooks() {
    let repository = Repository::committed(&[("web/package.json", "{}")]);
    Run::of(repository.command(&["init", "claude"]).current_dir(repository.root().join("web")));
    for path in [".claude/settings.json", "web/.claude/settings.json"] {
        assert!(repository.root().join(path).is_file(), "{path}");
    }
}

#[test]
fn a_link_to_settings_that_are_not_there_stays_a_link() {
    let repository = Repository::with(&[(".claude/notes.md", "")]);
    let link = repository.root().join(".claude/settings.json");
    std::os::unix::fs::symlink("../tooling/claude.json", &link).unwrap();

    assert_refused(&repository.run(&["init", "claude"]), "is a link");
    assert!(link.is_symlink());
}
