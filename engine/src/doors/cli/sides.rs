//! Runs both sides of a change, for `probe --since` and for `hook --run`.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;

use super::confining::Confining;
use crate::input::files::Selection;
use crate::running::host::{Host, ProjectCopy};
use crate::running::probe;
use crate::running::sides::{Plan, Settings};
use crate::running::toolchain::Project;
use crate::scanning::gate::Change;
use crate::scanning::scan::{Scan, Scanner};
use crate::{Evidence, Options};

/// Adds to `read` the tests that an agent's change made green. They are confined as the settings of
/// its base say, since the agent can write today's.
pub(super) fn for_hook(
    root: &Path,
    change: &Change,
    scanner: &Scanner,
    read: Evidence,
    options: &Options,
    budget: Duration,
) -> Result<Evidence> {
    if change.touched.is_empty() {
        return Ok(read);
    }
    let whole = Selection::whole();
    let today = options
        .on_threads(|| Scan { with_digests: false, ..scanner.scan(change.head(), &whole) }.run())?;
    let plan = options.on_threads(|| Plan::new(root, change, scanner, &today, |_| true))??;
    if !plan.has_old_forms() {
        return Ok(read);
    }
    let confinement = Confining::default().confinement_by(root, &scanner.config)?;
    let copy = ProjectCopy::of(root)?;
    let host = Host::new(&copy, confinement.as_ref(), 1);
    let product = &options.on_threads(|| probe::product(scanner, change.head()))?;
    let project = Project {
        copy: Path::new(&copy.root),
        evidence: &today,
        product,
        executor: &host,
        command: None,
    };
    let settings = Settings {
        report: None,
        deadline: Instant::now() + budget,
        progress: &ProgressBar::hidden(),
    };
    let trials = plan.run(&project, &settings)?;
    Ok(options.on_threads(|| plan.conclude(&trials, read))?.read)
}
