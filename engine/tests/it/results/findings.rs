//! What a scan and a check make of a run.

use super::{KILN, project, rans, report};
use crate::support::Repository;

const BOTH_RAN: [&str; 2] = ["test_a test_heats", "test_a test_cools"];

fn concise(repository: &Repository) -> Vec<String> {
    let run = repository.run(&["scan", "--results", "reports", "--format", "concise"]);
    assert_eq!(run.status, i32::from(!run.stdout.is_empty()), "{run:#?}");
    run.stdout.lines().map(String::from).collect()
}

#[test]
fn a_test_ran_if_any_job_ran_it_and_one_failure_fails_it() {
    let repository = project(&["test_a", "test_b"]);
    let linux = ["test_a test_heats skipped", "test_a test_cools", "test_b test_heats skipped"];
    let windows =
        ["test_a test_heats", "test_a test_cools[1] failure", "test_b test_heats skipped"];
    repository.write("linux.xml", report(&linux));
    repository.write("windows/deep/tests.xml", report(&windows));
    let scan = ["scan", "--format", "json", "--results", "linux.xml", "--results", "windows"];
    let evidence = repository.run(&scan).json();
    assert_eq!(rans(&evidence), ["passed", "failed", "skipped", "absent"]);
    let tests = evidence["files"][1]["tests"].as_array().unwrap();
    let rules: Vec<_> = tests.iter().map(|test| &test["findings"][0]["rule"]).collect();
    assert_eq!(rules, ["skipped-in-every-run", "never-ran"]);
    assert_eq!(evidence["results"]["files"][1]["path"], "windows/deep/tests.xml");
}

#[test]
fn a_file_or_a_folder_that_never_ran_is_shown_as_one() {
    let repository = project(&["test_a", "test_b", "slow/test_c", "slow/more/test_d"]);
    repository.write("reports/unit.xml", report(&BOTH_RAN));
    let expected = [
        "tests/slow/more/test_d.py:3:1: warning[never-ran]: 4 tests in 2 files under `tests/slow/` never ran: no report has them",
        "tests/test_b.py:3:1: warning[never-ran]: 2 tests of this file never ran: no report has them",
    ];
    assert_eq!(concise(&repository), expected);
    for format in ["text", "sarif", "github", "gitlab", "markdown", "html"] {
        let run = repository.run(&["scan", "--results", "reports", "--format", format]);
        assert_eq!(run.stdout.matches("never ran: no report").count(), 2, "{run:#?}");
    }
}

#[test]
fn the_summary_names_uncovered_packages_and_unmatched_cases() {
    let repository = project(&["test_a"]);
    repository.write("tools/pyproject.toml", "");
    repository.write("tools/test_tool.py", KILN.replace("test_", "test_tool_"));
    repository.write("web/cart.test.js", "test('adds', () => { expect(add(1)).toBe(1); });");
    repository
        .write("reports/unit.xml", report(&[BOTH_RAN[0], BOTH_RAN[1], "test_a test_made_later"]));
    let run = repository.run(&["scan", "--results", "reports"]);
    let summary = "By 1 report, 2 of 5 tests ran, 0 were skipped and 0 never ran.
No report covers these packages:
  . (1 javascript test)
  tools (2 python tests)
No test was found for 1 of 3 cases:
  test_made_later in tests.test_a
";
    assert!(run.status == 0 && run.stdout.contains(summary), "{run:#?}");
}

#[test]
fn a_case_that_may_be_a_tests_keeps_it_from_being_accused() {
    let repository = project(&["test_a", "test_b", "test_broken"]);
    let cases = report(&[BOTH_RAN[0], BOTH_RAN[1], "unknown.Class test_cools"]);
    let broken =
        r#"<testcase classname="" name="tests.test_broken"><error/></testcase></testsuite>"#;
    repository.write("reports/unit.xml", cases.replace("</testsuite>", broken));
    let evidence = repository.run(&["scan", "--format", "json", "--results", "reports"]).json();
    assert_eq!(rans(&evidence), ["passed", "passed", "absent", "unknown", "unknown", "unknown"]);
    assert_eq!(evidence["results"]["unsure_tests"], 3);
}

#[test]
fn a_test_that_its_source_skips_gets_no_finding_about_the_run() {
    let repository = project(&["test_a"]);
    let skipped = KILN.replace("def test", "@pytest.mark.skip(reason='later')\ndef test");
    repository.write("tests/test_b.py", format!("import pytest\n{skipped}"));
    repository.write(
        "reports/unit.xml",
        report(&[BOTH_RAN[0], BOTH_RAN[1], "test_b test_heats skipped"]),
    );
    let run = repository.run(&["scan", "--format", "json", "--results", "reports"]);
    assert_eq!(rans(&run.json()), ["passed", "passed", "skipped", "absent"]);
    assert!(!run.stdout.contains("never-ran") && !run.stdout.contains("skipped-in-every-run"));
}

#[test]
fn a_comment_covers_one_test_or_from_the_top_its_file() {
    let repository = project(&["test_a"]);
    let comment = "# goesred: allow(never-ran) it runs at night\n";
    repository.write(
        "tests/test_b.py",
        KILN.replace("def test_heats", &format!("{comment}def test_heats")),
    );
    repository.write("tests/test_c.py", format!("{comment}{KILN}"));
    repository.write("reports/unit.xml", report(&BOTH_RAN));
    let left = "tests/test_b.py:7:1: warning[never-ran]: `test_cools` never ran: no report has it";
    assert_eq!(concise(&repository), [left]);
    assert_eq!(repository.run(&["scan"]).status, 0, "without reports, no comment is unused");
}

#[test]
fn a_baseline_excuses_what_never_ran_and_no_more() {
    let repository = project(&["test_a", "test_b"]);
    repository.write("reports/unit.xml", report(&BOTH_RAN));
    assert_eq!(repository.run(&["scan", "--results", "reports", "--write-baseline"]).status, 0);
    assert_eq!(concise(&repository), [""; 0]);
    repository
        .write("tests/test_b.py", format!("{KILN}\ndef test_new():\n    assert kiln.heat() > 0\n"));
    let new = "tests/test_b.py:9:1: warning[never-ran]: `test_new` never ran: no report has it";
    assert_eq!(concise(&repository), [new]);
}

#[test]
fn check_cites_tests_that_ran_and_strict_demands_a_checked_one() {
    let repository = project(&["test_a"]);
    repository.write("tests/test_smoke.py", "def test_starts():\n    assert True\n");
    repository.write("reports/unit.xml", report(&["test_smoke test_starts"]));
    let plain = repository.run(&["check", "--results", "reports", "--format", "json"]);
    let cited = plain.json()["checks"][0]["evidence"].clone();
    assert_eq!((plain.status, cited.as_array().unwrap().len()), (0, 1));
    assert_eq!(cited[0]["path"], "tests/test_smoke.py");

    let strict = ["check", "--strict", "--results", "reports"];
    let run = repository.run(&strict);
    assert!(
        run.status == 1 && run.stdout.contains("no report shows that a checked test"),
        "{run:#?}"
    );
    repository.write("reports/more.xml", report(&["test_a test_cools"]));
    let run = repository.run(&strict);
    assert!(run.status == 0 && run.stdout.contains("`test_cools`"), "{run:#?}");
}

#[test]
fn two_services_with_the_same_tests_are_told_apart_by_their_reports() {
    let repository = Repository::with(&[]);
    for service in ["billing", "search"] {
        repository.write(&format!("{service}/pyproject.toml"), "");
        repository.write(&format!("{service}/tests/test_a.py"), KILN);
    }
    let ran = |reports| {
        rans(&repository.run(&["scan", "--format", "json", "--results", reports]).json()).join(" ")
    };
    repository.write("named/search/junit.xml", report(&["test_a test_heats"]));
    assert_eq!(ran("named"), "unknown unknown passed absent");
    repository.write("unnamed/junit.xml", report(&["test_a test_heats"]));
    assert_eq!(ran("unnamed"), "unknown unknown unknown unknown");
}
