//! Keeps a project's code from harming the machine that it runs on.
//!
//! A confined command may write only to its copy, its temporary folder and a home folder of its
//! own, and may connect only to servers that it starts. A [`Confinement`] holds what the user
//! allows beyond that. It makes a [`Policy`] for each command, which the command's supervisor
//! enforces, and the supervisor answers with [`Note`]s.
//!
//! This guards against code that goes wrong, as a mutant does. Code that sets out to escape needs
//! the container of `sandbox`.

mod caches;
pub(super) mod home;
#[cfg(target_os = "linux")]
mod linux;
mod note;
#[cfg(not(target_os = "linux"))]
mod others;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use caches::Caches;
use home::{Home, Shadow};
#[cfg(target_os = "linux")]
use linux as system;
pub(super) use note::Note;
pub(crate) use note::Refusal;
#[cfg(not(target_os = "linux"))]
use others as system;
use serde::{Deserialize, Serialize};
pub(super) use system::run;

use super::executor::Invocation;

/// Carries a policy from goesred to a supervisor.
const POLICY_VARIABLE: &str = "GOESRED_POLICY";

/// What the user allows beyond the usual.
#[derive(Clone, Debug, Default)]
pub(crate) struct Allowances {
    /// Files and folders, which must exist.
    pub write: Vec<PathBuf>,
    pub network: bool,
}

/// The terms on which commands run on this machine.
pub(crate) struct Confinement {
    /// With canonical paths.
    allowances: Allowances,
    caches: Caches,
    others: Belongings,
}

/// What other programs had when the confinement began, in places that tests must share with them.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Belongings {
    /// The entries of `/dev/shm`.
    shared_memory: Vec<PathBuf>,
    /// The ports with a server, where the system cannot tell whose a port is at the time.
    ports: Vec<u16>,
}

/// What one command may do.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Policy {
    /// Canonical paths.
    writable: Vec<PathBuf>,
    has_network: bool,
    shadows: Vec<Shadow>,
    others: Belongings,
    /// The folders in which its use of the disk is bounded. A compiler has none.
    metered: Vec<PathBuf>,
    notes_reads: bool,
}

/// The folders that one command is given.
pub(super) struct Quarters<'a> {
    /// Holds the other three.
    pub all: &'a Path,
    pub copy: &'a Path,
    pub temporary: &'a Path,
    pub home: &'a Home,
}

impl Confinement {
    /// Fails, and says what to do, where the system cannot confine.
    pub fn new(allowances: &Allowances) -> Result<Confinement> {
        let others = match system::prepare() {
            Ok(others) => others,
            Err(cause) => bail!(
                "this system cannot confine the tests, so none was run: {cause:#}\n\
                 Run them in a container with --image, or with --unconfined where they can do no harm."
            ),
        };
        let mut write = Vec::new();
        for path in &allowances.write {
            write.push(path.canonicalize().with_context(|| {
                format!("cannot allow writes to `{}`; make it, or allow its folder", path.display())
            })?);
        }
        let allowances = Allowances { write, network: allowances.network };
        Ok(Confinement { allowances, caches: Caches::find(), others })
    }

    /// What the user allowed, which a remembered result depends on.
    pub fn allowances(&self) -> &Allowances {
        &self.allowances
    }

    /// Whether a run can depend on nothing but the files that it is seen to read.
    pub fn sees_every_input(&self) -> bool {
        cfg!(target_os = "linux") && !self.allowances.network
    }

    /// Whether a toolchain keeps this path for itself. What it holds never changes a result.
    pub(super) fn is_cached(&self, path: &Path) -> bool {
        self.caches.holds(path)
    }

    /// Tells the `supervisor` that is about to be started how to confine `invocation`.
    pub(super) fn impose(
        &self,
        supervisor: &mut Command,
        invocation: &Invocation,
        quarters: &Quarters,
        notes_reads: bool,
    ) -> Result<()> {
        let mut writable = vec![quarters.all.to_owned()];
        writable.extend(self.allowances.write.iter().cloned());
        writable.extend(self.caches.writable_for(invocation));
        let mut metered = Vec::new();
        if !invocation.is_build {
            metered.extend([quarters.copy, quarters.temporary].map(Path::to_owned));
            metered.extend(quarters.home.shadows.iter().map(|shadow| shadow.own.clone()));
        }
        let policy = Policy {
            writable,
            has_network: self.allowances.network || invocation.downloads.is_some(),
            shadows: quarters.home.shadows.clone(),
            others: self.others.clone(),
            metered,
            notes_reads,
        };
        // A download runs none of the project's code, and needs the user's own credentials.
        if invocation.downloads.is_none() {
            supervisor.envs(quarters.home.variables.iter().cloned());
            supervisor.envs(self.caches.variables());
        }
        supervisor.env(POLICY_VARIABLE, serde_json::to_string(&policy)?);
        Ok(())
    }
}

impl Policy {
    /// The policy that this supervisor was given, which is not passed on to its `command`.
    pub fn inherited(command: &mut Command) -> std::io::Result<Option<Policy>> {
        command.env_remove(POLICY_VARIABLE);
        let Some(json) = std::env::var_os(POLICY_VARIABLE) else { return Ok(None) };
        Ok(Some(serde_json::from_slice(json.as_encoded_bytes())?))
    }

    #[cfg(target_os = "linux")]
    fn lets_write(&self, path: &Path) -> bool {
        self.writable.iter().any(|root| path.starts_with(root))
    }
}
