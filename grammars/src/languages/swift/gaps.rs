//! Swift that its grammar does not know, written as something of the same length that it does.

pub(super) fn respelled(text: &str) -> String {
    let text = text.replace(" where await ", " where       ");
    text.split_inclusive('\n').map(with_pattern_as_text).collect()
}

/// `line.firstMatch(of: /[^}]*/)` gets a string in place of its regular expression.
fn with_pattern_as_text(line: &str) -> String {
    let opening =
        [": /", "= /", "(/"].iter().filter_map(|lead| Some(line.find(lead)? + lead.len()));
    let Some(start) = opening.min() else { return line.to_owned() };
    let is_pattern = !line[start..].starts_with(['/', '*', ' ']) && !line[..start].contains('"');
    match line[start..].rfind('/').filter(|_| is_pattern) {
        Some(length) => {
            format!(
                "{}\"{}\"{}",
                &line[..start - 1],
                "x".repeat(length),
                &line[start + length + 1..]
            )
        }
        None => line.to_owned(),
    }
}
