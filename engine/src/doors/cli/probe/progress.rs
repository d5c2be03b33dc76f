//! Shows how far a probe has come, on a terminal or in a log.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// How often progress is written where there is no terminal to draw it on.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub(super) fn progress() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:20} {elapsed} {wide_msg}")
        .expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style).with_message("copying the project");
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}

/// Does `work`, and meanwhile keeps a log that has no terminal from looking hung.
pub(super) fn with_log<T>(progress: &ProgressBar, work: impl FnOnce() -> T) -> T {
    let (working, ended) = mpsc::channel::<()>();
    let bar = progress.clone();
    std::thread::spawn(move || {
        while !std::io::stderr().is_terminal()
            && ended.recv_timeout(LOG_INTERVAL) == Err(RecvTimeoutError::Timeout)
        {
            writeln!(std::io::stderr(), "{} s: {}", bar.elapsed().as_secs(), bar.message()).ok();
        }
    });
    let result = work();
    drop(working);
    progress.finish_and_clear();
    result
}
