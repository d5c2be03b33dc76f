//! One file's evidence inside a session. It is turned into JSON only if the session is saved.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use crate::documents::evidence::File;

#[derive(Clone)]
pub(super) enum Stored {
    Fresh(Arc<File>),
    /// The session's own encoding cannot leave fields out, as the evidence does.
    Json(Arc<str>),
}

impl Stored {
    pub fn file(&self) -> File {
        match self {
            Stored::Fresh(file) => File::clone(file),
            Stored::Json(json) => serde_json::from_str(json).expect("this build wrote it"),
        }
    }
}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Stored::Fresh(file) => {
                out.serialize_str(&serde_json::to_string(file).map_err(ser::Error::custom)?)
            }
            Stored::Json(json) => out.serialize_str(json),
        }
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Stored, D::Error> {
        Ok(Stored::Json(<&str>::deserialize(input)?.into()))
    }
}
