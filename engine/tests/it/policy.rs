//! Picking rules and folders, the lead-in of a large scan, and what is said of the settings.

use std::fs;

use serde_json::json;

use crate::support::Repository;

const CONSTANT: &str = "def test_a():\n    assert True\n";
const EMPTY: &str = "def test_b():\n    pass\n";

#[test]
fn a_large_scan_leads_with_its_counts_and_the_next_step() {
    let repository = Repository::with(&[("web/test_empty.py", EMPTY)]);
    (0..30).for_each(|number| repository.write(&format!("api/tests/test_{number}.py"), CONSTANT));

    let [short, all, one] = [&[][..], &["--all"], &["--rule", "empty-test"]]
        .map(|arguments| repository.run(arguments).stdout);

    let lead = "findings  causes  level    rule\n      30      30  error    constant-assertion\n";
    assert!(short.starts_with(lead), "{short}");
    for words in ["30  api/tests\n", "goesred --rule constant-assertion", "shows all 31 findings"] {
        assert!(short.contains(words), "{short}");
    }
    assert_eq!([short, all, one].map(|text| text.matches("error[").count()), [5, 31, 1]);
}

#[test]
fn findings_with_one_cause_are_shown_as_one() {
    let tests = "it('a', () => expect(f()).toBe(1)); it('b', () => expect(f()).toBe(2));";
    let text = format!("describe.only('x', () => {{ {tests} }});\n{tests}\n");
    let repository = Repository::with(&[("a.test.js", &text)]);

    let report = repository.run(&[]).stdout;
    let counts = repository.run(&["--statistics", "--format", "json"]).json();

    assert_eq!(report.matches("error[focused-test]").count(), 1, "{report}");
    assert!(report.contains("2 findings in this file have this one cause"), "{report}");
    let rule = json!({ "rule": "focused-test", "level": "error", "findings": 2, "causes": 1 });
    assert_eq!(counts["rules"], json!([rule]));
    assert_eq!(counts["folders"], json!([{ "path": ".", "findings": 2 }]));
}

#[test]
fn a_rule_decides_the_status_and_its_evidence_verifies() {
    let repository = Repository::with(&[("test_a.py", CONSTANT)]);

    let other = repository.run(&["--rule", "empty-test", "--format", "json"]);
    let misspelt = repository.run(&["--rule", "empty-tests"]);

    fs::write(repository.outside("evidence.json"), &other.stdout).unwrap();
    let verified = repository.run(&["verify", "../evidence.json"]);
    assert_eq!((other.status, verified.status, misspelt.status), (0, 0, 2));
    assert!(verified.stdout.contains("the findings of only empty-test"), "{verified:#?}");
    assert!(misspelt.stderr.contains("did you mean `empty-test`?"), "{misspelt:#?}");
}

#[test]
fn the_last_override_that_names_a_rule_gives_its_level() {
    let settings = r#"
        rules = { constant-assertion = "warning" }
        [[overrides]]
        paths = ["old/"]
        rules = { constant-assertion = "off" }
        [[overrides]]
        paths = ["old/kept/**"]
        rules = { constant-assertion = "error" }
    "#;
    let repository = Repository::with(&[("goesred.toml", settings), (".git/HEAD", "")]);
    for path in ["new/test_a.py", "old/test_a.py", "old/kept/test_a.py"] {
        repository.write(path, CONSTANT);
    }

    let levels = |path| {
        let report = repository.run(&[path, "--format", "concise"]).stdout;
        Vec::from_iter(report.lines().map(|line| line.split('[').next().unwrap().to_owned()))
    };

    assert_eq!(levels("."), ["new/test_a.py:2:5: warning", "old/kept/test_a.py:2:5: error"]);
    assert_eq!(levels("old"), ["old/kept/test_a.py:2:5: error"]);
}

#[test]
fn a_configuration_that_does_not_apply_says_so() {
    let repository = Repository::with(&[
        (".git/HEAD", ""),
        ("goesred.toml", ""),
        ("api/goesred.toml", ""),
        ("api/tests/test_a.py", CONSTANT),
        ("web/package.json", "{}"),
    ]);

    let said = |path| repository.run(&[path]).stderr;

    assert!(said(".").contains("`api/goesred.toml` does not apply"));
    assert!(said("api/tests").contains("`api/goesred.toml` does not apply"));
    assert!(said("web").contains("goesred.toml` does not apply: the scanned folder"));
    assert_eq!(said("api"), "");
}

#[test]
fn a_baseline_holds_what_would_fail_and_its_stale_entries_are_mentioned() {
    let skipped = "import pytest\n\n\n@pytest.mark.skip\ndef test_c():\n    assert f() == 1\n";
    let repository = Repository::with(&[("test_a.py", CONSTANT), ("test_c.py", skipped)]);
    let write = |level| repository.run(&["--write-baseline", "--fail-on", level]).stdout;

    assert!(write("note").starts_with("Wrote 2 findings"));
    assert!(write("warning").starts_with("Wrote 1 finding "));
    assert_eq!(repository.run(&[]).stderr, "");

    repository.write("test_a.py", "def test_a():\n    assert f() == 1\n");
    let run = repository.run(&[]);
    assert!(run.status == 0 && run.stderr.contains("lists 1 finding that this scan no longer has"));
}

#[test]
fn verbose_logs_the_decisions_and_changes_no_result() {
    let repository = Repository::with(&[
        ("goesred.toml", "exclude = ['old/']"),
        ("old/test_a.py", CONSTANT),
        ("node_modules/a/a.test.js", ""),
        ("test_a.py", CONSTANT),
    ]);

    let run = repository.run(&["--verbose"]);

    assert_eq!(run.stdout, repository.run(&[]).stdout);
    for words in
        ["old/test_a.py: left out by `exclude`", "node_modules: left out", "1 test, for pytest"]
    {
        assert!(run.stderr.contains(words), "{words}: {run:#?}");
    }
}
