//! What a released version stored still opens, and loses nothing.

use std::fs;

use goesred::Evidence;
use serde_json::Value;

use crate::history::{assert_fits_schema, findings};
use crate::support::{Repository, in_project, verdict};

const RELEASES: [&str; 2] = ["0.1.0", "0.2.0"];

/// The path of a file that a release wrote, or read.
fn stored(release: &str, name: &str) -> String {
    in_project("engine/tests/stored").join(release).join(name).display().to_string()
}

fn stored_json(release: &str, name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(stored(release, name)).unwrap()).unwrap()
}

/// The project that those files are about.
fn project(release: &str) -> Repository {
    let listed: toml::Table =
        fs::read_to_string(stored(release, "project.toml")).unwrap().parse().unwrap();
    let files = listed["files"].as_table().unwrap().iter();
    Repository::with(&Vec::from_iter(files.map(|(path, it)| (&**path, it.as_str().unwrap()))))
}

/// Asserts that `new` has all that `old` has. It may have more fields.
fn assert_keeps(old: &Value, new: &Value, at: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(_)) => {
            old.iter().for_each(|(key, it)| assert_keeps(it, &new[key], &format!("{at}.{key}")));
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_keeps(old, new, at));
        }
        _ => assert_eq!(old, new, "at {at}"),
    }
}

#[test]
fn every_stored_document_fits_the_present_schema() {
    for release in RELEASES {
        for name in ["evidence", "check", "baseline", "task"] {
            assert_fits_schema(name, &stored_json(release, &format!("{name}.json")));
        }
        assert_fits_schema("batch", &stored_json(release, "inventory.json"));
    }
}

#[test]
fn the_library_reads_stored_evidence_whole() {
    for release in RELEASES {
        let old = stored_json(release, "evidence.json");
        let evidence: Evidence = serde_json::from_value(old.clone()).unwrap();
        assert_keeps(&old, &serde_json::to_value(evidence).unwrap(), "");
    }
}

#[test]
fn stored_evidence_holds_until_a_file_changes() {
    for release in RELEASES {
        let project = project(release);
        let documents = ["evidence.json", "check.json", "out/shop-842add7b70d7.json"]
            .map(|name| stored(release, name));
        for (status, document) in
            [0, 1].into_iter().flat_map(|it| documents.clone().map(|d| (it, d)))
        {
            if status == 1 {
                project.write("cart.py", "");
            }
            let run = project.run(&["verify", &document]);
            assert_eq!(run.status, status, "{document}: {run:#?}");
        }
    }
}

#[test]
fn each_key_of_a_stored_configuration_has_its_effect() {
    for release in RELEASES {
        let evidence = project(release).evidence();
        for name in ["on_a_configured_path", "configured_assertion", "configured_framework"] {
            assert_eq!(verdict(&evidence, &format!("test_{name}")), "checked", "{name}");
        }
        assert_eq!(verdict(&evidence, "test_excluded"), "absent");
        let raised = findings(&evidence).find(|it| it["rule"] == "no-assertion").unwrap();
        assert_eq!(raised["level"], "error");
    }
}

#[test]
fn a_stored_baseline_excuses_its_findings_even_after_a_rename() {
    for release in RELEASES {
        let project = project(release);
        assert_eq!(project.run(&[]).status, 1);
        let text = fs::read_to_string(project.root().join("tests/test_cart.py")).unwrap();
        for name in ["test_constant", "test_renamed"] {
            project.write("tests/test_cart.py", text.replace("test_constant", name));
            let run = project.run(&["--baseline", &stored(release, "baseline.json")]);
            assert_eq!(run.status, 0, "{run:#?}");
        }
    }
}

#[test]
fn a_stored_task_is_carried_out_by_a_patch() {
    for release in RELEASES {
        let project = project(release);
        let patch = "--- /dev/null\n+++ b/test_tax.py\n@@ -0,0 +1,4 @@\n+from tax import taxed\n+\n\
                 +def test_adds_the_tax():\n+    assert taxed(200, 10) == 220\n";
        project.write("../tax.patch", patch);
        let task = stored(release, "task.json");
        let run = project.run(&[
            "audit",
            "../tax.patch",
            "--repo",
            ".",
            "--static-only",
            "--task",
            &task,
        ]);
        assert_eq!(run.status, 0, "{run:#?}");
    }
}

#[test]
fn a_stored_inventory_of_repositories_is_merged_whole() {
    for release in RELEASES {
        let merged = project(release).run(&[
            "merge",
            "--format",
            "json",
            &stored(release, "inventory.json"),
        ]);
        assert_keeps(&stored_json(release, "inventory.json"), &merged.json(), "");
        let merged = project(release).run(&[
            "merge",
            "--format",
            "json",
            &stored(release, "out/inventory.jsonl"),
        ]);
        assert_keeps(&stored_json(release, "inventory.json"), &merged.json(), "");
    }
}

#[test]
fn a_stored_inventory_of_files_limits_a_scan() {
    for release in RELEASES {
        let run = project(release).run(&[
            "--format",
            "json",
            "--inventory",
            &stored(release, "listed.json"),
        ]);
        assert_eq!(verdict(&run.json(), "test_total"), "checked");
        assert_eq!(verdict(&run.json(), "test_on_a_configured_path"), "absent");
    }
}
