//! One project, as it is on disk with the editor's unsaved text laid over it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rayon::ThreadPool;

use super::documents::Document;
use crate::config::Config;
use crate::evidence::Unread;
use crate::files::{Disk, Memory, Overlay, Selection, Store};
use crate::scan::{Scan, Scanner};
use crate::{Error, Evidence, Options};

/// What is kept from one keystroke to the next: threads, workers, and the last good settings.
#[derive(Default)]
pub(super) struct Project {
    tools: Option<(ThreadPool, Scanner)>,
}

pub(super) struct Judged {
    pub evidence: Evidence,
    /// What is wrong with the project's settings. The last that worked were used instead.
    pub trouble: Option<Error>,
}

fn unsaved<'d>(root: &Path, documents: impl Iterator<Item = &'d Document>) -> Memory {
    let own = documents.filter(|it| it.root == root);
    Memory(own.map(|it| (it.path.clone(), it.text.clone().into_bytes())).collect())
}

impl Project {
    pub fn judge<'d>(
        &mut self,
        root: &Path,
        documents: impl Iterator<Item = &'d Document>,
        paths: Vec<String>,
        options: &Options,
    ) -> Judged {
        let store =
            Overlay { base: &Disk { root: root.to_owned() }, proposed: unsaved(root, documents) };
        let trouble = self.configure(root, &store, options).err();
        let Some((pool, scanner)) = &self.tools else {
            return Judged { evidence: Evidence::blank(), trouble };
        };
        let selection = Selection { targets: paths, base: String::new() };
        let scan = Scan { with_digests: false, ..scanner.scan(&store, &selection) };
        let evidence = catch_unwind(AssertUnwindSafe(|| pool.install(|| scan.run())));
        let unread = |path: &String| Unread {
            path: path.clone(),
            reason: "a fault in goesred stopped its scan; please report it".to_owned(),
            may_hold_tests: true,
        };
        let failed = |_| Evidence {
            unread: selection.targets.iter().map(unread).collect(),
            ..Evidence::blank()
        };
        Judged { evidence: evidence.unwrap_or_else(failed), trouble }
    }

    /// Why the test around `line` has its verdict, if there is a test.
    pub fn why<'d>(
        &mut self,
        document: &Document,
        line: u32,
        documents: impl Iterator<Item = &'d Document>,
        options: &Options,
    ) -> Option<String> {
        let judged = self.judge(&document.root, documents, vec![document.path.clone()], options);
        let (_, test) =
            judged.evidence.tests().find(|(_, it)| it.line <= line && line <= it.end_line)?;
        Some(format!("`{}` is {}", test.name, test.verdict))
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
