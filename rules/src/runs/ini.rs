//! INI files as Python's tools read them, where an indented line continues the value above.

/// One line of a value.
pub(crate) struct Entry<'t> {
    /// Without its brackets.
    pub section: &'t str,
    /// Empty on the line that opens the section.
    pub key: &'t str,
    pub value: &'t str,
    /// From 1.
    pub line: u32,
}

pub(crate) fn entries(text: &str) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    let (mut section, mut key) = ("", "");
    for (line, content) in (1..).zip(text.lines()) {
        if content.trim_start().starts_with(['#', ';']) {
            continue;
        }
        let mut value = content;
        if let Some(heading) = content.strip_prefix('[') {
            (section, key, value) = (heading.split(']').next().unwrap_or_default(), "", "");
        } else if !content.starts_with([' ', '\t'])
            && let Some((name, rest)) = content.split_once(['=', ':'])
        {
            (key, value) = (name.trim(), rest);
        }
        entries.push(Entry { section, key, value, line });
    }
    entries
}
