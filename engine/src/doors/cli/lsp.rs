use anyhow::Result;
use clap::Args;

use super::Outcome;
use super::common::Scanning;
use crate::Options;

/// Show findings in an editor, as a language server on standard input and output.
#[derive(Args)]
pub(super) struct Arguments {
    /// Some editors add this. There is no other way to connect.
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    scanning: Scanning,
}

impl Arguments {
    pub fn run(self) -> Result<Outcome> {
        // Each keystroke would leave an entry in the cache that nothing reads again.
        let options = Options { cache: None, ..self.scanning.options()? };
        let was_shut_down = crate::doors::lsp::serve(&mut std::io::stdout(), options)?;
        // The protocol wants 1 from a server that ends without being asked to shut down.
        Ok(if was_shut_down { Outcome::Clean } else { Outcome::Findings })
    }
}
