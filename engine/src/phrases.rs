//! Small pieces of wording that every layer uses.

/// `count` with its noun, as in "1 test" and "2 tests".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Asks whether the nearest of `known` was meant, if any is near.
pub(crate) fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    const NEAR: f64 = 0.8;
    let scored = known.map(|it| (strsim::jaro_winkler(name, it), it));
    let (score, nearest) = scored.max_by(|left, right| left.0.total_cmp(&right.0))?;
    (score >= NEAR).then(|| format!("did you mean `{nearest}`?"))
}
