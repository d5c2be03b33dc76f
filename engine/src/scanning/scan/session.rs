//! What outlives a scan: each file's judgement, under what was read for it.
//!
//! Nothing in a session is trusted until the tree has confirmed it. So any session may be used for
//! any tree, and an old or foreign one only saves less time.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

use goesred_grammars::Language;
use goesred_rules::{FileReport, Ledger, PANIC, Project, needs_build_option};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cache::{Shelf, Slot};
use super::stored::Stored;
use super::workspace::{Remembered, Workspace};
use super::{Scan, convert, fixes};
use crate::documents::evidence::File;

/// Kept in the cache between runs, or in memory by a program that scans again and again.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Session {
    /// The frameworks and the test paths, which every judgement depends on.
    settings: [Vec<String>; 2],
    ledger: Arc<Ledger>,
    files: BTreeMap<String, Kept>,
    remembered: Remembered,
    /// About how many files it knows better than the cache does.
    #[serde(skip)]
    news: usize,
}

/// All that a report needs of a file, so that its facts are not loaded again.
#[derive(Clone, Serialize, Deserialize)]
struct Kept {
    /// Its evidence, before the baseline and the levels are applied.
    evidence: Stored,
    needs_build_option: bool,
    /// Why some of its tests are missing.
    fault: Option<String>,
}

/// A tree with its judgements up to date.
pub(super) struct Judged<'a> {
    pub workspace: Workspace<'a>,
    /// The selected files that are not excluded, sorted.
    pub wanted: Vec<String>,
    /// What is selected but cannot be opened, with the reason.
    pub refused: Vec<(String, String)>,
    /// The files whose judgement in the earlier session did not hold.
    pub renewed: BTreeSet<String>,
    pub ledger: Arc<Ledger>,
    files: BTreeMap<String, Kept>,
    news: usize,
    /// The files that were judged, but whose evidence could not be written.
    lost: Vec<String>,
}

impl Session {
    /// What the cache holds for this tree, which may be nothing.
    pub fn open(scan: &Scan) -> Session {
        let packed = slot(scan).and_then(|slot| slot.load());
        packed.and_then(|packed| postcard::from_bytes(packed.contents()).ok()).unwrap_or_default()
    }

    pub fn save(&self, scan: &Scan) {
        // In a large tree, to judge a few files again next time costs less than to write it all.
        const FILES_FOR_EACH_NEW_ONE: usize = 200;
        let is_worth_it = self.news * FILES_FOR_EACH_NEW_ONE > self.files.len();
        if let Some(slot) = slot(scan).filter(|_| is_worth_it) {
            slot.save(&postcard::to_stdvec(self).expect("plain data can be encoded"));
        }
    }

    pub(super) fn remembered(&self) -> &Remembered {
        &self.remembered
    }

    /// Judges the files of `scan` for which this session has no judgement that holds.
    pub(super) fn judge<'a>(&'a self, scan: &'a Scan<'a>) -> Judged<'a> {
        static EMPTY: LazyLock<Session> = LazyLock::new(Session::default);
        let earlier = if self.settings == settings(scan) { self } else { &EMPTY };
        let workspace = Workspace::new(scan, &earlier.remembered);
        let (selected, refused) = workspace.selected();
        let (excluded, wanted): (Vec<_>, Vec<_>) =
            selected.into_iter().partition(|path| scan.config.excludes(path));
        let is_source = |path: &&String| Language::of_path(path).is_some();
        let sources: Vec<String> = wanted.iter().filter(is_source).cloned().collect();
        let is_whole = scan.selection.is_whole() && !excluded.iter().any(|it| is_source(&it));

        for path in excluded.iter().filter(is_source) {
            log::info!("{path}: left out by `exclude`");
        }

        scan.progress.set_length(sources.len() as u64);
        let judged = workspace.with_analysis(|analysis| {
            analysis.rejudge(&sources, is_whole, &earlier.ledger, &|| scan.progress.inc(1))
        });
        let encoded: Vec<_> =
            judged.reports.into_par_iter().map(|report| encode(report, &workspace)).collect();
        scan.progress.finish_and_clear();

        let (mut files, mut lost) = (earlier.files.clone(), Vec::new());
        files.retain(|path, _| !judged.renewed.contains(path));
        for (path, kept) in encoded {
            match kept {
                Some(kept) => _ = files.insert(path, kept),
                None => lost.push(path),
            }
        }
        log::info!(
            "of {} source files, {} were judged, and the rest hold no test or are as the cache has them",
            sources.len(),
            judged.renewed.len()
        );
        let (renewed, ledger) = (judged.renewed, Arc::new(judged.ledger));
        let news = earlier.news + renewed.len().max(usize::from(!judged.is_unchanged));
        Judged { workspace, wanted, refused, renewed, ledger, files, news, lost }
    }
}

impl Judged<'_> {
    /// The evidence of the files that `is_wanted` accepts, by path.
    pub fn files(&self, is_wanted: impl Fn(&str) -> bool + Sync) -> Vec<File> {
        let wanted = self.files.par_iter().filter(|(path, _)| is_wanted(path));
        wanted.map(|(_, it)| it.evidence.file()).collect()
    }

    pub fn file(&self, path: &str) -> Option<File> {
        self.files.get(path).map(|kept| kept.evidence.file())
    }

    pub fn has_evidence(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Whether a plain build leaves the file at this path out.
    pub fn needs_build_option(&self, path: &str) -> bool {
        self.files.get(path).is_some_and(|it| it.needs_build_option)
    }

    /// Each file that was read, but not judged in full, with the reason.
    pub fn faults(&self) -> impl Iterator<Item = (&str, &str)> {
        let partial =
            self.files.iter().filter_map(|(path, it)| Some((&**path, it.fault.as_deref()?)));
        self.ledger.faults().chain(partial)
    }

    pub fn is_lost(&self, path: &str) -> bool {
        self.lost.iter().any(|it| it == path)
    }

    /// All that is known by now.
    pub fn session(&self) -> Session {
        let (remembered, changed) = self.workspace.remembered();
        let (settings, news) = (settings(self.workspace.scan), changed.max(self.news));
        // The ledger would vouch for evidence that is missing.
        let (ledger, files) = match self.lost.is_empty() {
            true => (self.ledger.clone(), self.files.clone()),
            false => Default::default(),
        };
        Session { settings, ledger, files, remembered, news }
    }
}

fn encode(report: FileReport, workspace: &Workspace) -> (String, Option<Kept>) {
    let path = report.path.clone();
    let fault = report.hidden_test.map(|test| {
        let line = workspace.lines(&path).line(test.start);
        format!(
            "a syntax error, or syntax that goesred does not know, hides the test at line {line}"
        )
    });
    log_report(&report);
    let file = catch_unwind(AssertUnwindSafe(|| {
        let proposed = fixes::propose(&report, workspace);
        let mut file = convert::file(report, workspace)?;
        fixes::attach(&mut file, proposed);
        Some(file)
    }));
    let file = file.inspect_err(|_| workspace.refuse(&path, PANIC)).ok().flatten();
    let needs_build_option = workspace.file(&path).is_some_and(|it| needs_build_option(it.facts));
    (
        path,
        file.map(|file| Kept { evidence: Stored::Fresh(file.into()), needs_build_option, fault }),
    )
}

fn log_report(report: &FileReport) {
    if log::log_enabled!(log::Level::Info) {
        let frameworks: BTreeSet<&str> = report.tests.iter().map(|test| &*test.framework).collect();
        let frameworks = frameworks.into_iter().map(|name| format!(", for {name}"));
        let tests = crate::phrases::counted(report.tests.len(), "test");
        log::info!("{}: {tests}{}", report.path, String::from_iter(frameworks));
    }
}

fn settings(scan: &Scan) -> [Vec<String>; 2] {
    [scan.analyser.frameworks().to_vec(), scan.config.test_path_patterns.clone()]
}

/// A tree has one session, and so has each part of it that is scanned by itself.
fn slot<'a>(scan: &'a Scan) -> Option<Slot<'a>> {
    let part = if scan.selection.is_whole() { &[][..] } else { &scan.selection.targets };
    let cache = scan.analyser.cache()?;
    Some(cache.slot(Shelf::Sessions, &(scan.store.name()?, part, settings(scan))))
}
