//! Matches the cases of a runner whose tests have titles. The indexes here only find the few
//! titles that are worth scoring.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};

use super::Fit;
use super::catalogue::{Catalogue, Declared, TestId};
use super::holed::Holed;
use super::homes::{Home, path_in};
use super::template::Template;
use super::title::{FIELD_END, Kind, Score, Tier, Title, TitleId};
use crate::input::files;
use crate::results::key::TestKey;
use crate::results::spelling::Form;
use crate::results::{Case, Spelling};

/// The titles, or the display names, of the tests of one spelling.
pub(super) struct Titles<'e> {
    pub spelling: &'static Spelling,
    titles: Vec<Title<'e>>,
    /// Those with no hole, by a hash of the letters of all their parts.
    by_letters: FxHashMap<u64, Vec<TitleId>>,
    /// The same, by their own text. Most runs never need it.
    by_own_text: OnceCell<ByOwnText>,
    holed: Holed,
}

struct ByOwnText {
    titles: FxHashMap<String, Vec<TitleId>>,
    longest: usize,
}

impl<'e> Titles<'e> {
    /// Nothing if none of the tests has a title.
    pub fn of(
        catalogue: &Catalogue<'e>,
        spelling: &'static Spelling,
        ids: &[TestId],
    ) -> Option<Titles<'e>> {
        let mut titles = Vec::new();
        for id in ids {
            add_titles(&mut titles, catalogue, *id);
        }
        let mut by_letters: FxHashMap<u64, Vec<TitleId>> = FxHashMap::default();
        for (id, title) in titles.iter().enumerate().filter(|(_, title)| title.is_fixed()) {
            let mut letters = Letters::default();
            for part in [&title.own].into_iter().chain(title.suites.iter().rev()) {
                part.pieces().for_each(|piece| letters.prepend(piece));
            }
            by_letters.entry(letters.hash()).or_default().push(id);
        }
        let holed = Holed::of(&titles);
        (!titles.is_empty()).then_some(Titles {
            spelling,
            titles,
            by_letters,
            by_own_text: OnceCell::new(),
            holed,
        })
    }

    /// All that a case says before its name, with `FIELD_END` after each field.
    pub fn context(&self, case: &Case, home: &Home) -> String {
        let mut context = String::new();
        // jest-junit names a file's group after its first suite, and repeats the name as the class.
        if *case.class == case.name {
            return context;
        }
        let is_blank = self.spelling.blank_classes.iter().any(|blank| **blank == *case.class);
        // A suite may be called `cart.js` too, so only the name of the case's own file is left out.
        let own_file = if case.file.is_empty() { &case.class } else { &case.file };
        let is_file = |field: &&str| {
            !matches!(home, Home::Unsaid)
                && path_in(field) == Some(field)
                && own_file.ends_with(field)
        };
        let suites = case.suites.iter().map(String::as_str).filter(|suite| **suite != *case.class);
        let class = (!is_blank).then_some(&*case.class);
        for field in suites.chain(class).filter(|field| !field.is_empty() && !is_file(field)) {
            context.push_str(&self.spelling.plain(field));
            context.push(FIELD_END);
        }
        context
    }

    pub fn fit(&self, name: &str, context: &str, home: &Home) -> Option<Fit> {
        let name = self.spelling.plain(self.spelling.unprefixed(name));
        let mut scored = self.scored(&name, context, home);
        let is_whole =
            |scored: &[(Score, TitleId)]| scored.iter().any(|(score, _)| score.tier == Tier::Whole);
        if self.spelling.form == Form::Titles && !is_whole(&scored) {
            let cuts: Vec<&str> = self.spelling.cuts(&name).collect();
            for cut in cuts.iter().rev().skip(1) {
                scored.extend(self.scored(cut.trim_end(), context, home));
            }
        }
        let best = scored.iter().map(|(score, _)| *score).max()?;
        let (mut tests, mut rivals, mut is_own) = (Vec::new(), Vec::new(), false);
        for (score, id) in scored {
            let title = &self.titles[id];
            if score == best {
                tests.push(title.test);
                is_own |= !title.is_inherited
                    && (score.is_at_home || title.kind != Kind::Lent || score.tier == Tier::Whole);
            } else if is_rival(score, best) {
                rivals.push(title.test);
            }
        }
        tests.sort_unstable();
        tests.dedup();
        let shows_coverage = is_own && (best.is_at_home || best.tier > Tier::Title);
        let agreement = best.suites + usize::from(best.is_at_home);
        Some(Fit { tests: tests.into(), rivals, agreement, shows_coverage })
    }

    fn scored(&self, name: &str, context: &str, home: &Home) -> Vec<(Score, TitleId)> {
        let text = if context.is_empty() {
            Cow::Borrowed(name)
        } else {
            Cow::Owned([context, name].concat())
        };
        let mut scored = Vec::new();
        let mut letters = Letters::default();
        for field in text.rsplit(FIELD_END) {
            letters.prepend(field);
            if let Some(ids) = self.by_letters.get(&letters.hash()) {
                self.score(ids, &text, home, &mut scored);
            }
        }
        let is_settled = |(score, _): &(Score, TitleId)| {
            score.tier == Tier::Whole && (score.is_at_home || matches!(home, Home::Unsaid))
        };
        if context.is_empty() && scored.iter().any(is_settled) {
            return scored;
        }
        for ids in self.holed.candidates(&text) {
            self.score(ids, &text, home, &mut scored);
        }
        if scored.iter().any(is_settled) {
            return scored;
        }
        // An anchor may be in a suite that the case leaves out, as with `include_examples`.
        for file in home.files() {
            self.score(self.in_file(&self.holed.all, *file), &text, home, &mut scored);
        }
        let by_own_text = self.by_own_text.get_or_init(|| ByOwnText::of(&self.titles));
        let tail = name.ceil_char_boundary(name.len().saturating_sub(by_own_text.longest));
        let word_starts = name[tail..].match_indices(' ').map(|(at, _)| tail + at + 1);
        for start in [tail].into_iter().chain(word_starts) {
            if let Some(ids) = by_own_text.titles.get(&name[start..]) {
                self.score(ids, &text, home, &mut scored);
            }
        }
        scored
    }

    /// Scores those of `ids` that are in the case's own file, and the others if none is whole.
    fn score(&self, ids: &[TitleId], text: &str, home: &Home, scored: &mut Vec<(Score, TitleId)>) {
        let first = scored.len();
        let of = |id: &TitleId| Some((self.titles[*id].score(text, home)?, *id));
        for file in home.files() {
            scored.extend(self.in_file(ids, *file).iter().filter_map(of));
        }
        if scored[first..].iter().all(|(score, _)| score.tier < Tier::Whole) {
            scored
                .extend(ids.iter().filter(|id| !home.holds(self.titles[**id].file)).filter_map(of));
        }
    }

    fn in_file<'l>(&self, ids: &'l [TitleId], file: usize) -> &'l [TitleId] {
        let rest = &ids[ids.partition_point(|id| self.titles[*id].file < file)..];
        &rest[..rest.partition_point(|id| self.titles[*id].file == file)]
    }

    /// The tests that any case might be, since nothing of their titles is written.
    pub fn blank_tests(&self) -> impl Iterator<Item = TestId> {
        self.holed.blank.iter().map(|id| self.titles[*id].test)
    }
}

/// Whether a title that fits less well than the best may be the right one all the same.
fn is_rival(score: Score, best: Score) -> bool {
    match best.tier {
        Tier::Whole => score.is_at_home && !best.is_at_home,
        _ => score.is_at_home || score.tier >= best.tier,
    }
}

fn add_titles<'e>(titles: &mut Vec<Title<'e>>, catalogue: &Catalogue<'e>, id: TestId) {
    let Declared { file, test, spelling } = catalogue.tests[id];
    if spelling.form == Form::Names && test.titles.is_empty() {
        return;
    }
    let path = &catalogue.files[file].path;
    for key in TestKey::all(&catalogue.files[file], test, spelling) {
        let mut suites = Vec::with_capacity(key.suites.len());
        for (index, suite) in key.suites.iter().enumerate() {
            suites.push(match test.dynamic_suites.contains(&index) {
                true => Template::computed(suite, spelling),
                false => Template::fixed(suite, spelling),
            });
        }
        let is_inherited = key.is_inherited;
        let mut add = |own, suites, kind| {
            titles.push(Title { test: id, file, own, suites, kind, is_inherited })
        };
        if spelling.form == Form::Names {
            for shown in &test.titles {
                add(Template::with_placeholders(shown, spelling), suites.clone(), Kind::Shown);
            }
            continue;
        }
        let is_lent = is_inherited || spelling.lends_tests(files::split(path).1);
        let kind = if is_lent { Kind::Lent } else { Kind::Own };
        let written = Template::fixed(spelling.unprefixed(key.name), spelling);
        if !test.dynamic {
            add(written, suites, kind);
            continue;
        }
        let source = spelling.unprefixed(key.name);
        let computed = if source.is_empty() {
            Template::with_placeholders("{}", spelling)
        } else {
            Template::computed(source, spelling)
        };
        // `test.each(rows)("works")` and `test(works)` look alike here.
        if computed.weight() == 0 && !source.is_empty() {
            add(written, suites.clone(), kind);
        }
        add(computed, suites, kind);
    }
}

impl ByOwnText {
    fn of(all: &[Title]) -> ByOwnText {
        let mut titles: FxHashMap<String, Vec<TitleId>> = FxHashMap::default();
        for (id, title) in all.iter().enumerate() {
            if let Template::Fixed(text) = &title.own {
                titles.entry(text.to_string()).or_default().push(id);
            }
        }
        ByOwnText { longest: titles.keys().map(String::len).max().unwrap_or(0), titles }
    }
}

/// A hash of a text's letters and digits, which is the same however a runner joins its titles.
#[derive(Default)]
struct Letters(FxHasher);

impl Letters {
    fn prepend(&mut self, text: &str) {
        for byte in text.bytes().rev().filter(u8::is_ascii_alphanumeric) {
            self.0.write_u8(byte);
        }
    }

    fn hash(&self) -> u64 {
        self.0.finish()
    }
}
