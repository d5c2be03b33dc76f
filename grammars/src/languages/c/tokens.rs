//! Cuts a file into tokens, finely enough to pair its brackets and to see its macros.

use crate::{MAX_NESTING, Refusal, Span};

/// A word, a literal, `::` or any other single character.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub span: Span,
    /// Whether it is the first of its line, after continued lines are joined.
    pub starts_line: bool,
    /// For an opening bracket, how many tokens further on its partner is.
    pub reach: usize,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && !self.text.ends_with(['"', '\''])
    }

    pub fn is_macro(&self) -> bool {
        self.is_word() && is_macro_name(self.text)
    }
}

/// Whether a name is written as macros are by convention.
pub(super) fn is_macro_name(name: &str) -> bool {
    name.len() > 1 && !name.bytes().any(|letter| letter.is_ascii_lowercase())
}

/// The text of the token at `index`, or nothing past the end.
pub(super) fn text_at<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

/// The index after the token at `index`, and after all that it encloses.
pub(super) fn after(tokens: &[Token], index: usize) -> usize {
    tokens.get(index).map_or(index, |token| index + token.reach + 1).min(tokens.len())
}

/// What the bracket at `index` encloses.
pub(super) fn inside<'t, 'a>(tokens: &'t [Token<'a>], index: usize) -> &'t [Token<'a>] {
    let close = (index + tokens[index].reach).min(tokens.len());
    tokens.get(index + 1..close).unwrap_or_default()
}

/// The indices of the tokens that are in no brackets.
pub(super) fn outermost<'t>(tokens: &'t [Token]) -> impl Iterator<Item = usize> + 't {
    let indices = std::iter::successors(Some(0), |index| Some(after(tokens, *index)));
    indices.take_while(|index| *index < tokens.len())
}

pub(super) fn split_arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    split_at(tokens, ",")
}

/// Splits at each `separator` that is in no brackets.
pub(super) fn split_at<'t, 'a>(tokens: &'t [Token<'a>], separator: &str) -> Vec<&'t [Token<'a>]> {
    let mut start = 0;
    let separators = outermost(tokens).filter(|index| tokens[*index].text == separator);
    let ends = separators.chain((!tokens.is_empty()).then_some(tokens.len()));
    ends.map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]).collect()
}

pub(super) fn span_of(tokens: &[Token]) -> Span {
    tokens
        .first()
        .zip(tokens.last())
        .map(|(first, last)| first.span.to(last.span))
        .unwrap_or_default()
}

#[derive(Default)]
pub(super) struct Lexed<'a> {
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Span>,
}

pub(super) fn lex(text: &str) -> Lexed<'_> {
    let mut lexed = Lexed::default();
    let mut starts_line = true;
    let mut start = if text.starts_with('\u{feff}') { 3 } else { 0 };
    while start < text.len() {
        let rest = &text[start..];
        let span = |length| Span { start: start as u32, end: (start + length) as u32 };
        start += match rest.as_bytes() {
            [b'\\', b'\n', ..] => 2,
            [b'\\', b'\r', b'\n', ..] => 3,
            [space, ..] if space.is_ascii_whitespace() => {
                starts_line |= *space == b'\n';
                1
            }
            [b'/', b'/' | b'*', ..] => {
                let length = comment_length(rest);
                lexed.comments.push(span(length));
                length
            }
            _ => {
                let length = token_length(rest);
                let (text, span) = (&rest[..length], span(length));
                lexed.tokens.push(Token { text, span, starts_line, reach: 0 });
                starts_line = false;
                length
            }
        };
    }
    lexed
}

fn comment_length(rest: &str) -> usize {
    match rest.strip_prefix("/*") {
        Some(body) => body.find("*/").map_or(rest.len(), |end| end + 4),
        None => {
            let mut line_ends = memchr::memchr_iter(b'\n', rest.as_bytes());
            let is_last = |end: &usize| !rest[..*end].trim_end_matches('\r').ends_with('\\');
            line_ends.find(is_last).unwrap_or(rest.len())
        }
    }
}

fn token_length(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let is_number = bytes[0].is_ascii_digit();
    let continues = |byte: &&u8| {
        let separates_digits = is_number && matches!(byte, b'\'' | b'.');
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..) || separates_digits
    };
    let word = bytes.iter().take_while(continues).count();
    match (&rest[..word], bytes.get(word)) {
        ("R" | "LR" | "uR" | "UR" | "u8R", Some(b'"')) => word + raw_string_length(&rest[word..]),
        ("" | "L" | "u" | "U" | "u8", Some(b'"' | b'\'')) => word + quoted_length(&bytes[word..]),
        ("", _) if rest.starts_with("::") => 2,
        _ => word.max(1),
    }
}

/// A quote that its line does not close, as in the prose under `#if 0`, ends with the line.
fn quoted_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match &bytes[length..] {
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            [] | [b'\n', ..] => return length,
            [quote, ..] if *quote == bytes[0] => return length + 1,
            _ => 1,
        };
    }
}

fn raw_string_length(rest: &str) -> usize {
    let Some((delimiter, _)) = rest[1..].split_once('(') else { return rest.len() };
    let ending = format!("){delimiter}\"");
    rest.find(&ending).map_or(rest.len(), |start| start + ending.len())
}

/// Gives each opening bracket its reach, and returns the index of a bracket that has no partner.
/// One that is never closed reaches to the end.
pub(super) fn pair_brackets(tokens: &mut [Token]) -> Result<Option<usize>, Refusal> {
    let mut open: Vec<usize> = Vec::new();
    let mut stray = None;
    for index in 0..tokens.len() {
        let opener = match tokens[index].text {
            "(" | "[" | "{" if open.len() == MAX_NESTING => return Err(Refusal::TooDeep),
            "(" | "[" | "{" => {
                tokens[index].reach = tokens.len() - index;
                open.push(index);
                continue;
            }
            ")" => "(",
            "]" => "[",
            "}" => "{",
            _ => continue,
        };
        // A closing brace also ends the parentheses that were left open inside it.
        while opener == "{"
            && let Some(inner) = open.pop_if(|inner| tokens[*inner].text != "{")
        {
            tokens[inner].reach = 0;
            stray.get_or_insert(inner);
        }
        match open.pop_if(|partner| tokens[*partner].text == opener) {
            Some(partner) => tokens[partner].reach = index - partner,
            None => stray = stray.or(Some(index)),
        }
    }
    Ok(stray.or(open.pop()))
}
