//! No tests are collected here yet.

use super::{Ecosystem, Found};
use crate::analysis::Analysis;
use crate::link::{Entity, Linker};
use crate::project::File;

pub(super) struct C;

impl Ecosystem for C {
    fn frameworks(&self) -> &'static [&'static str] {
        &[]
    }

    fn configuration_files(&self) -> &'static [&'static str] {
        &[]
    }

    fn is_named_like_test(&self, _: &str) -> bool {
        false
    }

    fn may_hold_tests(&self, _: &Analysis, _: &str) -> bool {
        false
    }

    fn collect<'p>(&self, _: &Linker<'_, 'p>, _: File<'p>) -> Vec<Found<'p>> {
        Vec::new()
    }

    fn module<'p>(&self, _: &Linker<'_, 'p>, _: File<'p>, _: &str) -> Option<Entity<'p>> {
        None
    }
}
