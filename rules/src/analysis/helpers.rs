//! Tests of a helper on which other tests rely. They never reach the product, and are meant so.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::collect::{Found, usage};
use crate::model::{Action, Examined, Reach, Touch, Verdict};
use crate::resolve::{Entity, FunctionRef, Linker, Scope};
use crate::vocabulary::covers;

/// What a test that never reaches the product is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    /// A helper that a checked test uses on the product's results.
    Helper,
    /// A helper with which a checked test holds the repository's files to a rule. That helper is
    /// all the code that there is to test.
    Detector,
}

/// A helper with more tests of its own than this, and than users, may be a copy of the product.
const FEW_TESTS: usize = 3;
/// The search for a test's helpers ends after so many.
const MOST_HELPERS: usize = 64;

/// The subject of each such test, by its position. `examined` holds the judgement of each of `found`.
pub(super) fn subjects<'p>(
    linker: &Linker<'_, 'p>,
    found: &[Found<'p>],
    examined: &[Examined],
) -> FxHashMap<usize, Subject> {
    let is_idle = |test: &Examined| {
        matches!(test.judgement.reach, Reach::Never(_)) && test.original.is_none()
    };
    let mut subjects = FxHashMap::default();
    if !examined.iter().any(is_idle) {
        return subjects;
    }
    let mut users: FxHashMap<FunctionRef, Vec<Subject>> = FxHashMap::default();
    let mut own_tests: FxHashMap<FunctionRef, Vec<usize>> = FxHashMap::default();
    for (position, (found, test)) in found.iter().zip(examined).enumerate() {
        let scope =
            Scope { function: found.function, this: found.class.or(found.function.class()) };
        if is_idle(test) && tests_a_shared_helper(linker, scope) {
            subjects.insert(position, Subject::Helper);
        } else if is_idle(test) {
            // One that checks, as a shared assertion does, is the test's tool and not its subject.
            for helper in called(linker, scope)
                .filter(|helper| helper.function.facts().sites.iter().all(|site| !site.is_check()))
            {
                own_tests.entry(helper.function).or_default().push(position);
            }
        } else if test.verdict == Verdict::Checked {
            let helpers = all_called(linker, scope);
            let steps = with_steps(linker, scope).into_iter().map(|step| step.function);
            let is_reader = steps.chain(helpers.clone()).any(|part| reads_files(linker, part));
            let subject = if is_reader { Subject::Detector } else { Subject::Helper };
            for helper in helpers {
                users.entry(helper).or_default().push(subject);
            }
        }
    }
    for (helper, mut tests) in own_tests {
        tests.dedup();
        let Some(uses) = users.get(&helper) else { continue };
        let mut subject = uses.iter().copied().min().unwrap_or(Subject::Helper);
        if tests.len() > uses.len().max(FEW_TESTS) {
            // One sweep of the repository often has many controls, so these keep only a note.
            if subject == Subject::Helper {
                continue;
            }
            subject = Subject::Helper;
        }
        for test in tests {
            let known = subjects.entry(test).or_insert(subject);
            *known = subject.min(*known);
        }
    }
    subjects
}

/// Whether a test, or its suite, is named after a function of another file that other test code uses.
fn tests_a_shared_helper<'p>(linker: &Linker<'_, 'p>, test: Scope<'p>) -> bool {
    let file = test.function.file;
    let titles = Vec::from_iter(
        test.function.enclosing().chain([test.function]).map(|named| named.facts().name.as_str()),
    );
    let guesses = linker.context.vocabulary.of(file.language).guesses;
    let callees =
        with_steps(linker, test).into_iter().flat_map(|step| callees_anywhere(linker, step));
    callees.map(|callee| callee.function).any(|helper| {
        let name = helper.facts().name.as_str();
        helper.file != file
            && guesses.named_after_a_helper(&titles, name).is_some()
            && usage::has_other_users(linker.context, file, helper.file, name)
    })
}

/// The functions of its own file that `scope` calls.
fn callees<'p>(linker: &Linker<'_, 'p>, scope: Scope<'p>) -> Vec<Scope<'p>> {
    let mut helpers = callees_anywhere(linker, scope);
    helpers.retain(|helper| helper.function.file == scope.function.file);
    helpers
}

fn callees_anywhere<'p>(linker: &Linker<'_, 'p>, scope: Scope<'p>) -> Vec<Scope<'p>> {
    let mut helpers = Vec::new();
    for site in &scope.function.facts().sites {
        if let Action::Call { callee, .. } = &site.action
            && let Entity::Functions(functions) = linker.resolve(scope, callee)
        {
            helpers.extend(functions);
        }
    }
    helpers
}

/// `scope`, and the functions that it calls with nothing, which are only its own steps moved out.
fn with_steps<'p>(linker: &Linker<'_, 'p>, scope: Scope<'p>) -> Vec<Scope<'p>> {
    let mut parts = callees(linker, scope);
    parts.retain(|helper| helper.function.facts().parameters.is_empty());
    parts.push(scope);
    parts
}

/// The functions of its own file that `scope` gives something to.
fn called<'p>(linker: &Linker<'_, 'p>, scope: Scope<'p>) -> impl Iterator<Item = Scope<'p>> {
    let mut helpers = Vec::new();
    for part in with_steps(linker, scope) {
        helpers.extend(callees(linker, part));
    }
    helpers.into_iter().filter(|helper| !helper.function.facts().parameters.is_empty())
}

fn all_called<'p>(linker: &Linker<'_, 'p>, test: Scope<'p>) -> FxHashSet<FunctionRef<'p>> {
    let (mut seen, mut unvisited) = (FxHashSet::default(), vec![test]);
    while let Some(scope) = unvisited.pop().filter(|_| seen.len() < MOST_HELPERS) {
        unvisited.extend(called(linker, scope).filter(|helper| seen.insert(helper.function)));
    }
    seen
}

/// Whether a test names the library for files, by itself or through a constant.
fn reads_files(linker: &Linker, test: FunctionRef) -> bool {
    let (facts, semantics) =
        (test.file.facts, &linker.context.vocabulary.of(test.file.language).semantics);
    let mut touches =
        Vec::from_iter(test.facts().touches.iter().map(|index| &facts.touches[*index as usize]));
    for touch in touches.clone() {
        if let Touch::Shared(variable) = touch {
            touches.extend(
                facts.shared[*variable as usize]
                    .touches
                    .iter()
                    .map(|index| &facts.touches[*index as usize]),
            );
        }
    }
    let is_reader = |touch: &&Touch| matches!(touch, Touch::Name(name) if covers(&semantics.file_readers, &name.text));
    touches.iter().any(is_reader) && !touches.contains(&&Touch::Unknown)
}
