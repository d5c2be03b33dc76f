//! The patterns by which JavaScript's runners pick files. Paths start with `/` at the project's root.

use regex::Regex;

use crate::model::paths;

const ROOT: &str = "<rootDir>";

#[derive(Clone)]
pub(super) struct Pattern {
    /// None if it cannot be compiled.
    matcher: Option<Regex>,
    /// What a negated group such as `!(unit)` takes out again.
    spared: Option<Regex>,
    /// Whether it starts with `!`.
    pub is_negated: bool,
}

impl Pattern {
    /// A glob with braces and extended groups, from the folder `root`.
    pub fn glob(written: &str, root: &str) -> Pattern {
        let negated = written.strip_prefix('!').filter(|rest| !rest.starts_with('('));
        let relative = negated.unwrap_or(written).trim_start_matches(ROOT);
        // The folders are joined apart from the glob, since their names may hold its signs.
        let start = relative.len() - relative.trim_start_matches(['.', '/']).len();
        let start = relative[..start].rfind('/').map_or(0, |slash| slash + 1);
        let (root, glob) =
            (paths::join(root, &relative[..start]), relative[start..].trim_end_matches('/'));
        let compile = |negation| {
            Regex::new(&format!("{}/{}$", anchored(&root), translate(glob, negation))).ok()
        };
        let negations = glob.matches("!(").count();
        Pattern {
            matcher: compile("|[^/]*)").filter(|_| negations < 2),
            spared: if negations == 1 { compile(")") } else { None },
            is_negated: negated.is_some(),
        }
    }

    /// A regular expression, in which `<rootDir>` stands for the folder `root`.
    pub fn expression(written: &str, root: &str) -> Pattern {
        let matcher = Regex::new(&written.replace(ROOT, &anchored(root))).ok();
        Pattern { matcher, spared: None, is_negated: false }
    }

    /// Whether it matches the project's file at `path`, if that can be known.
    pub fn matches(&self, path: &str) -> Option<bool> {
        let path = format!("/{path}");
        let is_spared = self.spared.as_ref().is_some_and(|it| it.is_match(&path));
        Some(self.matcher.as_ref()?.is_match(&path) && !is_spared)
    }
}

fn anchored(folder: &str) -> String {
    if folder.is_empty() { "^".to_owned() } else { format!("^/{}", regex::escape(folder)) }
}

/// `negation` closes a negated group.
fn translate(glob: &str, negation: &'static str) -> String {
    let (mut regex, mut closers, mut rest) = (String::new(), Vec::new(), glob);
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match character {
            '*' if rest.starts_with("**/") => (length, regex) = (3, regex + "(?:.*/)?"),
            '*' if rest.starts_with("**") => (length, regex) = (2, regex + ".*"),
            '?' | '*' | '+' | '@' | '!' if rest[1..].starts_with('(') => {
                closers.push(match character {
                    '?' => ")?",
                    '*' => ")*",
                    '+' => ")+",
                    '!' => negation,
                    _ => ")",
                });
                (length, regex) = (2, regex + "(?:");
            }
            '{' | '(' => {
                closers.push(")");
                regex += "(?:";
            }
            '}' | ')' if !closers.is_empty() => regex += closers.pop().unwrap_or_default(),
            ',' | '|' if !closers.is_empty() => regex.push('|'),
            '*' => regex += "[^/]*",
            '?' => regex += "[^/]",
            '[' if let Some(end) = rest.find(']') => {
                let class = &rest[1..end];
                regex += &match class.strip_prefix(['!', '^']) {
                    Some(excluded) => format!("[^/{excluded}]"),
                    None => format!("[{class}]"),
                };
                length = end + 1;
            }
            _ => regex += &regex::escape(&rest[..length]),
        }
        rest = &rest[length..];
    }
    regex
}
