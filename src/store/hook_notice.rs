//! What the gate last found out about a checkout's git hook, so that it says each thing once.

use serde::{Deserialize, Serialize};

use super::files::Stored;

#[derive(Default, Serialize, Deserialize)]
pub struct HookNotice {
    /// A hash of git's config and hooks.
    pub state: String,
    /// Why the hook did not run.
    pub problem: Option<String>,
}

impl Stored for HookNotice {
    const VERSION: u64 = 1;
}
