//! Switches, warm runners, lanes and the cache change no answer.

use std::fs;
use std::process::Stdio;

use super::{EXACT, FARE, allow_outside, eventually, outcomes, probe, results};
use crate::support::{Repository, Run};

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
    let code = "STEP = 2\n\ndef fare(km):\n    if km < 0 or km > 99: return 0\n    km += STEP\n    fare.last = km\n    abs(km)\n    return km\n";
    let tests = "from meter import fare\n\ndef test_exact():\n    assert fare(4) == 6\n";
    assert_switches_change_nothing(&[("meter.py", code), ("test_meter.py", tests)]);
}

#[test]
fn switched_go_mutants_end_as_rewritten_ones() {
    let code = "package meter\n\nconst step = 2\n\nfunc Fare(km int) int {\n\tif km < 0 || km > 99 {\n\t\treturn km / 1\n\t}\n\tseen := map[int]int{}\n\tseen[km] = km\n\tdelete(seen, km)\n\t\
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
    let code = "const STEP: i8 = 2;\nfn fare_of_nothing() {}\npub fn fare(km: i8) -> i8 {\n    if km > 127 && km != 9 { return km; }\n    fare_of_nothing();\n    km + STEP\n}\n\
                #[test]\nfn exact() { assert_eq!(fare(4), 6); }\n";
    let manifest = "[package]\nname = \"meter\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    assert_switches_change_nothing(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
}

#[test]
fn switched_javascript_mutants_end_as_rewritten_ones() {
    let code = "const STEP = 2\nexports.fare = (km) => {\n  if (km < 0 || km > 99) return 0\n  km += STEP\n  exports.last = km\n  Math.abs(km)\n  return km\n}\n";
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
        assert_eq!(results(&report), ["test_first: undecided (expects-nothing)"]);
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
    let allowed = allow_outside(&repository);
    let (_, together) = probe(&repository, &["--all", "--jobs", "3", "--no-cache", &allowed]);
    assert_eq!(results(&together), ["test_exact: goes-red", "test_locks: stays-green"]);
    assert_eq!(
        outcomes(&together),
        outcomes(&probe(&repository, &["--all", "--jobs=1", &allowed]).1)
    );
}

/// A repository whose test logs each of its runs. The run with the number `stalled` waits.
fn logging(stalled: usize) -> (Repository, impl Fn() -> usize) {
    let repository = Repository::with(&[("meter.py", FARE), ("README.md", "Fares.")]);
    let log = repository.outside("log");
    let tests = format!(
        "import time\nfrom meter import fare\nfrom outside import WANTED\n\ndef test_exact():\n    \
         log = open({log:?}, 'a')\n    print(file=log, flush=True)\n    \
         while log.tell() == {stalled}:\n        time.sleep(1)\n    assert fare(4) == WANTED\n"
    );
    repository.write("test_meter.py", tests);
    fs::create_dir(repository.outside("site")).unwrap();
    fs::write(repository.outside("site/outside.py"), "WANTED = 11\n").unwrap();
    (repository, move || fs::read(&log).map_or(0, |it| it.len()))
}

fn command(repository: &Repository, flags: &[&str]) -> std::process::Command {
    let mut command = repository.command(
        &[&["probe", "--all", "--format=json", "--jobs=1", &allow_outside(repository)], flags]
            .concat(),
    );
    command.env("PYTHONPATH", repository.outside("site"));
    command
}

#[test]
fn results_are_reused_only_while_all_that_they_depend_on_is_unchanged() {
    let (repository, runs) = logging(0);
    let report = |flags| Run::of(&mut command(&repository, flags)).json();
    let (first, whole) = (report(&[]), runs());
    assert_eq!((report(&[]), runs()), (first.clone(), whole));
    assert_eq!((report(&["--no-cache"]), runs()), (first, 2 * whole));

    // No run read this file or this variable.
    repository.write("README.md", "Fares, and how they are worked out.");
    let in_another_job = Run::of(command(&repository, &[]).env("GITHUB_RUN_ID", "2")).json();
    assert_eq!(
        (results(&in_another_job), runs()),
        (vec!["test_exact: goes-red".to_owned()], 2 * whole)
    );

    repository.write("meter.py", format!("{FARE}# An edit.\n"));
    assert_eq!(
        (results(&report(&[])), runs()),
        (vec!["test_exact: goes-red".to_owned()], 3 * whole)
    );
    fs::write(repository.outside("site/outside.py"), "WANTED = 111\n").unwrap();
    assert_eq!(results(&report(&[])), ["test_exact: not-run (failing)"]);
}

#[test]
fn a_killed_probe_resumes() {
    let (repository, runs) = logging(6);
    let mut goesred = command(&repository, &[]).stdout(Stdio::null()).spawn().unwrap();
    assert!(eventually(|| runs() >= 6));
    goesred.kill().unwrap();
    goesred.wait().unwrap();

    let resumed = Run::of(&mut command(&repository, &[])).json();
    let until_resumed = runs();
    assert_eq!(resumed, Run::of(&mut command(&repository, &["--no-cache"])).json());
    // It repeats the first run, and the one that was killed unless that timed out first.
    assert!(until_resumed <= (runs() - until_resumed) + 2, "{until_resumed} of {}", runs());
}

#[test]
fn a_result_is_forgotten_when_a_file_that_was_looked_for_appears() {
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", EXACT)]);
    let tool = repository.outside("tool");
    let skip = format!("@pytest.mark.skipif(not os.path.exists({tool:?}), reason='no tool')\ndef");
    repository.write("test_tool.py", format!("import os, pytest\n{}", EXACT.replace("def", &skip)));
    assert_eq!(results(&probe(&repository, &[]).1)[1], "test_exact: not-run (skipped)");

    fs::write(tool, "").unwrap();
    assert_eq!(results(&probe(&repository, &[]).1)[1], "test_exact: goes-red");
}

#[test]
fn the_cache_prunes_only_its_own_files() {
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", EXACT)]);
    let folder = repository.outside("cache/probe");
    fs::create_dir_all(&folder).unwrap();
    for number in 0..100 {
        fs::write(folder.join(format!("reading{number}.csv")), "").unwrap();
    }
    probe(&repository, &[]);
    assert!((0..100).all(|number| folder.join(format!("reading{number}.csv")).exists()));
}

#[test]
fn a_probe_that_found_a_fake_is_remembered_too() {
    let (repository, runs) = logging(0);
    repository.write("test_fake.py", "def test_fake():\n    assert sorted([2, 1]) == [1, 2]\n");
    let report = || Run::of(&mut command(&repository, &[])).json();
    let (first, whole) = (report(), runs());
    assert_eq!((report(), runs()), (first, whole));
}
