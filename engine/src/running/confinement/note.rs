//! What a supervisor tells goesred about its command. Notes travel in the command's output, which
//! keeps them in order with the runs of a program that stays.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

const MARK: &str = "\u{1e}goesred:";

#[derive(Serialize, Deserialize)]
pub(in crate::running) enum Note {
    Refused(Refusal),
    /// It is about to change this entry of its own home folder.
    Touched(PathBuf),
    /// It opened or looked for this path. One that ends in `/` is a folder that it listed.
    Read(PathBuf),
}

/// Something that a command was kept from doing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Refusal {
    Write(PathBuf),
    /// An address with its port, or the path of a socket.
    Connect(String),
    /// It had more than this many at once.
    Processes(usize),
    /// It wrote more than this many bytes.
    Disk(u64),
}

impl Note {
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub fn send(&self) {
        // One write, so that the command's own output cannot come between its parts.
        if let Ok(json) = serde_json::to_string(self) {
            io::stderr().write_all(format!("{MARK}{json}\n").as_bytes()).ok();
        }
    }

    /// Takes the note off the end of a line of output. What is left has yet to be ended.
    pub fn take_from(line: &mut String) -> Option<Note> {
        let start = line.rfind(MARK)?;
        let note = serde_json::from_str(&line[start + MARK.len()..]).ok()?;
        line.truncate(start);
        Some(note)
    }
}

impl Refusal {
    /// A clause such as "it connects to 10.0.0.1:80, which needs `--allow-network`".
    pub fn listed(refusals: &BTreeSet<Refusal>) -> String {
        const MOST_NAMED: usize = 3;
        let named = refusals.iter().take(MOST_NAMED).map(|refusal| format!("it {refusal}"));
        named.collect::<Vec<_>>().join("; ")
    }
}

/// Goes on from "it", and names what would allow it.
impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Refusal::Write(path) => {
                // Only what exists can be allowed.
                let allowed = path.ancestors().find(|above| above.exists()).unwrap_or(path);
                let (path, allowed) = (path.display(), allowed.display());
                write!(out, "writes to `{path}`, which needs `--allow-write {allowed}`")
            }
            Refusal::Connect(address) if address.ends_with(":53") => {
                write!(out, "looks up a host's name at {address}, which needs `--allow-network`")
            }
            Refusal::Connect(address) => {
                write!(out, "connects to {address}, which needs `--allow-network`")
            }
            Refusal::Processes(most) => {
                write!(out, "has over {most} processes at once, which needs `--unconfined`")
            }
            Refusal::Disk(most) => {
                write!(out, "writes over {} MiB, which needs `--unconfined`", most >> 20)
            }
        }
    }
}
