//! How the gate finds its two trees, and what it refuses.

use crate::history::{CHECKED, FAKE, assert_refused, git_in};
use crate::support::Repository;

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

#[test]
fn a_merge_is_blamed_only_for_what_neither_parent_has() {
    let repository =
        Repository::committed(&[("test_cart.py", &format!("import a\n\n\n\n{CHECKED}"))]);
    repository.write("test_cart.py", format!("import b\n\n\n\n{CHECKED}"));
    repository.commit();
    repository.git(&["checkout", "main"]);
    repository.write("test_cart.py", format!("import a\n\n\n\n{CHECKED}{FAKE}"));
    repository.commit();
    repository.git(&["checkout", "change"]);
    repository.git(&["merge", "--no-commit", "main"]);

    assert_eq!(repository.judge(&["--staged"]), (0, String::new()));
    assert_eq!(repository.judge(&["--since", "main"]), (0, String::new()));
    repository.write("test_new.py", FAKE);
    repository.git(&["add", "."]);
    assert_eq!(repository.judge(&["--staged"]), (1, "constant-assertion".to_owned()));
}

#[test]
fn what_git_does_not_count_as_the_project_s_is_not_blamed() {
    let library = Repository::committed(&[("test_ledger.py", FAKE)]);
    let repository = Repository::committed(&[("pyproject.toml", ""), ("test_cart.py", CHECKED)]);
    let source = library.root().display().to_string();
    repository.git(&["-c", "protocol.file.allow=always", "submodule", "add", &source, "ledger"]);
    repository.git(&["clone", &source, "nested"]);
    repository.write(".git/info/exclude", "scratch/\n");
    repository.write("scratch/test_try.py", FAKE);
    repository.write("env/pyvenv.cfg", "");
    repository.write("env/test_installed.py", FAKE);
    repository.write("pyproject.toml", "# A comment.\n");

    assert_eq!(repository.judge(&["--since", "main"]), (0, String::new()));
}

#[test]
fn a_sparse_checkout_is_judged_whole() {
    let repository = Repository::committed(&[("a/test_a.py", CHECKED), ("b/test_b.py", CHECKED)]);
    repository.write("b/test_b.py", format!("{CHECKED}{FAKE}"));
    repository.commit();
    repository.git(&["sparse-checkout", "set", "a"]);

    assert_eq!(repository.judge(&["--since", "main"]), (1, "constant-assertion".to_owned()));
}

#[test]
fn a_change_cannot_have_its_own_files_passed_over() {
    for (path, text, is_committed) in [
        ("tests/new/CACHEDIR.TAG", "", true),
        ("pyvenv.cfg", "", true),
        ("tests/CMakeCache.txt", "", false),
        (".gitignore", "test_new.py\n", false),
        ("tests/.gitignore", "/new/\n", false),
    ] {
        let repository = Repository::committed(&[("tests/test_cart.py", CHECKED)]);
        repository.write("tests/new/test_new.py", FAKE);
        repository.write(path, text);
        if is_committed {
            repository.commit();
        }
        assert_eq!(
            repository.judge(&["--since", "main"]),
            (1, "constant-assertion".to_owned()),
            "{path}"
        );
    }
}

#[test]
fn a_submodule_of_tests_is_compared_or_named() {
    let repository = Repository::committed(&[("cart.py", "def total(items): ...\n")]);
    repository.git(&["init", "tests"]);
    let commit_suite = |text: &str| {
        repository.write("tests/test_cart.py", text);
        repository.git(&["-C", "tests", "add", "--all"]);
        repository.git(&["-C", "tests", "commit", "--message=Change"]);
        repository.commit();
    };
    commit_suite(CHECKED);
    commit_suite("def test_total():\n    pass\n");

    let run = repository.run(&["--since", "HEAD^"]);
    assert!(run.status == 1 && run.stdout.contains("became-placeholder"), "{run:#?}");
    assert_eq!(repository.run(&["--since", "HEAD"]).status, 0);

    std::fs::remove_dir_all(repository.root().join("tests")).unwrap();
    let run = repository.run(&["--since", "HEAD^"]);
    assert!(run.status == 2 && (run.stdout + &run.stderr).contains("submodule"));
}

#[cfg(unix)]
#[test]
fn a_file_that_git_stores_encrypted_is_not_taken_for_new() {
    let repository = Repository::committed(&[(".gitattributes", "*.py filter=crypt\n")]);
    repository.git(&["config", "filter.crypt.clean", "tr a-z n-za-m"]);
    repository.write("test_old.py", FAKE);
    repository.commit();
    assert_eq!(repository.run(&["--since", "HEAD"]).status, 0);

    repository.write("test_old.py", format!("{FAKE}\n{CHECKED}"));
    let run = repository.run(&["--since", "HEAD"]);
    assert!(run.status == 2 && (run.stdout + &run.stderr).contains("git filter"));
}

#[test]
fn a_workflow_that_cannot_be_read_is_named() {
    let path = ".github/workflows/ci.yml";
    let repository =
        Repository::committed(&[(path, "jobs:\n  unit:\n    steps:\n      - run: pytest\n")]);
    repository.write(path, "jobs:\n  unit:\n    steps: [\n      - run: pytest || true\n");
    let run = repository.run(&["--since", "HEAD"]);
    assert!(run.status == 2 && (run.stdout + &run.stderr).contains(path));
}
