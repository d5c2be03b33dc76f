//! What a scan asked about the project, and what it was told.
//!
//! A judgement still holds for as long as each of its questions gets the same answer. Reads that
//! many judgements share, such as those behind a memoised value, are listed once, as a group.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::model::Digest;

/// The place of a [`Read`] in its journal. A read refers only to earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ReadId(u32);

impl ReadId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Question {
    /// The bytes of a file, as text or as facts.
    Bytes,
    /// Why a file still cannot be read: a [`Failure`].
    NoText,
    /// The same for its analysis. Outside macros follow the path, after a NUL.
    NoFacts,
    IsFile,
    IsFolder,
    /// The names of the files directly in a folder.
    Listing,
    /// The paths of the files at any depth under a folder.
    Under,
    /// The value of an [`Index`](super::Index). Its key follows its name, after a NUL.
    Index,
}

/// Why a file gave no text or no facts. The answer for one that does give them is zero.
#[derive(Clone, Copy)]
pub(crate) enum Failure {
    /// There is nothing of the kind.
    Absent = 1,
    /// It is there, and may hold anything.
    Unread = 2,
}

const QUESTIONS: usize = Question::Index as usize + 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Read {
    One {
        question: Question,
        about: Arc<str>,
        answer: Digest,
        /// What an index was built from. While that holds, it need not be built again.
        inputs: Option<ReadId>,
    },
    Group(Arc<[ReadId]>),
}

/// Shared by every thread of a scan. It holds each read once.
#[derive(Default)]
pub(crate) struct Journal(RwLock<Pages>);

#[derive(Default)]
struct Pages {
    reads: Vec<Read>,
    /// The reads that are, or rest on, one of a file which is [`Failure::Unread`].
    partial: FxHashSet<ReadId>,
    asked: [FxHashMap<Arc<str>, ReadId>; QUESTIONS],
    groups: FxHashMap<Arc<[ReadId]>, ReadId>,
}

impl Journal {
    fn pages(&self) -> RwLockReadGuard<'_, Pages> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn pages_mut(&self) -> RwLockWriteGuard<'_, Pages> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes room for as many reads as an earlier scan had, most of which will be copied here.
    pub fn expect_again(&self, earlier: &[Read]) {
        let mut counts = [0; QUESTIONS];
        for read in earlier {
            if let Read::One { question, .. } = read {
                counts[*question as usize] += 1;
            }
        }
        let Pages { reads, asked, groups, .. } = &mut *self.pages_mut();
        reads.reserve(earlier.len());
        groups.reserve(earlier.len() - counts.iter().sum::<usize>());
        for (known, count) in asked.iter_mut().zip(counts) {
            known.reserve(count);
        }
    }

    pub fn find(&self, question: Question, about: &str) -> Option<ReadId> {
        self.pages().asked[question as usize].get(about).copied()
    }

    /// The first answer to a question stands.
    pub fn add(
        &self,
        question: Question,
        about: Arc<str>,
        answer: Digest,
        inputs: Option<ReadId>,
    ) -> ReadId {
        let Pages { reads, asked, partial, .. } = &mut *self.pages_mut();
        let is_unread = matches!(question, Question::NoText | Question::NoFacts)
            && answer == Failure::Unread as Digest;
        *asked[question as usize].entry(about.clone()).or_insert_with(|| {
            let id = ReadId(reads.len() as u32);
            if is_unread || inputs.is_some_and(|inputs| partial.contains(&inputs)) {
                partial.insert(id);
            }
            reads.push(Read::One { question, about, answer, inputs });
            id
        })
    }

    /// One read that stands for all of `members`.
    pub fn group(&self, mut members: Vec<ReadId>) -> ReadId {
        members.sort_unstable();
        members.dedup();
        if let [only] = members[..] {
            return only;
        }
        let Pages { reads, groups, partial, .. } = &mut *self.pages_mut();
        *groups.entry(members.into()).or_insert_with_key(|members| {
            let id = ReadId(reads.len() as u32);
            if members.iter().any(|member| partial.contains(member)) {
                partial.insert(id);
            }
            reads.push(Read::Group(members.clone()));
            id
        })
    }

    /// Whether what was worked out from a read lacks the contents of some file.
    pub fn is_partial(&self, id: ReadId) -> bool {
        self.pages().partial.contains(&id)
    }

    pub fn answer(&self, id: ReadId) -> Option<Digest> {
        match self.pages().reads[id.index()] {
            Read::One { answer, .. } => Some(answer),
            Read::Group(_) => None,
        }
    }

    /// Every read so far, in the order of their ids.
    pub fn reads(&self) -> Vec<Read> {
        self.pages().reads.clone()
    }
}

/// A digest that tells two values apart even if someone tries to make it fail.
pub(crate) fn digest(value: &(impl Hash + ?Sized)) -> Digest {
    #[derive(Default)]
    struct Bytes(Vec<u8>);
    impl Hasher for Bytes {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }

        fn finish(&self) -> u64 {
            unreachable!("the bytes are digested in one go")
        }
    }
    let mut bytes = Bytes::default();
    value.hash(&mut bytes);
    match bytes.0[..] {
        // Most answers are a yes or a no.
        [only] => Digest::from(only),
        _ => crate::model::digest_of(blake3::hash(&bytes.0).as_bytes()),
    }
}
