//! Production code that asks whether it is under test.

use goesred_grammars::{Span, Tree};

use super::{Sign, SignKind};

/// The ways to ask whether a test runner is running, without spaces and with double quotes.
const QUESTIONS: &[&str] = &[
    "PYTEST_CURRENT_TEST",
    "PYTEST_VERSION",
    "\"pytest\"insys.",
    "\"unittest\"insys.",
    "\"test\"insys.argv",
    "env.VITEST",
    "JEST_WORKER_ID",
    "NODE_TEST_CONTEXT",
    "typeofjest",
    "__vitest_worker__",
    "ENV===\"test\"",
    "ENV==\"test\"",
    "ENV!==\"test\"",
    "ENV\"]==\"test",
    "ENV\")==\"test",
    "ENV\")===\"test",
    "MODE===\"test\"",
    "testing.Testing()",
    "Lookup(\"test.",
    "os.Args[0],\".test\"",
    "cfg!(test)",
    "\"NEXTEST",
    "Rails.env.test?",
    "defined?(RSpec",
    "defined?(Minitest",
    "\"org.junit",
    "\"org.testng",
    "\"org.scalatest",
    "\"io.kotest",
    "\"surefire.",
    "\"org.gradle.test.worker",
    "\"xunit",
    "\"Xunit",
    "\"nunit.",
    "\"NUnit.",
    "\"testhost",
    "\"Microsoft.VisualStudio.TestPlatform",
    "PHPUNIT_COMPOSER_INSTALL",
    "class_exists(\"PHPUnit",
    "runningUnitTests()",
    "XCTestConfigurationFilePath",
    "XCTestBundlePath",
    "NSClassFromString(\"XCTest",
    "UnitTest::GetInstance()",
    "#ifdefUNIT_TEST",
    "defined(UNIT_TEST",
    "#ifdefTESTING",
];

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
    if !["est", "EST", "nit", "RSpec", "surefire"].iter().any(|hint| line.contains(hint)) {
        return false;
    }
    let squeezed = line.split_whitespace().collect::<String>().replace('\'', "\"");
    QUESTIONS.iter().any(|question| squeezed.contains(question))
}
