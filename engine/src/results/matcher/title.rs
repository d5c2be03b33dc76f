//! How well the titles that lead to one test fit the text of one case.

use super::catalogue::{FileId, TestId};
use super::homes::Home;
use super::template::Template;

/// Stands between a case's suites, its class and its name. No plain title holds it.
pub(super) const FIELD_END: char = '\n';

/// A position among the titles of one spelling. Every list of them is sorted, and so goes file by file.
pub(super) type TitleId = usize;

pub(super) struct Title<'e> {
    pub test: TestId,
    pub file: FileId,
    pub own: Template<'e>,
    /// Outermost first.
    pub suites: Vec<Template<'e>>,
    pub kind: Kind,
    pub is_inherited: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Only its own file runs it.
    Own,
    /// Another file may run it, inside suites of its own, as with RSpec's shared examples.
    Lent,
    /// It is a display name, which means nothing outside its class.
    Shown,
}

/// More is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Score {
    pub tier: Tier,
    pub has_own_text: bool,
    pub is_at_home: bool,
    /// How much of the case's text the source shows.
    pub weight: usize,
    /// How many of the test's suites it has in its place.
    pub suites: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// The title fits, and some suite does not.
    Title,
    /// Every title is there, with something else before or between them.
    Loose,
    /// The titles are all that the case has.
    Whole,
}

impl Title<'_> {
    pub fn is_fixed(&self) -> bool {
        self.suites.iter().chain([&self.own]).all(|part| matches!(part, Template::Fixed(_)))
    }

    pub fn score(&self, text: &str, home: &Home) -> Option<Score> {
        let is_at_home = home.holds(self.file);
        let may_be_here = is_at_home || self.kind != Kind::Own || matches!(home, Home::Unsaid);
        let mut rest = self.own.strip_from_end(text).filter(|_| may_be_here)?;
        let is_all_of_text = rest.is_empty();
        let own_weight = self.own.weight();
        let (mut weight, mut found) = (own_weight, 0);
        let (mut is_tight, mut is_open) = (true, self.own.starts_with_hole());
        for suite in self.suites.iter().rev() {
            let adjacent = strip_adjacent(suite, rest);
            let Some(before) = adjacent.or_else(|| suite.strip_from_within(rest)) else { continue };
            is_tight &= adjacent.is_some() || is_open;
            (rest, is_open) = (before, suite.starts_with_hole());
            (weight, found) = (weight + suite.weight(), found + 1);
        }
        let has_all_suites = found == self.suites.len();
        // What leads to a class, as `pottery.` does to `KilnSpec`, is no title.
        let is_qualified = found > 0 && rest.ends_with(['.', ':', '\\']);
        let starts_field = is_open || is_qualified || rest.is_empty() || rest.ends_with(FIELD_END);
        let is_whole = has_all_suites && is_tight && starts_field;
        let is_placed = is_at_home || weight > own_weight;
        let tier = match self.kind {
            Kind::Shown if has_all_suites && is_tight && own_weight > 0 => Tier::Whole,
            Kind::Shown if has_all_suites && is_tight => Tier::Loose,
            Kind::Shown => return None,
            _ if is_whole && own_weight > 0 => Tier::Whole,
            _ if has_all_suites && is_placed => Tier::Loose,
            // `is hard` is enough to go by, and `%s` or `a ${b}` is not.
            Kind::Lent if own_weight > 3 && !is_at_home => Tier::Loose,
            // A report may have titles alone.
            _ if is_at_home || (is_all_of_text && own_weight > 0) => Tier::Title,
            _ => return None,
        };
        Some(Score { tier, has_own_text: own_weight > 0, is_at_home, weight, suites: found })
    }
}

/// The text before `suite`, if only what runners put between titles follows it.
fn strip_adjacent<'t>(suite: &Template, mut text: &'t str) -> Option<&'t str> {
    const JOINTS: [char; 15] =
        [' ', FIELD_END, '>', '›', '»', '→', ':', '.', ',', '$', '+', '/', '\\', '-', '`'];
    loop {
        if let Some(before) = suite.strip_from_end(text) {
            return Some(before);
        }
        text = text.strip_suffix(JOINTS)?;
    }
}
