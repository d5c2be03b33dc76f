//! One text that holds all of a file's mutants, each behind a switch that is read at run time.
//!
//! Every scope and every mutant has a number, its *probe*. The text asks a guard whether a probe
//! is on. The guard says yes to one mutant at most, and can record which probes were asked.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Edit, Mutant, Outline, STATEMENT, apply};
use crate::Lines;
use crate::{Language, Span};

/// In a switch's text, stands for the call of the guard.
pub(super) const GUARD: &str = "\u{1}";
/// In a switch's text, stands for the host with the mutant in it.
pub(super) const COPY: &str = "\u{2}";
/// In a switch's text, stands for the file's first probe, which keeps its names apart.
pub(super) const FIRST: &str = "\u{3}";
/// Each switch repeats its host, so this keeps the text's growth linear.
pub(super) const MOST_COPIED_BYTES: u32 = 2000;

/// Text to put around a stretch of code, its host, so that a mutant can take its place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Switch {
    host: Span,
    open: String,
    close: String,
    rank: Rank,
}

/// The order of the texts that go in at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Rank {
    Close,
    Support,
    Entry,
    Before,
    Statement,
    Harmless,
    Expression,
    /// What follows the file's last line.
    Appendix,
}

impl Switch {
    pub fn expression(host: Span, open: String, close: &str) -> Switch {
        Switch { host, open, close: close.to_owned(), rank: Rank::Expression }
    }

    pub fn statement(host: Span, open: String, close: &str) -> Switch {
        Switch { rank: Rank::Statement, ..Switch::expression(host, open, close) }
    }

    /// A statement of its own. Its copy is the mutant's new text alone.
    pub fn before(at: u32, open: String) -> Switch {
        Switch { rank: Rank::Before, ..Switch::expression(Span { start: at, end: at }, open, "") }
    }

    pub fn is_small(&self, edit: &Edit) -> bool {
        let length = |span: Span| span.end - span.start;
        !self.open.contains(COPY)
            || length(self.host).saturating_sub(length(edit.span)) <= MOST_COPIED_BYTES
    }
}

/// The numbers of a file's probes: first its scopes, and then its mutants.
#[derive(Clone, Copy)]
pub struct Probes<'a> {
    /// The first number, which is not 0.
    pub first: usize,
    /// The file to which Go and Rust append the probes that were asked, one to a line.
    pub trace: &'a str,
}

/// A file with its switches, and with the harmless edit.
pub struct Switched {
    /// The new text. In Rust every line keeps its number.
    pub text: String,
    spots: Vec<Spot>,
    lines: Lines,
    counts_characters: bool,
}

/// Where one mutant's switch is in the new text.
#[derive(Clone, Default)]
struct Spot {
    mutant: usize,
    whole: Range<usize>,
    copy: Range<usize>,
}

/// What a compiler's complaint is about. The numbers are indices in [`Outline::mutants`].
#[derive(Debug, PartialEq, Eq)]
pub enum Blame {
    /// This mutant does not compile, with or without a switch.
    Mutant(usize),
    /// One of these switches does not. If there are none, the fault is elsewhere.
    Switches(Vec<usize>),
}

struct Insertion {
    at: u32,
    rank: Rank,
    /// Puts the outer of two hosts around the inner.
    nesting: i64,
    text: String,
    /// The index of the spot that it opens or closes.
    spot: Option<usize>,
}

impl Insertion {
    fn plain(edit: Edit, rank: Rank) -> Insertion {
        Insertion { at: edit.span.start, rank, nesting: i64::MIN, text: edit.text, spot: None }
    }
}

impl Outline {
    /// How many probes the file has.
    pub fn probes(&self) -> usize {
        self.scopes.len() + self.mutants.len()
    }

    /// The file with a probe in each scope, and a switch for each mutant that has one and whose
    /// index `is_wanted`.
    ///
    /// Python's guard is the built-in `_goesred_on`, and JavaScript's is `process.goesredOn`. Go
    /// and Rust bring their own, which reads `GOESRED_MUTANT`: a probe's number, or `trace`.
    /// A process that lacks the variable traces, and says so with the probe 0.
    pub fn switched(&self, probes: Probes, is_wanted: impl Fn(usize) -> bool) -> Switched {
        let mut insertions = self.probe_insertions(probes);
        let switches = self.mutants.iter().enumerate().filter(|it| is_wanted(it.0));
        let mut switches: Vec<(usize, &Mutant, &Switch)> =
            switches.filter_map(|(index, it)| Some((index, it, it.switch.as_ref()?))).collect();
        switches.sort_by_key(|(_, _, it)| (it.host.start, it.rank, Reverse(it.host.end)));
        let mut spots = Vec::new();
        for (order, (index, mutant, switch)) in switches.into_iter().enumerate() {
            let guard = self.dialect().guard(probes.first + self.scopes.len() + index, probes);
            let open = switch.open.replace(GUARD, &guard).replace(FIRST, &probes.first.to_string());
            let (text, copy) = match open.split_once(COPY) {
                Some((head, tail)) => {
                    let copy = self.copy(switch.host, &mutant.edit);
                    (format!("{head}{copy}{tail}"), head.len()..head.len() + copy.len())
                }
                None => (open, 0..0),
            };
            let (Span { start, end }, nesting, spot) = (switch.host, order as i64, Some(order));
            insertions.push(Insertion { at: start, rank: switch.rank, nesting, text, spot });
            if start < end {
                let text = switch.close.clone();
                insertions.push(Insertion {
                    at: end,
                    rank: Rank::Close,
                    nesting: -nesting,
                    text,
                    spot,
                });
            }
            spots.push(Spot { mutant: index, whole: 0..0, copy });
        }
        self.with_insertions(insertions, spots)
    }

    /// All that goes in besides the switches.
    fn probe_insertions(&self, probes: Probes) -> Vec<Insertion> {
        let dialect = self.dialect();
        let end = self.code_end;
        let plain = |edit: Edit, rank| {
            let rank = if edit.span.start == end && edit.text.starts_with('\n') {
                Rank::Appendix
            } else {
                rank
            };
            Insertion::plain(edit, rank)
        };
        let support = dialect.support(self, probes).into_iter();
        let mut insertions: Vec<_> = support.map(|it| plain(it, Rank::Support)).collect();
        for (index, scope) in self.scopes.iter().enumerate().filter(|(_, it)| it.is_traced) {
            let guard = dialect.guard(probes.first + index, probes);
            for edit in &scope.entry {
                // The second of two edits closes a bracket around an expression.
                let rank = if edit.text.contains(STATEMENT) { Rank::Entry } else { Rank::Close };
                let text = edit.text.replace(STATEMENT, &dialect.discarding(&guard));
                insertions.push(plain(Edit { span: edit.span, text }, rank));
            }
        }
        insertions.extend(self.harmless.iter().map(|it| plain(it.clone(), Rank::Harmless)));
        insertions
    }

    fn with_insertions(&self, mut insertions: Vec<Insertion>, mut spots: Vec<Spot>) -> Switched {
        insertions.sort_by_key(|it| (it.at, it.rank, it.nesting));
        let (mut text, mut copied) = (String::new(), 0);
        for insertion in insertions {
            text.push_str(&self.text[copied..insertion.at as usize]);
            copied = insertion.at as usize;
            let start = text.len();
            text.push_str(&insertion.text);
            let Some(spot) = insertion.spot.map(|it| &mut spots[it]) else { continue };
            if insertion.rank != Rank::Close {
                spot.whole.start = start;
                spot.copy = start + spot.copy.start..start + spot.copy.end;
            }
            spot.whole.end = text.len();
        }
        text.push_str(&self.text[copied..]);
        let lines = Lines::of(&text);
        Switched { text, spots, lines, counts_characters: self.language == Language::Rust }
    }

    /// The host with the mutant in it. It has the harmless edit's spaces too, so that a test which
    /// looks for a piece of the source does not find it here.
    fn copy(&self, host: Span, edit: &Edit) -> String {
        let text = if host.start == host.end {
            edit.text.clone()
        } else {
            let from = self.harmless.partition_point(|it| it.span.start <= host.start);
            let inside = self.harmless[from..].iter().take_while(|it| it.span.start < host.end);
            let is_beside = |at| at < edit.span.start || at > edit.span.end;
            let edits =
                inside.filter(|it| it.text == " " && is_beside(it.span.start)).chain([edit]);
            let moved = |Edit { span, text }: &Edit| Edit {
                span: Span { start: span.start - host.start, end: span.end - host.start },
                text: text.clone(),
            };
            apply(host.of(&self.text), edits.map(moved).collect())
        };
        if self.language == Language::Rust { text.replace(['\r', '\n'], " ") } else { text }
    }
}

impl Switched {
    /// Finds the cause of a complaint about this place, which is counted as the language's
    /// compiler counts it. With no column, no mutant is blamed for certain.
    pub fn blame(&self, line: usize, column: Option<usize>) -> Blame {
        let [start, end] = [line, line + 1].map(|line| self.lines.start(line as u32) as usize);
        let offset =
            column.map(|it| it.saturating_sub(1)).and_then(|column| match self.counts_characters {
                true => self.text[start..end].char_indices().nth(column).map(|it| start + it.0),
                false => Some(start + column),
            });
        if let Some(spot) =
            self.spots.iter().find(|it| offset.is_some_and(|at| it.copy.contains(&at)))
        {
            return Blame::Mutant(spot.mutant);
        }
        let on_line = self.spots.iter().filter(|it| it.whole.start < end && start < it.whole.end);
        Blame::Switches(on_line.map(|it| it.mutant).collect())
    }
}
