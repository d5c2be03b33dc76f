//! One file's evidence inside a session. It is packed only if the session is saved.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use crate::documents::evidence::File;

#[derive(Clone)]
pub(super) enum Stored {
    Fresh(Arc<File>),
    /// Compressed JSON, since the session's own encoding cannot leave fields out as the evidence
    /// does. Plain, it would take most of the memory of a warm scan, and so most of its time.
    Packed(Arc<[u8]>),
}

impl Stored {
    pub fn file(&self) -> File {
        match self {
            Stored::Fresh(file) => File::clone(file),
            Stored::Packed(packed) => {
                let json =
                    lz4_flex::decompress_size_prepended(packed).expect("this build packed it");
                let json = String::from_utf8(json).expect("JSON is text");
                serde_json::from_str(&json).expect("this build wrote it")
            }
        }
    }
}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Stored::Fresh(file) => {
                let json = serde_json::to_vec(file).map_err(ser::Error::custom)?;
                out.serialize_bytes(&lz4_flex::compress_prepend_size(&json))
            }
            Stored::Packed(packed) => out.serialize_bytes(packed),
        }
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Stored, D::Error> {
        Ok(Stored::Packed(<&[u8]>::deserialize(input)?.into()))
    }
}
