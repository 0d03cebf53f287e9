//! Known malware, from OSV records that the user has downloaded. Nothing here uses the network.
//!
//! `import` reduces the records to an `index` in the store. [`annotate`] then asks that about the
//! packages of a scan. The result is never part of a digest or a lock, so an import changes neither.

mod import;
mod index;
mod osv;
mod versions;

use std::collections::HashMap;

pub use self::import::import;
pub use self::index::Index;

use crate::error::Result;
use crate::graph::{Inventory, Malware};
use crate::store::Folders;

/// Adds what the imported advisories say of the items' packages. The index is opened only if there is any.
pub fn annotate(inventory: &mut Inventory, folders: &Folders) -> Result<()> {
    let mut packages = Vec::new();
    for (place, item) in inventory.items.iter().enumerate() {
        let known = item.packages.iter().filter(|it| it.is_from_a_registry());
        packages.extend(known.map(|package| (place, package)));
    }
    let Some(mut index) = (if packages.is_empty() {
        None
    } else {
        Index::open(folders)?
    }) else {
        return Ok(());
    };
    let (mut looked_up, mut malware) = (HashMap::new(), Vec::new());
    for (item, package) in packages {
        let key = index::key(package.ecosystem, &package.name);
        if !looked_up.contains_key(&key) {
            looked_up.insert(key.clone(), index.find(&key)?);
        }
        for entry in &looked_up[&key] {
            malware.extend(
                versions::certainty(package, &entry.affected).map(|certainty| Malware {
                    item,
                    package: package.clone(),
                    advisory: entry.id.clone(),
                    data_date: index.header.date.clone(),
                    certainty,
                }),
            );
        }
    }
    inventory.malware = malware;
    Ok(())
}
