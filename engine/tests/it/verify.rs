//! Evidence that is bound to bytes: `verify` and `--inventory`.

use std::collections::BTreeMap;

use crate::history::{CHECKED, FAKE, assert_fits_schema, assert_refused};
use crate::support::{Repository, in_project, verdict};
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
    assert_refused(&verify("/tool/version", json!("99.0.0")), "upgrade goesred");
}

#[test]
fn an_edit_to_anything_that_can_be_derived_is_noticed() {
    let repository = Repository::with(&[("test_a.py", &format!("{CHECKED}{FAKE}"))]);
    let honest = repository.evidence();
    type Edit = fn(&mut Value);
    let edits: [(&str, Edit); 7] = [
        ("is `hollow`, and not `checked`", |it| {
            it["files"][0]["tests"][1]["verdict"] = "checked".into()
        }),
        ("differs in its findings", |it| it["files"][0]["tests"][1]["findings"] = json!([])),
        ("`test_fake` is left out", |it| {
            drop(it["files"][0]["tests"].as_array_mut().unwrap().pop())
        }),
        ("test_a.py is left out", |it| it["files"] = json!([])),
        ("other citations", |it| it["checks"][0]["evidence"][0]["line"] = 9.into()),
        ("another result", |it| {
            it["from_inventory"] = true.into();
            it["checks"][0]["assessment"] = "fail".into();
        }),
        ("differs in its findings", |it| {
            it.as_object_mut().unwrap().remove("tool");
            it["files"][0]["tests"][1]["findings"] = json!([]);
        }),
    ];
    for (fault, edit) in edits {
        let mut evidence = honest.clone();
        edit(&mut evidence);
        repository.write(STORED, evidence.to_string());
        let run = repository.run(&["verify", STORED]);
        assert!(run.status == 1 && run.stdout.contains(fault), "expected `{fault}` in {run:#?}");
    }
}

#[test]
fn evidence_made_with_a_given_baseline_holds_and_says_what_is_not_compared() {
    let repository = Repository::with(&[("test_a.py", FAKE)]);
    repository.run(&["--write-baseline"]);
    repository.run(&["--write-baseline", "--baseline", "../known.json"]);
    repository
        .write(STORED, repository.run(&["--baseline", "../known.json", "--format", "json"]).stdout);

    let run = repository.run(&["verify", STORED]);

    assert!(run.status == 0 && run.stdout.contains("not compared: which findings"), "{run:#?}");
}

/// The files that release 0.1.0 scanned, and what it printed.
fn of_first_release(name: &str) -> (Repository, Value) {
    let read = |name: &str| {
        std::fs::read_to_string(in_project("engine/tests/first_release").join(name)).unwrap()
    };
    let files: BTreeMap<String, String> = toml::from_str(&read("files.toml")).unwrap();
    let repository = Repository::with(&[]);
    files.iter().for_each(|(path, text)| repository.write(path, text));
    (repository, serde_json::from_str(&read(name)).unwrap())
}

#[test]
fn evidence_of_the_first_release_holds_and_says_what_is_not_compared() {
    for name in ["evidence.json", "check.json"] {
        let (repository, evidence) = of_first_release(name);
        repository.write(STORED, evidence.to_string());
        // That release passed over these, and this one does not.
        repository.write("shop/vendor/test_supplier.py", CHECKED);
        repository.write("test_ignored.py", CHECKED);
        repository.git(&["init"]);
        repository.git(&["add", "--force", "."]);

        let run = repository.run(&["verify", STORED]);

        assert!(run.status == 0 && run.stdout.contains("only release 0.1.0"), "{run:#?}");
        repository.write("tests/test_new.py", CHECKED);
        assert_eq!(repository.run(&["verify", STORED]).status, 1);
    }
}

#[test]
fn what_an_earlier_release_judged_otherwise_is_listed_and_what_none_could_is_a_fault() {
    let (repository, mut evidence) = of_first_release("evidence.json");
    let verify = |evidence: &Value| {
        repository.write(STORED, evidence.to_string());
        repository.run(&["verify", STORED])
    };

    evidence["files"][0]["tests"][0]["findings"] = json!([]);
    let lenient = verify(&evidence);
    assert!(lenient.status == 0 && lenient.stdout.contains("judged differently"), "{lenient:#?}");
    evidence["checks"][0]["strict_assessment"] = "pass".into();
    assert_eq!(verify(&evidence).status, 1);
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
    let verified = repository.run(&["verify", STORED]);
    assert!(
        verified.status == 0 && verified.stdout.contains("left out (1), such as tests/test_b.py")
    );
    repository.write(STORED, run.stdout.replace(r#"assessment": "fail"#, r#"assessment": "pass"#));
    assert_eq!(repository.run(&["verify", STORED]).status, 1);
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
    let unknown =
        repository.run(&["check", "--inventory", "../inventory.json", "--format", "json"]);
    repository.write(STORED, unknown.stdout);
    assert_eq!(repository.run(&["verify", STORED]).status, 0);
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
