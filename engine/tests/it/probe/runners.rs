//! Each runner tells a failed check from a crash, and from a test that touches nothing.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{FARE, entries, outcome, probe, results};
use crate::history;
use crate::support::{Repository, Run};

/// The folders of the oldest and of the newest runners that the probe supports.
pub(super) fn ages() -> [PathBuf; 2] {
    let runners = std::env::var("GOESRED_TEST_RUNNERS").expect("see .ci/setup.d/10-runners.sh");
    ["oldest", "newest"].map(|it| Path::new(&runners).join(it))
}

pub(super) fn probe_with(age: &Path, repository: &Repository, flags: &[&str]) -> (i32, Value) {
    assert!(age.join("node_modules").is_dir(), "see .ci/setup.d/20-javascript-runners.sh");
    let own = ["python", "go", "node"].map(|it| age.join(it).join("bin"));
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(own.into_iter().chain(std::env::split_paths(&inherited)));
    let mut command = repository.command(&[&["probe", "--format", "json"], flags].concat());
    let run = Run::of(command.env("PATH", path.unwrap()).env_remove("GOROOT"));
    (run.status, run.json())
}

#[test]
fn pytest_runs_functions_parameters_and_unittest_classes() {
    let tests = r#"
import unittest
import pytest
from meter import fare

@pytest.mark.parametrize("km, want", [(0, 0), (4, 11)])
def test_table(km, want):
    assert fare(km) == want

def test_uses():
    print(fare(2) + 1)

def test_sorts():
    assert sorted([2, 1]) == [1, 2]

def test_red():
    assert fare(1) == 0

@pytest.mark.skip
def test_later():
    assert fare(0) == 0

class TestFare(unittest.TestCase):
    def test_method(self):
        self.assertEqual(fare(1), 5)
"#;
    let repository = Repository::with(&[("meter.py", FARE), ("test_meter.py", tests)]);
    for age in ages() {
        let (status, report) = probe_with(&age, &repository, &[]);
        assert_eq!(
            results(&report),
            [
                "test_table: goes-red",
                "test_uses: crash-only",
                "test_sorts: stays-green (nothing-reached)",
                "test_red: not-run (failing)",
                "test_later: not-run (skipped)",
                "test_method: goes-red",
            ]
        );
        assert_eq!(status, 1);
        assert_eq!(report["tests"][1]["verdict"], "hollow");
        history::assert_fits_schema("probe", &report);
    }
}

#[test]
fn a_go_panic_hides_no_later_test() {
    let code = "package meter\n\nfunc Zones() []string {\n\treturn []string{\"in\", \"out\"}\n}\n";
    let tests = r#"package meter

import "testing"

func TestFirst(t *testing.T) { t.Log(Zones()[0]) }

func TestCount(t *testing.T) {
	t.Run("two", func(t *testing.T) {
		if len(Zones()) != 2 {
			t.Error("want two")
		}
	})
}

func TestLogs(t *testing.T) { t.Log(Zones()) }
"#;
    let module = "module meter\n\ngo 1.19\n";
    let repository =
        Repository::with(&[("go.mod", module), ("meter.go", code), ("meter_test.go", tests)]);
    for age in ages() {
        assert_eq!(
            results(&probe_with(&age, &repository, &[]).1),
            ["TestFirst: crash-only", "TestCount: goes-red", "TestLogs: stays-green"]
        );
    }
}

#[test]
fn rusts_inline_tests_are_run_and_never_mutated() {
    let code = r#"pub struct Zone;
pub fn zone() -> Zone {
    Zone
}
pub fn stops() -> Vec<u8> {
    Vec::from([7])
}

#[cfg(test)]
mod tests {
    fn double(n: u32) -> u32 { n * 2 }
    #[test]
    fn exact() { assert_eq!(super::stops(), [7]); }
    #[test]
    fn indexes() { let _ = super::stops()[0]; }
    #[test]
    fn helper() { assert_eq!(double(2), 4); }
    #[test]
    fn opaque() { super::zone(); }
}
"#;
    let manifest = "[package]\nname = \"meter\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let repository = Repository::with(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
    let (_, report) = probe(&repository, &[]);
    assert_eq!(
        results(&report),
        [
            "exact: goes-red",
            "indexes: crash-only",
            "helper: stays-green (nothing-reached)",
            "opaque: undecided (no-viable-mutant)"
        ]
    );
    assert_eq!(outcome(&report, 2, "empty-body"), "unviable");
    assert!(entries(&report, "mutants").all(|it| it["line"].as_u64().unwrap() < 9));
    assert!(!repository.root().join("target").exists());
}

/// The results of one suite, which both ages of a runner must agree on. `header` brings `describe`, `it` and `zones` in.
fn javascript(
    runner: &str,
    files: [&str; 2],
    code: &str,
    header: &str,
    check: &str,
) -> Vec<String> {
    let package = format!(r#"{{ "scripts": {{ "test": "{runner}" }} }}"#);
    let tests = format!(
        "{header}\ndescribe('zones', () => {{
  it('counts (all)', () => {{ {}; }});
  it('indexes', () => {{ console.log(zones().length); }});
  it('adds', () => {{ {}; }});
  it.skip('later', () => {{}});
}});\n",
        check.replace("GOT", "zones()?.length"),
        check.replace("GOT", "Math.max(1, 2)"),
    );
    let [oldest, newest] = ages().map(|age| {
        let repository =
            Repository::with(&[("package.json", &package), (files[0], code), (files[1], &tests)]);
        std::os::unix::fs::symlink(
            age.join("node_modules"),
            repository.root().join("node_modules"),
        )
        .unwrap();
        results(&probe_with(&age, &repository, &[]).1)
    });
    assert_eq!(oldest, newest);
    newest
}

const FILES: [&str; 2] = ["zones.js", "test/zones.test.js"];
const CODE: &str = "exports.zones = () => Array.from('ab');\n";
const REQUIRE: &str =
    "const assert = require('node:assert');\nconst { zones } = require('../zones');";
const EXPECTED: [&str; 4] = [
    "counts (all): goes-red",
    "indexes: crash-only",
    "adds: stays-green (nothing-reached)",
    "later: not-run (skipped)",
];

#[test]
fn node_test() {
    let header = format!("{REQUIRE}\nconst {{ describe, it }} = require('node:test');");
    assert_eq!(
        javascript("node --test", FILES, CODE, &header, "assert.strictEqual(GOT, 2)"),
        EXPECTED
    );
}

#[test]
fn mocha() {
    assert_eq!(javascript("mocha", FILES, CODE, REQUIRE, "assert.strictEqual(GOT, 2)"), EXPECTED);
}

#[test]
fn jest() {
    assert_eq!(javascript("jest", FILES, CODE, REQUIRE, "expect(GOT).toBe(2)"), EXPECTED);
}

#[test]
fn vitest_with_typescript() {
    let code = "export const zones = (): string[] => Array.from('ab');\nexport default zones;\n";
    let header =
        "import { describe, expect, it } from 'vitest';\nimport { zones } from '../zones';";
    let files = ["zones.ts", "test/zones.test.ts"];
    assert_eq!(javascript("vitest", files, code, header, "expect(GOT).toBe(2)"), EXPECTED);
}

#[test]
fn a_check_in_a_hook_before_a_test_earns_nothing() {
    let check = "require('node:assert').equal(GOT, 2)";
    let hook = format!("beforeEach(() => {{ {}; }});", check.replace("GOT", "zones()?.length"));
    for (runner, header) in [
        ("jest", REQUIRE),
        ("mocha", REQUIRE),
        ("vitest --globals", "import { zones } from '../zones';"),
    ] {
        let code = if runner.starts_with("vitest") {
            "export const zones = () => Array.from('ab');\n"
        } else {
            CODE
        };
        let results = javascript(runner, FILES, code, &format!("{header}\n{hook}"), check);
        assert!(results[2].starts_with("adds: stays-green"), "{runner}: {results:?}");
    }
}
