//! `goesred probe`, with real runners on real projects.

mod applications;
#[cfg(target_os = "linux")]
mod confinement;
mod formats;
mod javascript;
mod modes;
mod runners;
mod sides;
mod speed;
mod traps;

use std::time::{Duration, Instant};

use crate::support::Repository;
use serde_json::Value;

const FARE: &str = "def fare(km):\n    if km == 0:\n        return 0\n    return 3 + km * 2\n";
const EXACT: &str = "from meter import fare\n\ndef test_exact():\n    assert fare(4) == 11\n";

fn probe(repository: &Repository, arguments: &[&str]) -> (i32, Value) {
    let run = repository.run(&[&["probe", "--format", "json"], arguments].concat());
    (run.status, run.json())
}

/// The flag that lets the tests write beside the repository.
fn allow_outside(repository: &Repository) -> String {
    format!("--allow-write={}", repository.outside("").display())
}

fn eventually(is_so: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !is_so() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
    is_so()
}

fn outcomes(report: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {}: {}", it["line"], it["operator"], it["outcome"]);
    entries(report, "mutants").map(line).collect()
}

fn entries<'a>(report: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    report[key].as_array().unwrap().iter()
}

/// Each test as `name: result`, with its reason in brackets.
fn results(report: &Value) -> Vec<String> {
    let line = |test: &Value| {
        let reason = test["reason"]
            .as_str()
            .or(test["cause"].as_str())
            .map(|it| format!(" ({it})"))
            .unwrap_or_default();
        format!("{}: {}{reason}", test["name"].as_str().unwrap(), test["result"].as_str().unwrap())
    };
    entries(report, "tests").map(line).collect()
}

/// The outcome of the first mutant that an operator makes on a line.
fn outcome<'a>(report: &'a Value, line: u32, operator: &str) -> &'a str {
    let mutant =
        entries(report, "mutants").find(|it| it["line"] == line && it["operator"] == operator);
    mutant.map_or("absent", |it| it["outcome"].as_str().unwrap())
}
