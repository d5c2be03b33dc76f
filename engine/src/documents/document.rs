//! Writes a JSON document, and reads back one that goesred wrote, of this release or another.

use std::io::{self, BufWriter, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::input::files;

const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

pub(crate) fn write(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    // The serializer writes a few bytes at a time.
    let mut buffered = BufWriter::new(FitForLogs::new(out));
    serde_json::to_writer_pretty(&mut buffered, document)?;
    writeln!(buffered)?;
    buffered.flush()
}

/// JSON on one line.
pub(crate) fn json_line(document: &impl Serialize) -> io::Result<String> {
    let mut line = Vec::new();
    FitForLogs::new(&mut line).write_all(&serde_json::to_vec(document)?)?;
    String::from_utf8(line).map_err(io::Error::other)
}

/// Takes JSON, and respells two things that can stand only in its strings: `##`, which starts a
/// command in a CI job's log, and DEL, which standard output would drop.
struct FitForLogs<'o> {
    out: &'o mut dyn Write,
    last: u8,
}

impl FitForLogs<'_> {
    fn new(out: &mut dyn Write) -> FitForLogs<'_> {
        FitForLogs { out, last: 0 }
    }
}

impl Write for FitForLogs<'_> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        for at in memchr::memchr2_iter(b'#', 0x7f, json) {
            let before = at.checked_sub(1).map_or(self.last, |index| json[index]);
            if json[at] != b'#' || before == b'#' {
                self.out.write_all(&json[written..at])?;
                write!(self.out, "\\u{:04x}", json[at])?;
                written = at + 1;
            }
        }
        self.out.write_all(&json[written..])?;
        self.last = json.last().copied().unwrap_or(self.last);
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// The text of a file that the user names.
pub(crate) fn text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
    let limit = MAX_DOCUMENT_BYTES >> 20;
    ensure!(bytes.len() as u64 <= MAX_DOCUMENT_BYTES, "it is larger than the limit of {limit} MiB");
    Ok(files::decode(&bytes).into_owned())
}

pub(crate) fn read<T: DeserializeOwned>(source: impl Read, schema: &str) -> Result<T> {
    parse(&text(source)?, schema)
}

/// The `schema` field of a document, which is empty if there is none.
pub(crate) fn schema(text: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Header {
        #[serde(default)]
        schema: String,
    }
    Ok(serde_json::from_str::<Header>(text).context("it is not a JSON object")?.schema)
}

/// Parses a document whose `schema` field must be `schema`, as in `goesred.evidence/1`.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, schema: &str) -> Result<T> {
    let found = self::schema(text)?;
    let kind = |name: &str| name.split_once('/').map(|(kind, _)| kind.to_owned());
    match found.as_str() {
        _ if found == schema => {}
        "" => bail!("it has no `schema` field, so it is not a `{schema}` document"),
        _ if kind(&found) == kind(schema) => {
            bail!(
                "its schema `{found}` is newer than `{schema}`, which this release reads; upgrade goesred"
            )
        }
        _ => bail!("it is a `{found}` document, and a `{schema}` one is needed"),
    }
    serde_json::from_str(text).with_context(|| format!("it is not a valid `{schema}` document"))
}
