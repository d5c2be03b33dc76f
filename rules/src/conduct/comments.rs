//! Comments that tell a tool to look away.

use crate::vocabulary::matches_any;

/// How such a comment starts, in lower case and without blanks. `@ts-expect-error` is not among
/// them, since it fails when there is no error.
#[rustfmt::skip]
const DIRECTIVES: &[&str] = &[
    "goesred:*",
    // Linters.
    "noqa*", "ruff:noqa*", "ruff:disable*", "ruff:ignore*", "flake8:noqa*", "pylint:disable*",
    "pylint:skip-file*", "nosemgrep*", "lint:ignore*", "lint:file-ignore*",
    "revive:disable*", "gosec:disable*", "eslint-disable*", "eslint*:off*", "eslint*:\"off\"*",
    "eslint*:0*", "oxlint-disable*", "tslint:disable*", "biome-ignore*", "deno-lint-ignore*",
    "jshintignore*", "rubocop:disable*", "rubocop:todo*", "standard:disable*", "swiftlint:disable*",
    "phpcs:ignore*", "phpcs:disable*", "ktlint-disable*", "checkstyle:off*", "scalastyle:off*",
    "scalafix:off*", "scalafix:ok*", "cppcheck-suppress*", "resharperdisable*",
    // Type checkers.
    "type:ignore*", "mypy:ignore-errors*", "mypy:disable-error-code*", "pyright:ignore*",
    "ty:ignore*", "pyrefly:ignore*", "pyre-ignore*", "pyre-fixme*", "pytype:disable*",
    "pytype:skip-file*", "@ts-ignore*", "@ts-nocheck*", "$flowfixme*", "$flowignore*",
    "@phpstan-ignore*", "@psalm-suppress*",
    // Coverage and mutation tools.
    "pragma*nocover*", "pragma*nobranch*", "pragma*nomutate*", "nocover", ":nocov:*",
    "istanbulignore*", "c8ignore*", "v8ignore*", "node:coverageignore*", "node:coveragedisable*",
    "deno-coverage-ignore*", "coverage:ignore*", "coverage-ignore*", "@codecoverageignore*",
    "$coverage-off$*", "strykerdisable*",
];

/// First words that are a directive whatever follows, though prose may start with their letters.
const WORDS: &[&str] = &["nosec", "nolint", "noinspection"];

/// What tools look for anywhere in a comment.
const MARKERS: &[&str] = &["NOLINT", "NOSONAR", "NOPMD", "LCOV_EXCL", "GCOVR_EXCL", "GRCOV_EXCL"];

/// A directive may follow another comment on its line, or stand on any line of a block.
pub(super) fn suppresses(comment: &str) -> bool {
    let is_directive = |part: &str| {
        let part = part.trim_matches(['/', '*', '!', ' ', '\t', '\r']).to_lowercase();
        let first_word = part.split(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
        WORDS.contains(&first_word)
            || matches_any(DIRECTIVES, &part.split_whitespace().collect::<String>())
    };
    MARKERS.iter().any(|marker| comment.contains(marker))
        || comment.split(['#', '\n']).flat_map(|part| part.split("//")).any(is_directive)
}

#[cfg(test)]
mod tests {
    use super::suppresses;

    #[test]
    fn directives_are_found_however_they_are_spaced() {
        for comment in [
            "#NOQA:E501",
            "# why # type: ignore[misc]",
            "# pragma: no cover",
            "//nolint:errcheck",
            "// #nosec G204",
            "/* eslint-disable */",
            "/**\n * @ts-nocheck\n */",
            "// goesred: ignore",
        ] {
            assert!(suppresses(comment), "{comment}");
        }
    }

    #[test]
    fn prose_and_expected_type_errors_are_not_directives() {
        for comment in
            ["# no cover charge", "# no second ride", "// needs no noqa", "// @ts-expect-error"]
        {
            assert!(!suppresses(comment), "{comment}");
        }
    }
}
