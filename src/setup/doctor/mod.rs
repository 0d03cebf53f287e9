//! Whether each layer of protection is really in effect, and how to mend it if not.

mod editors;
mod hooks;
mod lapse;
mod store;
mod wrappers;

use std::path::Path;

use serde::Serialize;

pub use self::hooks::confirm_hook;
pub use self::lapse::new_lapse;
use crate::detect::Catalog;
use crate::error::{Error, Result};
use crate::store::Folders;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Ok,
    /// Worth knowing, but nothing is broken.
    Note,
    Problem,
}

#[derive(Serialize)]
pub struct Diagnosis {
    pub status: Health,
    pub message: String,
    pub remedy: Option<String>,
}

/// Each layer's id and diagnosis. `root` is the git checkout that the user is in, if any.
pub fn examine(
    root: Option<&Path>,
    folders: &Folders,
    catalog: &Catalog,
) -> Vec<(&'static str, Diagnosis)> {
    let here = root.map(|root| Diagnosis::of(hooks::here(root)));
    let is_covered_here = here.as_ref().is_some_and(|here| here.status == Health::Ok);
    let mut layers: Vec<_> = here.map(|here| ("hook", here)).into_iter().collect();
    layers.push(("clones", Diagnosis::of(hooks::for_clones(is_covered_here))));
    layers.push(("wrappers", Diagnosis::of(wrappers::examine(catalog))));
    layers.push(("editors", Diagnosis::of(editors::gate(folders))));
    layers.extend(
        editors::alarms(catalog)
            .transpose()
            .map(|it| ("alarms", Diagnosis::of(it))),
    );
    layers.push(("store", Diagnosis::of(store::examine(folders))));
    layers
}

impl Diagnosis {
    /// An error is a problem, with its remedy.
    pub fn of(examined: Result<Self>) -> Self {
        examined.unwrap_or_else(|error| Self::flagged(Health::Problem, error))
    }

    pub fn ok(message: impl Into<String>) -> Self {
        Self {
            status: Health::Ok,
            message: message.into(),
            remedy: None,
        }
    }

    pub fn flagged(status: Health, error: Error) -> Self {
        Self {
            status,
            message: error.problem,
            remedy: Some(error.remedy),
        }
    }
}
