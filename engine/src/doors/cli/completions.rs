use std::io::Write;

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::common::Output;
use super::{Cli, Outcome};

/// Print the script that completes goesred's commands in a shell.
#[derive(Args)]
pub(super) struct Arguments {
    /// The shell.
    #[arg(value_enum)]
    shell: Shell,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "goesred", &mut script);
        out.write_all(&script)?;
        Ok(Outcome::Clean)
    }
}
