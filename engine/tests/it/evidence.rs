//! The evidence document: its schema, its digests, and that it depends on nothing but the bytes.

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Repository, cases, in_project, verdict};
use serde_json::Value;
use sha2::{Digest, Sha256};

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Every case, each in a folder of its own.
fn all_cases() -> Repository {
    let repository = Repository::with(&[]);
    for (number, files) in cases().values().enumerate() {
        files
            .iter()
            .for_each(|(path, text)| repository.write(&format!("case{number}/{path}"), text));
    }
    repository
}

fn with_helper() -> Repository {
    Repository::with(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("cart.py", "def total(prices):\n    return sum(prices)\n"),
        ("tests/support.py", "def costs(got, want):\n    assert got == want\n"),
        (
            "tests/test_cart.py",
            "from support import costs\n\ndef test_total():\n    costs(total([1]), 1)\n",
        ),
    ])
}

#[test]
fn the_committed_schemas_are_current() {
    let repository = Repository::with(&[]);
    for entry in fs::read_dir(in_project("engine/schema")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_current =
            repository.run(&["schema", name]).stdout == fs::read_to_string(&path).unwrap();
        assert!(is_current, "run `goesred schema {name} > engine/schema/{name}.json`");
    }
}

#[test]
fn real_output_is_valid_against_its_schema() {
    let repository = all_cases();
    for (command, schema) in [("scan", "evidence"), ("check", "check"), ("list", "list")] {
        let schema =
            fs::read_to_string(in_project(&format!("engine/schema/{schema}.json"))).unwrap();
        let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
        let document = repository.run(&[command, "--format", "json"]).json();
        let errors: Vec<String> =
            validator.iter_errors(&document).map(|it| it.to_string()).collect();
        assert_eq!(errors, Vec::<String>::new(), "{command}");
    }
}

#[test]
fn threads_place_and_cache_do_not_change_a_byte() {
    let (here, elsewhere) = (all_cases(), all_cases());
    let expected = here.run(&["--format", "json", "--no-cache", "--threads", "1"]).stdout;
    let root = elsewhere.root();
    let from_afar = ["scan", root.to_str().unwrap(), "--format", "json", "--threads", "2"];
    assert!(here.run(&from_afar).stdout == expected, "cold, on two threads, from another folder");
    assert!(here.run(&from_afar).stdout == expected, "warm");
}

#[test]
fn the_library_gives_what_the_command_prints() {
    let repository = with_helper();
    let evidence = goesred::scan(&[repository.root()], &goesred::Options::default()).unwrap();
    assert_eq!(
        serde_json::from_value::<goesred::Evidence>(repository.evidence()).unwrap(),
        evidence
    );
}

#[test]
fn the_digests_are_those_of_the_bytes() {
    let repository = with_helper();
    let evidence = repository.evidence();
    let digest = |path: &str| sha256(fs::read(repository.root().join(path)).unwrap());
    assert_eq!(evidence["files"][0]["sha256"], digest("tests/test_cart.py"));
    let paths = ["cart.py", "pyproject.toml", "tests/support.py", "tests/test_cart.py"];
    let listing: String = paths.iter().map(|path| format!("{}  {path}\n", digest(path))).collect();
    assert_eq!(evidence["inventory_digest"], format!("sha256:{}", sha256(listing)));
}

#[test]
fn a_warm_scan_follows_every_edit_to_a_helper_or_the_configuration() {
    let repository = with_helper();
    let mut digests = Vec::new();
    let mut expect = |expected: &str| {
        let warm = repository.evidence();
        assert_eq!(warm, repository.run(&["--format", "json", "--no-cache"]).json());
        assert_eq!(verdict(&warm, "test_total"), expected);
        assert!(!digests.contains(&warm["inventory_digest"]));
        digests.push(warm["inventory_digest"].clone());
    };
    expect("checked");
    repository.write("tests/support.py", "def costs(got, want):\n    print(got)\n");
    expect("hollow");
    repository.write("pytest.ini", "[pytest]\npython_files = spec_*.py\n");
    expect("uncollected");
    repository.remove("pytest.ini");
    repository.remove("tests/support.py");
    repository
        .write("tests/support/__init__.py", "def costs(got, want):\n    assert got == want\n");
    expect("checked");
}

#[test]
fn a_damaged_cache_or_a_second_run_changes_nothing() {
    let repository = with_helper();
    let expected = repository.evidence();
    let list = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let entries: Vec<_> = list(repository.outside("cache/facts")).flat_map(list).collect();
    assert!(!entries.is_empty());
    for entry in entries {
        let mut bytes = fs::read(&entry).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(entry, bytes).unwrap();
    }
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(repository.evidence(), expected));
        }
    });
}

#[test]
fn no_cache_writes_nothing_and_nor_does_a_cache_inside_the_tree() {
    let repository = with_helper();
    repository.run(&["--no-cache"]);
    repository.run(&["--cache-dir", "inside"]);
    assert!(!repository.outside("cache").exists() && !repository.root().join("inside").exists());
}

#[test]
fn a_file_alone_is_judged_as_in_its_whole_project() {
    let verdicts = |evidence: &Value, path: &str| -> BTreeMap<String, Value> {
        let files =
            evidence["files"].as_array().unwrap().iter().filter(|file| file["path"] == path);
        let tests = files.flat_map(|file| file["tests"].as_array().unwrap());
        tests
            .map(|test| (format!("{} {}", test["line"], test["name"]), test["verdict"].clone()))
            .collect()
    };
    for (case, files) in cases() {
        let repository = Repository::with(&[(".git/HEAD", "")]);
        files.iter().for_each(|(path, text)| repository.write(path, text));
        let whole = repository.evidence();
        for file in whole["files"].as_array().unwrap() {
            let path = file["path"].as_str().unwrap();
            let alone = repository.run(&["scan", path, "--format", "json"]).json();
            assert_eq!(
                verdicts(&alone, path),
                verdicts(&whole, path),
                "{}: {path}",
                case.display()
            );
        }
    }
}
