//! Files and folders that an agent loads because a flag on its command line names them.

use std::path::{Path, PathBuf};

use crate::detect::{Catalog, Flagged, Named};
use crate::error::{Error, Result};
use crate::platform;
use crate::tree::checkout::Checkout;
use crate::tree::path;

/// One use of a flag, such as `claude --settings=ci/settings.json`.
#[derive(Clone, PartialEq)]
pub struct AgentFlag {
    /// The id of the agent's detector.
    pub agent: String,
    pub name: String,
    /// A relative one starts from the current folder.
    pub path: PathBuf,
}

impl AgentFlag {
    pub fn parse(text: &str) -> std::result::Result<Self, &'static str> {
        let form = "write it as AGENT:FLAG=PATH, such as claude:--settings=ci/settings.json";
        let (agent, rest) = text.split_once(':').ok_or(form)?;
        let (name, path) = rest.split_once('=').ok_or(form)?;
        Ok(Self {
            agent: agent.to_owned(),
            name: name.to_owned(),
            path: path.into(),
        })
    }

    /// The form that [`parse`](Self::parse) reads.
    pub fn spelled(&self) -> String {
        format!(
            "{}:{}={}",
            self.agent,
            self.name,
            path::from_native(&self.path)
        )
    }

    /// The absolute paths at which it lies: as it is written, with only its last part left a link, and as it really is.
    pub fn places(&self) -> Vec<PathBuf> {
        let here = platform::real_path(Path::new(".")).unwrap_or_default();
        let written: PathBuf = here.join(&self.path).components().collect();
        let mut places = Vec::new();
        // After `..`, the written path no longer shows where it leads.
        if !written.components().any(|part| part.as_os_str() == "..") {
            places.push(written.clone());
        }
        if let (Some(folder), Some(name)) = (written.parent(), written.file_name()) {
            places.extend(platform::real_path(folder).map(|folder| folder.join(name)));
        }
        places.extend(platform::real_path(&written));
        places.dedup();
        places
    }

    /// What it makes a scan of this checkout read.
    pub fn named_in(&self, checkout: &Checkout, catalog: &Catalog) -> Result<Vec<Flagged>> {
        let mut places = self.places().into_iter();
        let Some(inside) =
            places.find_map(|it| it.strip_prefix(&checkout.root).map(path::from_native).ok())
        else {
            let problem = format!("it is not in {}", checkout.root.display());
            return Err(Error::io(
                "check",
                &self.path,
                problem,
                "Give the checkout that holds it.",
            ));
        };
        let mut flagged = Vec::new();
        for (agent, detector) in catalog.detectors.iter().enumerate() {
            for flag in &detector.flags {
                if detector.id == self.agent && flag.names.contains(&self.name) {
                    flagged.push(Flagged {
                        flag: format!("{} {}", detector.id, flag.names[0]),
                        named: Named {
                            path: inside.clone(),
                            project: checkout.start.clone(),
                            agent,
                            reader: catalog.reader_named(agent, flag.read.as_deref()),
                            opens: catalog.layout_named(agent, flag.opens.as_deref()),
                        },
                    });
                }
            }
        }
        if flagged.is_empty() {
            return Err(Error::new(
                format!(
                    "`{}` is no flag with which `{}` loads a file",
                    self.name, self.agent
                ),
                "Copy --agent-flag from the command that `trustcheck run` printed.",
            ));
        }
        Ok(flagged)
    }
}
