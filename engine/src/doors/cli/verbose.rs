//! `--verbose`: goesred's own log, on standard error.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Instant;

use log::{LevelFilter, Log, Metadata, Record};

use crate::report::printable_within_line;

struct StandardError;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

pub(super) fn start() {
    LazyLock::force(&START);
    log::set_logger(&StandardError).expect("no other logger is set");
    log::set_max_level(LevelFilter::Info);
}

impl Log for StandardError {
    /// Libraries log too, about what means nothing to a user.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("goesred")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let message = printable_within_line(&record.args().to_string());
            let line = format!("[{:7.3}s] {message}\n", START.elapsed().as_secs_f64());
            std::io::stderr().write_all(line.as_bytes()).ok();
        }
    }

    fn flush(&self) {}
}
