//! Cargo wants to write a lock file where there is none, and the sandbox's tree is read-only.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::input::files;
use crate::running::executor::{Executor, Exit, Invocation};
use crate::running::sandbox::Workspace;

/// Prints the workspace's root and then its lock file, which is made in a copy, unless it has one.
const SCRIPT: &str = r#"set -e
manifest=$(cargo locate-project --quiet --workspace --message-format plain)
top=${manifest%/Cargo.toml}
[ ! -f "$top/Cargo.lock" ] || exit 0
cp -R "$1" /tmp/unlocked
cd "/tmp/unlocked${top#"$1"}"
cargo generate-lockfile --quiet
printf '%s\n' "${top#"$1"}"
cat Cargo.lock
rm -rf /tmp/unlocked"#;

/// Gives the Cargo workspace around `folder` a lock file, from the crates that the image has.
pub(super) fn ensure_for(
    folder: &str,
    sandbox: &dyn Executor,
    workspace: &Workspace,
    time_limit: Duration,
) -> Result<()> {
    let answer = sandbox.execute(&Invocation {
        program: "sh".to_owned(),
        arguments: ["-c", SCRIPT, "sh", sandbox.workspace()].map(str::to_owned).into(),
        folder: folder.to_owned(),
        time_limit,
        ..Invocation::default()
    })?;
    ensure!(answer.exit == Exit::Code(0), "cargo does not work here: {}", answer.output.trim());
    if let Some((top, lock)) = answer.output.split_once('\n') {
        ensure!(!top.split('/').any(|it| it == ".."), "cargo names a root outside the tree");
        workspace.add(&files::join(top.trim_start_matches('/'), "Cargo.lock"), lock.as_bytes())?;
    }
    Ok(())
}
