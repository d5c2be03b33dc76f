//! Reads the backslash escapes that most languages share.

use crate::Text;

/// The value of a string literal's inside. An escape that is not known stands for its character.
pub(crate) fn unescape(written: &str) -> Text {
    if memchr::memchr2(b'\\', b'\r', written.as_bytes()).is_none() {
        return written.into();
    }
    let written = written.replace("\r\n", "\n");
    let mut units: Vec<u16> = Vec::with_capacity(written.len());
    let mut rest = written.as_str();
    while let Some((plain, escaped)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        rest = read_escape(escaped, &mut units);
    }
    units.extend(rest.encode_utf16());
    // UTF-16, because a character may be written as the two escapes of a surrogate pair.
    Text::from_utf16_lossy(&units)
}

/// Reads the escape at the start of `escaped`, and returns what follows it.
fn read_escape<'a>(escaped: &'a str, units: &mut Vec<u16>) -> &'a str {
    let mut characters = escaped.chars();
    let Some(letter) = characters.next() else { return "" };
    let rest = characters.as_str();
    let digits = match letter {
        'u' if rest.starts_with('{') => {
            let close = rest.bytes().take(8).position(|byte| byte == b'}');
            close.map(|close| (&rest[1..close], &rest[close + 1..]))
        }
        'u' => rest.split_at_checked(4),
        'x' => rest.split_at_checked(2),
        _ => None,
    };
    if let Some((digits, rest)) = digits
        && let Ok(code) = u32::from_str_radix(digits, 16)
    {
        match char::from_u32(code) {
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            None => units.push(code as u16),
        }
        return rest;
    }
    let character = match letter {
        '\n' => return rest,
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'v' => '\u{b}',
        '0' => '\0',
        other => other,
    };
    units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    rest
}

/// What stands between a literal's first and last character.
pub(crate) fn unquote(written: &str) -> &str {
    let mut characters = written.chars();
    characters.next();
    characters.next_back();
    characters.as_str()
}

#[cfg(test)]
mod tests {
    use super::unescape;

    #[test]
    fn escapes_become_their_characters() {
        assert_eq!(unescape(r"a\n\'\x41\u00e9\u{1F600}\ud83d\ude00\\"), "a\n'Aé😀😀\\");
    }

    #[test]
    fn a_broken_escape_keeps_its_letters() {
        assert_eq!(unescape(r"\u{zz\xé\"), "u{zzxé");
    }
}
