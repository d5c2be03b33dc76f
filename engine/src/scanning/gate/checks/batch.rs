//! Some tests in their two versions, which are compared together.

use goesred_rules::{Compared, Comparer, Version};

use super::report::{Befallen, Told};
use super::side::{Loaded, Side};
use crate::scanning::scan::STACK_BYTES;

/// One test in the base and now. It has at least one of the two.
#[derive(Clone, Copy)]
pub(super) struct Pair<T = usize> {
    pub old: Option<T>,
    pub new: Option<T>,
}

#[derive(Default)]
pub(super) struct Batch(pub Vec<Pair<Loaded>>);

impl Pair {
    /// The file that it is in, or else was in.
    pub fn path<'a>(&self, [old, new]: [&Side<'a>; 2]) -> &'a str {
        let now = self.new.map(|index| new.path(index));
        now.or(self.old.map(|index| old.path(index))).unwrap_or_default()
    }
}

impl Batch {
    pub fn load([old, new]: [&Side; 2], pairs: &[Pair]) -> Batch {
        let (mut old, mut new) = rayon::join(
            || old.load(pairs.iter().filter_map(|pair| pair.old).collect()),
            || new.load(pairs.iter().filter_map(|pair| pair.new).collect()),
        );
        let mut batch = Batch::default();
        for pair in pairs {
            let was = pair.old.and_then(|index| old.remove(&index));
            let is = pair.new.and_then(|index| new.remove(&index));
            // One that could not be loaded is not gone.
            if is.is_some() == pair.new.is_some() {
                batch.0.push(Pair { old: was, new: is });
            }
        }
        batch
    }

    pub fn append(&mut self, other: Batch) {
        self.0.extend(other.0);
    }

    pub fn count_checks(&self) -> usize {
        let tests = self.0.iter().flat_map(|pair| pair.old.iter().chain(&pair.new));
        tests.map(|test| test.report.judgement.checks.len()).sum()
    }

    /// What loads it again.
    pub fn pairs(&self) -> Vec<Pair> {
        let index = |test: &Option<Loaded>| test.as_ref().map(|test| test.index);
        self.0.iter().map(|pair| Pair { old: index(&pair.old), new: index(&pair.new) }).collect()
    }

    pub fn note_gains(&self, sides: [&Side; 2], comparer: &mut Comparer) {
        self.with_versions(sides, |before, after, earlier| {
            comparer.note_gains(before, after, earlier);
        });
    }

    pub fn compare(&self, sides: [&Side; 2], comparer: &mut Comparer, told: &mut Told) {
        let (old, new) = self.versions();
        if old.is_empty() && new.is_empty() {
            return;
        }
        let shifts = self.with_versions(sides, |before, after, earlier| {
            comparer.compare(before, after, earlier)
        });
        for shift in shifts.shifts {
            let Loaded { index, report } = new[shift.test];
            told.shifts.push(Befallen {
                path: sides[1].path(*index).to_owned(),
                position: sides[1].position(*index),
                name: report.name.clone(),
                name_span: report.name_span,
                shift,
            });
        }
        told.living_on.extend(shifts.living_on.into_iter().map(|position| old[position].index));
    }

    fn versions(&self) -> (Vec<&Loaded>, Vec<&Loaded>) {
        let old = self.0.iter().filter_map(|pair| pair.old.as_ref());
        let new = self.0.iter().filter_map(|pair| pair.new.as_ref());
        (old.collect(), new.collect())
    }

    /// Gives `work` the two versions, and for each test of the later its place in the earlier.
    fn with_versions<T: Send>(
        &self,
        [old, new]: [&Side; 2],
        work: impl FnOnce(&Version, &Version, &[Option<usize>]) -> T + Send,
    ) -> T {
        let (mut earlier, mut next_old) = (Vec::new(), 0);
        for pair in &self.0 {
            if pair.new.is_some() {
                earlier.push(pair.old.as_ref().map(|_| next_old));
            }
            next_old += usize::from(pair.old.is_some());
        }
        let (was, is) = self.versions();
        let before = Version { tests: compared(old, &was), text: &|path| old.text(path) };
        let after = Version { tests: compared(new, &is), text: &|path| new.text(path) };
        // Each of these files has been parsed by a worker, and so is safe to parse here.
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let worked = thread.spawn_scoped(scope, || work(&before, &after, &earlier));
            let worked = worked.expect("a thread can be started").join();
            worked.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

fn compared<'a>(side: &'a Side, tests: &[&'a Loaded]) -> Vec<Compared<'a>> {
    let mut compared = Vec::new();
    for Loaded { index, report } in tests {
        compared.push(Compared {
            path: side.path(*index),
            span: report.span,
            name_span: report.name_span,
            checks: &report.judgement.checks,
            is_abridged: report.judgement.is_abridged,
            test_code: report.judgement.test_code,
        });
    }
    compared
}
