//! Gives a collected test its verdict. Verdicts come from the facts alone, and never from findings.
//!
//! One evaluator serves tests and helpers: [`steps`] reads a function's sites, and a check that is
//! reached through one is changed by it in the same way wherever it stands.

mod copies;
mod faults;
mod hooks;
mod kept;
mod provenance;
mod reach;
mod remains;
mod search;
mod steps;
mod summary;
mod targets;
mod test;

use std::cell::RefCell;
use std::rc::Rc;

use goesred_grammars::Span;
use provenance::Leads;
use reach::Roads;
use rustc_hash::{FxHashMap, FxHashSet};
use steps::Reached;
use summary::Need;
use test::Walk;

use crate::collect::{Collector, Found};
use crate::guesses::Guesses;
use crate::model::*;
use crate::resolve::{Entity, FunctionRef, Linker, Scope};
use crate::vocabulary::{Dialect, Lexicon};

type Summaries<'p> = FxHashMap<(Scope<'p>, Need), Rc<[Reached<'p>]>>;

/// Judges the tests that one file's collection found.
pub(crate) struct Judge<'a, 'p> {
    linker: &'a Linker<'a, 'p>,
    collector: &'static dyn Collector,
    depth: Depth,
    /// The tests that are written inside other functions, which are not those functions' dead checks.
    nested: FxHashSet<FunctionRef<'p>>,
    summaries: RefCell<Summaries<'p>>,
    leads: Leads<'p>,
    dialects: RefCell<FxHashMap<File<'p>, Rc<Dialect<'p>>>>,
}

impl<'a, 'p> Judge<'a, 'p> {
    pub fn new(
        linker: &'a Linker<'a, 'p>,
        collector: &'static dyn Collector,
        found: &[Found<'p>],
        depth: Depth,
    ) -> Self {
        let is_nested = |it: &FunctionRef| it.facts().is_unused || it.facts().declared().is_some();
        let nested = found.iter().map(|found| found.function).filter(is_nested).collect();
        Judge {
            linker,
            collector,
            depth,
            nested,
            summaries: RefCell::default(),
            leads: Leads::default(),
            dialects: RefCell::default(),
        }
    }

    fn lexicon(&self, file: File) -> &'p Lexicon {
        self.linker.context.vocabulary.of(file.language)
    }

    fn dialect(&self, file: File<'p>) -> Rc<Dialect<'p>> {
        let new = || Rc::new(self.lexicon(file).for_imports(&file.facts.imports));
        self.dialects.borrow_mut().entry(file).or_insert_with(new).clone()
    }

    fn guesses(&self, file: File) -> Guesses {
        self.lexicon(file).guesses
    }

    pub fn judge<'f>(&self, found: &'f Found<'p>) -> Examined<'f> {
        let facts = found.function.facts();
        let is_pending = facts.declared().is_some_and(|it| it.is_pending);
        let is_run = found.status.runs() && !found.is_skipped && !is_pending;
        let mut walk = Walk::new(self, found, Depth::Verdict);
        if is_run {
            walk.examine();
        }
        // A quick walk leaves a helper at its first check, which may be on the test's own values.
        if walk.live().next().is_some() && walk.deciding().next().is_none() {
            let thorough = self.walk_in_full(found);
            if thorough.deciding().next().is_some() {
                walk = thorough;
            }
        }
        let skip = walk.skip();
        let is_empty = !facts.does_work && !walk.is_wrapped && found.outer_check.is_none();
        let mut verdict = match found.status {
            Status::Runs if is_pending && !found.is_skipped => Verdict::Placeholder,
            Status::Runs if found.is_skipped || skip.is_some() => Verdict::Skipped,
            // What the framework does to start such a test is what is tested.
            Status::Runs
                if is_empty && facts.smoke == Some(Smoke::Said) && self.has_set_up(found) =>
            {
                Verdict::Hollow
            }
            Status::Runs if is_empty => Verdict::Placeholder,
            Status::Runs if walk.live().next().is_none() => Verdict::Hollow,
            Status::Runs => Verdict::Checked,
            _ => Verdict::Uncollected,
        };
        let Roads { reach, name: road, original } =
            if verdict == Verdict::Checked { self.reach(&walk) } else { Roads::default() };
        if matches!(reach, Reach::Never(_) | Reach::NotChecked(_)) {
            verdict = Verdict::Hollow;
        }
        let is_in_doubt = verdict == Verdict::Checked && walk.deciding().next().is_none();
        let from = |check: &Reached| provenance(check, reach, is_in_doubt);
        let witness = walk.witness().filter(|_| verdict == Verdict::Checked);
        let around = || [found.function].into_iter().chain(found.function.enclosing());
        let focus = around().find_map(|it| it.facts().declared()?.focus);
        let is_closed =
            |gate: &&Gate| verdict == Verdict::Checked && self.is_closed_by(gate, &walk);
        let has_no_check = verdict == Verdict::Hollow && walk.checks.is_empty();
        let remains =
            facts.remains.or_else(|| has_no_check.then(|| self.idle_helper(walk.scope))?);
        let in_full = (self.depth == Depth::Full).then(|| self.walk_in_full(found));
        Examined {
            name: &found.name,
            name_span: found.name_span,
            verdict,
            basis: witness.map(|it| walk.basis(it)),
            status: &found.status,
            is_pending,
            skip: skip.or_else(|| around().find_map(|it| it.facts().skip)),
            focus: focus.filter(|_| found.honours_focus && verdict < Verdict::Skipped),
            smoke: facts
                .smoke
                .or_else(|| (verdict == Verdict::Hollow).then(|| self.smoke_around(walk.scope))?),
            // A script that calls its own tests may go by what they return.
            remains: remains.filter(|_| {
                let returns =
                    facts.sites.iter().any(|site| matches!(site.action, Action::Result { .. }));
                !(returns && found.function.file.facts.mentions(&facts.name))
            }),
            must_assert: found.must_assert,
            live: walk.telling().into_iter().map(|it| walk.live_check(it)).collect(),
            original,
            dead: if verdict <= Verdict::Hollow { walk.faults() } else { Vec::new() },
            gate: facts.gates.iter().find(is_closed),
            judgement: Judgement {
                witness: witness.map(|check| check.report(from(check))),
                checks: in_full.as_ref().map(|it| self.all_checks(it, &from)).unwrap_or_default(),
                is_abridged: in_full.is_some_and(|it| it.is_abridged),
                reach,
                road: road
                    .filter(|it| self.depth == Depth::Full && !it.is_empty())
                    .map(String::from),
                test_code: (self.depth == Depth::Full)
                    .then(|| self.test_code_around(found.function))
                    .flatten(),
            },
        }
    }

    /// The outermost module of tests that holds `test`, or else itself. Nothing in a file of tests.
    fn test_code_around(&self, test: FunctionRef<'p>) -> Option<Span> {
        let modules = self.linker.context.modules(test.file.language);
        let mut outermost = test;
        for outer in test.enclosing() {
            if !modules.is_support_function(self.linker, outer) {
                return Some(outermost.facts().span);
            }
            outermost = outer;
        }
        None
    }

    fn walk_in_full<'f>(&'f self, found: &'f Found<'p>) -> Walk<'f, 'p> {
        let mut walk = Walk::new(self, found, Depth::Full);
        walk.examine();
        walk
    }

    fn all_checks(
        &self,
        walk: &Walk<'_, 'p>,
        from: &dyn Fn(&Reached) -> Provenance,
    ) -> Vec<CheckReport> {
        let sites: FxHashMap<Span, &Site> =
            walk.found.function.facts().sites.iter().map(|site| (site.span, site)).collect();
        let mut reports = Vec::new();
        for check in &walk.checks {
            let mut report = check.report(from(check));
            if let Some(site) = sites.get(&walk.entry(check))
                && report.from.may_be_product()
            {
                report.way = self.way(walk.scope, site);
            }
            reports.push(report);
        }
        reports
    }

    fn smoke_around(&self, test: Scope<'p>) -> Option<Smoke> {
        let sites = test.function.facts().sites.iter();
        let helpers =
            sites.flat_map(|site| self.targets(test, site).edges).map(|it| it.to.function.facts());
        let runs_code =
            |it: &&FunctionFacts| !it.sites.is_empty() && !it.sites.iter().any(Site::is_check);
        let (file, names) =
            (test.function.file, helpers.filter(runs_code).map(|it| it.name.as_str()));
        self.guesses(file).surroundings_only_must_not_crash(file.path, names)
    }

    /// Whether something runs for a test besides its body.
    fn has_set_up(&self, found: &Found<'p>) -> bool {
        let is_marked =
            |class| !crate::resolve::ClassRef::body(class).facts().attributes.is_empty();
        let has_base =
            |class: crate::resolve::ClassRef<'p>| self.linker.lineage(class).classes.len() > 1;
        found.class.is_some_and(|class| is_marked(class) || has_base(class))
            || !found.function.facts().parameters.is_empty()
            || !self
                .collector
                .hooks(self.linker, found)
                .iter()
                .all(|it| !it.function.facts().does_work)
    }

    fn is_closed_by(&self, gate: &Gate, walk: &Walk<'_, 'p>) -> bool {
        let reads_environment = |name| match self.linker.resolve(walk.scope, name) {
            Entity::Functions(found) => found.iter().all(|it| {
                let facts = it.function.facts();
                facts.reads_environment && facts.skip.is_none() && !facts.may_skip
            }),
            _ => false,
        };
        let counts =
            |it: &&Reached<'p>| it.grade.is_explicit() || !gate.condition.contains(walk.entry(it));
        let entries: Vec<Span> = walk.live().filter(counts).map(|it| walk.entry(it)).collect();
        self.guesses(walk.scope.function.file).child_process(&walk.found.name).is_none()
            && !entries.is_empty()
            && entries.iter().all(|entry| gate.covers.contains(*entry))
            && gate.through.as_ref().is_none_or(reads_environment)
    }
}

/// Where a check's value comes from, given what is known of its whole test. A test `is_in_doubt` if
/// it is checked only because the product may have changed the libraries that it uses.
fn provenance(check: &Reached, reach: Reach, is_in_doubt: bool) -> Provenance {
    match reach {
        Reach::Never(_) if check.lead == Lead::Mock || check.grade == Grade::Mock => {
            Provenance::Mock
        }
        Reach::Never(_) => Provenance::Own,
        _ if is_in_doubt && check.is_live() && !check.lead.may_be_product() => Provenance::Unknown,
        _ => check.lead.into(),
    }
}
