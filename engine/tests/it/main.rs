//! The integration tests, as one program, so that the library is linked once.

#![cfg_attr(
    not(all(feature = "real-integrations", feature = "real-runners", feature = "real-sandbox")),
    allow(dead_code, reason = "some helpers serve only the tests behind a feature")
)]

mod audit;
mod batch;
mod command_line;
mod commits;
mod configuration;
mod evidence;
mod finding;
mod fixes;
mod fleet;
mod formats;
mod gate;
#[cfg(unix)]
mod getting_started;
mod git;
#[cfg(unix)]
mod harmless_setup;
mod history;
mod hook;
mod hostile_input;
mod init;
#[cfg(feature = "real-integrations")]
mod integrations;
mod layers;
mod lsp;
#[cfg(feature = "real-integrations")]
mod page;
mod plan;
mod policy;
mod privacy;
#[cfg(all(feature = "real-runners", unix))]
mod probe;
mod properties;
mod proposals;
#[cfg(feature = "real-integrations")]
mod release;
mod results;
#[cfg(feature = "real-runners")]
mod runner_ids;
#[cfg(feature = "real-sandbox")]
mod sandbox;
mod stored;
mod support;
mod verify;
mod warm;
mod why;
