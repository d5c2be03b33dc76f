//! What would make a probe lie, or do harm.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use super::{EXACT, FARE, allow_outside, eventually, outcome, probe, results};
use crate::support::{Repository, Run};

#[test]
fn the_copy_runs_despite_an_editable_install_and_stale_bytecode() {
    let repository = Repository::with(&[("lib/meter.py", FARE), ("tests/test_meter.py", EXACT)]);
    let library = repository.root().join("lib");
    // Such bytecode is loaded whatever its source says.
    let compile = ["-m", "compileall", "--invalidation-mode", "unchecked-hash"];
    assert_eq!(
        Run::of(std::process::Command::new("python3").args(compile).arg(&library)).status,
        0
    );
    let finder = format!(
        "import sys\nfrom importlib.machinery import PathFinder\n\nclass Editable:\n    \
         def find_spec(name, *_):\n        return PathFinder.find_spec(name, [{library:?}])\n\n\
         sys.meta_path.append(Editable)\n"
    );
    fs::create_dir(repository.outside("site")).unwrap();
    fs::write(repository.outside("site/sitecustomize.py"), finder).unwrap();

    for path in [library, repository.outside("site")] {
        let run =
            Run::of(repository.command(&["probe", "--format", "json"]).env("PYTHONPATH", path));
        assert_eq!(results(&run.json()), ["test_exact: goes-red"]);
    }
}

#[test]
fn a_mutant_that_does_not_import_is_no_kill_and_import_time_code_is_reached() {
    let code = "def rate():\n    return 2\n\nRATE = rate() + 1\n";
    let tests = "import meter\n\ndef test_rate():\n    assert meter.RATE == 3\n";
    let repository = Repository::with(&[("meter.py", code), ("test_meter.py", tests)]);
    let (_, report) = probe(&repository, &["--all"]);
    assert_eq!(results(&report), ["test_rate: goes-red"]);
    assert_eq!(outcome(&report, 1, "empty-body"), "unviable");
    assert_eq!(outcome(&report, 2, "bump-int"), "killed");
}

#[test]
fn reading_the_source_flakiness_and_the_products_own_asserts_earn_nothing() {
    let repository = Repository::with(&[]);
    let code = format!("{FARE}\ndef audit():\n    assert fare(0) == 0\n");
    let tests = format!(
        r#"
import inspect, pathlib
import meter

def test_text():
    assert "km * 2" in inspect.getsource(meter.fare)

def test_flaky():
    failures = pathlib.Path({:?})
    if meter.fare(1) != 5 and not failures.read_text():
        failures.write_text("one")
        assert False

def test_audit():
    meter.audit()
"#,
        repository.outside("failures")
    );
    fs::write(repository.outside("failures"), "").unwrap();
    repository.write("meter.py", code);
    repository.write("test_meter.py", tests);
    assert_eq!(
        results(&probe(&repository, &[&allow_outside(&repository)]).1),
        [
            "test_text: stays-green (reads-source)",
            "test_flaky: not-run (flaky)",
            "test_audit: crash-only"
        ]
    );
}

#[test]
fn a_test_that_does_not_run_on_a_mutant_has_not_passed_on_it() {
    let tests = "import pytest, meter\n\ndef test_ready():\n    if meter.ready() is not True:\n        pytest.skip()\n";
    let code = "def ready():\n    return True\n";
    let repository = Repository::with(&[("meter.py", code), ("test_meter.py", tests)]);
    let (status, report) = probe(&repository, &["--all"]);
    assert_eq!(
        (status, results(&report)),
        (2, vec!["test_ready: undecided (no-viable-mutant)".to_owned()])
    );
    assert_eq!(outcome(&report, 2, "flip-bool"), "not-tried");
}

#[test]
fn mutants_that_loop_exit_or_eat_memory_cost_only_their_own_test() {
    let code = "import os\n\ndef wait():\n    while False:\n        pass\n\n\
                def leave():\n    if False:\n        os._exit(0)\n\n\
                def hoard():\n    if False:\n        bytes(5 << 30)\n";
    let tests = "import meter\n\ndef test_waits():\n    meter.wait()\n\n\
                 def test_leaves():\n    meter.leave()\n\ndef test_hoards():\n    meter.hoard()\n";
    let repository = Repository::with(&[("meter.py", code), ("test_meter.py", tests)]);
    let (_, report) = probe(&repository, &[]);
    assert_eq!(
        results(&report),
        ["test_waits: crash-only", "test_leaves: crash-only", "test_hoards: crash-only"]
    );
    assert_eq!(outcome(&report, 4, "negate-condition"), "timeout");
    assert_eq!(report["tests"][2]["detail"], "MemoryError");
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_probe_leaves_no_process_no_copy_and_no_change() {
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let repository = Repository::with(&[("meter.py", FARE)]);
        let (note, temporary) = (repository.outside("child"), repository.outside("tmp"));
        let tests = format!(
            "import pathlib, subprocess\nfrom meter import fare\n\ndef test_hangs():\n    \
             if fare(4) != 11:\n        \
             child = subprocess.Popen(['sleep', '300'], start_new_session=True)\n        \
             pathlib.Path({note:?}).write_text(str(child.pid))\n        child.wait()\n"
        );
        repository.write("test_meter.py", tests);
        fs::create_dir(&temporary).unwrap();
        let mut command = repository.command(&["probe", &allow_outside(&repository)]);
        let mut goesred = command.env("TMPDIR", &temporary).stdout(Stdio::null()).spawn().unwrap();
        let child = || fs::read_to_string(&note).unwrap_or_default();
        assert!(eventually(|| !child().is_empty()), "a mutant makes the test hang");

        // SAFETY: the process is this test's own child.
        unsafe { libc::kill(goesred.id() as i32, signal) };
        goesred.wait().unwrap();
        assert!(eventually(|| !Path::new("/proc").join(child()).exists()));
        assert!(eventually(|| fs::read_dir(&temporary).unwrap().next().is_none()));
        assert_eq!(fs::read_to_string(repository.root().join("meter.py")).unwrap(), FARE);
        assert_eq!(fs::read_dir(repository.root()).unwrap().count(), 2);
    }
}
