//! Evidence and inventories that were made with reports.

use std::fs;

use super::{KILN, project, report};
use crate::support::Repository;

#[test]
fn verify_holds_evidence_to_its_reports() {
    for command in ["scan", "check"] {
        let repository = project(&["test_a"]);
        let ran_one = report(&["test_a test_heats"]);
        repository.write("reports/unit.xml", &ran_one);
        let evidence =
            repository.run(&[command, "--format", "json", "--results", "reports"]).stdout;
        fs::write(repository.outside("evidence.json"), &evidence).unwrap();
        let verify =
            |more: &[&str]| repository.run(&[&["verify", "../evidence.json"], more].concat());
        assert_eq!(verify(&[]).status, 0, "the reports are found in the tree");

        repository.write("reports/unit.xml", report(&["test_a test_cools"]));
        let run = verify(&["--results", "reports"]);
        assert!(run.status == 1 && run.stdout.contains("changed: reports/unit.xml"), "{run:#?}");

        repository.remove("reports/unit.xml");
        let run = verify(&[]);
        assert!(run.status == 2 && run.stderr.contains("--results"), "{run:#?}");
        fs::write(repository.outside("moved.xml"), &ran_one).unwrap();
        assert_eq!(verify(&["--results", "../moved.xml"]).status, 0);

        let edited =
            evidence.replace("\"absent\"", "\"passed\"").replace("and passed", "and failed");
        fs::write(repository.outside("evidence.json"), edited).unwrap();
        assert_eq!(verify(&["--results", "../moved.xml"]).status, 1);
    }
}

#[test]
fn a_fleet_takes_each_repositorys_reports_from_a_folder_of_its_name() {
    let fleet =
        Repository::with(&[("shop/tests/test_a.py", KILN), ("ledger/tests/test_a.py", KILN)]);
    fleet.write("runs/shop/unit.xml", report(&["test_a test_heats"]));
    let batch = |format| {
        fleet.run(&[
            "batch",
            "shop",
            "ledger",
            "--results",
            "runs",
            "--out",
            "out",
            "--format",
            format,
        ])
    };
    let counts = || {
        let lines = batch("json").json()["repositories"].clone();
        assert!(lines[1]["results"].is_null());
        ["declared", "ran", "never_ran"].map(|name| lines[0]["results"][name].clone())
    };
    assert_eq!(counts(), [2, 1, 1]);
    assert!(batch("text").stdout.contains("2 declared, 1 ran, 0 skipped, 1 never ran"));
    assert_eq!(fleet.run(&["verify", "out", "--results", "runs"]).status, 0);

    fleet.write("runs/shop/more.xml", report(&["test_a test_cools"]));
    assert_eq!(fleet.run(&["verify", "out", "--results", "runs"]).status, 1);
    assert_eq!(counts(), [2, 2, 0], "what was kept is not reused with other reports");
}
