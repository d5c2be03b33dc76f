//! Measures how long a command has worked and how long it has slept. Neither grows while it waits
//! for a processor or a disk, so limits on them can be tight. A deadlock is all sleep.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::input::processes::{descendants, status, threads};
use crate::running::executor::Usage;

/// The unit of a process's times in `/proc`, and so the shortest time between two looks.
const TICK: Duration = Duration::from_millis(10);
const LONGEST_INTERVAL: Duration = Duration::from_millis(100);

/// It stands still where there is no Linux `/proc` to read.
pub(super) struct Stopwatch {
    root: u32,
    started: Instant,
    looked: Instant,
    /// The processor time of all the processes, at the last look.
    worked: Option<Duration>,
    used: Usage,
}

impl Stopwatch {
    /// Watches the descendants of `root`.
    pub fn start(root: u32) -> Stopwatch {
        let now = Instant::now();
        Stopwatch { root, started: now, looked: now, worked: None, used: Usage::default() }
    }

    fn interval(&self) -> Duration {
        ((self.looked - self.started) / 20).clamp(TICK, LONGEST_INTERVAL)
    }

    pub fn next_look(&self) -> Instant {
        self.looked + self.interval()
    }

    /// What has been used for certain.
    pub fn look(&mut self) -> Usage {
        let now = Instant::now();
        if now < self.next_look() {
            return self.used;
        }
        let processes = descendants(self.root);
        let worked: Duration = processes.iter().filter_map(|it| processor_time(*it)).sum();
        // This thread may have been kept waiting too, and saw nothing of that time.
        let passed = (now - self.looked).min(2 * self.interval());
        let busy = worked.saturating_sub(self.worked.unwrap_or(worked)).min(passed);
        self.used.busy += busy;
        let is_asleep = || !is_awake(self.root) && !processes.iter().any(|it| is_awake(*it));
        if busy < passed / 2 && !processes.is_empty() && is_asleep() {
            self.used.idle += passed - busy;
        }
        (self.looked, self.worked) = (now, Some(worked));
        self.used
    }

    /// What has been used at most, give or take what happens between looks.
    pub fn stop(self) -> Usage {
        let passed = self.started.elapsed();
        Usage { busy: passed, idle: self.used.idle + passed / 20 }
    }
}

/// That of its threads, and of the children that it has waited for.
fn processor_time(process: u32) -> Option<Duration> {
    let status = status(Path::new(&format!("/proc/{process}")))?;
    let ticks = status.split(' ').skip(11).take(4).filter_map(|it| it.parse::<u32>().ok());
    Some(TICK * ticks.sum())
}

/// Whether a thread of it runs, or waits for a processor or a disk.
fn is_awake(process: u32) -> bool {
    threads(process).filter_map(|thread| status(&thread)).any(|state| state.starts_with(['R', 'D']))
}
