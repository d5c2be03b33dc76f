//! How the gate finds its two trees, and what it refuses.

use crate::history::{CHECKED, FAKE, assert_refused, git_in};
use crate::support::{Repository, Run};

#[test]
fn what_the_other_branch_did_since_the_merge_base_is_not_counted() {
    let repository = Repository::committed(&[("test_cart.py", FAKE)]);
    repository.git(&["checkout", "main"]);
    repository.write("test_cart.py", "def test_fake():\n    assert total([]) == 0\n");
    repository.commit();
    repository.git(&["checkout", "change"]);

    assert_eq!(repository.judge(&["--since", "main"]), (0, String::new()));
}

#[test]
fn staged_judges_the_index_and_not_the_working_tree() {
    let repository = Repository::with(&[("test_cart.py", FAKE)]);
    repository.git(&["init"]);
    assert_eq!(repository.judge(&["--staged"]).0, 0);

    repository.git(&["add", "."]);
    repository.write("test_cart.py", CHECKED);
    assert_eq!(repository.judge(&["--staged"]).0, 1);
}

#[test]
fn a_file_that_git_is_told_to_overlook_is_judged() {
    let repository = Repository::committed(&[("test_cart.py", CHECKED)]);
    repository.git(&["update-index", "--assume-unchanged", "test_cart.py"]);
    repository.write("test_cart.py", "def test_total():\n    pass\n");

    assert_eq!(repository.judge(&["--since", "main"]).1, "became-placeholder empty-test");
}

#[test]
fn a_folder_is_judged_alone_whether_or_not_it_is_a_project() {
    let repository = Repository::committed(&[
        ("api/pyproject.toml", ""),
        ("api/test_a.py", CHECKED),
        ("web/test_b.py", CHECKED),
    ]);
    repository.write("api/test_a.py", "def test_total():\n    pass\n");

    assert_eq!(repository.judge(&["--since", "main", "web"]).0, 0);
    let run = repository.run(&["--since", "main", "api", "--format", "concise"]);
    assert!(run.stdout.starts_with("api/test_a.py:1:1: error[became-placeholder]"), "{run:#?}");
}

#[test]
fn bad_input_names_its_cause() {
    assert_refused(&Repository::with(&[]).run(&["--since", "main"]), "not in a git repository");
    let repository = Repository::committed(&[]);
    assert_refused(&repository.run(&["--since", "mian"]), "unknown revision `mian`");
    assert_refused(&repository.run(&["--since=--all"]), "unknown revision `--all`");
    repository.write("goesred.toml", "exclude = 1");
    assert_refused(&repository.run(&["--since", "main"]), "goesred.toml");
}

#[test]
fn a_shallow_clone_is_told_what_to_fetch_and_that_works() {
    let origin = Repository::committed(&[("test_cart.py", CHECKED)]);
    origin.write("test_new.py", FAKE);
    origin.commit();
    let clone = Repository::with(&[]);
    clone.git(&["clone", "--depth=1", &format!("file://{}", origin.root().display()), "."]);

    let fetch = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'";
    assert_refused(&clone.run(&["--since", "origin/main"]), fetch);
    clone.git(&["fetch", "--unshallow", "origin", "+refs/heads/*:refs/remotes/origin/*"]);
    assert_eq!(clone.judge(&["--since", "origin/main"]), (1, "constant-assertion".to_owned()));
}

#[cfg(unix)]
#[test]
fn no_program_that_the_repository_configures_is_run() {
    let repository = Repository::committed(&[
        ("test_cart.py", CHECKED),
        (".gitattributes", "*.py filter=own diff=own\n"),
    ]);
    let marker = repository.outside("ran");
    let program = format!("touch {}; cat", marker.display());
    // An index that is older than its files makes git compare their contents, through the filter.
    let index = std::fs::File::options().write(true).open(repository.root().join(".git/index"));
    index.unwrap().set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1)).unwrap();
    for key in [
        "filter.own.clean",
        "filter.own.smudge",
        "diff.own.textconv",
        "diff.external",
        "core.pager",
    ] {
        repository.git(&["config", key, &program]);
    }
    repository.git(&["diff-index", "--name-only", "main"]);
    std::fs::remove_file(&marker).expect("plain git runs the filter");
    repository.git(&["config", "core.fsmonitor", &program]);
    repository.write("test_new.py", FAKE);

    assert_eq!(repository.judge(&["--since", "main"]).0, 1);
    assert_eq!(repository.judge(&["--staged"]).0, 0);
    assert!(!marker.exists());
}

#[test]
fn a_partial_clone_is_not_made_to_fetch() {
    let origin = Repository::committed(&[("test_cart.py", CHECKED)]);
    origin.write("test_cart.py", FAKE);
    origin.commit();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = Repository::with(&[]);
    git_in(
        &clone.root(),
        &["clone", "--filter=blob:none", &format!("file://{}", origin.root().display()), "."],
    );

    assert_refused(&clone.run(&["--since", "origin/main"]), "clone without `--filter`");
}

fn hook(repository: &Repository, event: &str) -> Run {
    std::fs::write(repository.outside("event"), event).unwrap();
    Run::of(
        repository
            .command(&["hook"])
            .stdin(std::fs::File::open(repository.outside("event")).unwrap()),
    )
}

fn edit_of(repository: &Repository, path: &str) -> Run {
    let input = serde_json::json!({ "file_path": repository.root().join(path) });
    hook(repository, &serde_json::json!({ "hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": input }).to_string())
}

#[test]
fn the_agent_hook_answers_for_the_edited_file_alone() {
    let repository = Repository::committed(&[
        ("test_old.py", FAKE),
        ("test_cart.py", CHECKED),
        ("README.md", ""),
    ]);
    repository
        .write("test_old.py", format!("{FAKE}\ndef test_count():\n    assert count([]) == 0\n"));
    repository.write("test_cart.py", CHECKED.replace("== 3", "is not None"));

    let run = edit_of(&repository, "test_cart.py");
    assert_eq!((run.status, run.json()["decision"].as_str()), (0, Some("block")));
    assert!(
        run.stdout.contains("test_cart.py:1")
            && run.stdout.contains("To mend it, check what the value is")
    );
    for run in [
        edit_of(&repository, "test_old.py"),
        edit_of(&repository, "README.md"),
        hook(&repository, r#"{"tool_input": {"command": "ls"}}"#),
    ] {
        assert_eq!((run.status, run.stdout.as_str()), (0, ""));
    }
    assert_refused(&hook(&repository, "not JSON"), "not a hook event");
}

#[test]
fn the_agent_hook_judges_the_whole_file_outside_git() {
    let run = edit_of(&Repository::with(&[("test_cart.py", FAKE)]), "test_cart.py");
    assert!(run.json()["reason"].as_str().unwrap().contains("[constant-assertion]"));
}
