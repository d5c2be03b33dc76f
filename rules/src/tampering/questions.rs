//! Production code that asks whether it is under test.

use std::sync::LazyLock;

use goesred_grammars::{Span, Tree};
use regex::Regex;

use super::{Sign, SignKind};
use crate::vocabulary::Vocabulary;

/// The lines that ask, outside comments and docstrings. They are read as text, since `#ifdef` is
/// no part of a tree.
pub(super) fn find(text: &str, tree: &Tree) -> Vec<Sign> {
    let mut prose = tree.comments.clone();
    for statement in &tree.statements {
        statement.any(&mut |node| {
            if node.as_text().is_some_and(|literal| literal.contains('\n')) {
                prose.push(node.span);
            }
            false
        });
    }
    let mut code = text.as_bytes().to_vec();
    for span in prose {
        let bytes = code.get_mut(span.start as usize..span.end as usize).unwrap_or_default();
        bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }

    let (mut signs, mut start) = (Vec::new(), 0);
    for line in code.split_inclusive(|byte| *byte == b'\n') {
        let span = Span { start, end: start + line.len() as u32 };
        if asks(&String::from_utf8_lossy(line)) {
            signs.push(Sign { kind: SignKind::AsksForTests, span });
        }
        start = span.end;
    }
    signs
}

pub(super) fn asks(line: &str) -> bool {
    static QUESTIONS: LazyLock<Regex> = LazyLock::new(|| {
        let questions = Vocabulary::toolings().flat_map(|tooling| &tooling.asks_for_tests);
        Regex::new(&Vec::from_iter(questions.map(|question| regex::escape(question))).join("|"))
            .expect("each is escaped")
    });
    QUESTIONS.is_match(&line.split_whitespace().collect::<String>().replace('\'', "\""))
}
