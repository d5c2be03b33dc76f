//! An analyser that is set up as a project's configuration says.

use std::path::Path;
use std::sync::Arc;

use super::{Analyser, Options, Scan};
use crate::Error;
use crate::documents::config::{self, Config};
use crate::input::files::{Selection, Store};

pub(crate) struct Scanner {
    pub config: Config,
    pub analyser: Arc<Analyser>,
}

impl Scanner {
    /// Uses the configuration that `store` holds. `scanned` is as for [`Analyser::new`].
    pub fn for_tree(
        store: &dyn Store,
        options: &Options,
        scanned: Option<&Path>,
    ) -> Result<Scanner, Error> {
        Scanner::new(Config::load(store)?, options, scanned)
    }

    pub fn new(
        config: Config,
        options: &Options,
        scanned: Option<&Path>,
    ) -> Result<Scanner, Error> {
        let analyser = Analyser::new(options, scanned).with_frameworks(config.frameworks.clone());
        let analyser = analyser.map_err(|cause| Error::Configuration {
            file: config::FILE.to_owned(),
            cause: cause.message().to_owned(),
        })?;
        Ok(Scanner { config, analyser: Arc::new(analyser) })
    }

    /// A scanner for another project. It shares this one's workers if it knows the same frameworks.
    pub fn reconfigured(&self, config: Config, options: &Options) -> Result<Scanner, Error> {
        match config.frameworks == self.config.frameworks {
            true => Ok(Scanner { config, analyser: self.analyser.clone() }),
            false => Scanner::new(config, options, None),
        }
    }

    pub fn scan<'a>(&'a self, store: &'a dyn Store, selection: &'a Selection) -> Scan<'a> {
        Scan { config: &self.config, ..Scan::new(store, selection, &self.analyser) }
    }
}
