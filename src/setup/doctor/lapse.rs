//! Notices, at a launch, that another tool has switched our git hook off.

use std::fs;

use super::hooks::confirm_hook;
use crate::error::Error;
use crate::setup::hooks::git::Git;
use crate::setup::hooks::{self, folder};
use crate::store::{HookNotice, Store};
use crate::tree::checkout::{self, Checkout};
use crate::tree::{hash_of, path};

/// Gives each cause once. To ask git takes time, so it is asked only when its config or hooks have changed.
pub fn new_lapse(checkout: &Checkout, store: &Store) -> Option<Error> {
    let git_folder = checkout::shared_git_folder(&checkout.root)?;
    let (config, hooks) = (git_folder.join("config"), git_folder.join("hooks"));
    let config = fs::read(Some(config).filter(|it| it.is_file())?).ok()?;
    if !folder::has_shim(&hooks) && !path::from_bytes(&config).contains("[hook") {
        return None;
    }
    let running = folder::event_files(&hooks).map(|it| it.running().map(|shim| shim.binary));
    let (state, earlier) = (
        hash_of(&(config, running)),
        store.hook_notice(&checkout.identity),
    );
    if earlier.state == state {
        return None;
    }
    let git = Git::find(Some(&checkout.root)).ok()?;
    let lapse = confirm_hook(&git)
        .err()
        .filter(|_| hooks::is_installed(&git).unwrap_or(false));
    let problem = lapse.as_ref().map(|it| it.problem.clone());
    let is_new = problem != earlier.problem;
    // If this cannot be kept, it is only said again.
    let _ = store.keep_hook_notice(&checkout.identity, &HookNotice { state, problem });
    lapse.filter(|_| is_new)
}
