//! Real git history for a temporary repository, and the rules that a run reports.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Repository, Run};

pub const CHECKED: &str = "def test_total():\n    assert total([1, 2]) == 3\n";
pub const FAKE: &str = "def test_fake():\n    total([])\n    assert True\n";

/// Runs git in `folder`, apart from the user's own settings, and gives what it prints.
pub fn git_in(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").args(arguments).current_dir(folder);
    let run = Run::of(&mut command);
    assert_eq!(run.status, 0, "git {arguments:?}: {run:#?}");
    run.stdout.trim().to_owned()
}

impl Repository {
    /// These files committed on `main`, with the branch `change` checked out.
    pub fn committed(files: &[(&str, &str)]) -> Repository {
        let repository = Repository::with(files);
        repository.git(&["init", "--initial-branch=main"]);
        repository.commit();
        repository.git(&["checkout", "-b", "change"]);
        repository
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        git_in(&self.root(), arguments)
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message=Change"]);
    }

    /// The exit status of a scan, and the sorted rules of the findings that are not suppressed.
    pub fn judge(&self, arguments: &[&str]) -> (i32, String) {
        let run = self.run(&[&["scan", "--format", "json"], arguments].concat());
        let evidence = run.json();
        let standing = findings(&evidence).filter(|it| it["suppressed"].is_null());
        let mut rules: Vec<&str> = standing.map(|it| it["rule"].as_str().unwrap()).collect();
        rules.sort_unstable();
        (run.status, rules.join(" "))
    }
}

/// Every finding in the evidence.
pub fn findings(evidence: &Value) -> impl Iterator<Item = &Value> {
    let owners =
        evidence["files"].as_array().unwrap().iter().chain(crate::support::tests(evidence));
    owners.flat_map(|owner| owner["findings"].as_array().unwrap())
}

#[track_caller]
pub fn assert_refused(run: &Run, cause: &str) {
    assert!(run.status == 2 && run.stderr.contains(cause), "expected `{cause}` in {run:#?}");
}

/// Checks a document against the schema that goesred prints for it.
#[track_caller]
pub fn assert_fits_schema(name: &str, document: &Value) {
    let schema = Repository::with(&[]).run(&["schema", name]).json();
    assert_eq!(jsonschema::validate(&schema, document).map_err(|it| it.to_string()), Ok(()));
}
