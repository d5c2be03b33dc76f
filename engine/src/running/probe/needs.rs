//! Which of the mutants that bear on a test it must meet before it is said to stay green.
//!
//! All of an application's import-time code bears on every test. A test needs only what it can
//! read: the names in its own code and in the functions that it ran, and what those are made from.

use fixedbitset::FixedBitSet;
use goesred_grammars::mutation::{Binding, BindingKind, Outline};
use rustc_hash::FxHashSet;

use super::Context;
use super::schedule::{Reach, Site};
use super::sources::Source;
use super::suite::Subject;
use crate::input::files;
use crate::running::toolchain::ancestors;

/// So few mutants are tried, with no question whether they could matter.
const FEW: usize = 24;
/// A test that the scan found no live check in meets its fine mutants only if they are no more.
const MOST_FOR_A_HOLLOW_TEST: usize = 64;

type Words<'t> = FxHashSet<&'t str>;

/// `own` are the probes that were asked in the test, `shared` those of fixtures that it shares, and
/// `all` those and the ones of its imports.
pub(super) fn needed(
    context: &Context,
    subject: &Subject,
    reach: &Reach,
    own: &FixedBitSet,
    all: &FixedBitSet,
    shared: &FixedBitSet,
) -> FixedBitSet {
    let sources = context.sources;
    if reach.needs_rewrite
        || reach.all.difference_count(&reach.own) <= FEW
            && reach.all.count_ones(..) <= MOST_FOR_A_HOLLOW_TEST
    {
        return reach.all.clone();
    }
    let is_hollow = subject.is_suspect();
    let mut needed = reach.own.clone();
    if is_hollow && needed.count_ones(..) > MOST_FOR_A_HOLLOW_TEST {
        for site in
            reach.own.ones().filter(|site| !sources.mutant(Site(*site)).operator.is_coarse())
        {
            needed.remove(site);
        }
    }
    let mut bearing: Vec<usize> = reach.all.ones().map(|site| sources.entries[site].file).collect();
    bearing.dedup();
    let bearing: Vec<&Source> = bearing.into_iter().map(|file| &sources.files[file]).collect();
    let text = own_text(context, subject);
    let named: Words = words(&text).collect();
    let mut definitions = values(&bearing);
    let mut read = named.clone();
    if !is_hollow {
        read.extend(functions_run(&bearing, own).flat_map(|(_, text)| words(text)));
        // A decorator that the test's file names does its work at import, as does all that it calls.
        definitions.extend(functions_run(&bearing, all));
    }
    follow(&mut read, definitions);

    for site in reach.all.difference(&reach.own).map(Site) {
        let (file, mutant) = (sources.file(site), sources.mutant(site));
        let scope = &file.outline.scopes[mutant.scope];
        let is_needed = match mutant.binding.map(|index| &file.outline.bindings[index]) {
            // Fields have common names, which many classes and functions hold by chance.
            Some(binding) if binding.kind != BindingKind::Value => {
                let is_of_known_class =
                    class_of(&file.outline, binding).is_none_or(|class| read.contains(class));
                !is_hollow && named.contains(binding.name.as_str()) && is_of_known_class
            }
            Some(binding) => read.contains(binding.name.as_str()),
            None if mutant.scope > 0 => {
                read.contains(scope.name.as_str())
                    || (!is_hollow && shared.contains(sources.scope_of(site)))
            }
            // Such as `app.use(..)` or `export default {..}`.
            None => {
                named.contains(files::split(&file.path).1.split('.').next().unwrap_or_default())
            }
        };
        needed.set(site.0, is_needed);
    }
    needed
}

/// The name of the innermost class around a field or a method.
fn class_of<'o>(outline: &'o Outline, member: &Binding) -> Option<&'o str> {
    let holds_it = |outer: &&Binding| {
        outer.kind == BindingKind::Definition
            && outer.span.start < member.span.start
            && member.span.end <= outer.span.end
    };
    outline.bindings.iter().rfind(holds_it).map(|class| class.name.as_str())
}

/// The test's code, all of its file that belongs to no test, and the `conftest.py` files above it.
fn own_text(context: &Context, subject: &Subject) -> String {
    let (project, run) = (context.project, &subject.first_run);
    let read = |path: &str| std::fs::read_to_string(project.copy.join(path)).unwrap_or_default();
    let file = project.evidence.files.iter().find(|file| file.path == run.path);
    // A Rust file that holds tests is on disk with its switches.
    let source = context.sources.files.iter().find(|source| source.path == run.path);
    let whole = source.map_or_else(|| read(&run.path), |source| source.outline.text.clone());
    let mut lines: Vec<&str> = whole.lines().collect();
    for other in file.iter().flat_map(|file| &file.tests).filter(|_| run.line > 0) {
        if !(other.line..=other.end_line).contains(&run.line) {
            lines
                .get_mut(other.line as usize - 1..other.end_line as usize)
                .unwrap_or_default()
                .fill("");
        }
    }
    let mut text = lines.join("\n");
    if run.path.ends_with(".py") {
        text.extend(ancestors(&run.path).map(|folder| read(&files::join(folder, "conftest.py"))));
    }
    text
}

/// A name, and the text that defines it.
type Definition<'t> = (&'t str, &'t str);

fn values<'t>(files: &[&'t Source]) -> Vec<Definition<'t>> {
    let mut values = Vec::new();
    for Source { outline, .. } in files {
        let own = outline.bindings.iter().filter(|binding| binding.kind == BindingKind::Value);
        values.extend(own.map(|binding| (binding.name.as_str(), binding.span.of(&outline.text))));
    }
    values
}

/// The functions whose probes were `asked`.
fn functions_run<'t>(
    files: &[&'t Source],
    asked: &FixedBitSet,
) -> impl Iterator<Item = Definition<'t>> {
    files.iter().flat_map(move |Source { outline, first_probe, .. }| {
        let scopes = outline.scopes.iter().enumerate().skip(1);
        scopes
            .filter(move |(index, _)| asked.contains(first_probe + index))
            .map(|(_, scope)| (scope.name.as_str(), scope.span.of(&outline.text)))
    })
}

/// Adds the words of each definition whose name is `read`, until there are no more.
fn follow<'t>(read: &mut Words<'t>, mut definitions: Vec<Definition<'t>>) {
    loop {
        let (known, unknown): (Vec<_>, Vec<_>) =
            definitions.into_iter().partition(|(name, _)| read.contains(name));
        if known.is_empty() {
            return;
        }
        read.extend(known.into_iter().flat_map(|(_, text)| words(text)));
        definitions = unknown;
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|word| !word.is_empty())
}
