//! What a review may say of a checkout. Whoever has a digest can test guesses at the text behind it.

use crate::detect::Capability;
use crate::formats::secrets::{self, is_private_file};
use crate::graph::{Inventory, Item};
use crate::manifest::is_personal_name;

/// Whether the file belongs to one person's checkout, and not to the project.
fn is_personal(file: &str) -> bool {
    file.starts_with(".git/") || is_personal_name(file)
}

/// Why an item is left out of a review, if it is. `is_staged` says that git holds this very item.
pub fn reason_to_withhold(
    item: &Item,
    inventory: &Inventory,
    is_staged: bool,
) -> Option<&'static str> {
    const HOLDS_A_SECRET: &str = "a secret in it could be guessed from its digest";
    let has_secret = |text: &str| !secrets::find(text).is_empty();
    for name in item.files.iter().chain([&item.file]) {
        let pin = inventory.files.get(name);
        let holds_values = pin.is_some_and(|it| it.is_env) || is_private_file(name);
        if !is_staged && (holds_values || is_personal(name)) {
            return Some("it is personal, and git does not hold it");
        }
        // Made-up keys are common in prose and code, and any reader of the review can read what is staged.
        let text = pin.and_then(|it| it.text.as_deref());
        if (holds_values || !is_staged) && text.is_some_and(has_secret) {
            return Some(HOLDS_A_SECRET);
        }
    }
    let mut own = item
        .capabilities
        .iter()
        .map(|it| &inventory.capabilities[*it]);
    let is_secret = |found: &Capability| match found.hidden_value() {
        Some(value) => !is_staged || has_secret(&format!("{} = {value}", found.name)),
        None => has_secret(&found.value),
    };
    own.any(is_secret).then_some(HOLDS_A_SECRET)
}
