//! The formats that runners write, and how each is told from the start of a file.

mod ctrf;
mod go;
mod junit;
mod trx;
mod xml;

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::de::IgnoredAny;

use super::Case;

const CUT_SHORT: &str = "it is cut short";
/// Every case of a suite is compared with that suite's name, so its length is bounded.
const LONGEST_SUITE_NAME: usize = 1000;

#[derive(Clone, Copy)]
pub(super) enum Format {
    JUnit,
    Trx,
    Go,
    Ctrf,
}

impl Format {
    /// The format that a file which starts with `head` may be in.
    pub fn of(head: &str) -> Option<Format> {
        let head = head.trim_start();
        if head.starts_with('<') {
            return match xml::root(head)?.as_str() {
                "testsuites" | "testsuite" => Some(Format::JUnit),
                "TestRun" => Some(Format::Trx),
                _ => None,
            };
        }
        if head.lines().any(go::is_event) {
            return Some(Format::Go);
        }
        let has_field = head.contains(r#""results""#) || head.contains(r#""reportFormat""#);
        (head.starts_with('{') && has_field).then_some(Format::Ctrf)
    }

    /// Fails for a file that ends before it shows its format.
    pub fn refuse_remains(head: &str) -> Result<()> {
        /// Every format has shown itself by then, so a longer file is something else.
        const LONGEST_REMAINS: usize = 1000;
        let head = head.trim();
        ensure!(!head.is_empty(), "it is empty");
        let is_cut = match head.as_bytes()[0] {
            b'<' => xml::root(head).is_none(),
            b'{' => serde_json::from_str::<IgnoredAny>(head).is_err_and(|error| error.is_eof()),
            _ => false,
        };
        ensure!(!is_cut || head.len() > LONGEST_REMAINS, CUT_SHORT);
        Ok(())
    }

    /// Nothing if the text turns out to be a sound document of another kind.
    pub fn cases(self, text: &str) -> Result<Option<Vec<Case>>> {
        match self {
            Format::JUnit => junit::cases(text).map(Some),
            Format::Trx => trx::cases(text).map(Some),
            Format::Go => go::cases(text).map(Some),
            Format::Ctrf => ctrf::cases(text),
        }
    }
}

/// `text`, in the allocation of `last` if it repeats that, as a class does from case to case.
fn shared(last: &mut Arc<str>, text: &str) -> Arc<str> {
    if **last != *text {
        *last = text.into();
    }
    last.clone()
}

fn suite_name(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_SUITE_NAME)].to_owned()
}
