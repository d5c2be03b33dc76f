//! Whether stored evidence still holds: the files are the same, and give the same results.

mod bytes;
mod earlier;
mod reports;
mod results;
mod stored;

use anyhow::Result;
pub(crate) use bytes::{Differences, digest_of_names};
use rayon::ThreadPool;
pub(crate) use results::differing_fields;
use schemars::JsonSchema;
use serde::Serialize;
pub(crate) use stored::Stored;

use crate::Options;
use crate::documents::compliance;
use crate::documents::config::Config;
use crate::documents::evidence::{Evidence, SuppressedBy};
use crate::documents::inventory::Inventory;
use crate::input::files::Store;
use crate::results::Report;
use crate::scanning::scan::{Fixes, Scan, Scanner, inventory_digest};
use crate::scanning::source::Source;

/// What came of verifying one document.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Comparison {
    /// Whether the files are the same, and the evidence is true to them.
    pub holds: bool,
    /// The commit whose files were read, unless those on disk were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(flatten)]
    pub differences: Differences,
    /// What is wrong with the evidence itself.
    pub faults: Vec<String>,
    /// What was compared, in words.
    #[serde(default)]
    pub compared: Vec<String>,
    /// What could not be compared, and why not.
    #[serde(default)]
    pub not_compared: Vec<String>,
    /// What this release judges otherwise than the earlier one that made the evidence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub judged_differently: Vec<String>,
}

/// What the verification of any number of documents shares.
pub(crate) struct Verifier<'a> {
    pub options: &'a Options,
    pub pool: &'a ThreadPool,
    /// Lends its workers to each scan.
    pub scanner: &'a Scanner,
    /// The configuration that the evidence must have been made by, if the user names one.
    pub demanded: Option<&'a Config>,
}

impl Verifier<'_> {
    /// `given` are the reports that the user names. Without any, they are looked for in the tree.
    pub fn verify(
        &self,
        stored: &Stored,
        source: &Source,
        given: Vec<Report>,
    ) -> Result<Comparison> {
        let mut outcome = Comparison { commit: source.commit.clone(), ..Comparison::default() };
        self.compare_settings(stored, &mut outcome);
        self.compare_bytes(stored, source, &mut outcome);
        let reports = reports::bound_by(&stored.evidence, given, source, &mut outcome)?;
        if outcome.differences.is_empty() {
            let fresh = self.scan_again(stored, source, &reports)?;
            match stored.is_of_earlier_release() {
                true => compare_across_releases(stored, &fresh, &mut outcome),
                false => compare_results(stored, &fresh, &mut outcome),
            }
        } else {
            outcome
                .not_compared
                .push("the results, since they are those of other files".to_owned());
        }
        outcome.holds = outcome.differences.is_empty() && outcome.faults.is_empty();
        Ok(outcome)
    }

    fn compare_settings(&self, stored: &Stored, outcome: &mut Comparison) {
        let evidence = &stored.evidence;
        if stored.has_false_subject {
            outcome.faults.push("its subject is not the files that were checked".to_owned());
        }
        if evidence.repository.is_some() {
            outcome.not_compared.push("the repository's URL, which no commit holds".to_owned());
        }
        let lines = |text: &Option<String>| -> Option<Vec<String>> {
            Some(text.as_ref()?.lines().map(str::to_owned).collect())
        };
        match self.demanded {
            Some(demanded) if lines(&demanded.given) == lines(&evidence.configuration) => {
                outcome.compared.push("the configuration, with the one given".to_owned());
            }
            Some(_) => outcome.faults.push("it was made by another configuration".to_owned()),
            None if evidence.configuration.is_some() => outcome.not_compared.push(
                "the configuration that the evidence carries, which was used as it stands; \
                 give yours with --config"
                    .to_owned(),
            ),
            None => {}
        }
    }

    fn compare_bytes(&self, stored: &Stored, source: &Source, outcome: &mut Comparison) {
        let (evidence, store) = (&stored.evidence, source.store.as_ref());
        let base = &source.selection.base;
        if inventory_digest(&evidence.inventory) != evidence.inventory_digest {
            let fault = "its list of files was edited, and no longer has its digest";
            outcome.faults.push(fault.to_owned());
        }
        outcome.differences = self.pool.install(|| Differences::between(evidence, store, base));
        outcome.compared.push(format!("the bytes of its files ({})", evidence.inventory.len()));

        let mut leave_out = |cause: &str, is_left_out: &dyn Fn(&str) -> bool| {
            let left: Vec<String> =
                outcome.differences.added.extract_if(.., |it| is_left_out(it)).collect();
            if let Some(first) = left.first() {
                outcome.not_compared.push(format!("{cause} ({}), such as {first}", left.len()));
            }
        };
        if evidence.from_inventory {
            leave_out("the files that its inventory left out", &|_| true);
        }
        if stored.is_of_first_release() {
            let lists = self.pool.install(|| earlier::first_release_lists(evidence, store, base));
            leave_out("the files that its release may have passed over", &|path| !lists(path));
        }
        if !evidence.only_rules.is_empty() {
            let rules = evidence.only_rules.join(", ");
            outcome
                .not_compared
                .push(format!("the other rules: it holds the findings of only {rules}"));
        }
        if !evidence.targets.is_empty() {
            let targets = evidence.targets.join(", ");
            outcome.not_compared.push(format!("the rest of the tree: it covers only {targets}"));
        }
    }

    /// Scans as the evidence says that it was made, and gives a document of the same form.
    fn scan_again(&self, stored: &Stored, source: &Source, reports: &[Report]) -> Result<Evidence> {
        let (evidence, base) = (&stored.evidence, &source.selection.base);
        let whole = source.store.as_ref();
        let inventory = evidence.from_inventory.then(|| Inventory::behind(evidence, whole, base));
        let store: &dyn Store = inventory.as_ref().map_or(whole, |it| it);
        let given = evidence.configuration.as_ref().map(|it| Config::given("configuration", it));
        let mut config = Config::given_or_own(given.transpose()?.as_ref(), store)?;
        if !evidence.given_baseline {
            config = config.with_baseline_of(store)?;
        }
        let scanner = self.scanner.reconfigured(config, self.options)?;
        let selection = bytes::selection(evidence, base);
        let scan = Scan { fixes: Fixes::Confirmed, reports, ..scanner.scan(store, &selection) };
        let mut fresh = self.pool.install(|| scan.run());
        fresh.keep_only(&evidence.only_rules);
        if stored.is_strict {
            compliance::make_strict(&mut fresh.checks);
        }
        Ok(fresh)
    }
}

fn compare_results(stored: &Stored, fresh: &Evidence, outcome: &mut Comparison) {
    let (mut evidence, mut fresh) = (stored.evidence.clone(), fresh.clone());
    if evidence.given_baseline {
        forget_baseline(&mut evidence);
        forget_baseline(&mut fresh);
        let what = "which findings its baseline excuses, since that was given apart";
        outcome.not_compared.push(what.to_owned());
    }
    outcome.compared.push("the assessments and their citations".to_owned());
    if stored.has_tests {
        let count = fresh.tests().count();
        outcome.compared.push(format!("the verdicts and findings of its tests ({count})"));
    } else {
        (fresh.files, fresh.untested_packages) = Default::default();
    }
    outcome.differences = Differences::of_inventories(&evidence, &fresh);
    outcome.faults.extend(results::of_assessments(&evidence, &fresh));
    outcome.faults.extend(results::of_details(&evidence, &fresh));
}

fn compare_across_releases(stored: &Stored, fresh: &Evidence, outcome: &mut Comparison) {
    let (evidence, release) = (&stored.evidence, stored.release());
    outcome.faults.extend(earlier::faults(stored, fresh));
    outcome.judged_differently = results::of_assessments(evidence, fresh);
    let mut agreeing =
        Vec::from_iter(outcome.judged_differently.is_empty().then_some("assessments"));
    if stored.has_tests {
        let of_tests = results::of_verdicts(evidence, fresh);
        agreeing.extend(of_tests.is_empty().then_some("verdicts and the rules of the findings"));
        outcome.judged_differently.extend(of_tests);
    }
    outcome.compared.push("its results with each other, and with the tests it cites".to_owned());
    let agreeing = agreeing.iter().map(|it| format!("the {it}, which this release gives too"));
    outcome.compared.extend(agreeing);
    let doubtful = match outcome.judged_differently.is_empty() {
        true => "the wording and the details",
        false => "the wording, the details, and whatever is judged differently",
    };
    outcome.not_compared.push(format!("{doubtful}, which only release {release} can derive again"));
}

fn forget_baseline(evidence: &mut Evidence) {
    for file in &mut evidence.files {
        let of_tests = file.tests.iter_mut().flat_map(|test| &mut test.findings);
        for finding in file.findings.iter_mut().chain(of_tests) {
            finding.suppressed.take_if(|it| it.by == SuppressedBy::Baseline);
            // An excused finding gets no fix.
            finding.fix = None;
        }
    }
}
