//! The probe's findings in the formats that other programs take.

use serde_json::json;

use super::{EXACT, FARE, entries};
use crate::support::Repository;

#[test]
fn findings_reach_each_forge_and_the_mutation_report_viewer() {
    let tests = format!("{EXACT}\ndef test_same():\n    assert fare(1) == fare(1)\n");
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", &tests)]);
    let run = |format| repository.run(&["probe", "--all", "--format", format]);

    let github = run("github");
    assert_eq!(github.status, 1);
    let lines: Vec<&str> = github.stdout.lines().collect();
    assert!(lines[0].starts_with("::error file=test_meter.py,line=6,"), "{github:?}");
    assert!(lines[0].ends_with("compare a result with a known value."), "{github:?}");
    let survivor = "::warning file=meter.py,line=3,col=16,endColumn=17,title=goesred survived::";
    assert!(lines.iter().any(|it| it.starts_with(survivor)), "{github:?}");

    assert_eq!(run("gitlab").json()[0]["check_name"], "stays-green");
    assert!(run("concise").stdout.starts_with("test_meter.py:6:1: error[stays-green]"));
    assert!(run("markdown").stdout.contains("| error | `test_meter.py:6` |"));
    let sarif = &run("sarif").json()["runs"][0];
    assert_eq!(entries(sarif, "results").count(), lines.len());
    for result in entries(sarif, "results") {
        let index = result["ruleIndex"].as_u64().unwrap() as usize;
        assert_eq!(sarif["tool"]["driver"]["rules"][index]["id"], result["ruleId"]);
    }

    let file = &run("stryker").json()["files"]["meter.py"];
    assert_eq!((&file["source"], &file["language"]), (&json!(FARE), &json!("python")));
    let flipped = entries(file, "mutants").find(|it| it["mutatorName"] == "flip-eq").unwrap();
    assert_eq!((&flipped["status"], &flipped["replacement"]), (&json!("Killed"), &json!("!=")));
    let (start, end) = (json!({ "line": 2, "column": 11 }), json!({ "line": 2, "column": 13 }));
    assert_eq!(flipped["location"], json!({ "start": start, "end": end }));
}

#[test]
fn the_viewers_columns_count_utf_16_units() {
    let code = "def fare(km):\n    return '🚕🚕' if km == 0 else 11\n";
    let repository = Repository::with(&[("meter.py", code), ("test_meter.py", EXACT)]);
    let file = &repository.run(&["probe", "--all", "--format=stryker"]).json()["files"]["meter.py"];
    let flipped = entries(file, "mutants").find(|it| it["mutatorName"] == "flip-eq").unwrap();
    assert_eq!(flipped["location"]["start"], json!({ "line": 2, "column": 25 }));
}
