//! The words in which detectors, manifests and policies describe what was found.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    File,
    Executable,
    Link,
    /// Only in an index or a commit. Its text is the id of its commit.
    Submodule,
    /// A folder that the user may not enter. It has no content.
    Unreadable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Hook,
    McpServer,
    Command,
    Code,
    Endpoint,
    Env,
    Approval,
    Instructions,
    Skill,
    Setting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    Startup,
    Event,
    OnUse,
}

/// Ordered from the most to the least severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    High,
    Medium,
    Low,
    Info,
}

/// Which way a setting works, where that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stance {
    /// It allows something.
    Grant,
    /// It forbids something, or has the agent ask first.
    Guard,
}

impl Kind {
    pub fn runs_something(self) -> bool {
        matches!(
            self,
            Self::Hook | Self::McpServer | Self::Command | Self::Code
        )
    }
}

/// The name under which a plain enum is stored, so that text and JSON cannot drift apart.
pub fn label(value: impl Serialize) -> String {
    serde_json::to_value(value)
        .ok()
        .and_then(|name| name.as_str().map(str::to_owned))
        .unwrap_or_default()
}
