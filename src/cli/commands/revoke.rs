//! `trustcheck revoke`.

use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::options::Decided;
use crate::error::Result;
use crate::report::words;
use crate::store::{Decision, Folders, Standing, Store, What};
use crate::tree::checkout::Checkout;
use crate::tree::path;

pub fn run(decided: &Decided, console: &Console) -> Result<Exit> {
    if decided.home {
        let (home, store) = decided.open()?;
        let was_known = store.revoke(&home.identity)?;
        console.outcome(
            "Nothing is decided about your own agent config now, and launches do not check it.",
            &json!({"root": path::from_native(&home.root), "revoked": was_known}),
        );
        return Ok(Exit::Success);
    }
    let folder = &decided.folder;
    console.name_subject(folder.path(), None);
    let store = Store::new(&Folders::find()?);
    let (identity, was_known) = match Checkout::find(folder.path()) {
        // Its other decisions are the main checkout's too, and stay.
        Ok(checkout) if is_denied_worktree(&checkout, &store) => {
            store.add(
                &checkout.identity,
                Decision::new(&checkout, What::LiftedWorktreeDenial),
                None,
            )?;
            let sentence = format!(
                "Forgot that you denied {}. What you decided for its main checkout counts there again.",
                words::folder(&checkout.root)
            );
            console.outcome(
                &sentence,
                &json!({"root": path::from_native(&checkout.root), "revoked": true}),
            );
            return Ok(Exit::Success);
        }
        Ok(checkout) => (checkout.identity.clone(), store.revoke(&checkout.identity)?),
        // A checkout that is gone can still be forgotten by its old path.
        Err(error) => {
            match std::path::absolute(folder.path())
                .map(|old| old.components().collect::<std::path::PathBuf>())
            {
                Ok(old) if store.revoke(&old)? => (old, true),
                _ => return Err(error),
            }
        }
    };
    let folder = words::folder(&identity);
    let sentence = if was_known {
        format!("Forgot {folder}. The next check there will ask.")
    } else {
        format!("There was nothing to forget about {folder}.")
    };
    console.outcome(
        &sentence,
        &json!({"root": path::from_native(&identity), "revoked": was_known}),
    );
    Ok(Exit::Success)
}

fn is_denied_worktree(checkout: &Checkout, store: &Store) -> bool {
    let root = path::from_native(&checkout.root);
    let record = store.record(&checkout.identity);
    record.is_ok_and(|it| {
        Standing::of(&it)
            .denied_worktrees
            .contains_key(root.as_str())
    })
}
