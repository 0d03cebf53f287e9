//! One thing that a file tells an agent to do or to allow.

use std::rc::Rc;

use super::schema::{Effect, Matching};
use super::vocabulary::{Kind, Severity, Stance, When};
use crate::formats::same_key;

/// The last keys under which agents list what is forbidden, or must be confirmed.
const GUARD_KEYS: [&str; 11] = [
    "deny",
    "ask",
    "exclude",
    "denyRead",
    "denyWrite",
    "deniedDomains",
    "deniedCommands",
    "disallowedTools",
    "excludeTools",
    "commandDenylist",
    "confirmationRequired",
];

#[derive(Clone, Debug)]
pub struct Capability {
    pub kind: Kind,
    pub when: When,
    pub agents: Vec<String>,
    pub file: String,
    pub line: u32,
    pub name: String,
    pub value: String,
    pub detail: Detail,
    /// For a hook, the pattern of the tools or calls that it is limited to.
    pub matcher: Option<Rc<str>>,
    /// It stands in a list of grants.
    pub is_listed_grant: bool,
}

/// What the rules need to know of a capability beyond its wording.
#[derive(Clone, Debug, Default)]
pub enum Detail {
    #[default]
    None,
    /// A command line, and the arguments that are given apart from it.
    Launch {
        program: String,
        arguments: Vec<String>,
    },
    /// A request to a URL, with the header values and variables that go with it.
    Request { sends: Vec<String> },
    Variable {
        value: String,
        known: Option<(Effect, Severity)>,
    },
    /// A setting at a value that drops a safeguard.
    SafeguardOff(Severity),
    /// A grant of the commands that fit these patterns, and how bad it is if they let any command run.
    AllowsCommands(Vec<(String, Matching)>, Severity),
    /// A setting that sends the agent's own traffic to this address.
    Redirect(String, Severity),
    /// A plugin, image or document that is fetched by this name.
    Fetched(String),
    /// A setting that holds this credential, which its value does not show.
    Credential(String),
    /// A git setting or hook that runs a program, or names a place from which git takes more of them.
    Git {
        severity: Severity,
        is_embedded: bool,
    },
}

impl Capability {
    pub fn stance(&self) -> Option<Stance> {
        let allows = matches!(
            self.detail,
            Detail::SafeguardOff(_) | Detail::AllowsCommands(..)
        );
        if allows || self.is_listed_grant {
            return Some(Stance::Grant);
        }
        let last_key = self.name.rsplit('.').next().unwrap_or(&self.name);
        let is_guard = match self.kind {
            Kind::Approval if self.value.ends_with(" = allow") => return Some(Stance::Grant),
            Kind::Approval if self.value.ends_with(" = deny") || self.value.ends_with(" = ask") => {
                true
            }
            Kind::Approval | Kind::Setting => GUARD_KEYS.iter().any(|key| same_key(key, last_key)),
            _ => false,
        };
        is_guard.then_some(Stance::Guard)
    }

    /// How much it counts against the limit on records.
    pub fn weight(&self) -> usize {
        // A short rule can stand for many patterns.
        let patterns = match &self.detail {
            Detail::AllowsCommands(patterns, _) => {
                patterns.iter().map(|(text, _)| text.len() + 16).sum()
            }
            _ => 0,
        };
        1 + (self.file.len() + self.name.len() + self.value.len() / 8 + patterns) / 256
    }

    /// The real value, if `value` shows `<hidden>` in its place.
    pub fn hidden_value(&self) -> Option<&str> {
        match &self.detail {
            Detail::Variable { value, .. } | Detail::Credential(value)
                if !self.value.ends_with(value) =>
            {
                Some(value)
            }
            _ => None,
        }
    }
}

impl Detail {
    /// Whether this says more, or worse, than what another reading of the same key found.
    pub fn outweighs(&self, other: &Self) -> bool {
        let rank = |detail: &Self| match detail {
            Self::SafeguardOff(severity) | Self::Redirect(_, severity) => (0, Some(*severity)),
            Self::AllowsCommands(_, severity) => (1, Some(*severity)),
            Self::None => (3, None),
            Self::Request { sends } if sends.is_empty() => (2, None),
            _ => (1, None),
        };
        rank(self) < rank(other)
    }
}
