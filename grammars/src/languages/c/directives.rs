//! Separates the preprocessor's lines from the code, and chooses among the arms of each `#if`.
//!
//! Every arm is kept, since any may be the one compiled. The exceptions are those under `#if 0`,
//! and the alternatives to an arm that leaves a bracket open or ends a statement that began before it.

use super::tokens::{Token, text_at};

#[derive(Default)]
pub(super) struct Parts<'t, 'a> {
    pub code: Vec<Token<'a>>,
    /// Each `#include`, `#define` and `#undef`, without its `#`.
    pub directives: Vec<&'t [Token<'a>]>,
    pub conditionals: Conditionals,
    /// Whether an arm or a macro leaves brackets unpaired, so that counting them proves nothing.
    pub hides_brackets: bool,
}

/// The offsets at which the innermost open arm changes, each with the start of that arm.
#[derive(Default)]
pub(super) struct Conditionals(Vec<(u32, Option<u32>)>);

impl Conditionals {
    /// The start of the innermost arm that holds `offset`.
    pub fn arm_at(&self, offset: u32) -> Option<u32> {
        let passed = self.0.partition_point(|(change, _)| *change <= offset);
        self.0[..passed].last()?.1
    }
}

struct Arm {
    start: u32,
    is_kept: bool,
    /// Whether the whole `#if` lies in an arm that is dropped.
    is_buried: bool,
    depth_before: isize,
    /// Whether the `#if` stands inside an expression, as after `bool is_ready =`.
    continues_a_statement: bool,
    excludes_rest: bool,
}

pub(super) fn separate<'t, 'a>(tokens: &'t [Token<'a>]) -> Parts<'t, 'a> {
    let mut parts = Parts::default();
    let mut arms: Vec<Arm> = Vec::new();
    let mut depth = 0;
    for line in tokens.chunk_by(|_, next| !next.starts_line) {
        let is_kept = arms.last().is_none_or(|arm| arm.is_kept);
        if line[0].text != "#" {
            if is_kept {
                depth += balance(line);
                parts.code.extend(line);
            }
            continue;
        }
        let start = line[0].span.start;
        let constant = if line.len() == 3 { line[2].text } else { "" };
        match text_at(line, 1) {
            "include" | "import" | "define" | "undef" if is_kept => {
                parts.hides_brackets |= balance(line) != 0;
                parts.directives.push(&line[1..]);
            }
            "if" | "ifdef" | "ifndef" => arms.push(Arm {
                start,
                is_kept: is_kept && constant != "0",
                is_buried: !is_kept,
                depth_before: depth,
                continues_a_statement: parts.code.last().is_some_and(awaits_an_operand),
                excludes_rest: constant == "1",
            }),
            "else" | "elif" | "elifdef" | "elifndef" => {
                let Some(arm) = arms.last_mut() else { continue };
                parts.hides_brackets |= depth != arm.depth_before;
                let ends_a_statement = parts.code.last().is_some_and(|last| last.text == ";");
                arm.excludes_rest |=
                    depth != arm.depth_before || arm.continues_a_statement && ends_a_statement;
                arm.is_kept = !arm.is_buried && !arm.excludes_rest && constant != "0";
                arm.start = start;
            }
            "endif" => {
                parts.hides_brackets |= arms.pop().is_some_and(|arm| depth != arm.depth_before);
            }
            _ => {}
        }
        parts.conditionals.0.push((start, arms.last().map(|arm| arm.start)));
    }
    parts
}

fn awaits_an_operand(last: &Token) -> bool {
    last.text == "return" || last.text.ends_with(['=', '&', '|', '?', '+', '-', ','])
}

fn balance(line: &[Token]) -> isize {
    let step = |token: &Token| match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    };
    line.iter().map(step).sum()
}
