//! What the integration tests share: a real folder of files, and the real binary.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A temporary repository, with a cache folder of its own outside it.
pub struct Repository {
    scratch: TempDir,
}

/// How a run of the binary ended.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Repository {
    pub fn with(files: &[(&str, &str)]) -> Repository {
        let repository = Repository { scratch: TempDir::new().unwrap() };
        fs::create_dir(repository.root()).unwrap();
        files.iter().for_each(|(path, text)| repository.write(path, text));
        repository
    }

    pub fn root(&self) -> PathBuf {
        self.outside("repository")
    }

    /// A path beside the repository.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.root().join(path)).unwrap();
    }

    /// The binary, ready to run in the repository.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_goesred"));
        command.args(arguments).current_dir(self.root());
        command.env("GOESRED_CACHE_DIR", self.outside("cache")).env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// The evidence of a scan of the whole repository.
    pub fn evidence(&self) -> Value {
        self.run(&["scan", "--format", "json"]).json()
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output =
            command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        Run {
            status: output.status.code().expect("no signal ends it"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }
}

/// Every test in the evidence.
pub fn tests(evidence: &Value) -> impl Iterator<Item = &Value> {
    evidence["files"].as_array().unwrap().iter().flat_map(|file| file["tests"].as_array().unwrap())
}

/// The verdict of the test of this name.
pub fn verdict<'a>(evidence: &'a Value, name: &str) -> &'a str {
    tests(evidence)
        .find(|test| test["name"] == name)
        .map_or("absent", |it| it["verdict"].as_str().unwrap())
}

/// A path in goesred's own repository.
pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The files of every case in `benchmark/cases`, by the case's path.
pub fn cases() -> BTreeMap<PathBuf, BTreeMap<String, String>> {
    let list = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = |path: PathBuf| {
        let mut case: toml::Table = fs::read_to_string(&path).unwrap().parse().unwrap();
        (path, case.remove("files").unwrap().try_into().unwrap())
    };
    list(in_project("benchmark/cases")).flat_map(list).map(files).collect()
}
