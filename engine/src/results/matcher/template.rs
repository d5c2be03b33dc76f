//! A title as far as the source shows it: text, with holes where a run fills something in.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::results::Spelling;

#[derive(Clone)]
pub(super) enum Template<'e> {
    Fixed(Cow<'e, str>),
    /// The text before, between and after the holes. The first and the last may be empty.
    Holed(Vec<String>),
}

/// `${a}`, `#{a}`, `{0}`, `\(a)`, `%5.2f`, `$a.b` and `$#`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let braces = r"[$#]?\{(?:[^{}]|\{[^{}]*\})*\}";
    Regex::new(&format!(
        r"{braces}|\\\([^)]*\)+|%[-+.0-9]*[a-zA-Z#%$]|\$[0-9A-Za-z_#][0-9A-Za-z_.]*"
    ))
    .expect("it is valid")
});

/// `name`, `row.title`, `format("a b", c)`, `"a " + b` and `a ? b : c`, but not `handles %s`.
static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\(?[a-z]?["'`]|^[0-9A-Za-z_$@.:?]+(?:$|[(\[]| *(?:\+|\?|\|\||\. ?["']|% ))"#)
        .expect("it is valid")
});

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Stands for a hole while a template is put together.
const HOLE: char = '\u{fffc}';

impl<'e> Template<'e> {
    pub fn fixed(text: &'e str, spelling: &Spelling) -> Template<'e> {
        Template::Fixed(spelling.plain(text))
    }

    /// For a title with placeholders, as in `holds {0} pots`.
    pub fn with_placeholders(text: &str, spelling: &Spelling) -> Template<'e> {
        let marked = PLACEHOLDER.replace_all(text, HOLE.to_string());
        let plain = spelling.plain(&marked);
        match plain.contains(HOLE) {
            true => Template::Holed(plain.split(HOLE).map(String::from).collect()),
            false => Template::Fixed(Cow::Owned(plain.into_owned())),
        }
    }

    /// For the source of a title that is made at run time.
    pub fn computed(source: &str, spelling: &Spelling) -> Template<'e> {
        let is_placeholder = source.starts_with('$') && !source.contains(QUOTES);
        match EXPRESSION.is_match(source) && !is_placeholder {
            true => Template::with_placeholders(&joined_strings(source), spelling),
            false => Template::with_placeholders(source, spelling),
        }
    }

    pub fn pieces(&self) -> impl Iterator<Item = &str> {
        let (whole, pieces) = match self {
            Template::Fixed(text) => (Some(text.as_ref()), &[][..]),
            Template::Holed(pieces) => (None, &pieces[..]),
        };
        whole.into_iter().chain(pieces.iter().map(String::as_str))
    }

    /// How much text it has.
    pub fn weight(&self) -> usize {
        self.pieces().map(|piece| piece.trim().len()).sum()
    }

    pub fn starts_with_hole(&self) -> bool {
        matches!(self, Template::Holed(pieces) if pieces[0].is_empty())
    }

    /// The text before it, if `text` ends with it.
    pub fn strip_from_end<'t>(&self, text: &'t str) -> Option<&'t str> {
        let pieces = match self {
            Template::Fixed(own) => {
                return text.strip_suffix(own.as_ref()).filter(|rest| ends_word(rest, own));
            }
            Template::Holed(pieces) => pieces,
        };
        let (last, earlier) = pieces.split_last()?;
        strip_pieces(earlier, text.strip_suffix(last.trim_start())?)
    }

    /// The text before it, if it is anywhere in `text`.
    pub fn strip_from_within<'t>(&self, text: &'t str) -> Option<&'t str> {
        match self {
            Template::Fixed(own) => before_words(text, own),
            Template::Holed(pieces) => strip_pieces(pieces, text),
        }
    }
}

/// An empty hole takes the spaces around it along, so they are not looked for.
fn strip_pieces<'t>(pieces: &[String], mut text: &'t str) -> Option<&'t str> {
    let (first, later) = pieces.split_first()?;
    for piece in later.iter().rev() {
        text = &text[..last_in(text, piece.trim())?];
    }
    before_words(text, first.trim())
}

fn before_words<'t>(text: &'t str, words: &str) -> Option<&'t str> {
    let mut rest = text;
    loop {
        rest = &rest[..last_in(rest, words)?];
        if ends_word(rest, words) {
            return Some(rest);
        }
    }
}

/// `str::rfind` takes longer to get ready than this takes to search a title.
fn last_in(text: &str, piece: &str) -> Option<usize> {
    memchr::memmem::rfind(text.as_bytes(), piece.as_bytes())
}

fn ends_word(before: &str, after: &str) -> bool {
    !before.ends_with(char::is_alphanumeric) || !after.starts_with(char::is_alphanumeric)
}

/// The strings of `"takes " + glaze`, with a hole for all else. Any other expression is one hole.
fn joined_strings(source: &str) -> String {
    let (mut joined, mut depth) = (String::new(), 0);
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        match character {
            quote if QUOTES.contains(&quote) => {
                let string = string_until(quote, &mut characters);
                if depth == 0 {
                    joined.push_str(&string);
                }
            }
            '?' | '|' | '&' if depth == 0 => return HOLE.to_string(),
            '+' | '.' => {}
            space if space.is_whitespace() => {}
            other => {
                depth += i32::from("([{".contains(other)) - i32::from(")]}".contains(other));
                if !joined.ends_with(HOLE) {
                    joined.push(HOLE);
                }
            }
        }
    }
    joined
}

/// The rest of a string. What an escape stands for is left open.
fn string_until(quote: char, characters: &mut std::str::Chars) -> String {
    let mut string = String::new();
    while let Some(character) = characters.next().filter(|next| *next != quote) {
        match character {
            '\\' => match characters.next() {
                Some('(') => string.push_str("\\("),
                Some(letter) if letter.is_alphanumeric() => string.push(HOLE),
                other => string.extend(other),
            },
            _ => string.push(character),
        }
    }
    string
}
