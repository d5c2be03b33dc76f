//! Says in sentences where stored results differ from those of a fresh scan of the same bytes.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::documents::evidence::{Check, Evidence, File, Test};

/// Where the assessments differ.
pub(super) fn of_assessments(stored: &Evidence, fresh: &Evidence) -> Vec<String> {
    let result = |it: &Check| (it.id.clone(), it.assessment, it.strict_assessment);
    let mut differences = Vec::new();
    for now in &fresh.checks {
        if !stored.checks.iter().any(|it| result(it) == result(now)) {
            let (id, assessment, strict) = result(now);
            differences.push(format!(
                "these files give another result for {id}: `{assessment}`, and `{strict}` when strict"
            ));
        }
    }
    if stored.checks.len() > fresh.checks.len() {
        differences.push("it holds more checks than a scan makes".to_owned());
    }
    differences
}

/// Where anything else differs, down to the last field.
pub(super) fn of_details(stored: &Evidence, fresh: &Evidence) -> Vec<String> {
    let mut differences = Vec::new();
    for (then, now) in stored.checks.iter().zip(&fresh.checks) {
        if (&then.evidence, &then.rejected) != (&now.evidence, &now.rejected) {
            differences.push(format!("these files give other citations for {}", now.id));
        }
    }
    if stored.unread != fresh.unread {
        differences.push("a scan has another list of the files that cannot be read".to_owned());
    }
    if stored.untested_packages != fresh.untested_packages {
        differences.push("a scan has another list of the packages without tests".to_owned());
    }
    if stored.results != fresh.results {
        let fields = differing_fields(&stored.results, &fresh.results).join(", ");
        differences.push(format!("its `results` differ from what the reports give in {fields}"));
    }
    differences.extend(of_files(stored, fresh));
    if differences.is_empty() && stored.files != fresh.files {
        differences.push("its files or tests are repeated, or out of order".to_owned());
    }
    differences
}

/// Where a test's verdict or the rules of its findings differ. No release need keep more the same.
pub(super) fn of_verdicts(stored: &Evidence, fresh: &Evidence) -> Vec<String> {
    fn rules(test: &Test) -> Vec<&String> {
        test.findings.iter().map(|it| &it.rule).collect()
    }
    let mut differences = Vec::new();
    for (path, then, now) in paired_files(stored, fresh) {
        let tests = [then, now].map(|file| file.map_or(&[][..], |it| &it.tests));
        differences.extend(of_tests(path, tests, |then, now| {
            Vec::from_iter((rules(then) != rules(now)).then(|| "findings".to_owned()))
        }));
    }
    differences
}

fn paired_files<'e>(
    stored: &'e Evidence,
    fresh: &'e Evidence,
) -> impl Iterator<Item = (&'e str, Option<&'e File>, Option<&'e File>)> {
    let mut pairs: BTreeMap<&str, [Option<&File>; 2]> = BTreeMap::new();
    for (side, evidence) in [stored, fresh].into_iter().enumerate() {
        evidence.files.iter().for_each(|it| pairs.entry(&it.path).or_default()[side] = Some(it));
    }
    pairs.into_iter().map(|(path, [then, now])| (path, then, now))
}

fn of_files(stored: &Evidence, fresh: &Evidence) -> Vec<String> {
    let mut differences = Vec::new();
    for (path, then, now) in paired_files(stored, fresh).filter(|(_, then, now)| then != now) {
        let (Some(then), Some(now)) = (then, now) else {
            let fault = if now.is_some() { "is left out" } else { "is no test file" };
            differences.push(format!("{path} {fault}"));
            continue;
        };
        let mut own = differing_fields(then, now);
        own.retain(|name| name != "tests");
        if !own.is_empty() {
            differences.push(format!("{path} differs in its {}", own.join(", ")));
        }
        differences.extend(of_tests(path, [&then.tests, &now.tests], differing_fields));
    }
    differences
}

/// `differing` names what differs in two tests of the same place, name and verdict.
fn of_tests(
    path: &str,
    sides: [&[Test]; 2],
    differing: impl Fn(&Test, &Test) -> Vec<String>,
) -> Vec<String> {
    let mut pairs: BTreeMap<(u32, &str), [Vec<&Test>; 2]> = BTreeMap::new();
    for (side, tests) in sides.into_iter().enumerate() {
        tests.iter().for_each(|it| pairs.entry((it.line, &it.name)).or_default()[side].push(it));
    }
    let mut differences = Vec::new();
    for ((line, name), [stored, fresh]) in pairs {
        for index in 0..stored.len().max(fresh.len()) {
            let difference = match (stored.get(index), fresh.get(index)) {
                (None, _) => "is left out".to_owned(),
                (_, None) => "is not found".to_owned(),
                (Some(then), Some(now)) if then.verdict != now.verdict => {
                    format!("is `{}`, and not `{}`", now.verdict, then.verdict)
                }
                (Some(then), Some(now)) => match differing(then, now).join(", ") {
                    names if names.is_empty() => continue,
                    names => format!("differs in its {names}"),
                },
            };
            differences.push(format!("{path}:{line}: the test `{name}` {difference}"));
        }
    }
    differences
}

/// The names of the JSON fields that differ, so that no field added later is overlooked.
pub(crate) fn differing_fields<T: Serialize>(then: &T, now: &T) -> Vec<String> {
    let [then, now] = [then, now].map(|it| serde_json::to_value(it).unwrap_or_default());
    let names = [&then, &now].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
    let mut names: Vec<String> = names.filter(|it| then[it] != now[it]).cloned().collect();
    names.sort_unstable();
    names.dedup();
    names
}
