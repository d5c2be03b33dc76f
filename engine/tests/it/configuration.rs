//! `goesred.toml`, suppression comments and the baseline.

use crate::history::{CHECKED, FAKE, assert_fits_schema, assert_refused, findings};
use crate::support::{Repository, verdict};

#[track_caller]
fn assert_scan(files: &[(&str, &str)], status: i32, rules: &str) {
    assert_eq!(Repository::with(files).judge(&[]), (status, rules.to_owned()));
}

#[test]
fn exclusions_apply_to_every_command_and_to_the_library() {
    let settings = "\u{feff}exclude = [\"legacy/\", \"test_old_*.py\"]\r\n";
    let repository = Repository::with(&[
        ("goesred.toml", settings),
        ("legacy/test_a.py", FAKE),
        ("tests/test_old_b.py", FAKE),
        ("cart.py", ""),
    ]);

    assert_eq!(repository.judge(&[]), (0, String::new()));
    assert_eq!(repository.judge(&["legacy/test_a.py"]), (0, String::new()));
    assert_eq!(repository.run(&["list"]).stdout, "");
    assert_eq!(repository.run(&["check"]).status, 1);
    let evidence = goesred::scan(&[repository.root()], &goesred::Options::default()).unwrap();
    assert_eq!(evidence.files, []);
    assert!(evidence.inventory.iter().any(|it| it.path == "goesred.toml"));
}

#[test]
fn a_setting_warns_of_every_test_with_no_check_but_those_that_say_so() {
    let test = |name: &str| format!("import cart\ndef {name}():\n    cart.total([])\n");
    let warns = ("goesred.toml", "rules.no-assertion = \"warning\"");
    assert_scan(&[("test_a.py", &test("test_total"))], 0, "no-assertion");
    assert_scan(&[warns, ("test_a.py", &test("test_total"))], 1, "no-assertion");
    assert_scan(&[warns, ("test_a.py", &test("test_total_does_not_raise"))], 0, "no-assertion");
}

#[test]
fn a_rule_can_be_raised_lowered_or_switched_off() {
    let weak = CHECKED.replace("== 3", "is not None");
    assert_scan(
        &[("goesred.toml", "rules.weak-assertion = \"error\""), ("test_a.py", &weak)],
        1,
        "weak-assertion",
    );
    assert_scan(
        &[("goesred.toml", "rules.constant-assertion = \"note\""), ("test_a.py", FAKE)],
        0,
        "constant-assertion",
    );
    assert_scan(
        &[("goesred.toml", "rules.constant-assertion = \"off\""), ("test_a.py", FAKE)],
        0,
        "",
    );
}

#[test]
fn further_assertions_paths_and_frameworks_are_understood() {
    let tests = "import money\nfrom money import balances\ndef test_bare():\n    balances(ledger())\ndef test_dotted():\n    money.tallies(ledger())\ndef test_method():\n    ledger().balances()\n";
    let repository = Repository::with(&[
        ("pytest.ini", "[pytest]\n"),
        ("test_a.py", tests),
        ("acceptance/cart.py", CHECKED),
    ]);
    let verdicts = || {
        let evidence = repository.evidence();
        ["test_bare", "test_dotted", "test_method", "test_total"]
            .map(|name| verdict(&evidence, name))
            .join(" ")
    };
    assert_eq!(verdicts(), "hollow hollow hollow absent");

    let settings = "assertions = [\"balances\", \"money.tall*\"]\ntest-paths = [\"acceptance\"]";
    repository.write("goesred.toml", settings);
    assert_eq!(verdicts(), "checked checked checked checked");

    let framework = "[[frameworks]]\nname = \"money\"\nlanguages = [\"python\"]\n[[frameworks.api]]\non = [\"money\"]\ncheck = [\"tallies\"]\n";
    repository.write("goesred.toml", framework);
    assert_eq!(verdicts(), "hollow checked hollow absent");
    for text in [settings, framework] {
        assert_fits_schema("config", &toml::from_str(text).unwrap());
    }
}

#[test]
fn a_language_table_adds_to_the_built_in_one() {
    let caught = |name: &str, handler: &str| {
        format!(
            "def {name}():\n    try:\n        assert cart.total() == 1\n    except {handler}:\n        pass\n"
        )
    };
    let tests = [
        "from shop import cart, Anything\n".to_owned(),
        caught("test_own", "Anything"),
        caught("test_usual", "Exception"),
    ];
    let repository = Repository::with(&[("test_a.py", &tests.concat())]);
    let verdicts = || {
        let evidence = repository.evidence();
        ["test_own", "test_usual"].map(|name| verdict(&evidence, name)).join(" ")
    };
    assert_eq!(verdicts(), "checked hollow");

    let framework =
        "[[frameworks]]\nname = \"own\"\nlanguages = [\"python\"]\n[frameworks.language]\n";
    repository.write("goesred.toml", format!("{framework}catches.assertion = [\"Anything\"]"));
    assert_eq!(verdicts(), "hollow hollow");

    repository.write("goesred.toml", format!("{framework}catchs = 1"));
    assert_refused(&repository.run(&[]), "did you mean `catches`?");
}

#[test]
fn a_broken_setting_is_refused_with_a_hint() {
    for (settings, hint) in [
        ("\nexlude = []", "on line 2, unknown key `exlude`; did you mean `exclude`?"),
        ("test_paths = []", "did you mean `test-paths`?"),
        ("rules.mock_only = \"error\"", "did you mean `mock-only`?"),
        ("rules.mock-only = \"warn\"", "did you mean `warning`?"),
        ("exclude = [\"{a\"]", "in `exclude`"),
        ("exclude = [", "on line 1"),
        ("[[frameworks]]\nname = \"own\"", "`languages` must list"),
        ("[[frameworks]]\nname = \"own\"\nimport = []", "did you mean `imports`?"),
    ] {
        assert_refused(&Repository::with(&[("goesred.toml", settings)]).run(&[]), hint);
    }
}

#[test]
fn a_suppressed_finding_stays_in_the_evidence_and_keeps_its_verdict() {
    let test = FAKE.replace("True", "True  # goesred: allow(constant-assertion) a smoke test");
    let run = Repository::with(&[("test_a.py", &test)]).run(&["--format", "json"]);

    let evidence = run.json();
    assert_eq!((run.status, verdict(&evidence, "test_fake")), (0, "hollow"));
    let suppressed = serde_json::json!({ "by": "comment", "reason": "a smoke test" });
    assert_eq!(findings(&evidence).next().unwrap()["suppressed"], suppressed);
}

#[test]
fn a_comment_covers_its_statement_or_the_test_below_it() {
    let allow = "goesred: allow(constant-assertion) on purpose";
    let twice = format!("def test_a():\n    # {allow}\n    assert True\n    assert 1 == 1\n");
    assert_scan(&[("test_a.py", &twice)], 1, "constant-assertion");
    let above = format!(
        "import pytest\n# {allow}\n@pytest.mark.slow\n{FAKE}    assert 1 == 1\n{}",
        FAKE.replace("fake", "next")
    );
    assert_scan(&[("test_a.py", &above)], 1, "constant-assertion");
    assert_scan(
        &[("tests/a.rs", &format!("// {allow}\n#[test]\nfn a() {{\n    assert!(true);\n}}\n"))],
        0,
        "",
    );
    let inside =
        "test('a', () => {\n  /* goesred: allow(no-assertion) must not throw */\n  start();\n});\n";
    assert_scan(&[("a.test.js", inside)], 0, "");
}

#[test]
fn a_comment_without_a_reason_or_a_match_is_reported() {
    let with = |comment: &str, test: &str| format!("# goesred: {comment}\n{test}");
    assert_scan(
        &[("test_a.py", &with("allow(constant-assertion)", FAKE))],
        1,
        "constant-assertion invalid-suppression",
    );
    assert_scan(&[("test_a.py", &with("allow(constant) why", CHECKED))], 1, "invalid-suppression");
    assert_scan(
        &[("test_a.py", &with("allow(constant-assertion) why", CHECKED))],
        1,
        "unused-suppression",
    );
    let in_string = FAKE.replace("[]", "'# goesred: allow(constant-assertion) why'");
    assert_scan(&[("test_a.py", &in_string)], 1, "constant-assertion");
}

fn with_baseline() -> Repository {
    let repository = Repository::with(&[("test_a.py", FAKE)]);
    assert_eq!(repository.run(&["--write-baseline"]).status, 0);
    repository
}

#[test]
fn a_baseline_survives_edits_and_renames() {
    let repository = with_baseline();
    let written = std::fs::read(repository.root().join("goesred-baseline.json")).unwrap();
    assert_fits_schema("baseline", &serde_json::from_slice(&written).unwrap());
    repository.remove("test_a.py");
    for text in
        [format!("{CHECKED}\n\n{FAKE}"), FAKE.replace("fake", "renamed"), FAKE.replace("[]", "[1]")]
    {
        repository.write("tests/test_moved.py", &text);
        assert_eq!(repository.judge(&[]), (0, String::new()), "{text}");
    }
}

#[test]
fn a_baseline_hides_no_further_finding() {
    let repository = with_baseline();
    let one_more = (1, "constant-assertion".to_owned());
    repository.write("test_a.py", format!("{FAKE}    assert True\n"));
    assert_eq!(repository.judge(&[]), one_more);

    repository.write("test_a.py", FAKE);
    repository.write("test_copy.py", FAKE);
    assert_eq!(repository.judge(&[]), one_more);
    assert_eq!(repository.judge(&["test_copy.py"]), one_more);

    repository.write("test_a.py", FAKE.replace("True", "total([]) == 0"));
    assert_eq!(repository.judge(&[]), one_more);
}

#[test]
fn a_broken_or_newer_baseline_is_refused_and_can_be_rewritten() {
    let repository = with_baseline();
    assert_refused(&repository.run(&["--baseline", "none.json"]), "no baseline `none.json`");
    repository.write("goesred-baseline.json", r#"{"schema": "goesred.baseline/2"}"#);
    assert_refused(&repository.run(&[]), "upgrade goesred");
    repository.write("goesred-baseline.json", "{");
    assert_refused(&repository.run(&[]), "goesred-baseline.json");
    repository.run(&["--write-baseline"]);
    assert_eq!(repository.run(&[]).status, 0);
}
