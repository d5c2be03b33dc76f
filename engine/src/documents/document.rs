//! Writes a JSON document, and reads back one that goesred wrote, of this release or another.

use std::io::{self, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::input::files;

const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

pub(crate) fn write(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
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
