//! What a remembered result depends on: the files that its runs read, and the environment.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use blake3::Hasher;
use serde::{Deserialize, Serialize};

use crate::running::host::ProjectCopy;

/// The shell and the terminal change these from one command to the next.
const SHELL_VARIABLES: &[&str] = &["_", "SHLVL", "PWD", "OLDPWD"];
/// A CI system or a login names its job with variables that start so.
const JOB_PREFIXES: &[&str] = &[
    "GITHUB_",
    "RUNNER_",
    "ACTIONS_",
    "CI_",
    "GITLAB_",
    "BUILDKITE_",
    "CIRCLE_",
    "BUILD_",
    "JOB_",
    "SYSTEM_",
    "AGENT_",
    "TEAMCITY_",
    "HOSTNAME",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "SYSTEMD_EXEC_PID",
    "SSH_",
    "TERM_SESSION_ID",
    "TMUX",
    "WINDOWID",
];
/// The times of the files here say nothing about them.
const VOLATILE_FOLDERS: &[&str] = &["/proc", "/sys", "/dev"];
/// A larger file outside the project, such as a compiler, is known by its length and its time.
const MOST_HASHED_BYTES: u64 = 4 << 20;

/// The copy before any test ran.
pub(super) struct Snapshot {
    original: PathBuf,
    copy: PathBuf,
    /// Holds the copy, and has another name in each probe.
    temporary: PathBuf,
    /// The digest of each file, and of the names in each folder under its path with a `/`.
    digests: BTreeMap<String, String>,
    /// The variables that the tests may depend on, as one text.
    pub environment: String,
}

/// One path that a run opened or looked for. It ends in `/` if it is a folder that was listed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Input {
    /// By its path in the project.
    Own { path: String, digest: String },
    /// The stamp spares reading it again. On a new machine only the digest can agree.
    Outside { path: String, stamp: String, digest: String },
}

impl Snapshot {
    pub fn of(copy: &ProjectCopy) -> Snapshot {
        let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
        variables.retain(|name, _| !SHELL_VARIABLES.iter().any(|volatile| name == volatile));
        let names = variables.keys().filter_map(|name| name.to_str().map(String::from));
        let mut unused: Vec<String> =
            names.filter(|name| JOB_PREFIXES.iter().any(|start| name.starts_with(start))).collect();

        let (root, mut digests) = (Path::new(&copy.root), BTreeMap::new());
        for entry in ignore::WalkBuilder::new(root).standard_filters(false).build().flatten() {
            let path =
                entry.path().strip_prefix(root).unwrap_or(entry.path()).display().to_string();
            if entry.path_is_symlink() {
                continue;
            }
            if entry.path().is_dir() {
                digests.insert(format!("{path}/"), listing(entry.path()));
            } else if goesred_grammars::mutation::has_mutants(&path) && !unused.is_empty() {
                // A job's variable counts if the project's code names it.
                let code = fs::read(entry.path()).unwrap_or_default();
                unused.retain(|name| memchr::memmem::find(&code, name.as_bytes()).is_none());
            }
            digests.insert(path, contents(entry.path()));
        }
        variables.retain(|name, _| !unused.iter().any(|ignored| name == ignored.as_str()));
        Snapshot {
            original: copy.original.clone(),
            copy: root.to_owned(),
            temporary: copy.kept.path.clone(),
            digests,
            environment: format!("{variables:?}"),
        }
    }

    /// What a path that a command read stands for. Nothing if the probe itself made it.
    pub fn input(&self, read: &Path) -> Option<Input> {
        let is_listed = read.as_os_str().as_encoded_bytes().ends_with(b"/");
        let spelled = |path: &Path| {
            format!(
                "{}{}",
                path.display().to_string().trim_end_matches('/'),
                if is_listed { "/" } else { "" }
            )
        };
        let outside = match read.strip_prefix(&self.copy) {
            Ok(inside) => {
                let path = spelled(&without_dots(inside)?);
                if let Some(digest) = self.digests.get(&path) {
                    return Some(Input::Own { path, digest: digest.clone() });
                }
                // It lies behind a link or is not there, and the original says which.
                (!path.contains("__pycache__")).then(|| self.original.join(inside))?
            }
            // The packages above a project are linked beside its copy.
            Err(_) if read.starts_with(&self.temporary) => {
                read.canonicalize().ok().filter(|real| !real.starts_with(&self.temporary))?
            }
            Err(_) if VOLATILE_FOLDERS.iter().any(|folder| read.starts_with(folder)) => {
                return None;
            }
            Err(_) => read.is_absolute().then(|| read.to_owned())?,
        };
        let path = spelled(&outside);
        Some(Input::Outside { stamp: stamp(&path), digest: digest(&path), path })
    }

    pub fn still_has(&self, input: &Input) -> bool {
        match input {
            Input::Own { path, digest } => self.digests.get(path) == Some(digest),
            Input::Outside { path, stamp: then, digest: held } => {
                (!then.is_empty() && stamp(path) == *then) || digest(path) == *held
            }
        }
    }
}

/// `tests/../data/rates.json` is `data/rates.json`. Nothing if it leads out of the project.
fn without_dots(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for name in path {
        match name == ".." {
            true => plain.pop().then_some(())?,
            false => plain.push(name),
        }
    }
    Some(plain)
}

/// What changes whenever a file does. It is empty for anything else.
fn stamp(path: &str) -> String {
    let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
        return String::new();
    };
    // An installer or `cp -p` keeps a file's time, and nothing keeps this one.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = metadata.modified().ok();
    format!("{} {changed:?}", metadata.len())
}

fn digest(path: &str) -> String {
    match fs::metadata(path) {
        Ok(_) if path.ends_with('/') => listing(Path::new(path)),
        Ok(large) if large.is_file() && large.len() > MOST_HASHED_BYTES => {
            format!("{} {:?}", large.len(), large.modified().ok())
        }
        _ => contents(Path::new(path)),
    }
}

/// Of a folder, only that it is one.
fn contents(path: &Path) -> String {
    let Ok(metadata) = path.metadata() else { return "absent".to_owned() };
    let mut hasher = Hasher::new();
    hasher.update(format!("{:?}", metadata.permissions()).as_bytes());
    if metadata.is_file() {
        File::open(path).and_then(|file| hasher.update_reader(file).map(drop)).ok();
    }
    short(&hasher)
}

fn listing(folder: &Path) -> String {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.file_name()).filter(|name| name != "__pycache__").collect();
    names.sort();
    short(Hasher::new().update(format!("{names:?}").as_bytes()))
}

fn short(hasher: &Hasher) -> String {
    hasher.finalize().to_hex()[..24].to_owned()
}
