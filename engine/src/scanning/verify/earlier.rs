//! What can be held against the evidence of an earlier release, whose judgements this one cannot
//! repeat: it must agree with itself, and a pass must rest on something that is there.

use std::collections::BTreeSet;
use std::io;
use std::sync::LazyLock;

use globset::{Glob, GlobSet};

use super::{Stored, bytes};
use crate::documents::evidence::{
    Assessment, Basis, Check, Evidence, File, FileClass, Test, Verdict,
};
use crate::documents::{baseline, config};
use crate::input::files::{self, Entry, Store};

/// Each way in which the stored evidence cannot have come from any release.
pub(super) fn faults(stored: &Stored, fresh: &Evidence) -> Vec<String> {
    let evidence = &stored.evidence;
    let mut faults = Vec::new();
    if evidence.checks.is_empty() {
        faults.push("its checks were removed".to_owned());
    }
    for check in &evidence.checks {
        let now = fresh.checks.iter().find(|it| it.id == check.id);
        if !now.is_some_and(|now| is_supported(check, now, stored, fresh)) {
            let Check { id, assessment, strict_assessment: strict, .. } = check;
            faults.push(format!(
                "these files give another result for {id}: nothing supports `{assessment}`, \
                 and `{strict}` when strict"
            ));
        }
    }
    let edited = evidence.files.iter().filter(|file| !agrees_with_itself(file));
    faults.extend(edited.map(|it| format!("the verdicts of {} contradict the rest", it.path)));
    faults
}

fn is_supported(check: &Check, now: &Check, stored: &Stored, fresh: &Evidence) -> bool {
    let evidence = &stored.evidence;
    let cites_what_is_there = || {
        check.evidence.iter().any(|cited| {
            let is_cited = |path: &str, line: u32| path == cited.path && line == cited.line;
            now.evidence.iter().any(|it| is_cited(&it.path, it.line))
                || fresh.tests().any(|(file, test)| is_cited(&file.path, test.line))
        })
    };
    let has_checked_test = || match stored.has_tests {
        true => evidence.tests().any(|(_, test)| is_seen_checking(test)),
        false => check.evidence.first().is_some_and(|it| it.detail.ends_with("`checked`")),
    };
    let is_possible = |result: Assessment, result_now: Assessment, is_strict: bool| match result {
        _ if result == result_now => true,
        Assessment::Pass if is_strict => {
            cites_what_is_there() && check.rejected.is_empty() && has_checked_test()
        }
        Assessment::Pass => cites_what_is_there(),
        Assessment::Fail if is_strict => {
            check.evidence.is_empty() || !check.rejected.is_empty() || fresh.files.is_empty()
        }
        Assessment::Fail => check.evidence.is_empty(),
        Assessment::Unknown => evidence.unread.iter().any(|it| it.may_hold_tests),
        Assessment::NotApplicable => {
            evidence.inventory.iter().all(|it| files::split(&it.path).1.starts_with('.'))
        }
    };
    is_possible(check.strict_assessment, now.strict_assessment, true)
        && match stored.is_strict {
            true => check.assessment == check.strict_assessment,
            false => is_possible(check.assessment, now.assessment, false),
        }
}

fn is_seen_checking(test: &Test) -> bool {
    test.verdict == Verdict::Checked && test.basis != Some(Basis::Assumed)
}

fn agrees_with_itself(file: &File) -> bool {
    let has = |verdict| file.tests.iter().any(|test| test.verdict == verdict);
    let fits_class = match file.class {
        FileClass::Hollow => has(Verdict::Hollow) && !has(Verdict::Checked),
        FileClass::Placeholder => !has(Verdict::Hollow) && !has(Verdict::Checked),
        FileClass::Collectable => has(Verdict::Checked),
        FileClass::Malformed => true,
    };
    fits_class && file.tests.iter().all(|it| (it.verdict == Verdict::Checked) == it.basis.is_some())
}

/// A tree as release 0.1.0 saw it, which passed over an ignored file even if git tracked it.
struct Untracked<'s>(&'s dyn Store);

impl Store for Untracked<'_> {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        self.0.list(folder)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn io::Read + '_>> {
        self.0.open(path)
    }
}

/// Tells whether release 0.1.0 would surely have listed a file of this tree, had it been there.
pub(super) fn first_release_lists(
    evidence: &Evidence,
    store: &dyn Store,
    base: &str,
) -> impl Fn(&str) -> bool + use<> {
    let selection = bytes::selection(evidence, base);
    let paths = bytes::listed(&Untracked(store), &selection).into_iter();
    let paths = paths.chain([config::FILE, baseline::FILE].map(str::to_owned));
    let paths: BTreeSet<String> = paths.map(|it| selection.report(&it)).collect();
    move |path| paths.contains(path) && has_first_release_name(path)
}

fn has_first_release_name(path: &str) -> bool {
    const NAMES: [&str; 5] = [
        "*.{c,cc,cpp,cxx,h,hh,hpp,hxx,cs,go,java,kt,php,py,rb,rs,scala,swift}",
        "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,gradle,gradle.kts,csproj,sln,gemspec}",
        "{pom.xml,build.xml,build.sbt,go.mod,composer.json,phpunit*.xml*,Cargo.toml,CMakeLists.txt,\
         meson.build,Gemfile,.rspec,Rakefile,.gitignore,.ignore,goesred.toml,goesred-baseline.json}",
        "{package.json,tsconfig*.json,jsconfig.json,jest*.json,deno.json,deno.jsonc}",
        "{pytest.toml,.pytest.toml,pytest.ini,.pytest.ini,pyproject.toml,tox.ini,setup.cfg}",
    ];
    const PASSED_OVER: &str = "node_modules bower_components vendor third_party thirdparty \
                               site-packages __pycache__ Pods Carthage target dist build out coverage";
    static LISTED: LazyLock<GlobSet> = LazyLock::new(|| {
        let globs = NAMES.map(|it| Glob::new(it).expect("the pattern is valid"));
        GlobSet::new(globs).expect("the patterns are valid")
    });
    let (folder, name) = files::split(path);
    let is_passed_over = |name: &str| {
        name.starts_with('.') && name != ".." || PASSED_OVER.split(' ').any(|it| it == name)
    };
    LISTED.is_match(name) && !folder.split('/').any(is_passed_over)
}
