//! A home for Gradle that reads the user's downloads, and takes its own writes.
//!
//! Gradle follows every link in its home before it writes, so the confinement's home will not do.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// Makes it in `scratch`, and gives the variables that lead Gradle to it.
pub(super) fn home(scratch: &str) -> io::Result<Vec<(String, String)>> {
    let real = std::env::var_os("GRADLE_USER_HOME").map(PathBuf::from);
    let real = real.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".gradle"));
    let own = Path::new(scratch).join("gradle-home");
    if fs::create_dir(&own).is_ok() {
        for name in ["gradle.properties", "init.d", "jdks"] {
            link(&real.join(name), &own.join(name), usize::from(name == "jdks"))?;
        }
        // Each distribution lies at `dists/NAME/HASH`, beside a lock that the wrapper writes.
        link(&real.join("wrapper"), &own.join("wrapper"), 4)?;
    }
    let mut variables = vec![("GRADLE_USER_HOME".to_owned(), own.display().to_string())];
    if real.join("caches/modules-2").is_dir() {
        variables
            .push(("GRADLE_RO_DEP_CACHE".to_owned(), real.join("caches").display().to_string()));
    }
    Ok(variables)
}

/// Makes folders of its own down to `depth`, and links all else but locks.
fn link(real: &Path, own: &Path, depth: usize) -> io::Result<()> {
    if depth > 0 && real.is_dir() {
        fs::create_dir(own)?;
        for entry in fs::read_dir(real)? {
            let name = entry?.file_name();
            link(&real.join(&name), &own.join(&name), depth - 1)?;
        }
    } else if real.exists()
        && real.extension().is_none_or(|ending| ending != "lck" && ending != "lock")
    {
        #[cfg(unix)]
        std::os::unix::fs::symlink(real, own)?;
    }
    Ok(())
}
