//! The words that are left of a check.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::naming::has_word;

/// Whether a line of a comment is code that checks. `// Assert` and `# assert that it works` are prose.
pub(super) fn holds_a_check(comment: &str) -> bool {
    static CHECK: LazyLock<Regex> = LazyLock::new(|| {
        let shapes = [
            // `expect(total)`, `self.assertEqual(`, `assert_eq!(`, `XCTAssertTrue(`
            r"(?:await |try |[\w$]+(?:\.|->|::))?#?(?:[aA]ssert|XCTAssert|ASSERT_|EXPECT_|TEST_ASSERT|expect|refute)\w*!?\(",
            // `Assert.Equal(`, `require.NoError(`, `verify(mailer).send`
            r"(?:[aA]ssert\w*|require)\.\w+[(<]|verify\(\w+[^()]*\)\.",
            // `assert total == 3`, `assert "a" in page`, `assert_equal 3, total`
            r#"assert (?:not )?(?:[\w.]+[(\[]|\w+\.\w|["']|\S+ (?:[=!<>]=|[<>]|is None|is not None))|assert_\w+ \S+, \S"#,
            // `total.should.equal(`, `total.Should().Be(`
            r"[\w.()]+\.[sS]hould(?:\.|\(\)\.|Be\w*\()",
            // `total == 3`
            r#"[a-z_][\w.()\[\]]* (?:===?|!==?) [\w.()\[\]"']+;?\s*$"#,
        ];
        Regex::new(&format!(r"(?m-u)^[ \t/*#]*(?:{})", shapes.join("|"))).expect("it is valid")
    });
    CHECK.is_match(comment.as_bytes())
}

pub(super) fn reports_failure(message: &str) -> bool {
    const WORDS: &[&str] = &["fail", "failed", "failure", "mismatch", "wrong", "unexpected"];
    let is_foreseen = has_word(message, &["expected", "correctly", "skip", "skipping", "skipped"])
        && !has_word(message, &["got", "but"]);
    message.contains(['✗', '❌', '✘'])
        || message.contains("ERROR")
        || (has_word(message, WORDS) && !is_foreseen && !message.contains(['✓', '✅']))
}
