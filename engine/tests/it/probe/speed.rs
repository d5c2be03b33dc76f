//! Switches, warm runners, lanes and the cache change no answer.

use std::fs;
use std::process::Stdio;

use serde_json::Value;

use super::{EXACT, FARE, entries, probe, results};
use crate::support::{Repository, Run};

fn outcomes(report: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {}: {}", it["line"], it["operator"], it["outcome"]);
    entries(report, "mutants").map(line).collect()
}

fn assert_switches_change_nothing(files: &[(&str, &str)]) {
    let repository = Repository::with(files);
    let switched = outcomes(&probe(&repository, &["--all"]).1);
    assert_eq!(switched, outcomes(&probe(&repository, &["--all", "--rewrite"]).1));
    for outcome in ["killed", "survived"] {
        assert!(switched.iter().any(|it| it.contains(outcome)), "{switched:?}");
    }
}

#[test]
fn switched_python_mutants_end_as_rewritten_ones() {
    let code =
        "STEP = 2\n\ndef fare(km):\n    if km < 0: return 0\n    km += STEP\n    return km\n";
    let tests = "from meter import fare\n\ndef test_exact():\n    assert fare(4) == 6\n";
    assert_switches_change_nothing(&[("meter.py", code), ("test_meter.py", tests)]);
}

#[test]
fn switched_go_mutants_end_as_rewritten_ones() {
    let code = "package meter\n\nconst step = 2\n\nfunc Fare(km int) int {\n\tif km < 0 {\n\t\treturn km / 1\n\t}\n\t\
                sum := km + step\n\treturn sum * 0 + sum\n}\n";
    let tests = "package meter\n\nimport \"testing\"\n\nfunc TestFare(t *testing.T) {\n\t\
                 if Fare(4) != 6 {\n\t\tt.Fail()\n\t}\n}\n";
    let module = "module meter\n\ngo 1.19\n";
    assert_switches_change_nothing(&[
        ("go.mod", module),
        ("meter.go", code),
        ("meter_test.go", tests),
    ]);
}

#[test]
fn switched_rust_mutants_end_as_rewritten_ones() {
    let code = "const STEP: i8 = 2;\npub fn fare(km: i8) -> i8 {\n    if km > 127 { return km; }\n    km + STEP\n}\n\
                #[test]\nfn exact() { assert_eq!(fare(4), 6); }\n";
    let manifest = "[package]\nname = \"meter\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    assert_switches_change_nothing(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
}

#[test]
fn switched_javascript_mutants_end_as_rewritten_ones() {
    let code = "const STEP = 2\nexports.fare = (km) => {\n  if (km < 0) return 0\n  km += STEP\n  return km\n}\n";
    let tests = "const assert = require('node:assert');\nconst { test } = require('node:test');\n\
                 test('exact', () => { assert.equal(require('./meter').fare(4), 6); });\n";
    assert_switches_change_nothing(&[
        ("package.json", "{}"),
        ("meter.js", code),
        ("meter.test.js", tests),
    ]);
}

#[test]
fn no_mutant_finds_the_memory_or_the_files_that_another_left() {
    let tests = "import os, meter\nseen = []\n\ndef test_first():\n    \
                 assert not seen and not os.path.exists('seen')\n    \
                 seen.append(open('seen', 'w'))\n    meter.fare(1)\n";
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", tests)]);
    for jobs in ["1", "2"] {
        let (_, report) = probe(&repository, &["--jobs", jobs, "--no-cache"]);
        assert_eq!(results(&report), ["test_first: stays-green"]);
    }
}

#[test]
fn tests_that_cannot_run_side_by_side_run_alone() {
    let repository = Repository::with(&[("meter.py", FARE)]);
    let tests = format!(
        "{EXACT}\ndef test_locks():\n    import fcntl, time\n    with open({:?}, 'w') as lock:\n        \
         fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)\n        time.sleep(0.1)\n    fare(0)\n",
        repository.outside("lock")
    );
    repository.write("test_meter.py", tests);
    let (_, together) = probe(&repository, &["--all", "--jobs", "3", "--no-cache"]);
    assert_eq!(results(&together), ["test_exact: goes-red", "test_locks: stays-green"]);
    assert_eq!(outcomes(&together), outcomes(&probe(&repository, &["--all"]).1));
}

/// A repository whose test logs each of its runs. The sixth kills the probe whose id is in `hold`.
fn logging() -> (Repository, impl Fn() -> usize) {
    let repository = Repository::with(&[("meter.py", FARE)]);
    let (log, hold) = (repository.outside("log"), repository.outside("hold"));
    let tests = format!(
        "import os\nfrom meter import fare\nfrom outside import WANTED\n\ndef test_exact():\n    \
         print(file=open({log:?}, 'a'), flush=True)\n    \
         if os.path.getsize({log:?}) == 6 and os.path.exists({hold:?}):\n        \
         os.kill(int(open({hold:?}).read()), 9)\n    assert fare(4) == WANTED\n"
    );
    repository.write("test_meter.py", tests);
    fs::create_dir(repository.outside("site")).unwrap();
    fs::write(repository.outside("site/outside.py"), "WANTED = 11\n").unwrap();
    (repository, move || fs::read(&log).map_or(0, |it| it.len()))
}

fn command(repository: &Repository, flags: &[&str]) -> std::process::Command {
    let mut command =
        repository.command(&[&["probe", "--all", "--format", "json"], flags].concat());
    command.env("PYTHONPATH", repository.outside("site"));
    command
}

#[test]
fn results_are_reused_only_while_all_that_they_depend_on_is_unchanged() {
    let (repository, runs) = logging();
    let report = |flags| Run::of(&mut command(&repository, flags)).json();
    let (first, whole) = (report(&[]), runs());
    assert_eq!((report(&[]), runs()), (first.clone(), whole));
    assert_eq!((report(&["--no-cache"]), runs()), (first, 2 * whole));

    repository.write("rates.txt", "a file that a test might read");
    assert_eq!(
        (results(&report(&[])), runs()),
        (vec!["test_exact: goes-red".to_owned()], 3 * whole)
    );
    fs::write(repository.outside("site/outside.py"), "WANTED = 111\n").unwrap();
    assert_eq!(results(&report(&[])), ["test_exact: not-run (failing)"]);
}

#[test]
fn a_killed_probe_resumes() {
    let (repository, runs) = logging();
    let mut goesred = command(&repository, &[]).stdout(Stdio::null()).spawn().unwrap();
    fs::write(repository.outside("hold"), goesred.id().to_string()).unwrap();
    assert_eq!(goesred.wait().unwrap().code(), None);

    let resumed = Run::of(&mut command(&repository, &[])).json();
    let until_resumed = runs();
    assert_eq!(resumed, Run::of(&mut command(&repository, &["--no-cache"])).json());
    // It repeats the first run, and the one that was killed.
    assert_eq!(until_resumed, (runs() - until_resumed) + 2);
}
