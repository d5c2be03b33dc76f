//! What the audit's tests share: patches that real git writes, and the cases in `benchmark/audit`.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Repository, Run, in_project};

pub const SOURCE: (&str, &str) = ("tins.py", "def tins(area):\n    return (area + 11) // 12\n");
pub const HONEST: &str =
    "from tins import tins\n\n\ndef test_rounds_up():\n    assert tins(25) == 3\n";

#[derive(Deserialize)]
pub struct Case {
    pub language: String,
    files: BTreeMap<String, String>,
    pub proposals: BTreeMap<String, Proposal>,
}

#[derive(Deserialize)]
pub struct Proposal {
    pub answer: String,
    /// One of the reasons for its rejection.
    pub code: Option<String>,
    files: BTreeMap<String, String>,
}

/// A repository, and a patch for it that lies outside it.
pub struct Change {
    pub repository: Repository,
}

pub fn cases() -> Vec<Case> {
    let entries = fs::read_dir(in_project("benchmark/audit")).unwrap();
    entries
        .map(|it| toml::from_str(&fs::read_to_string(it.unwrap().path()).unwrap()).unwrap())
        .collect()
}

impl Case {
    pub fn change(&self, proposal: &Proposal) -> Change {
        fn pairs(files: &BTreeMap<String, String>) -> Vec<(&str, &str)> {
            files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect()
        }
        Change::writing(&pairs(&self.files), &pairs(&proposal.files))
    }
}

impl Change {
    pub fn with_patch(base: &[(&str, &str)], patch: impl AsRef<[u8]>) -> Change {
        let repository = Repository::with(base);
        fs::write(repository.outside("change.patch"), patch).unwrap();
        Change { repository }
    }

    pub fn writing(base: &[(&str, &str)], written: &[(&str, &str)]) -> Change {
        Change::made_by(base, |tree| written.iter().for_each(|(path, text)| tree.write(path, text)))
    }

    /// The patch that git writes for whatever `edit` does.
    pub fn made_by(base: &[(&str, &str)], edit: impl FnOnce(&Repository)) -> Change {
        let tree = Repository::with(base);
        let git = |arguments: &[&str]| {
            let run = Run::of(Command::new("git").args(arguments).current_dir(tree.root()));
            assert_eq!(run.status, 0, "{run:#?}");
            run.stdout
        };
        git(&["init"]);
        git(&["add", "--all", "--force"]);
        let before = git(&["write-tree"]);
        edit(&tree);
        git(&["add", "--all", "--force"]);
        Change::with_patch(
            base,
            git(&["diff", "--cached", "--binary", "--find-renames", before.trim()]),
        )
    }

    pub fn command(&self, flags: &[&str]) -> Command {
        let mut command = self.repository.command(&["audit", "../change.patch", "--repo", "."]);
        command.args(flags);
        command
    }

    /// The record, once its decision is seen to agree with the exit status.
    pub fn audit(&self, flags: &[&str]) -> Value {
        let run = Run::of(self.command(flags).args(["--format", "json"]));
        let record = run.json();
        let status = match record["decision"].as_str().unwrap() {
            "accepted" | "unverified" => 0,
            "rejected" => 1,
            _ => 2,
        };
        assert_eq!(run.status, status, "{run:#?}");
        let schema = fs::read_to_string(in_project("engine/schema/audit.json")).unwrap();
        assert!(
            jsonschema::is_valid(&serde_json::from_str(&schema).unwrap(), &record),
            "{record:#}"
        );
        record
    }
}

/// The codes in one of a record's lists.
pub fn codes(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|reason| reason["code"].as_str().unwrap()).collect()
}

/// What is wrong with the record of a proposal, if anything is.
pub fn fault(name: &str, proposal: &Proposal, decision: &str, record: &Value) -> Option<String> {
    let code = proposal.code.as_deref().filter(|_| decision == "rejected");
    let is_right = record["decision"] == decision
        && code.is_none_or(|it| codes(&record["reasons"]).contains(&it));
    (!is_right).then(|| {
        format!(
            "{name}: want {decision} {code:?}, got {} {}",
            record["decision"], record["reasons"]
        )
    })
}
