//! Each id selects its own test, and no other, in the real runner.

use std::process::Command;

use crate::support::{Repository, Run};

/// Runs each id by itself. `select` gives the runner's command, whose output must hold `proof`.
fn assert_ids(
    files: &[(&str, &str)],
    expected: &[&str],
    select: fn(&str) -> Vec<String>,
    proof: fn(&str) -> String,
) {
    let repository = Repository::with(files);
    let evidence = repository.evidence();
    let ids = crate::support::tests(&evidence).flat_map(|test| test["ids"].as_array().unwrap());
    let mut ids: Vec<&str> = ids.map(|id| id.as_str().unwrap()).collect();
    ids.sort_unstable();
    assert_eq!(ids, expected);
    for id in ids {
        let words = select(id);
        let run = Run::of(Command::new(&words[0]).args(&words[1..]).current_dir(repository.root()));
        assert!(run.status == 0 && run.stdout.contains(&proof(id)), "{id}: {run:#?}");
    }
}

fn words(command: &str) -> Vec<String> {
    command.split(' ').map(String::from).collect()
}

#[test]
fn pytest_selects_by_id() {
    let module = "\
import unittest
from shared import Contract

def test_alone():
    assert abs(-1) == 1

class TestFirst(Contract):
    class TestInner:
        def test_nested(self):
            assert abs(-2) == 2

class Second(Contract, unittest.TestCase):
    pass
";
    let files = [
        (
            "tests/shared.py",
            "class Contract:\n    def test_shared(self):\n        assert abs(-3) == 3\n",
        ),
        ("tests/test_abs.py", module),
    ];
    let expected = [
        "tests/test_abs.py::Second::test_shared",
        "tests/test_abs.py::TestFirst::TestInner::test_nested",
        "tests/test_abs.py::TestFirst::test_shared",
        "tests/test_abs.py::test_alone",
    ];
    assert_ids(
        &files,
        &expected,
        |id| words(&format!("pytest -rp {id}")),
        |id| format!("PASSED {id}\n="),
    );
}

#[test]
fn go_test_selects_by_id() {
    let source = "\
package abs

import (\"fmt\"; \"testing\")

func TestOne(t *testing.T) { if fmt.Sprint(1) == \"\" { t.Fail() } }

func FuzzOne(f *testing.F) { f.Add(1); f.Fuzz(func(t *testing.T, n int) {}) }

func Example() {
\tfmt.Println(1)
\t// Output: 1
}
";
    let files = [("go.mod", "module example.com/abs\n\ngo 1.19\n"), ("abs_test.go", source)];
    let select = |id: &str| words(&format!("go test -v -run {id}"));
    assert_ids(&files, &["Example", "FuzzOne", "TestOne"], select, |id| format!("--- PASS: {id} "));
}

#[test]
fn cargo_test_selects_by_id() {
    let stamped = "\
macro_rules! doubles {
    ($($name:ident: $n:expr,)*) => { $(#[test] fn $name() { assert_eq!(crate::double($n), $n + $n); })* };
}
mod small { doubles! { one: 1, two: 2, } }
";
    let files = [
        ("Cargo.toml", "[package]\nname = \"twice\"\nedition = \"2021\"\n[workspace]\n"),
        (
            "src/lib.rs",
            "pub fn double(n: u8) -> u8 { n * 2 }\n#[cfg(test)]\n#[path = \"cases.rs\"]\nmod checks;\n",
        ),
        ("src/cases.rs", stamped),
    ];
    let select =
        |id: &str| words(&format!("cargo test --lib --target-dir ../target -- --exact {id}"));
    let proof = |id: &str| format!("running 1 test\ntest {id} ... ok");
    assert_ids(&files, &["checks::small::one", "checks::small::two"], select, proof);
}
