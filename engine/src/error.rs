//! Why a scan could not start.

use std::io;
use std::path::PathBuf;

/// Why there is no answer at all. A file that cannot be read is no error: it is listed under
/// [`Evidence::unread`](crate::Evidence::unread).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A path to scan does not exist or cannot be opened.
    #[error("cannot scan `{}`: {cause}; check the path and its permissions", path.display())]
    #[non_exhaustive]
    Path {
        /// The path as it was given.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// `goesred.toml` or the baseline is broken.
    #[error("cannot use `{file}`: {cause}")]
    #[non_exhaustive]
    Configuration {
        /// The file's name.
        file: String,
        /// What is wrong with it, and what to do.
        cause: String,
    },
    /// The threads that do the work could not be started.
    #[error("cannot start the scan's threads: {0}; try fewer with --threads")]
    Threads(String),
}
