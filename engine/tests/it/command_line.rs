//! The commands, as a person uses them.

use std::fs;

use crate::support::{Repository, in_project, verdict};

const SWALLOWED: &str = "\
from cart import total

def test_total():
    try:
        assert total([1]) == 1
    except Exception:
        pass
";
const HONEST: &str = "from cart import total\n\ndef test_total():\n    assert total([1]) == 1\n";

#[test]
fn every_case_gets_its_right_answer() {
    let cases = in_project("benchmark/cases");
    let run = Repository::with(&[]).run(&["bench", "--no-cache", cases.to_str().unwrap()]);
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
}

#[test]
fn bench_names_a_wrong_answer_and_fails() {
    let case =
        "[files]\n'test_a.py' = 'def test_a(): pass'\n[tests.'test_a.py']\ntest_a = 'checked'\n";
    let run = Repository::with(&[("case.toml", case)]).run(&["bench", "."]);
    assert_eq!(run.status, 1);
    assert!(run.stdout.contains("test_a: want checked, got placeholder: empty-test"), "{run:?}");
}

#[test]
fn a_finding_shows_the_dead_check_its_cause_and_the_mend() {
    let run = Repository::with(&[("tests/test_cart.py", SWALLOWED)]).run(&[]);
    assert_eq!(run.status, 1);
    let expected = "\
error[swallowed-failure]: `test_total` drops the failure of a check
 --> tests/test_cart.py:5:9
  |
5 |         assert total([1]) == 1
  |         ^^^^^^^^^^^^^^^^^^^^^^ this can fail without the runner hearing of it
6 |     except Exception:
  |     ----------------- the failure ends here
  |
  = help: move the check out of the handler's reach, or catch only the error that you expect
";
    assert!(run.stdout.starts_with(expected), "{}", run.stdout);
    assert!(run.stdout.contains("1 error, 0 warnings"), "{}", run.stdout);
}

#[test]
fn fail_on_moves_the_line() {
    let repository =
        Repository::with(&[("test_cart.py", "def test_total():\n    t = total([1])\n")]);
    assert_eq!(repository.run(&[]).status, 1);
    assert_eq!(repository.run(&["--fail-on", "error"]).status, 0);
}

#[test]
fn bad_usage_exits_2_with_its_cause() {
    let repository = Repository::with(&[]);
    for (arguments, cause) in [
        (&["missing"][..], "cannot scan `missing`"),
        (&["--colour"], "--colour"),
        (&["explain", "empty-tests"], "empty-test"),
    ] {
        let run = repository.run(arguments);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{run:?}");
        assert!(run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn a_tree_without_tests_says_so() {
    let run = Repository::with(&[("cart.py", "x = 1\n")]).run(&[]);
    assert_eq!(run.status, 0);
    assert!(run.stdout.contains("No tests found"), "{run:?}");
}

#[test]
fn check_cites_a_declaration_or_says_why_no_file_counts() {
    let repository = Repository::with(&[("tests/test_cart.py", "# to do\n")]);
    let failed = repository.run(&["check"]);
    assert_eq!(failed.status, 1);
    assert!(failed.stdout.contains("tests/test_cart.py:1: it declares no test"), "{failed:?}");

    repository.write("tests/test_cart.py", SWALLOWED);
    let passed = repository.run(&["check"]);
    assert_eq!(passed.status, 0);
    assert!(passed.stdout.contains("tests/test_cart.py:3: declares `test_total`"), "{passed:?}");
    assert_eq!(repository.run(&["check", "--strict"]).status, 1);

    repository.write("tests/test_cart.py", HONEST);
    assert_eq!(repository.run(&["check", "--strict"]).status, 0);
}

#[test]
fn check_does_not_apply_to_a_tree_without_code() {
    let run = Repository::with(&[("notes.txt", "")]).run(&["check", "--format", "json"]);
    assert_eq!(run.json()["checks"][0]["assessment"], "not_applicable");
}

#[test]
fn list_gives_the_verdict_the_place_and_the_id() {
    let run = Repository::with(&[("tests/test_cart.py", HONEST)]).run(&["list"]);
    assert_eq!(run.stdout, "checked\ttests/test_cart.py:3\ttests/test_cart.py::test_total\n");
}

#[test]
fn ignored_and_foreign_folders_are_skipped_unless_they_are_named() {
    let hollow = "def test_hollow():\n    assert True\n";
    let repository = Repository::with(&[
        (".gitignore", "scratch/\n"),
        ("pyproject.toml", ""),
        ("scratch/test_a.py", hollow),
        ("build/test_a.py", hollow),
        ("env/pyvenv.cfg", ""),
        ("env/test_a.py", hollow),
    ]);
    assert_eq!(verdict(&repository.evidence(), "test_hollow"), "absent");
    let named = repository.run(&["scratch/test_a.py", "--format", "json"]).json();
    assert_eq!(verdict(&named, "test_hollow"), "hollow");
}

#[test]
fn the_page_of_rules_is_what_explain_prints() {
    let printed = Repository::with(&[]).run(&["explain"]).stdout;
    let committed = fs::read_to_string(in_project("docs/rules.md")).unwrap();
    assert!(printed == committed, "run `goesred explain > docs/rules.md`");
}
