//! Finds the few titles with holes that a case's text could fit, by the text between their holes.

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

use super::template::Template;
use super::title::{Kind, Title, TitleId};

/// Each title is under the two rarest pieces of text that it has. With one alone, a case would be
/// tried against every title of its suite.
pub(super) struct Holed {
    anchors: AhoCorasick,
    /// By the number of the rarest piece, and then by that of the next.
    by_anchors: Vec<FxHashMap<usize, Vec<TitleId>>>,
    pub all: Vec<TitleId>,
    /// Those with no text at all.
    pub blank: Vec<TitleId>,
}

impl Holed {
    pub fn of(titles: &[Title]) -> Holed {
        let all: Vec<TitleId> = (0..titles.len()).filter(|id| !titles[*id].is_fixed()).collect();
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        for piece in all.iter().flat_map(|id| pieces(&titles[*id])) {
            *uses.entry(piece).or_default() += 1;
        }
        let (mut anchors, mut by_anchors, mut blank) = (Vec::new(), Vec::new(), Vec::new());
        let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
        for id in &all {
            let mut own: Vec<&str> = pieces(&titles[*id]).collect();
            // A piece such as `,` is rare among titles, and yet is in most cases.
            own.sort_by_key(|piece| (piece.len() < 3, uses[piece], usize::MAX - piece.len()));
            let Some(rarest) = own.first() else {
                blank.push(*id);
                continue;
            };
            let [first, second] = [*rarest, *own.get(1).unwrap_or(rarest)].map(|piece| {
                *numbers.entry(piece).or_insert_with(|| {
                    anchors.push(piece);
                    by_anchors.push(FxHashMap::<usize, Vec<TitleId>>::default());
                    anchors.len() - 1
                })
            });
            by_anchors[first].entry(second).or_default().push(*id);
        }
        let anchors = AhoCorasick::new(anchors).expect("titles are within the automaton's limits");
        Holed { anchors, by_anchors, all, blank }
    }

    /// The titles whose two anchors are both in `text`.
    pub fn candidates(&self, text: &str) -> Vec<&[TitleId]> {
        let found = self.anchors.find_overlapping_iter(text);
        let mut found: Vec<usize> = found.map(|anchor| anchor.pattern().as_usize()).collect();
        found.sort_unstable();
        found.dedup();
        let mut lists = Vec::new();
        for by_second in found.iter().map(|first| &self.by_anchors[*first]) {
            if !by_second.is_empty() {
                lists.extend(
                    found.iter().filter_map(|second| by_second.get(second)).map(Vec::as_slice),
                );
            }
        }
        lists
    }
}

fn pieces<'t>(title: &'t Title) -> impl Iterator<Item = &'t str> {
    // A lent test runs inside other suites than those that it is written in.
    let suites =
        title.suites.iter().filter(|_| title.kind != Kind::Lent || title.own.weight() == 0);
    suites
        .chain([&title.own])
        .flat_map(Template::pieces)
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
}
