//! Evidence that is bound to bytes: `verify` and `--inventory`.

use crate::history::{CHECKED, FAKE, assert_fits_schema, assert_refused};
use crate::support::{Repository, verdict};
use serde_json::{Value, json};

const STORED: &str = "../stored.json";

#[test]
fn evidence_holds_until_a_file_is_changed_added_or_removed() {
    for command in [&["scan"][..], &["check", "--strict"]] {
        let repository =
            Repository::with(&[("test_a.py", FAKE), ("test_b.py", FAKE), ("cart.py", "")]);
        repository.write(STORED, repository.run(&[command, &["--format", "json"]].concat()).stdout);
        repository.write("notes.txt", "Nothing depends on this.");
        assert_eq!(repository.run(&["verify", STORED]).status, 0);

        repository.write("test_a.py", CHECKED);
        repository.remove("test_b.py");
        repository.write("goesred.toml", "");
        repository.write("tests/test_c.py", CHECKED);
        let run = repository.run(&["verify", STORED, ".", "--format", "json"]);

        let result = run.json();
        let lists = json!([["test_a.py"], ["goesred.toml", "tests/test_c.py"], ["test_b.py"]]);
        assert_eq!(
            (run.status, json!([result["changed"], result["added"], result["removed"]])),
            (1, lists)
        );
        assert_fits_schema("verify", &result);
    }
}

#[test]
fn the_evidence_of_a_part_holds_whatever_happens_elsewhere() {
    let repository = Repository::with(&[("pyproject.toml", ""), ("tests/test_a.py", CHECKED)]);
    for (index, (part, folder)) in
        [("tests", "tests"), ("tests/test_a.py", ".")].into_iter().enumerate()
    {
        repository.write(STORED, repository.run(&["scan", part, "--format", "json"]).stdout);
        repository.write(&format!("cart{index}.py"), "");
        let run = repository.run(&["verify", STORED, folder]);
        assert_eq!(run.status, 0, "{run:#?}");
    }
}

#[test]
fn edited_evidence_does_not_hold_and_newer_evidence_is_refused() {
    let repository = Repository::with(&[("cart.py", "")]);
    let verify = |pointer: &str, value: Value| {
        let mut evidence = repository.evidence();
        *evidence.pointer_mut(pointer).unwrap() = value;
        repository.write(STORED, evidence.to_string());
        repository.run(&["verify", STORED])
    };

    assert!(verify("/checks/0/assessment", json!("pass")).stdout.contains("another result"));
    assert!(verify("/inventory", json!([])).stdout.contains("was edited"));
    assert_refused(&verify("/schema", json!("goesred.evidence/2")), "upgrade goesred");
}

/// Writes an inventory of these files as they are now.
fn list(repository: &Repository, paths: &[&str]) {
    let evidence = repository.evidence();
    let listed = evidence["inventory"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| paths.iter().any(|path| it["path"] == *path));
    let files = listed.map(|it| {
        let size = repository.root().join(it["path"].as_str().unwrap()).metadata().unwrap().len();
        json!({ "path": it["path"], "size": size, "sha256": it["sha256"] })
    });
    repository.write("../inventory.json", json!({ "files": files.collect::<Value>() }).to_string());
}

#[test]
fn only_the_listed_files_are_read() {
    let repository = Repository::with(&[("tests/test_a.py", FAKE), ("tests/test_b.py", CHECKED)]);
    list(&repository, &["tests/test_a.py"]);

    let run = repository.run(&["--inventory", "../inventory.json", "--format", "json"]);

    assert_eq!(
        (verdict(&run.json(), "test_fake"), verdict(&run.json(), "test_total")),
        ("hollow", "absent")
    );
    repository.write(STORED, &run.stdout);
    assert_eq!(repository.run(&["verify", STORED]).status, 0);
}

#[test]
fn a_file_whose_bytes_differ_or_are_gone_is_never_evidence() {
    let repository = Repository::with(&[("tests/test_a.py", CHECKED)]);
    list(&repository, &["tests/test_a.py"]);
    let check = || repository.run(&["check", "--inventory", "../inventory.json"]);
    assert_eq!(check().status, 0);

    repository.write("tests/test_a.py", CHECKED.replace('3', "4"));
    assert!(check().stdout.contains("its bytes differ") && check().stdout.contains("unknown"));
    repository.remove("tests/test_a.py");
    assert_eq!(check().status, 2);
}

#[test]
fn a_broken_inventory_is_refused() {
    let repository = Repository::with(&[]);
    let entry = |path: &str, sha256: &str| json!({ "files": [{ "path": path, "size": 0, "sha256": sha256 }] });
    for (inventory, cause) in [
        (json!({}), "`files`"),
        (entry("../test_a.py", &"0".repeat(64)), "not a path inside"),
        (entry("test_a.py", "abc"), "64 hexadecimal digits"),
    ] {
        repository.write("../inventory.json", inventory.to_string());
        assert_refused(&repository.run(&["check", "--inventory", "../inventory.json"]), cause);
    }
}
