//! Valid syntax at which the grammars lose their way, written as syntax of the same length.

use std::ops::Range;

pub(super) fn respell(source: &str) -> String {
    let mut text = source.to_owned();
    for range in import_types(source) {
        text.replace_range(range.clone(), &"_".repeat(range.len()));
    }
    text.replace("export type *", "export      *").replace("import defer *", "import       *")
}

/// Each `import("module")` that stands for a type.
fn import_types(text: &str) -> impl Iterator<Item = Range<usize>> {
    const LONGEST: usize = 300;
    text.match_indices("import(").filter_map(|(start, _)| {
        let end = start + text[start..].bytes().take(LONGEST).position(|it| it == b')')? + 1;
        let (before, member) = (text[..start].trim_end(), text[end..].strip_prefix('.'));
        let names_type = member.is_some_and(|it| it.starts_with(char::is_uppercase));
        (before.ends_with("typeof") || before.ends_with('<') || names_type).then_some(start..end)
    })
}
