//! The `pre-commit` script of Husky.

/// Someone without goesred can still commit, and is told.
const COMMAND: &str = "if command -v goesred >/dev/null; then goesred scan --staged || exit; \
    else echo \"goesred is not installed, so no test was judged\"; fi";

/// The command goes before the script's own, since those may end it with `exec` or `exit`.
pub(crate) fn husky(text: &str) -> Option<String> {
    let is_comment = |line: &str| line.trim_start().starts_with('#');
    if text.lines().any(|line| !is_comment(line) && line.contains("goesred")) {
        return None;
    }
    // Up to Husky 8, a script starts by loading Husky itself.
    let is_preamble = |line: &&str| line.starts_with("#!") || line.contains("_/husky.sh");
    let preamble: usize = text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    let (preamble, rest) = text.split_at(preamble);
    let gap = if preamble.is_empty() || preamble.ends_with('\n') { "" } else { "\n" };
    Some(format!("{preamble}{gap}{COMMAND}\n{rest}"))
}
