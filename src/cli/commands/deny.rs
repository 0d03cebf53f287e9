//! `trustcheck deny`.

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::gate;
use crate::cli::options::Folder;
use crate::error::Result;
use crate::store::{Folders, Store};
use crate::tree::checkout::Checkout;

/// It does not scan, so that a repository which cannot be read can still be refused.
pub fn run(folder: &Folder, console: &Console) -> Result<Exit> {
    let checkout = Checkout::find(folder.path())?;
    console.name_subject(&checkout.root, None);
    let store = Store::new(&Folders::outside(&checkout.root)?);
    gate::deny(&checkout, &store, console)?;
    Ok(Exit::Success)
}
