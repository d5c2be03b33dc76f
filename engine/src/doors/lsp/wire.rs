//! Reads messages. `lsp_server`'s own reader cannot go on after a bad header, and trusts a length.

use std::io::{BufRead, Read};

use lsp_server::{ErrorCode, Message};
use serde_json::Value;

const LENGTH_HEADER: &str = "content-length:";
const MOST_HEADER_BYTES: u64 = 1 << 16;
const MOST_MESSAGE_BYTES: u64 = 64 << 20;

/// Something that is not a message.
pub(super) struct Garbled {
    /// The id that it seems to have, or null.
    pub id: Value,
    pub code: ErrorCode,
    pub cause: String,
}

/// The next message, or nothing at the end of the input.
pub(super) fn read(input: &mut impl BufRead) -> Option<Result<Message, Garbled>> {
    let garbled = |cause: String| Garbled { id: Value::Null, code: ErrorCode::ParseError, cause };
    let Some(length) = length(input)? else {
        return Some(Err(garbled("it has no valid Content-Length".to_owned())));
    };
    if length > MOST_MESSAGE_BYTES {
        let limit = MOST_MESSAGE_BYTES >> 20;
        return Some(Err(garbled(format!("it is larger than the limit of {limit} MiB"))));
    }
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body).ok()?;
    let parsed =
        serde_json::from_slice(&body).map_err(|it| garbled(format!("it is not JSON: {it}")));
    Some(parsed.and_then(|value: Value| {
        let id = value["id"].clone();
        serde_json::from_value(value).map_err(|_| Garbled {
            id,
            code: ErrorCode::InvalidRequest,
            cause: "it is no request, response or notification".to_owned(),
        })
    }))
}

/// Reads the headers. The length may follow the rest of a message that was not read, on its line.
fn length(input: &mut impl BufRead) -> Option<Option<u64>> {
    let (mut length, mut previous) = (None, String::new());
    loop {
        let mut bytes = Vec::new();
        input.take(MOST_HEADER_BYTES).read_until(b'\n', &mut bytes).ok().filter(|it| *it > 0)?;
        let line = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        if line.trim().is_empty() && !previous.trim().is_empty() {
            return Some(length);
        }
        if let Some((_, number)) = line.rsplit_once(LENGTH_HEADER) {
            length = number.trim().parse().ok();
        }
        previous = line;
    }
}
