//! The folder of `batch --results`, which holds a folder of reports for each repository.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::identity::last_name;
use crate::results::{self, Report};

pub(crate) struct Shelves {
    folder: PathBuf,
}

impl Shelves {
    pub fn open(folder: &Path) -> Result<Shelves> {
        let shown = folder.display();
        ensure!(
            folder.is_dir(),
            "`{shown}` is no folder; give one that holds a folder of reports for each repository"
        );
        Ok(Shelves { folder: folder.canonicalize()? })
    }

    /// Fails unless some repository has reports, and no two have the same.
    pub fn expect_use_by(&self, repos: &[String]) -> Result<()> {
        let mut users = std::collections::BTreeMap::new();
        for repo in repos {
            let Some(shelf) = self.shelf(repo) else { continue };
            if let Some(other) = users.insert(shelf.clone(), repo) {
                anyhow::bail!(
                    "`{}` is named like both `{other}` and `{repo}`; put each one's reports under OWNER/NAME",
                    shelf.display()
                );
            }
        }
        ensure!(
            !users.is_empty(),
            "no folder in `{}` is named like a repository of this batch",
            self.folder.display()
        );
        Ok(())
    }

    /// There are none for a repository that has no folder.
    pub fn reports(&self, repo: &str) -> Result<Vec<Report>> {
        results::load(self.shelf(repo).as_slice(), &self.folder)
    }

    /// `acme/shop` or else `shop`, for `https://example.com/acme/shop.git`.
    fn shelf(&self, repo: &str) -> Option<PathBuf> {
        let mut names =
            repo.rsplit(['/', '\\', ':']).filter(|name| !matches!(*name, "" | "." | ".." | ".git"));
        let (written, owner) = (names.next()?, names.next());
        let names = [last_name(repo), written];
        let owned = owner
            .into_iter()
            .flat_map(|owner| names.map(|name| self.folder.join(owner).join(name)));
        owned.chain(names.map(|name| self.folder.join(name))).find(|shelf| shelf.is_dir())
    }
}
