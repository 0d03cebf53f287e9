//! The files that Windows starts for a name: it tries each ending in `PATHEXT`, and for a bare name
//! it looks in the working folder before the search path.

use super::paths::{self, Purpose};
use super::reach::{Query, Reach};
use super::resolver::Resolver;
use super::scripts;
use crate::error::Result;
use crate::reference::Value;
use crate::tree::path;

/// The endings in the default `PATHEXT` whose files are followed like any program.
const PROGRAM_ENDINGS: [&str; 4] = ["com", "exe", "bat", "cmd"];
/// The others. Windows Script Host runs these, so even a `.js` is no Node module, and is only pinned.
const HOSTED_ENDINGS: [&str; 7] = ["vbs", "vbe", "js", "jse", "wsf", "wsh", "msc"];

/// Adds what the working folder holds in place of the installed program `name`.
pub fn add_stand_ins(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &str,
    reach: &mut Reach,
) -> Result<()> {
    let program = Value::text(name);
    if PROGRAM_ENDINGS.contains(&path::extension(name).as_str()) {
        let found = paths::find(resolver, query, &program, Purpose::Guess)?;
        return scripts::add_handed_scripts(resolver, query, found.resolved, reach);
    }
    add_with_endings(resolver, query, &query.context.folder, &program, reach)
}

/// Adds the files in these folders that have the program's name and one of the endings.
pub fn add_with_endings(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    folders: &Value,
    program: &Value,
    reach: &mut Reach,
) -> Result<()> {
    let tree = resolver.inputs.tree;
    // With `.exe` after it, the name is not that of a folder, which may be large or a link.
    let example = program.concat(&Value::text(".exe"));
    for spelled in paths::find_from(resolver, query, folders, &example, Purpose::Guess)?.spelled {
        let spelled = spelled.replace('\\', "/");
        let stem = path::name(&spelled).trim_end_matches(".exe");
        for folder in tree.resolve("", path::parent(&spelled))?.folders() {
            let listing = tree.folder(folder)?;
            for ending in PROGRAM_ENDINGS.iter().chain(&HOSTED_ENDINGS) {
                let name = format!("{stem}.{ending}");
                if listing.named(&name).next().is_none() {
                    continue;
                }
                let found = tree.resolve("", &path::join(path::parent(&spelled), &name))?;
                if PROGRAM_ENDINGS.contains(ending) {
                    scripts::add_handed_scripts(resolver, query, found, reach)?;
                } else {
                    reach.add_files(&found)?;
                }
            }
        }
    }
    Ok(())
}
