//! The words in which a test, a finding or a file is judged.

/// Whether a test can go red. The order is from the best case to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It runs, and has a live check.
    Checked,
    /// It runs and does something, but no check in it can go red.
    Hollow,
    /// It does nothing.
    Placeholder,
    /// It is always skipped.
    Skipped,
    /// Its runner never collects it.
    Uncollected,
}

/// Where a checked test's check was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// In its own body.
    Direct,
    /// In a helper, hook or decorator.
    Helper,
    /// Nowhere: it is inferred from a name, or from code that could not be read.
    Assumed,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Worth knowing.
    Note,
    /// Probably a fault.
    Warning,
    /// Certainly a fault.
    Error,
}

/// What a file amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileClass {
    /// It holds a checked test.
    Collectable,
    /// It holds a hollow test and no checked one.
    Hollow,
    /// It holds neither.
    Placeholder,
    /// It does not parse.
    Malformed,
}
