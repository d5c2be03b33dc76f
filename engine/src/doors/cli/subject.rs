//! The project that a command was pointed at, and the ways to judge it.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::common::{self, Scanning};
use super::reading::{Reading, Results};
use crate::documents::baseline::{self, Baseline};
use crate::documents::config::{self, Config};
use crate::documents::document;
use crate::documents::evidence::Level;
use crate::documents::inventory::Inventory;
use crate::input::atomic;
use crate::input::files::{self, Disk, Selection, Store};
use crate::phrases::counted;
use crate::report::printable;
use crate::report::summary::BOLD;
use crate::results::Report;
use crate::scanning::gate::Change;
use crate::scanning::mend::{self, Choice, Mending};
use crate::scanning::scan::{Fixes, Remarks, Scan, Scanner};
use crate::scanning::source::Source;
use crate::{Evidence, Options};

pub(super) struct Subject {
    pub root: PathBuf,
    selection: Selection,
    source: Source,
    /// The settings that take the place of the project's own.
    given: Option<Config>,
    options: Options,
    reports: Vec<Report>,
    /// Which fixes the findings of a scan are to carry.
    pub fixes: Fixes,
}

impl Subject {
    pub fn locate(paths: &[PathBuf], scanning: &Scanning) -> Result<Subject> {
        Subject::read(paths, &Reading::default(), scanning)
    }

    /// The same, at the revision and by the configuration that the flags name.
    pub fn read(paths: &[PathBuf], reading: &Reading, scanning: &Scanning) -> Result<Subject> {
        let source = Source::open(paths, &reading.revision())?;
        let (root, selection) = (source.root.clone(), source.selection.clone());
        let (given, options) = (reading.config()?, scanning.options()?);
        Ok(Subject {
            root,
            selection,
            source,
            given,
            options,
            reports: Vec::new(),
            fixes: Fixes::Omitted,
        })
    }

    /// The same, with the reports of a run to set beside its tests.
    pub fn with_results(self, results: &Results) -> Result<Subject> {
        Ok(Subject { reports: results.load(&self.root.join(&self.selection.base))?, ..self })
    }

    pub fn expect_working_tree(&self) -> Result<()> {
        ensure!(
            self.source.commit.is_none(),
            "`{}` is a bare repository, and this needs a working tree; clone it first",
            self.root.display()
        );
        Ok(())
    }

    /// What leads from the working folder to reported paths.
    pub fn prefix(&self) -> String {
        common::prefix(&self.root.join(&self.selection.base))
    }

    /// What leads from the top of the repository to reported paths.
    pub fn forge_prefix(&self) -> String {
        common::forge_prefix(&self.root.join(&self.selection.base))
    }

    /// The folder of the project that reported paths start from.
    pub fn base(&self) -> &str {
        &self.selection.base
    }

    /// Scans the project's files, or only those that `inventory` lists.
    pub fn scan(
        &self,
        inventory: Option<&Path>,
        baseline: Option<&Path>,
        with_digests: bool,
    ) -> Result<Evidence> {
        let whole = self.source.store.as_ref();
        let inventory =
            inventory.map(|path| Inventory::load(path, whole, &self.selection.base)).transpose()?;
        let store: &dyn Store = inventory.as_ref().map_or(whole, |it| it);
        let mut evidence =
            self.run(self.config(store, baseline)?, store, &self.selection, with_digests)?;
        evidence.given_baseline = baseline.is_some();
        if let Some(inventory) = &inventory {
            inventory.stamp(&mut evidence, &self.selection);
        }
        Ok(evidence)
    }

    fn config(&self, store: &dyn Store, baseline: Option<&Path>) -> Result<Config> {
        let config = Config::given_or_own(self.given.as_ref(), store)?;
        match baseline {
            Some(path) => with_baseline(config, path),
            None => Ok(config.with_baseline_of(store)?),
        }
    }

    /// Works out the fixes of the findings that a scan would report. It writes nothing.
    pub fn mend(&self, baseline: Option<&Path>, choice: Choice) -> Result<Mending> {
        self.expect_working_tree()?;
        let store = self.source.store.as_ref();
        let scanner = Scanner::new(self.config(store, baseline)?, &self.options, Some(&self.root))?;
        let progress = common::progress_bar("files");
        let scan = Scan { progress, ..scanner.scan(store, &self.selection) };
        Ok(self.options.on_threads(|| mend::mend(&scan, choice))?)
    }

    /// A path of the project, as seen from the working folder.
    pub fn shown(&self, path: &str) -> String {
        crate::report::rows::joined(&common::prefix(&self.root), path)
    }

    fn run(
        &self,
        config: Config,
        store: &dyn Store,
        selection: &Selection,
        with_digests: bool,
    ) -> Result<Evidence> {
        self.log_settings(&config);
        let scanner = Scanner::new(config, &self.options, Some(&self.root))?;
        let progress = common::progress_bar("files");
        let scan = Scan {
            with_digests,
            progress,
            fixes: self.fixes,
            reports: &self.reports,
            ..scanner.scan(store, selection)
        };
        let (mut evidence, remarks) = self.options.on_threads(|| scan.run_with_remarks())?;
        evidence.expect_matches()?;
        self.remark(&remarks, &scanner.config)?;
        self.source.stamp(&mut evidence, &scanner.config);
        Ok(evidence)
    }

    fn log_settings(&self, config: &Config) {
        log::info!("the project's root is {}", self.root.display());
        match (&config.given, config.sources.contains(&config::FILE)) {
            (Some(_), _) => log::info!("the settings are those of --config"),
            (None, true) => log::info!("the settings are those of its {}", config::FILE),
            (None, false) => log::info!("it has no {}", config::FILE),
        }
        if let Some(baseline) = &config.baseline {
            let listed = counted(baseline.count_findings_in(|_| true), "finding");
            log::info!("the baseline excuses {listed}");
        }
        match &self.options.cache {
            Some(folder) => log::info!("the cache is in {}", folder.display()),
            None => log::info!("no cache is used"),
        }
    }

    /// Says on standard error which settings have no effect.
    fn remark(&self, remarks: &Remarks, config: &Config) -> io::Result<()> {
        let mut notes = Vec::new();
        if config.given.is_none() {
            for path in &remarks.nested_configurations {
                notes.push(format!(
                    "`{}` does not apply: only the one at the project's root does. Move its levels \
                     to [[overrides]] there, or scan its folder by itself",
                    self.shown(path)
                ));
            }
            let outer =
                self.outer_configuration().filter(|_| !config.sources.contains(&config::FILE));
            notes.extend(outer.map(|path| {
                format!(
                    "`{0}` does not apply: the scanned folder is a project of its own. Scan from \
                     the outer folder, or add `--config {0}`",
                    path.display()
                )
            }));
        }
        if remarks.stale_findings > 0 {
            notes.push(format!(
                "the baseline lists {} that this scan no longer has; `goesred --write-baseline` \
                 writes it anew",
                counted(remarks.stale_findings, "finding")
            ));
        }
        for note in notes {
            writeln!(anstream::stderr(), "{BOLD}note{BOLD:#}: {}", printable(&note))?;
        }
        Ok(())
    }

    /// The nearest `goesred.toml` above the project's root, in the same git repository.
    fn outer_configuration(&self) -> Option<PathBuf> {
        let top = self.root.ancestors().find(|folder| folder.join(".git").exists())?;
        let above = self.root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        above.map(|folder| folder.join(config::FILE)).find(|path| path.is_file())
    }

    /// Judges what changed, by the configuration and the baseline of the base.
    pub fn change(
        &self,
        since: Option<&str>,
        is_staged: bool,
        baseline: Option<&Path>,
        with_digests: bool,
    ) -> Result<Evidence> {
        self.expect_working_tree()?;
        self.judge(&Change::of(&self.root, since, is_staged)?, baseline, with_digests)
    }

    pub fn judge(
        &self,
        change: &Change,
        baseline: Option<&Path>,
        with_digests: bool,
    ) -> Result<Evidence> {
        let committed = change.committed();
        let config = match baseline.map(|path| (path, self.inside(path))) {
            None => Config::load(committed).map_err(Into::into),
            Some((path, None)) => with_baseline(Config::without_baseline(committed)?, path),
            // The change that adds a baseline is not yet excused by it.
            Some((_, Some(path))) => Config::without_baseline(committed)
                .and_then(|config| {
                    Ok(config.with_baseline(Baseline::load(&path, committed.open(&path))?))
                })
                .map_err(Into::into),
        };
        let config = config
            .context("a change is judged by the settings of its base, and those are broken")?;
        // It will be the base of the next change, which could then not be judged.
        Config::load(change.head())?;
        let scanner = Scanner::new(config, &self.options, Some(&self.root))?;
        self.options.on_threads(|| change.judge(&scanner, &self.selection, with_digests))?
    }

    /// The project's own path for a file that lies in it.
    fn inside(&self, path: &Path) -> Option<String> {
        let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
        let names = folder.strip_prefix(&self.root).ok()?.iter().chain(path.file_name());
        Some(names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }

    /// Writes a baseline of the findings from the level `lowest` up. Gives its path and their number.
    pub fn write_baseline(
        &self,
        path: Option<&Path>,
        lowest: Level,
    ) -> Result<(PathBuf, usize, Vec<crate::documents::evidence::Unread>)> {
        self.expect_working_tree()?;
        ensure!(
            self.selection.is_whole(),
            "a baseline covers a whole project; give its root, `{}`",
            self.root.display()
        );
        let disk = Disk { root: self.root.clone() };
        let mut evidence =
            self.run(Config::without_baseline(&disk)?, &disk, &Selection::whole(), false)?;
        evidence.retain_findings(|finding| finding.level >= lowest);
        let text = |path: &str| files::decode(&disk.read(path).unwrap_or_default()).into_owned();
        let baseline = Baseline::of(&evidence.files, &text);
        let path = path.map_or_else(|| self.root.join(baseline::FILE), Path::to_owned);
        let mut json = Vec::new();
        document::write(&mut json, &baseline)?;
        atomic::write(&path, &json)
            .with_context(|| format!("cannot write `{}`", path.display()))?;
        Ok((path, baseline.count_findings_in(|_| true), evidence.unread))
    }
}

fn with_baseline(config: Config, path: &Path) -> Result<Config> {
    let name = path.display().to_string();
    let baseline = Baseline::load(&name, File::open(path))?.with_context(|| {
        format!("there is no baseline `{name}`; add `--write-baseline` to make it")
    })?;
    Ok(config.with_baseline(Some(baseline)))
}
