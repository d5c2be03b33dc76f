//! The formats in which `scan` and `probe` print their findings.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    /// For people.
    Text,
    /// The whole document, for programs.
    Json,
    /// One line a finding.
    Concise,
    /// SARIF 2.1.0, for code scanning.
    Sarif,
    /// Annotations in a GitHub workflow.
    Github,
    /// GitLab's Code Quality report.
    Gitlab,
    /// A summary for a pull request.
    Markdown,
    /// One page that works offline.
    Html,
    /// The mutation-testing-report-schema, for Stryker's report viewer.
    Stryker,
}

impl Format {
    /// For a command that has every format but `lacking`.
    pub fn all_but(lacking: Format) -> impl TypedValueParser<Value = Format> {
        let offered = Format::value_variants().iter().filter(|format| **format != lacking);
        PossibleValuesParser::new(offered.filter_map(Format::to_possible_value))
            .try_map(|name| Format::from_str(&name, false))
    }

    /// Whether its paths must start from the repository's root.
    pub fn is_for_forge(self) -> bool {
        matches!(self, Format::Sarif | Format::Github | Format::Gitlab)
    }
}
