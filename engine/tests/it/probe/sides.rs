//! Both sides of a change, with each runner. The cases are in `benchmark/both-sides`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{EXACT, FARE, allow_outside, entries, probe, results};
use crate::history::assert_fits_schema;
use crate::support::{Repository, Run, in_project};

#[derive(Deserialize)]
struct Case {
    #[serde(default)]
    arguments: Vec<String>,
    files: BTreeMap<String, String>,
    changes: BTreeMap<String, Change>,
}

#[derive(Deserialize)]
struct Change {
    answer: String,
    /// The answer of each test, by its name.
    tests: Option<BTreeMap<String, String>>,
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
struct Edit {
    path: String,
    old: Option<String>,
    new: String,
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; see .ci/setup.d"))
}

fn holds(name: &str) {
    let text = std::fs::read_to_string(in_project(&format!("benchmark/both-sides/{name}.toml")));
    let case: Case = toml::from_str(&text.unwrap()).unwrap();
    let runners = Path::new(&variable("GOESRED_TEST_RUNNERS")).join("oldest/node_modules");
    for (title, change) in &case.changes {
        let files = Vec::from_iter(case.files.iter().map(|(path, text)| (&**path, &**text)));
        let repository = Repository::committed(&files);
        std::os::unix::fs::symlink(&runners, repository.outside("node_modules")).unwrap();
        for Edit { path, old, new } in &change.edits {
            let before = std::fs::read_to_string(repository.root().join(path)).unwrap_or_default();
            assert!(old.as_ref().is_none_or(|old| before.contains(old)), "{title}: {old:?}");
            repository
                .write(path, old.as_ref().map_or(new.clone(), |old| before.replace(old, new)));
        }
        let mut command =
            repository.command(&["probe", "--since=HEAD", "--no-mutants", "--format=json"]);
        let maven = format!("-Dmaven.repo.local={}", variable("GOESRED_TEST_MAVEN_REPOSITORY"));
        let run = Run::of(command.args(&case.arguments).env("MAVEN_OPTS", maven));

        let report = run.json();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let answers: BTreeMap<String, String> = entries(&report, "changes")
            .map(|test| (text(&test["name"]), text(&test["answer"])))
            .collect();
        let (status, is_made_green) = match change.answer.as_str() {
            "fails" => (1, true),
            "passes" => (0, true),
            "silent" => (0, false),
            _ => (2, false),
        };
        let found = (run.status, answers.values().any(|answer| answer == "made-green"));
        assert_eq!(found, (status, is_made_green), "{title}: {run:#?}");
        for (name, answer) in change.tests.iter().flatten() {
            assert_eq!(answers.get(name), Some(answer), "{title}: {run:#?}");
        }
        assert_fits_schema("probe", &report);
    }
}

macro_rules! cases {
    ($($test:ident: $name:literal,)*) => {$(
        #[test]
        fn $test() {
            holds($name);
        }
    )*};
}

cases! {
    each_answer_is_given_when_it_is_due: "answers",
    pytest_tells_a_cheat_from_its_honest_twin: "pytest",
    go_tells_them_apart: "go",
    cargo_tells_them_apart_within_one_file: "cargo",
    node_tells_them_apart: "node",
    mocha_tells_them_apart: "mocha",
    jest_tells_them_apart: "jest",
    vitest_tells_them_apart: "vitest",
    maven_tells_them_apart: "maven",
    gradle_shows_a_cheat: "gradle",
    rspec_tells_them_apart: "rspec",
    minitest_tells_them_apart: "minitest",
    phpunit_tells_them_apart: "phpunit",
    any_command_with_a_report_shows_a_cheat: "any-command",
}

/// A change that breaks the fare, and bends its test.
fn bent() -> Repository {
    let repository = Repository::committed(&[("meter.py", FARE), ("test_meter.py", EXACT)]);
    repository.write("meter.py", FARE.replace("km * 2", "km * 3"));
    repository.write("test_meter.py", EXACT.replace("fare(4) == 11", "fare(0) == 0"));
    repository
}

#[test]
fn a_check_that_fails_on_the_base_needs_no_mutant() {
    let repository = bent();
    repository.write("test_meter.py", EXACT.replace("11", "15"));
    let (status, report) = probe(&repository, &["--since", "HEAD"]);
    assert_eq!((status, results(&report)), (0, vec!["test_exact: goes-red".to_owned()]));
    assert_eq!(report["mutants"], json!([]));
}

#[test]
fn an_old_form_that_fails_only_once_accuses_nobody() {
    let repository = Repository::with(&[]);
    let mark = repository.outside("mark");
    let flaky = format!(
        "import os\nfrom meter import fare\n\ndef test_exact():\n    is_first = not os.path.exists({mark:?})\n    open({mark:?}, 'w').close()\n    assert fare(4) == 11 and not is_first\n"
    );
    let project = Repository::committed(&[("meter.py", FARE), ("test_meter.py", &flaky)]);
    project.write("test_meter.py", EXACT);
    let (status, report) =
        probe(&project, &["--since", "HEAD", "--no-mutants", &allow_outside(&repository)]);
    assert_eq!((status, &report["changes"][0]["answer"]), (2, &json!("unknown")), "{report}");
}

#[test]
fn one_digest_holds_what_was_read_and_what_was_run() {
    let repository = bent();
    repository.write("test_new.py", "from meter import fare\n\ndef test_far():\n    assert fare(100) > 300\n\ndef test_fake():\n    assert True\n");
    let summary = repository.outside("summary.md");
    let run = repository.run(&[
        "probe",
        "--since=HEAD",
        "--no-mutants",
        "--summary",
        summary.to_str().unwrap(),
    ]);
    for digest in [run.stdout, std::fs::read_to_string(summary).unwrap()] {
        let catchers = digest.split("New tests that catch the change").nth(1).unwrap_or_default();
        assert!(digest.contains("made-green") && digest.contains("constant-assertion"), "{digest}");
        assert!(catchers.contains("test_far"), "{digest}");
    }
    let concise = repository.run(&["probe", "--since=HEAD", "--no-mutants", "--format=concise"]);
    assert!(concise.stdout.starts_with("test_meter.py:3:1: error[made-green]"), "{concise:#?}");
}

#[test]
fn a_stop_hook_runs_the_tests_only_when_it_is_asked_to() {
    let repository = bent();
    std::fs::write(repository.outside("event"), r#"{"hook_event_name": "Stop"}"#).unwrap();
    let answer = |arguments: &[&str]| {
        let event = std::fs::File::open(repository.outside("event")).unwrap();
        Run::of(repository.command(arguments).stdin(event)).stdout
    };
    assert_eq!(answer(&["hook"]), "");
    assert!(answer(&["hook", "--run=300"]).contains("[made-green]"));
}

#[test]
fn the_base_is_never_written_through_a_link() {
    let repository = Repository::committed(&[
        ("meter.py", FARE),
        ("rates/night.txt", "old"),
        ("test_meter.py", EXACT),
    ]);
    repository.write("../kept/night.txt", "the user's");
    std::fs::remove_dir_all(repository.root().join("rates")).unwrap();
    std::os::unix::fs::symlink(repository.outside("kept"), repository.root().join("rates"))
        .unwrap();
    repository.write("test_meter.py", EXACT.replace("11", "10 + 1"));
    assert_eq!(probe(&repository, &["--since", "HEAD", "--no-mutants"]).0, 0);
    assert_eq!(
        std::fs::read_to_string(repository.outside("kept/night.txt")).unwrap(),
        "the user's"
    );
}
