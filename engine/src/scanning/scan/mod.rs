//! The pipeline: list the files, analyse them, judge their tests, and write the evidence.

pub(crate) mod affected;
mod analyser;
mod assessment;
mod cache;
mod citation;
mod columns;
mod convert;
pub(crate) mod fixes;
#[cfg(all(test, debug_assertions))]
mod growth;
#[cfg(test)]
mod properties;
mod ran;
#[cfg(test)]
mod reasons;
mod remarks;
mod scanner;
mod session;
mod stored;
mod untested;
pub(crate) mod why;
pub(crate) mod worker;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub(crate) use analyser::Analyser;
pub(crate) use assessment::script_line;
pub(crate) use cache::default_folder as default_cache_folder;
pub(crate) use fixes::Fixes;
use goesred_grammars::Language;
use goesred_rules::{Analysis, FileRole, Project, is_configuration};
use indicatif::ProgressBar;
use rayon::prelude::*;
pub(crate) use remarks::Remarks;
pub(crate) use scanner::Scanner;
use session::Judged;
pub(crate) use session::Session;
use sha2::{Digest, Sha256};
use workspace::Workspace;

use crate::Error;
use crate::documents::config::Config;
use crate::documents::evidence::{Evidence, File, InventoryEntry, Results, Unread};
use crate::input::files::{self, Disk, IGNORE_FILES, Memory, Packages, Patched, Selection, Store};
use crate::input::git::SUBMODULE;
use crate::results::Report;

/// Every pass recurses over the syntax tree, whose depth is limited.
pub(crate) const STACK_BYTES: usize = 64 << 20;

/// How to scan. The default uses every core, keeps no cache, and parses in this process.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) threads: usize,
    pub(crate) cache: Option<PathBuf>,
    pub(crate) worker: Option<PathBuf>,
}

impl Options {
    /// Uses this many threads; 0 means one for each core.
    #[must_use]
    pub fn threads(self, threads: usize) -> Options {
        Options { threads, ..self }
    }

    /// Keeps what was learnt from each file in `folder`, to speed up later scans.
    #[must_use]
    pub fn cache_in(self, folder: impl Into<PathBuf>) -> Options {
        Options { cache: Some(folder.into()), ..self }
    }

    /// Parses in child processes of `program`, a `goesred` binary of this version.
    ///
    /// A grammar can abort or hang the process that it runs in. Set this to scan code that you do
    /// not trust: such a file is then listed as unread, and costs nothing else.
    #[must_use]
    pub fn isolate_with(self, program: impl Into<PathBuf>) -> Options {
        Options { worker: Some(program.into()), ..self }
    }

    /// Runs `work` on threads of the chosen number, with stacks that are deep enough.
    pub(crate) fn on_threads<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
        Ok(self.pool()?.install(work))
    }

    pub(crate) fn pool(&self) -> Result<rayon::ThreadPool, Error> {
        // With workers, only the linker runs on these threads, and it recurses little.
        let stack_size = if self.worker.is_some() { STACK_BYTES / 8 } else { STACK_BYTES };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .stack_size(stack_size)
            .build();
        pool.map_err(|cause| Error::Threads(cause.to_string()))
    }
}

/// Finds and judges every test under `paths`, which may be folders or files; none means the
/// working folder. A part of a project is judged with the helpers and configuration of the whole.
///
/// # Errors
///
/// If a path cannot be opened, the project's `goesred.toml` or baseline is broken, or no thread can be started.
pub fn scan(paths: &[impl AsRef<Path>], options: &Options) -> Result<Evidence, Error> {
    let (root, selection) = Selection::locate(paths)?;
    let store = Disk { root };
    let scanner = Scanner::for_tree(&store, options, Some(&store.root))?;
    options
        .on_threads(|| Scan { fixes: Fixes::Confirmed, ..scanner.scan(&store, &selection) }.run())
}

/// One scan of one tree.
pub(crate) struct Scan<'a> {
    pub store: &'a dyn Store,
    pub selection: &'a Selection,
    pub analyser: &'a Analyser,
    pub config: &'a Config,
    /// Without digests there is no inventory, and only the files that matter are read.
    pub with_digests: bool,
    pub fixes: Fixes,
    pub progress: ProgressBar,
    /// The reports of a run, to set beside the tests.
    pub reports: &'a [Report],
}

impl<'a> Scan<'a> {
    /// A scan that heeds no configuration. [`Scanner::scan`] gives one that does.
    pub fn new(store: &'a dyn Store, selection: &'a Selection, analyser: &'a Analyser) -> Self {
        static NONE: LazyLock<Config> = LazyLock::new(Config::default);
        Scan {
            store,
            selection,
            analyser,
            config: &NONE,
            with_digests: true,
            fixes: Fixes::Omitted,
            progress: ProgressBar::hidden(),
            reports: &[],
        }
    }

    /// Must be called inside [`Options::on_threads`].
    pub fn run(&self) -> Evidence {
        let mut session = Session::open(self);
        let evidence = self.run_in(&mut session);
        session.save(self);
        evidence
    }

    /// The same, with a session that the caller keeps in place of the cache's.
    pub fn run_in(&self, session: &mut Session) -> Evidence {
        let judged = session.judge(self);
        let evidence = self.evidence(&judged, None);
        *session = judged.session();
        evidence
    }

    /// The evidence of the file at `path`, were the tree to have these files. Must be called
    /// inside [`Options::on_threads`].
    pub fn with_files(&self, path: &str, files: Memory) -> Evidence {
        let paths = files.0.keys().cloned().collect();
        let store = Patched { under: self.store, over: &files, paths };
        let selection = Selection { targets: vec![path.to_owned()], base: String::new() };
        let scan = Scan {
            config: self.config,
            with_digests: false,
            ..Scan::new(&store, &selection, self.analyser)
        };
        scan.run_in(&mut Session::default())
    }

    /// What each of `paths` is to the project. Must be called inside [`Options::on_threads`].
    pub fn roles(&self, paths: &[impl AsRef<str>]) -> Vec<FileRole> {
        let nothing = Default::default();
        Workspace::new(self, &nothing)
            .with_analysis(|analysis| paths.iter().map(|it| analysis.role(it.as_ref())).collect())
    }

    /// Gives `work` an analysis that lists every check of each test, and that takes from `session`
    /// the files which it has read. Must be called inside [`Options::on_threads`].
    pub fn in_full<T>(&self, session: &Session, work: impl FnOnce(&Analysis) -> T) -> T {
        Workspace::new(self, session.remembered())
            .with_analysis_at(goesred_rules::Depth::Full, work)
    }

    /// The evidence of all that is selected, or of `only` those files.
    fn evidence(&self, judged: &Judged, only: Option<&BTreeSet<String>>) -> Evidence {
        let workspace = &judged.workspace;
        let is_wanted = |path: &str| only.is_none_or(|only| only.contains(path));
        let wanted: Vec<String> =
            judged.wanted.iter().filter(|it| is_wanted(it)).cloned().collect();
        let refused = judged.refused.iter().filter(|(path, _)| is_wanted(path)).cloned().collect();
        // To confirm an earlier judgement, files may have been read that this one has no use for.
        let inputs = judged.ledger.inputs(is_wanted);
        workspace.keep_failures(|path| inputs.failed.contains(path) || judged.is_lost(path));
        for (path, fault) in judged.faults().filter(|(path, _)| is_wanted(path)) {
            workspace.refuse(path, fault);
        }

        let mut files = judged.files(is_wanted);
        let mut digests = BTreeMap::new();
        if self.with_digests {
            let mut paths = inputs.read.clone();
            paths.extend(wanted.iter().map(String::as_str).filter(|it| is_input(it)));
            paths.extend(&self.config.sources);
            digests =
                paths.par_iter().filter_map(|it| Some((*it, workspace.digest(it)?))).collect();
        }
        for file in &mut files {
            file.sha256 = digests.get(file.path.as_str()).cloned().unwrap_or_default();
        }
        let results = self.results(&mut files, workspace);
        self.configure(&mut files, &wanted, workspace);

        let scripts = assessment::scripts(&wanted, workspace);
        let unread = workspace.with_analysis(|analysis| self.unread(workspace, analysis, refused));
        let has_code = wanted.iter().any(|it| {
            Language::of_path(it).is_some()
                || is_configuration(files::split(it).1)
                || assessment::is_other_source(it)
        });
        let checks = vec![assessment::assess(&files, &scripts, &unread, &wanted, has_code, judged)];

        let untested_packages = match self.with_digests && only.is_none() {
            true => untested::packages(&wanted, &files, &unread, self.selection),
            false => Vec::new(),
        };

        let entry = |(path, sha256): (&str, String)| InventoryEntry {
            path: self.selection.report(path),
            sha256,
        };
        let mut inventory: Vec<InventoryEntry> = digests.into_iter().map(entry).collect();
        inventory.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        let targets = only.map_or_else(|| self.selection.targets.iter().collect(), Vec::from_iter);
        Evidence {
            inventory_digest: inventory_digest(&inventory),
            checks,
            files,
            unread,
            unread_languages: assessment::unread_languages(&wanted),
            untested_packages,
            inventory,
            results,
            targets: (targets.into_iter())
                .filter(|target| **target != self.selection.base)
                .map(|target| self.selection.report(target))
                .collect(),
            ..Evidence::blank()
        }
    }

    fn results(&self, files: &mut [File], workspace: &Workspace) -> Option<Results> {
        if self.reports.is_empty() {
            return None;
        }
        let packages = Packages::among(workspace.files().iter().map(String::as_str));
        let text = |path: &str| workspace.text(path).unwrap_or_default();
        let mut results = ran::apply(files, &packages, self.reports, &text);
        for package in &mut results.uncovered {
            let path = self.selection.report(&package.path);
            package.path = if path.is_empty() { ".".to_owned() } else { path };
        }
        Some(results)
    }

    /// Applies the baseline and the levels, and makes the paths relative to the selection.
    fn configure(&self, files: &mut [File], sources: &[String], workspace: &Workspace) {
        if let Some(baseline) = &self.config.baseline {
            let is_elsewhere = |path: &str| {
                sources.binary_search_by(|it| it.as_str().cmp(path)).is_err()
                    && workspace.has_file(path)
            };
            baseline.apply(files, &|path| workspace.text(path).unwrap_or_default(), &is_elsewhere);
        }
        files.iter_mut().for_each(|file| self.config.apply_levels(file));
        self.settle_fixes(files);
        for file in files {
            file.path = self.selection.report(&file.path);
            for witness in file.tests.iter_mut().flat_map(|test| &mut test.witness) {
                for line in witness.via.iter_mut().chain([&mut witness.at]) {
                    line.path = self.selection.report(&line.path);
                }
            }
        }
    }

    fn unread(
        &self,
        workspace: &Workspace,
        analysis: &Analysis,
        refused: Vec<(String, String)>,
    ) -> Vec<Unread> {
        let is_selected =
            |path: &str| self.selection.targets.iter().any(|it| files::is_within(path, it));
        let unread = |path: &str, reason: String, may_hold_tests: bool| Unread {
            path: self.selection.report(path),
            reason,
            may_hold_tests: may_hold_tests && is_selected(path) && !self.config.excludes(path),
        };
        // A link or a pipe is worth a word only where a source file or a folder of tests could be.
        let refused = refused.into_iter().filter_map(|(path, reason)| {
            if reason == SUBMODULE {
                // `lib/googletest` is named for tests too, and holds none of the project's.
                let is_suite = matches!(files::split(&path).1, "test" | "tests" | "spec" | "specs");
                let is_foreign = path.split('/').any(files::has_dependency_name);
                return (!is_foreign).then(|| unread(&path, reason, is_suite));
            }
            let is_source = Language::of_path(&path).is_some();
            let is_test_folder = !files::split(&path).1.contains('.')
                && goesred_rules::suggests_test_support(&path)
                && !goesred_rules::is_fixture(&path);
            let is_folder = workspace.is_folder(&path);
            let may_hold_tests =
                analysis.is_named_like_test(&path) || (is_folder && is_test_folder);
            (is_source || is_folder || is_test_folder)
                .then(|| unread(&path, reason, may_hold_tests))
        });
        let failed = workspace.failures().into_iter().map(|(path, failure)| {
            let is_manifest = files::split(&path).1 == "package.json";
            // A huge file among tests is most often a bundle or a table, unless its name says not.
            let is_bulk = failure.is_oversized
                && !goesred_rules::suggests_test_support(files::split(&path).1);
            let may_hold_tests = analysis.is_named_like_test(&path)
                || (!is_bulk && (is_manifest || analysis.may_hide_tests(&path)));
            unread(&path, failure.reason, may_hold_tests)
        });
        let mut unread: Vec<Unread> = refused.chain(failed).collect();
        unread.sort_by(|left, right| left.path.cmp(&right.path));
        unread
    }
}

/// Whether the result of a scan can depend on a file at this path.
pub(crate) fn is_input(path: &str) -> bool {
    let name = files::split(path).1;
    Language::of_path(path).is_some() || is_configuration(name) || IGNORE_FILES.contains(&name)
}

/// The digest of an inventory that is sorted by path, listed as `sha256sum` would list it.
pub(crate) fn inventory_digest(inventory: &[InventoryEntry]) -> String {
    let mut digest = Sha256::new();
    for InventoryEntry { path, sha256 } in inventory {
        match path.contains(['\\', '\n']) {
            true => digest.update(format!(
                "\\{sha256}  {}\n",
                path.replace('\\', "\\\\").replace('\n', "\\n")
            )),
            false => digest.update(format!("{sha256}  {path}\n")),
        }
    }
    format!("sha256:{}", files::hexadecimal(&digest.finalize()))
}
