//! Where the value that a check looks at comes from.

use goesred_grammars::{Span, Text};
use serde::{Deserialize, Serialize};

use super::{FunctionId, Place, Reference};

/// An index into the nodes of one function's [`Sources`].
pub(crate) type SourceId = u32;

/// Something that a function uses, and that might lead to the product.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Touch {
    /// A name from outside the function, up to its first call.
    Name(Reference),
    /// A member of a value, in a language where the product can add one to any type.
    Member(Text),
    /// The macro behind a well-known attribute, which matters only if it is the product's.
    Attribute(Reference),
    /// A variable of an enclosing function, class or file.
    Shared(u32),
    /// One of the function's own parameters.
    Parameter(Text),
    /// A value that the function gives to its caller, who may then hand it to the product.
    Returned,
    /// A mock that is made here, and that only those who are given it can call.
    Mock,
    /// A patch, or a part of a library that is used as a value. The product needs no argument to
    /// get at it.
    Ambient,
    /// A global name that a hook has given to a mock, as in `window.api.load = load`.
    Installed,
    /// A string that names a source file, or a request for the source of something.
    SourceText,
    /// A path that is written out, and leads into the repository.
    ShippedPath,
    /// A path that is written out, and leads into the folder for temporary files.
    TemporaryPath,
    /// Something that cannot be followed.
    Unknown,
}

/// A variable that functions other than its owner use.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SharedVariable {
    pub name: Text,
    /// What it was last seen to hold.
    pub value: Reference,
    pub owner: FunctionId,
    /// What its first value touches.
    pub touches: Vec<u32>,
    /// The functions that may have changed it since.
    pub users: Vec<FunctionId>,
    pub constancy: Constancy,
}

/// What can become of a variable's first value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Constancy {
    /// Nothing: it is a number, a string or a path, and is never assigned again.
    Fixed,
    /// It is a written-out collection. Code could change it, but it is not there to gather anything.
    Table,
    #[default]
    State,
}

/// What each statement of a function depends on. The nodes are its statements and then its
/// variables, which have no span. All links share one list, since a suite has very many.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sources {
    /// Each node's span, and where its links end.
    nodes: Vec<(Span, u32)>,
    links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Link {
    /// An index into [`crate::FileFacts::touches`].
    Touch(u32),
    Node(SourceId),
}

impl Sources {
    /// `spans` has an entry for each node.
    pub fn new(spans: Vec<Span>, mut links: Vec<(SourceId, Link)>) -> Sources {
        links.sort_unstable();
        links.dedup();
        let mut nodes = Vec::with_capacity(spans.len());
        for (node, span) in spans.into_iter().enumerate() {
            let end = links.partition_point(|(from, _)| *from as usize <= node);
            nodes.push((span, end as u32));
        }
        Sources { nodes, links: links.iter().map(|(_, link)| *link).collect() }
    }

    pub fn links(&self, node: SourceId) -> &[Link] {
        let start = node.checked_sub(1).map_or(0, |before| self.nodes[before as usize].1);
        &self.links[start as usize..self.nodes[node as usize].1 as usize]
    }

    /// Where a node stands, if it is a statement.
    pub fn span(&self, node: SourceId) -> Option<Span> {
        Some(self.nodes[node as usize].0).filter(|span| *span != Span::default())
    }
}

/// Who can change a value, from the furthest from the product to the product itself. A value
/// that is made of several has the greatest of their leads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Lead {
    #[default]
    Own,
    Mock,
    /// Files, processes, the environment, or a table of constants that others can see.
    Surroundings,
    /// State that other functions have too: a field, a fixture, a patch.
    Shared,
    /// A name that cannot be followed.
    Unknown,
    Product,
}

impl Lead {
    /// Whether the product may decide such a value, provided that the test runs it at all.
    pub fn may_be_product(self) -> bool {
        self > Lead::Mock
    }
}

/// Where the value that a check looks at comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// The product's code can change it.
    Product,
    /// The test made it, from literals, the standard library and what test files define.
    Own,
    /// It comes from a mock that only the test has used, or the test's own call satisfies the check.
    Mock,
    /// It cannot be followed, which counts in the test's favour.
    Unknown,
}

impl Provenance {
    /// Its stable name.
    pub fn name(self) -> &'static str {
        match self {
            Provenance::Product => "product",
            Provenance::Own => "own",
            Provenance::Mock => "mock",
            Provenance::Unknown => "unknown",
        }
    }

    /// Whether a broken product could make the check fail.
    pub fn may_be_product(self) -> bool {
        matches!(self, Provenance::Product | Provenance::Unknown)
    }
}

impl From<Lead> for Provenance {
    fn from(lead: Lead) -> Provenance {
        match lead {
            Lead::Own => Provenance::Own,
            Lead::Mock => Provenance::Mock,
            Lead::Surroundings | Lead::Shared | Lead::Unknown => Provenance::Unknown,
            Lead::Product => Provenance::Product,
        }
    }
}

/// How a check's value is traced back.
#[derive(Clone, Debug, Default)]
pub struct Way {
    /// The name at which the way ends: one of the product, or one that cannot be followed.
    pub name: Option<String>,
    /// The statements that carry the value, from the one with that name to the check's.
    pub statements: Vec<Place>,
}

/// The function of the product that a function of the tests repeats.
#[derive(Clone, Debug)]
pub(crate) struct Original {
    /// The name of the copy.
    pub copy: Text,
    /// Where the copy is named, if that is in the test's own file.
    pub copy_span: Option<Span>,
    pub name: Text,
    pub path: String,
    pub line: usize,
    /// Whether the two have the same code, but for names of their own, types and comments.
    pub agrees: bool,
}

/// A summary of a function's code, by which a copy of it is known.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// Equal for functions that differ only in names of their own, types, comments and layout.
    pub digest: u32,
    /// One bit for each literal, operator and outside name in it.
    pub words: u64,
}

impl Fingerprint {
    /// Whether two functions share at least a third of their words.
    pub fn resembles(self, other: Fingerprint) -> bool {
        let (both, either) = (self.words & other.words, self.words | other.words);
        both != 0 && self.digest == other.digest
            || both.count_ones() * 3 >= either.count_ones().max(1)
    }
}
