//! What the keeper of a namespace is asked to mount.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

/// Paths are absolute. They are held as `OsString`, which can be sent whatever its bytes.
#[derive(Default, Serialize, Deserialize)]
pub struct Request {
    /// Names our file systems in the table of mounts.
    pub label: String,
    /// An empty folder, on which the stand-ins are built.
    pub anchor: OsString,
    pub read_only: Vec<OsString>,
    /// Folders that can then be neither renamed nor removed. The outer ones come first.
    pub fixed_folders: Vec<OsString>,
    /// Each path, with what is seen there. The outer ones come first.
    pub masks: Vec<(OsString, StandIn)>,
}

/// It is read-only, but for a real folder.
#[derive(Clone, Serialize, Deserialize)]
pub enum StandIn {
    File {
        #[serde(with = "as_base64")]
        bytes: Vec<u8>,
        executable: bool,
    },
    Link(OsString),
    Folder(Vec<(OsString, StandIn)>),
    /// The file or folder that is really there.
    Real,
}

mod as_base64 {
    use base64::Engine;
    use base64::prelude::BASE64_STANDARD;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(from)?;
        BASE64_STANDARD
            .decode(text)
            .map_err(serde::de::Error::custom)
    }
}
