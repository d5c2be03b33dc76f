//! `--results`: the reports of a run, set beside the declared tests.

mod bad_input;
mod findings;
#[cfg(all(feature = "real-runners", unix))]
mod runners;
mod stored;

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Repository, in_project};

/// A file of `benchmark/results`. Each of its tests has its answer in a comment, as `ran: passed`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// Shell commands, each of which leaves a whole run's reports in `$REPORTS`.
    #[serde(default)]
    commands: BTreeMap<String, String>,
    /// Reports of runners that CI does not have, each of a whole run.
    #[serde(default)]
    samples: BTreeMap<String, String>,
    files: BTreeMap<String, String>,
}

impl Case {
    fn named(name: &str) -> Case {
        let path = in_project(&format!("benchmark/results/{name}.toml"));
        toml::from_str(&fs::read_to_string(path).unwrap()).unwrap()
    }

    fn repository(&self) -> Repository {
        let repository = Repository::with(&[]);
        self.files.iter().for_each(|(path, text)| repository.write(path, text));
        repository
    }

    /// Each test of `list` whose `ran` is not its comment's, and each case that matched nothing.
    fn faults(&self, list: &Value) -> Vec<String> {
        let tests = list["tests"].as_array().unwrap();
        let mut faults = Vec::new();
        for test in tests {
            let (path, line) = (test["path"].as_str().unwrap(), test["line"].as_u64().unwrap());
            let mut lines = self.files[path].lines().skip(line as usize - 1);
            let answer = lines.find_map(|line| Some(line.split_once(" ran: ")?.1));
            let ran = test["ran"].as_str().unwrap_or("unknown");
            if answer != Some(ran) {
                faults.push(format!("{path}:{line} is {ran}"));
            }
        }
        let written: usize = self.files.values().map(|text| text.matches(" ran: ").count()).sum();
        if written != tests.len() {
            faults.push(format!("{} tests were found, of {written}", tests.len()));
        }
        let unmatched = list["results"]["unmatched"].as_array().unwrap();
        faults.extend(unmatched.iter().map(|case| format!("{case} is unmatched")));
        faults
    }
}

#[test]
fn every_test_of_every_sample_gets_its_right_ran() {
    let (mut faults, mut count) = (Vec::new(), 0);
    for entry in fs::read_dir(in_project("benchmark/results")).unwrap() {
        let path = entry.unwrap().path();
        let case = Case::named(path.file_stem().unwrap().to_str().unwrap());
        for (name, text) in &case.samples {
            let repository = case.repository();
            fs::write(repository.outside("report"), text).unwrap();
            let list = repository.run(&["list", "--format", "json", "--results", "../report"]);
            faults.extend(case.faults(&list.json()).iter().map(|fault| format!("{name}: {fault}")));
            count += 1;
        }
    }
    assert!(count >= 4, "only {count} samples were read");
    assert_eq!(faults, [""; 0]);
}

const KILN: &str = "import kiln

def test_heats():
    assert kiln.heat() == 1

def test_cools():
    assert kiln.cool() == 1
";

/// A project with two tests in each of these files under `tests`.
fn project(modules: &[&str]) -> Repository {
    let repository = Repository::with(&[("kiln.py", "def heat(): ...\ndef cool(): ...\n")]);
    modules.iter().for_each(|module| repository.write(&format!("tests/{module}.py"), KILN));
    repository
}

/// pytest's report of these tests, each as `folder.module name` with ` skipped` or ` failure` after it.
fn report(cases: &[&str]) -> String {
    let mut text = "<?xml version=\"1.0\"?>\n<testsuites><testsuite name=\"pytest\">\n".to_owned();
    for case in cases {
        let words: Vec<&str> = case.split(' ').collect();
        let child = words.get(2).map(|name| format!("<{name}/>")).unwrap_or_default();
        text += &format!(
            "<testcase classname=\"tests.{}\" name=\"{}\">{child}</testcase>\n",
            words[0], words[1]
        );
    }
    text + "</testsuite></testsuites>\n"
}

/// The `ran` of every test, in order.
fn rans(evidence: &Value) -> Vec<&str> {
    crate::support::tests(evidence).map(|test| test["ran"].as_str().unwrap_or("unknown")).collect()
}
