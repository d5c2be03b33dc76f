//! The ways to ask, and the questions that have no answer.

use super::{EXACT, FARE, entries, outcome, probe, results};
use crate::history::{assert_fits_schema, assert_refused};
use crate::support::Repository;

const WEAK: &str = "from meter import fare\n\ndef test_weak():\n    assert fare(4) is not None\n";

#[test]
fn a_source_and_its_test_give_survivors_and_a_rate_to_gate_on() {
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", EXACT)]);
    let (status, report) =
        probe(&repository, &["meter.py", "test_meter.py", "--min-kill-rate", "100%"]);
    assert_eq!(status, 1);
    assert_eq!(outcome(&report, 2, "flip-eq"), "killed");
    assert_eq!(outcome(&report, 3, "drop-return"), "survived");
    assert!(report["score"]["operators"]["shift-boundary"].is_null(), "it has no site");
    assert_fits_schema("probe", &report);

    let run = repository.run(&["probe", "meter.py", "test_meter.py", "--min-kill-rate", "0.5"]);
    assert_eq!(run.status, 0);
    assert!(run.stdout.contains("-        return 0\n    +        return None"), "{run:?}");
    assert!(run.stdout.contains("Add a test of `fare`"), "{run:?}");
}

#[test]
fn candidate_files_are_ranked() {
    let repository =
        Repository::with(&[("meter.py", FARE), ("test_a.py", WEAK), ("test_b.py", EXACT)]);
    let (_, report) = probe(&repository, &["meter.py", "test_a.py", "test_b.py"]);
    let ranked: Vec<_> = entries(&report["score"], "ranking").map(|it| &it["path"]).collect();
    assert_eq!(ranked, ["test_b.py", "test_a.py"]);
}

#[test]
fn since_probes_only_what_changed() {
    let repository = Repository::committed(&[("meter.py", FARE), ("test_meter.py", EXACT)]);
    let (status, report) = probe(&repository, &["--since", "HEAD"]);
    assert_eq!((status, results(&report)), (0, vec![]));

    repository.write(
        "test_meter.py",
        format!("{EXACT}\ndef test_same():\n    assert fare(0) == fare(0)\n"),
    );
    let (status, report) = probe(&repository, &["--since", "HEAD"]);
    assert_eq!((status, results(&report)), (1, vec!["test_same: stays-green".to_owned()]));
}

#[test]
fn since_starts_with_the_changed_lines_and_with_all_names_those_that_no_test_notices() {
    let tip = "def tip(fare):\n    return fare // 10\n";
    let repository =
        Repository::committed(&[("meter.py", FARE), ("tips.py", tip), ("test_meter.py", EXACT)]);
    repository.write(
        "meter.py",
        FARE.replace("return 0", "return 1").replace("3 + km * 2", "km * 2 + 3"),
    );
    let (status, report) = probe(&repository, &["--since", "HEAD", "--all"]);
    assert_eq!((status, results(&report)), (0, vec![]));
    assert!(entries(&report, "mutants").all(|it| it["line"] == 3 || it["line"] == 4));
    assert_eq!(outcome(&report, 4, "drop-return"), "killed", "an unchanged test notices it");
    assert_eq!(report["unnoticed_lines"], serde_json::json!([{ "path": "meter.py", "line": 3 }]));
    assert_fits_schema("probe", &report);

    let tests = "import meter, tips\n\ndef test_both():\n    assert tips.tip(meter.fare(9)) == 2\n\n\
                 def test_tip():\n    assert tips.tip(50) == 5\n";
    repository.write("test_new.py", tests);
    // The changed function is emptied first. `--all` has only the mutants of its changed lines.
    for (flags, line) in [(&["--since", "HEAD"][..], 1), (&["--since", "HEAD", "--all"], 4)] {
        let (_, report) = probe(&repository, flags);
        assert_eq!(results(&report), ["test_both: goes-red", "test_tip: goes-red"]);
        let proof = |test: usize| {
            &report["mutants"][report["tests"][test]["mutant"].as_u64().unwrap() as usize]
        };
        assert_eq!((&proof(0)["path"], &proof(0)["line"]), (&"meter.py".into(), &line.into()));
        assert_eq!(proof(1)["path"], "tips.py");
    }
}

#[test]
fn a_mutant_is_replayed_by_an_id_that_outlasts_other_edits() {
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", EXACT)]);
    let (_, report) = probe(&repository, &["--all"]);
    let id = |line: u32| {
        let mutant = entries(&report, "mutants")
            .find(|it| it["line"] == line && it["operator"] == "drop-return");
        mutant.unwrap()["id"].as_str().unwrap()
    };
    repository.write("meter.py", format!("def other():\n    return 0\n\n{FARE}"));
    let killed = repository.run(&["probe", "--replay", id(4)]);
    assert!(killed.status == 0 && killed.stdout.contains("assert None == 11"), "{killed:?}");
    let survived = repository.run(&["probe", "--replay", id(3)]);
    assert!(
        survived.status == 1 && survived.stdout.contains("survived  meter.py:6"),
        "{survived:?}"
    );
    assert_refused(&repository.run(&["probe", "--replay", "abc"]), "no mutant has that id");
}

#[test]
fn a_test_is_undecided_when_the_budget_runs_out() {
    let steps = "    km += 1\n".repeat(100);
    let tests = "import time\nfrom meter import fare\n\ndef test_slow():\n    first = fare(1)\n    time.sleep(0.2)\n    assert first == fare(1)\n";
    let repository = Repository::with(&[
        ("meter.py", &format!("def fare(km):\n{steps}")),
        ("test_meter.py", tests),
    ]);
    let (status, report) = probe(&repository, &["--budget", "10"]);
    assert_eq!(
        (status, results(&report)),
        (2, vec!["test_slow: undecided (out-of-time)".to_owned()])
    );
}

#[test]
fn the_command_can_be_replaced_and_must_run_tests() {
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", EXACT)]);
    let (_, report) = probe(&repository, &["--command", "python3 -m pytest"]);
    assert_eq!(results(&report), ["test_exact: goes-red"]);
    assert_refused(
        &repository.run(&["probe", "--command", "no-such-runner"]),
        "cannot run `no-such-runner`",
    );
    assert_refused(&repository.run(&["probe", "--command", "true"]), "ran no test");
    assert_refused(&repository.run(&["probe", "--min-kill-rate", "101"]), "from 0% to 100%");
    repository.remove("test_meter.py");
    assert_refused(&repository.run(&["probe"]), "no test to probe");
}
