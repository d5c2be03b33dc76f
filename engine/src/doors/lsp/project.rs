//! One project, as it is on disk with the editor's unsaved text laid over it.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rayon::ThreadPool;

use super::documents::Document;
use crate::documents::config::Config;
use crate::documents::evidence::Unread;
use crate::input::files::{Disk, Memory, Patched, Selection, Store};
use crate::scanning::scan::{Fixes, Scan, Scanner, Session};
use crate::{Error, Evidence, Options, report};

/// What is kept from one keystroke to the next.
#[derive(Default)]
pub(super) struct Project {
    /// Threads, and workers with the last settings that were not broken.
    tools: Option<(ThreadPool, Scanner)>,
    /// One for all the open files, so that those of a package share what is known of it.
    session: Session,
}

/// One open document, among all that are open.
#[derive(Clone, Copy)]
pub(super) struct Subject<'d> {
    pub document: &'d Document,
    pub all: &'d BTreeMap<String, Document>,
    pub options: &'d Options,
}

pub(super) struct Judged {
    pub evidence: Evidence,
    /// What is wrong with the project's settings. The last that worked were used instead.
    pub trouble: Option<Error>,
}

impl Project {
    pub fn judge(&mut self, subject: Subject) -> Judged {
        self.judge_with(Fixes::Omitted, subject)
    }

    pub fn judge_with(&mut self, fixes: Fixes, subject: Subject) -> Judged {
        let (evidence, trouble) = self.with_scan(subject, |scan, session| {
            Scan { fixes, progress: scan.progress.clone(), ..*scan }.run_in(session)
        });
        let failed = || {
            let reason = "a fault in goesred stopped its scan; please report it".to_owned();
            let unread =
                Unread { path: subject.document.path.clone(), reason, may_hold_tests: true };
            Evidence { unread: vec![unread], ..Evidence::blank() }
        };
        Judged { evidence: evidence.unwrap_or_else(failed), trouble }
    }

    /// Why the test around `line` has its verdict, if there is a test.
    pub fn why(&mut self, subject: Subject, line: u32) -> Option<String> {
        let (why, _) = self.with_scan(subject, |scan, _| scan.why(&subject.document.path, line));
        let mut written = Vec::new();
        report::why::why(&mut written, "", &why.filter(|it| it.test.is_some())?).ok()?;
        Some(anstream::adapter::strip_str(&String::from_utf8_lossy(&written)).to_string())
    }

    /// What `work` gives, unless it panics; and what is wrong with the settings.
    fn with_scan<T: Send>(
        &mut self,
        Subject { document, all, options }: Subject,
        work: impl FnOnce(&Scan, &mut Session) -> T + Send,
    ) -> (Option<T>, Option<Error>) {
        let own = all.values().filter(|it| it.root == document.root);
        let unsaved =
            Memory(own.map(|it| (it.path.clone(), it.text.clone().into_bytes())).collect());
        let disk = Disk { root: document.root.clone() };
        let paths = unsaved.0.keys().cloned().collect();
        let store = Patched::<&dyn Store> { under: &disk, over: &unsaved, paths };
        let trouble = self.configure(&document.root, &store, options).err();
        let Some((pool, scanner)) = &self.tools else { return (None, trouble) };

        let selection = Selection { targets: vec![document.path.clone()], base: String::new() };
        let scan = Scan { with_digests: false, ..scanner.scan(&store, &selection) };
        let session = &mut self.session;
        let result = catch_unwind(AssertUnwindSafe(|| pool.install(|| work(&scan, session))));
        (result.ok(), trouble)
    }

    fn configure(
        &mut self,
        root: &Path,
        store: &dyn Store,
        options: &Options,
    ) -> Result<(), Error> {
        let (_, scanner) = match &mut self.tools {
            Some(tools) => tools,
            none => none
                .insert((options.pool()?, Scanner::new(Config::default(), options, Some(root))?)),
        };
        *scanner = scanner.reconfigured(Config::load(store)?, options)?;
        Ok(())
    }
}
