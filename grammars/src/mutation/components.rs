//! The scripts of Vue and Svelte files, which are mutated as the JavaScript that they are.

pub(super) struct Scripts {
    /// The file with blanks for all that lies outside its scripts, so that every offset holds. It
    /// ends with the last script.
    pub code: String,
    pub is_typed: bool,
}

/// Whether it is the path of a Vue or a Svelte file.
pub fn is_component(path: &str) -> bool {
    path.ends_with(".vue") || path.ends_with(".svelte")
}

pub(super) fn scripts(text: &str) -> Scripts {
    let mut scripts = Scripts { code: String::new(), is_typed: false };
    for (start, _) in text.match_indices("<script") {
        // One that is indented belongs to the markup, as in `<svelte:head>`.
        let before = text[..start].trim_start_matches('\u{feff}');
        if start < scripts.code.len() || !(before.is_empty() || before.ends_with('\n')) {
            continue;
        }
        let Some(tag) = opening_tag(&text[start..]) else { break };
        let body = start + tag.len();
        let Some(length) = text[body..].find("</script").filter(|_| !tag.ends_with("/>")) else {
            continue;
        };
        let markup = text[scripts.code.len()..body].bytes();
        scripts.code.extend(markup.map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        scripts.code.push_str(&text[body..body + length]);
        scripts.is_typed |= tag.replace('\'', "\"").contains("lang=\"ts");
    }
    scripts
}

/// An attribute may hold a bracket, as in `generic="T extends Array<Row>"`.
fn opening_tag(text: &str) -> Option<&str> {
    let mut is_quoted = false;
    for (at, character) in text.char_indices() {
        is_quoted ^= character == '"';
        if character == '>' && !is_quoted {
            return Some(&text[..=at]);
        }
    }
    None
}
