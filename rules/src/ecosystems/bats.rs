//! Bats, which runs every test of each file that it is given.

use crate::collect::{Collector, Found, declared};
use crate::model::{File, TOP_LEVEL};
use crate::resolve::{Context, Entity, FunctionRef, Linker, Modules, Scope};

pub(super) struct Bats;

impl Collector for Bats {
    fn configuration_files(&self) -> &'static [&'static str] {
        &[]
    }

    fn is_named_like_test(&self, _: &str) -> bool {
        true
    }

    fn may_hold_tests(&self, _: &Context, _: &str) -> bool {
        true
    }

    fn declaration_line(&self) -> &'static str {
        r"@test .*\{"
    }

    fn collect<'p>(&self, _: &Linker<'_, 'p>, file: File<'p>) -> Vec<Found<'p>> {
        let always_skips =
            named(file, &["setup", "setup_file"]).any(|hook| hook.facts().skip.is_some());
        let mut found = declared::collect(file, " ");
        for test in &mut found {
            test.is_skipped |= always_skips;
            test.collected_by = "its `@test`".into();
        }
        found
    }

    fn hooks<'p>(&self, _: &Linker<'_, 'p>, test: &Found<'p>) -> Vec<Scope<'p>> {
        named(test.function.file, &["setup", "teardown"]).map(Scope::from).collect()
    }
}

impl Modules for Bats {
    fn is_support(&self, _: &Context, _: &str) -> bool {
        true
    }

    /// What `load` brings is a shell script, which is not read.
    fn module<'p>(&self, _: &Linker<'_, 'p>, _: File<'p>, _: &str) -> Option<Entity<'p>> {
        None
    }
}

fn named<'p>(
    file: File<'p>,
    names: &'static [&'static str],
) -> impl Iterator<Item = FunctionRef<'p>> {
    FunctionRef::all_in(file).filter(|function| {
        let facts = function.facts();
        facts.parent == Some(TOP_LEVEL)
            && facts.declared().is_none()
            && names.contains(&facts.name.as_str())
    })
}
