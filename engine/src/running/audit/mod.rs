//! Accepts a patch that adds tests only on proof that they can go red.
//!
//! The first three stages read bytes and run nothing. The last two run in a sandbox.

mod content;
mod lock;
mod patch;
mod placement;
mod reach;
pub(crate) mod record;
mod rescan;
mod trial;

use std::path::Path;

use anyhow::Result;
use goesred_rules::FileRole;
use record::{Code, Decision, NewTest, Reason, Record, Stage};
use sha2::{Digest, Sha256};
use trial::Trial;

use crate::Options;
use crate::documents::evidence::{Evidence, File};
use crate::input::files::{Memory, Patched, Selection, Store};
use crate::running::plan::Task;
use crate::running::sandbox;
use crate::scanning::scan::Scanner;

/// One patch, to be judged against one tree.
pub(crate) struct Audit<'a> {
    pub patch: &'a [u8],
    pub base: &'a dyn Store,
    /// The folder that holds the base's files, for the sandbox to copy.
    pub root: &'a Path,
    pub task: Option<&'a Task>,
    pub is_static_only: bool,
    pub sandbox: Option<&'a sandbox::Settings>,
    pub options: &'a Options,
    /// Made from the base, so that a patch has no say in how it is judged.
    pub scanner: &'a Scanner,
}

impl Audit<'_> {
    pub fn run(&self) -> Result<Record> {
        let base = self.scan(self.base)?;
        let digest: String =
            Sha256::digest(self.patch).iter().map(|it| format!("{it:02x}")).collect();
        let mut record = Record {
            schema: "goesred.audit/1",
            decision: Decision::Inconclusive,
            reasons: Vec::new(),
            notes: Vec::new(),
            passed: Vec::new(),
            tests: Vec::new(),
            base_digest: base.inventory_digest.clone(),
            patch_digest: format!("sha256:{digest}"),
            candidate_digest: None,
            apply_with: None,
            sandbox: None,
        };
        self.stages(&base, &mut record)?;
        record.decision = match record.passed.last() {
            _ if record.reasons.iter().any(|reason| !reason.is_doubt) => Decision::Rejected,
            Some(Stage::Proof) => Decision::Accepted,
            Some(Stage::Rescan) if self.is_static_only => Decision::Unverified,
            _ => Decision::Inconclusive,
        };
        Ok(record)
    }

    fn scan(&self, store: &dyn Store) -> Result<Evidence> {
        Ok(self.options.on_threads(|| self.scanner.scan(store, &Selection::whole()).run())?)
    }

    fn product(&self, store: &dyn Store) -> Result<Vec<String>> {
        Ok(self.options.on_threads(|| super::probe::product(self.scanner, store))?)
    }

    /// What each of the patch's files is to the project, in the order of their paths.
    fn roles(&self, tree: &dyn Store, proposal: &patch::Proposal) -> Result<Vec<FileRole>> {
        let paths = Vec::from_iter(proposal.files.keys());
        Ok(self
            .options
            .on_threads(|| self.scanner.scan(tree, &Selection::whole()).roles(&paths))?)
    }

    fn stages(&self, base: &Evidence, record: &mut Record) -> Result<()> {
        if self.task.is_some_and(|task| task.inventory_digest != base.inventory_digest) {
            let message = "the repository has changed since the task was planned; plan it again";
            record.reasons.push(Reason::new(Code::StaleTask, message));
        }
        let proposal = patch::rebuild(self.patch, self.base);
        let Ok(proposal) = proposal.map_err(|reasons| record.reasons.extend(reasons)) else {
            return Ok(());
        };
        record.pass(Stage::Patch);
        record.apply_with = Some(proposal.command());

        let (proposed, paths) = (Memory(proposal.files.clone()), proposal.files.keys().cloned());
        let tree =
            Patched::<&dyn Store> { under: self.base, over: &proposed, paths: paths.collect() };
        let candidate = self.scan(&tree)?;
        record.candidate_digest = Some(candidate.inventory_digest.clone());
        let is_new = |file: &&File| proposal.new_paths().any(|path| *path == file.path);
        record.reasons.extend(self.outside_task(&proposal));
        record.reasons.extend(placement::check(
            &proposal,
            &self.roles(&tree, &proposal)?,
            base,
            &candidate,
        ));
        for file in candidate.files.iter().filter(is_new) {
            let remarks = content::check(
                file,
                &proposal.files[&file.path],
                self.scanner.analyser.vocabulary(),
            );
            record.reasons.extend(remarks.reasons);
            record.notes.extend(remarks.notes);
            record.tests.extend(file.tests.iter().map(|test| NewTest {
                path: file.path.clone(),
                line: test.line,
                name: test.name.clone(),
                proof: None,
            }));
        }
        record.reasons.extend(self.out_of_reach(&tree, &candidate, &record.notes));
        record.pass(Stage::Static);

        record.reasons.extend(rescan::open_findings(base, &candidate));
        record.reasons.extend(rescan::regressions(self, &tree, &proposal)?);
        if !record.pass(Stage::Rescan) || self.is_static_only {
            return Ok(());
        }
        let advice = "there is no image to run the tests in; give --image, or --static-only";
        let tried =
            self.sandbox.ok_or_else(|| Reason::new(Code::NoSandbox, advice)).and_then(|settings| {
                Trial { audit: self, settings, proposal: &proposal, base, candidate: &candidate }
                    .run(record)
            });
        record.reasons.extend(tried.err());
        Ok(())
    }

    /// With a sandbox, the proof answers this for certain.
    fn out_of_reach(
        &self,
        tree: &dyn Store,
        evidence: &Evidence,
        notes: &[Reason],
    ) -> Option<Reason> {
        // Each note is of a process, a request or an `eval`, which may lead anywhere.
        let task = self.task.filter(|_| self.is_static_only && notes.is_empty())?;
        let file = evidence.files.iter().find(|file| file.path == task.test_path)?;
        let roads = reach::Roads { store: tree, evidence, analyser: &self.scanner.analyser };
        let message = format!("nothing in it leads to `{}`, which it must test", task.source);
        let is_cut_off = roads.is_cut_off(&file.path, &task.source);
        is_cut_off.then(|| Reason::new(Code::SourceNotReached, message).in_file(&file.path))
    }

    fn outside_task(&self, proposal: &patch::Proposal) -> Vec<Reason> {
        let Some(Task { test_path, .. }) = self.task else { return Vec::new() };
        let message = format!("the task allows only `{test_path}`");
        let others = proposal.files.keys().filter(|path| *path != test_path);
        others.map(|path| Reason::new(Code::OutsideTask, &message).in_file(path)).collect()
    }
}

impl Record {
    /// Notes that a stage is passed, if nothing so far stands against the patch.
    fn pass(&mut self, stage: Stage) -> bool {
        self.passed.extend(self.reasons.is_empty().then_some(stage));
        self.reasons.is_empty()
    }
}
