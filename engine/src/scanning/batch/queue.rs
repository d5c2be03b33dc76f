//! Works on a few repositories at a time, and hands on the results in the order of the list.

use std::collections::{BTreeSet, VecDeque};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::ProgressBar;

/// Each open repository holds its listing and its results, and a git process for each thread.
const MOST_OPEN: usize = 8;

/// How many finished results may wait for an earlier, slower one.
const MOST_WAITING: usize = 64;

pub(crate) struct Queue<'a> {
    /// The threads of the scans. As many repositories are open, and at least two, so that waiting
    /// for one leaves work to do.
    pub threads: usize,
    /// Its message names the repositories that are open.
    pub progress: &'a ProgressBar,
    /// Called after each result, and about once a second while there is none.
    pub on_tick: &'a dyn Fn(),
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Queue<'_> {
    /// Calls `work` with the index of each of `names`.
    pub fn run<T: Send>(
        &self,
        names: &[&str],
        work: impl Fn(usize) -> T + Sync,
        mut on_result: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        let progress = self.progress;
        progress.set_length(names.len() as u64);
        let waiting = Mutex::new(VecDeque::<(usize, SyncSender<T>)>::new());
        let open = Mutex::new(BTreeSet::new());
        let mark = |index: usize, is_open: bool| {
            let mut open = locked(&open);
            _ = if is_open { open.insert(index) } else { open.remove(&index) };
            let names: Vec<_> =
                open.iter().map(|at| names[*at].escape_debug().to_string()).collect();
            progress.set_message(names.join(", "));
        };
        let (wake, woken) = mpsc::channel::<()>();
        let woken = Mutex::new(woken);
        let serve = || {
            while locked(&woken).recv().is_ok() {
                let Some((index, sender)) = locked(&waiting).pop_front() else { return };
                mark(index, true);
                let result = work(index);
                mark(index, false);
                progress.inc(1);
                sender.send(result).ok();
            }
        };

        // These are not rayon's threads, which would open another repository whenever they wait.
        let count = self.threads.clamp(2, MOST_OPEN).min(names.len());
        std::thread::scope(|scope| {
            let wake = wake;
            for _ in 0..count {
                std::thread::Builder::new().spawn_scoped(scope, serve)?;
            }
            let (mut indices, mut pending) = (0..names.len(), VecDeque::new());
            let mut hand_on = || loop {
                for index in indices.by_ref().take(MOST_WAITING + count - pending.len()) {
                    let (sender, receiver) = mpsc::sync_channel(1);
                    locked(&waiting).push_back((index, sender));
                    wake.send(())?;
                    pending.push_back((index, receiver));
                }
                let Some((index, receiver)) = pending.front() else { return Ok(()) };
                match receiver.recv_timeout(Duration::from_secs(1)) {
                    Ok(result) => {
                        on_result(*index, result)?;
                        pending.pop_front();
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => {
                        bail!("a fault in goesred stopped at `{}`; please report it", names[*index])
                    }
                }
                (self.on_tick)();
            };
            let ended = hand_on();
            locked(&waiting).clear();
            ended
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn few_are_open_at_once_even_while_they_wait_for_a_pool_and_the_order_is_kept() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let (open, most, mut seen) = (AtomicUsize::new(0), AtomicUsize::new(0), Vec::new());
        let work = |index| {
            most.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
            pool.install(|| std::thread::sleep(Duration::from_micros(300)));
            open.fetch_sub(1, SeqCst);
            index
        };
        let queue = Queue { threads: 2, progress: &ProgressBar::hidden(), on_tick: &|| {} };

        let keep = |_, result| {
            seen.push(result);
            Ok(())
        };
        queue.run(&["shop"; 200], work, keep).unwrap();

        assert!(most.into_inner() <= 2);
        assert_eq!(seen, Vec::from_iter(0..200));
    }

    #[test]
    fn it_names_what_it_is_waiting_for() {
        let (progress, (release, released)) = (ProgressBar::hidden(), mpsc::channel());
        let released = Mutex::new(released);
        let on_tick = || {
            if progress.message() == "slow" {
                release.send(progress.position()).unwrap();
            }
        };
        let work = |index| (index == 0).then(|| locked(&released).recv().unwrap());
        let queue = Queue { threads: 1, progress: &progress, on_tick: &on_tick };

        let mut results = Vec::new();
        let keep = |_, result| {
            results.push(result);
            Ok(())
        };
        queue.run(&["slow", "quick"], work, keep).unwrap();

        assert!(matches!(results[..], [Some(_), None]));
    }
}
