//! A language server: findings on unsaved text, the reason for a verdict, and fixes.
//!
//! It only reads, as a scan does. Messages that have piled up are all taken in before anything is
//! judged, so fast typing costs one scan.

mod actions;
mod diagnostics;
mod documents;
mod project;
mod server;
mod watching;
mod wire;

use std::io::{self, Write};
use std::sync::mpsc::{self, TryRecvError};

use server::Server;

use crate::Options;

/// Serves one editor on standard input. Says whether it asked for the end, as it should.
pub(crate) fn serve(out: &mut dyn Write, options: Options) -> io::Result<bool> {
    let (sender, inbox) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while wire::read(&mut input).is_some_and(|message| sender.send(message).is_ok()) {}
    });
    let mut server = Server::new(out, options);
    while !server.has_exited() {
        let message = match inbox.try_recv() {
            Err(TryRecvError::Empty) if server.judge_one()? => continue,
            Err(_) => inbox.recv().ok(),
            Ok(message) => Some(message),
        };
        match message {
            Some(message) => server.handle(message)?,
            None => break,
        }
    }
    Ok(server.was_shut_down())
}
