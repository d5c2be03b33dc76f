//! `--fix`, `--diff`, and fixes in JSON and SARIF. `benchmark/cases/fixes` has each fix's result.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{Repository, Run, tests};

const FAULTY: &str =
    "test.only('sums', () => {\n  expect(total('é😀')).toBe(1);\n  total([]) === 0;\n});\n";
const SAFELY_FIXED: &str =
    "test('sums', () => {\n  expect(total('é😀')).toBe(1);\n  total([]) === 0;\n});\n";
const FIXED: &str =
    "test('sums', () => {\n  expect(total('é😀')).toBe(1);\n  expect(total([])).toBe(0);\n});\n";
const PATH: &str = "src/cart.test.js";

fn project() -> Repository {
    Repository::with(&[
        ("package.json", r#"{ "devDependencies": { "jest": "29" } }"#),
        (PATH, FAULTY),
    ])
}

fn contents(repository: &Repository, path: &str) -> String {
    fs::read_to_string(repository.root().join(path)).unwrap()
}

#[test]
fn only_safe_fixes_are_applied_unless_the_others_are_asked_for() {
    let repository = project();

    let safe = repository.run(&["--fix"]);
    assert_eq!((safe.status, &*contents(&repository, PATH)), (1, SAFELY_FIXED), "{safe:#?}");
    assert!(safe.stdout.contains("`goesred --fix --unsafe-fixes` mends up to 1 finding"));

    let all = repository.run(&["--fix", "--unsafe-fixes"]);
    assert_eq!((all.status, &*contents(&repository, PATH)), (0, FIXED), "{all:#?}");
    assert_eq!(all.stderr, "Fixed 1 finding in 1 file.\n");
}

#[test]
fn a_rule_or_a_path_narrows_what_is_fixed() {
    let repository = project();
    repository.write("other/till.test.js", FAULTY);

    repository.run(&["src", "--fix", "--unsafe-fixes", "--rule", "focused-test"]);

    assert_eq!(contents(&repository, PATH), SAFELY_FIXED);
    assert_eq!(contents(&repository, "other/till.test.js"), FAULTY);
}

#[test]
fn a_diff_writes_nothing_and_git_can_apply_it() {
    let repository = project();
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n").replace("  ", "\t"));
    repository.write(PATH, saved(FAULTY));

    let run = repository.run(&["--diff", "--fix", "--unsafe-fixes"]);

    assert_eq!((run.status, contents(&repository, PATH)), (1, saved(FAULTY)));
    fs::write(repository.outside("patch"), &run.stdout).unwrap();
    let mut git = Command::new("git");
    let applied = Run::of(git.args(["apply", "../patch"]).current_dir(repository.root()));
    assert_eq!(contents(&repository, PATH), saved(FIXED), "{applied:#?}");
    assert_eq!(repository.run(&["--diff", "--unsafe-fixes"]).status, 0);
}

#[test]
fn a_file_keeps_its_encoding_and_its_line_ends() {
    let before = "def test_a():\n    name = '😀'; total(name) == 1\n\n\ndef test_b():\n    try:\n        total(None)\n    except TypeError as error:\n        assert error.args == ()";
    let after = before.replace("; total", "; assert total")
        + "\n    else:\n        raise AssertionError(\"expected an exception\")";
    let savers: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| [b"# caf\xe9 in Latin-1\n", text.as_bytes()].concat(),
    ];
    for save in savers {
        let repository = Repository::with(&[]);
        repository.write("test_a.py", save(before));

        repository.run(&["--fix", "--unsafe-fixes"]);

        assert_eq!(fs::read(repository.root().join("test_a.py")).unwrap(), save(&after));
    }
}

#[cfg(unix)]
#[test]
fn links_and_read_only_files_are_left_alone_and_modes_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let repository = project();
    let at = |path: &str| repository.root().join(path);
    fs::write(repository.outside("far.test.js"), FAULTY).unwrap();
    symlink(repository.outside("far.test.js"), at("soft.test.js")).unwrap();
    fs::hard_link(repository.outside("far.test.js"), at("hard.test.js")).unwrap();
    repository.write("locked.test.js", FAULTY);
    fs::set_permissions(at("locked.test.js"), PermissionsExt::from_mode(0o444)).unwrap();
    fs::set_permissions(at(PATH), PermissionsExt::from_mode(0o750)).unwrap();

    let (whole, named) = (repository.run(&["--fix"]), repository.run(&["--fix", "soft.test.js"]));

    assert_eq!((whole.status, named.status), (2, 2));
    for words in ["hard.test.js: it is a hard link", "locked.test.js: it is read-only"] {
        assert!(whole.stderr.contains(words), "{whole:#?}");
    }
    for path in ["soft.test.js", "hard.test.js", "locked.test.js"] {
        assert_eq!(contents(&repository, path), FAULTY);
    }
    assert_eq!(contents(&repository, PATH), SAFELY_FIXED);
    assert_eq!(fs::metadata(at(PATH)).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn json_and_sarif_hold_the_edits_and_the_evidence_verifies() {
    let repository = project();

    let run = repository.run(&["--format", "json"]);
    let sarif = repository.run(&["--format", "sarif"]).json();

    let evidence = run.json();
    let findings = &tests(&evidence).next().unwrap()["findings"];
    let edit = json!({ "line": 1, "column": 5, "end_line": 1, "end_column": 10, "text": "" });
    assert_eq!(findings[0]["fix"]["edits"], json!([edit]));
    assert_eq!([&findings[0]["fix"]["is_safe"], &findings[1]["fix"]["is_safe"]], [true, false]);
    let change = &sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0];
    assert_eq!(change["artifactLocation"]["uri"], PATH);
    assert_eq!(change["replacements"][0]["deletedRegion"]["endColumn"], 10);
    for (stored, status) in [(run.stdout.clone(), 0), (run.stdout.replace(").toBe(", ").f("), 1)] {
        fs::write(repository.outside("evidence.json"), stored).unwrap();
        assert_eq!(repository.run(&["verify", "../evidence.json"]).status, status);
    }
}

#[test]
fn a_fix_that_would_bring_another_finding_is_not_offered() {
    let twice = "def test_a():\n    total([])\n    assert True\n\n\ndef test_a():\n    assert total([]) == 0\n";

    let evidence = Repository::with(&[("test_a.py", twice)]).evidence();

    let finding = &tests(&evidence).next().unwrap()["findings"][0];
    assert_eq!((&finding["rule"], finding.get("fix")), (&json!("shadowed-test"), None));
}
