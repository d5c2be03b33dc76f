//! Tells which repository of one inventory is which of another, however each was named.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::git::Repository;
use crate::scanning::source::{self, remote};

/// What a repository is recognised by.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Identity {
    /// The host and the path of its URL, or of the URL that it was cloned from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The commit that its history starts with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_commit: Option<String>,
    /// Its canonical path on the machine that scanned it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
}

/// A repository with the name that it was given by.
#[derive(Clone)]
pub(crate) struct Named {
    pub repo: String,
    pub identity: Identity,
}

impl Identity {
    pub fn of(entry: &str) -> Identity {
        let mut identity = Identity::of_name(entry);
        let folder = identity.folder.clone().map(PathBuf::from);
        if let Some(folder) = folder.filter(|it| source::is_repository(it)) {
            let git = Repository::at(&folder);
            identity.origin = git.origin().as_deref().and_then(address);
            identity.first_commit = git.first_commit();
        }
        identity
    }

    /// What the name alone tells, without asking git.
    pub fn of_name(entry: &str) -> Identity {
        let path = Path::new(entry.strip_prefix("file://").unwrap_or(entry)).canonicalize();
        let folder = path.ok().map(|it| it.display().to_string());
        Identity { origin: address(entry), first_commit: None, folder }
    }
}

/// A URL without what differs between two ways to reach one repository.
fn address(url: &str) -> Option<String> {
    if !remote::is_url(url) || url.starts_with("file:") {
        return None;
    }
    let url = remote::shown(url);
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':')?,
    };
    let host = host.rsplit('@').next()?.split(':').next()?.to_lowercase();
    Some(format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")))
}

/// A name without its `./`, its doubled separators and a final one.
pub(crate) fn spelling(repo: &str) -> PathBuf {
    Path::new(repo).components().filter(|it| *it != Component::CurDir).collect()
}

/// The last part of a name, without `.git`.
pub(crate) fn last_name(repo: &str) -> &str {
    let last = repo.rsplit(['/', '\\', ':']).find(|it| !it.is_empty()).unwrap_or_default();
    last.trim_end_matches(".git")
}

/// What two repositories must share to be the same, from the surest sign to the least sure.
const SIGNS: [fn(&Named) -> Option<String>; 6] = [
    |it| Some(format!("{}\0{}", it.identity.folder.as_ref()?, it.repo)),
    |it| it.identity.origin.clone(),
    |it| it.identity.folder.clone(),
    |it| Some(spelling(&it.repo).display().to_string()),
    // A fork starts with the same commit, so its name must tell it apart.
    |it| Some(format!("{}\0{}", it.identity.first_commit.as_ref()?, last_name(&it.repo))),
    |it| it.identity.first_commit.clone(),
];

/// For each of `after`, the index of the same repository in `before`. A sign that several share
/// pairs none of them.
pub(crate) fn pair(before: &[Named], after: &[Named]) -> Vec<Option<usize>> {
    let mut earlier = vec![None; after.len()];
    let mut is_free = vec![true; before.len()];
    for sign in SIGNS {
        let mut groups: BTreeMap<String, [Vec<usize>; 2]> = BTreeMap::new();
        let olds = (0..before.len()).filter(|at| is_free[*at]).map(|at| (0, at, &before[at]));
        let news =
            (0..after.len()).filter(|at| earlier[*at].is_none()).map(|at| (1, at, &after[at]));
        for (side, index, named) in olds.chain(news) {
            if let Some(key) = sign(named) {
                groups.entry(key).or_default()[side].push(index);
            }
        }
        for [olds, news] in groups.into_values() {
            if let (&[old], &[new]) = (&olds[..], &news[..])
                && !are_strangers(&before[old].identity, &after[new].identity)
            {
                (is_free[old], earlier[new]) = (false, Some(old));
            }
        }
    }
    earlier
}

/// Another history is another repository, unless its origin shows that it was only rewritten.
fn are_strangers(old: &Identity, new: &Identity) -> bool {
    let has_same_origin = old.origin.is_some() && old.origin == new.origin;
    let histories = old.first_commit.as_ref().zip(new.first_commit.as_ref());
    histories.is_some_and(|(old, new)| old != new) && !has_same_origin
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_reach_a_repository_has_one_address() {
        for url in [
            "https://me:token@Example.com/team/shop.git",
            "ssh://git@example.com:22/team/shop/",
            "git@example.com:team/shop.git",
        ] {
            assert_eq!(address(url).as_deref(), Some("example.com/team/shop"), "{url}");
        }
    }

    #[test]
    fn a_new_fork_does_not_take_the_place_of_what_it_was_forked_from() {
        let named = |repo: &str| Named {
            repo: repo.to_owned(),
            identity: Identity { first_commit: Some("1".to_owned()), ..Identity::default() },
        };

        let earlier = pair(&[named("old/shop")], &[named("new/fork"), named("new/shop.git")]);

        assert_eq!(earlier, [None, Some(0)]);
    }
}
