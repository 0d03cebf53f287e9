//! What an agent loads because of where and how it is started, besides what the survey finds.

use super::catalog::{LayoutId, ReaderId, Target};
use super::matcher::{Depth, Hit, PatternSet, Scope};
use super::notes::Inputs;
use super::outcome::Match;
use super::own_folder::{self, OwnFolder};
use super::search::{self, add_hit};
use crate::error::Result;
use crate::reference::Project;
use crate::tree::{Kind, path};

/// The default is a start in the root, with no flags.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub folder: String,
    pub named: Vec<Named>,
    pub flagged: Vec<Flagged>,
    pub own_folders: Vec<OwnFolder>,
}

/// A file or folder that an agent loads although no pattern of its detector matches the path.
#[derive(Clone, Debug)]
pub struct Named {
    pub path: String,
    /// The folder in which its commands run.
    pub project: String,
    pub agent: usize,
    pub reader: Option<ReaderId>,
    pub opens: Option<LayoutId>,
}

/// A path that an agent's flag names.
#[derive(Clone, Debug)]
pub struct Flagged {
    /// Such as `claude --settings`, with the first of the flag's names.
    pub flag: String,
    pub named: Named,
}

/// Everything that an agent may load after this start, but for what its flags add.
pub fn matches(inputs: Inputs<'_>, start: &Start) -> Result<Vec<Match>> {
    let mut matches = Vec::new();
    if !inputs.tree.is_home() {
        matches = search::survey(inputs, &start.folder)?;
    }
    add_inside_git_folder(inputs, &start.folder, &mut matches)?;
    for named in &start.named {
        add_named(inputs, named, &mut matches)?;
    }
    for folder in &start.own_folders {
        own_folder::add_matches(inputs, folder, &mut matches)?;
    }
    Ok(matches)
}

/// The survey stays out of `.git`, but an agent can be started in there.
fn add_inside_git_folder(inputs: Inputs<'_>, start: &str, matches: &mut Vec<Match>) -> Result<()> {
    let Inputs { tree, catalog, .. } = inputs;
    for folder in path::ancestors(start) {
        if path::name(folder) == ".git" {
            for hit in catalog
                .everywhere()
                .search(tree, folder, folder, Scope::Anywhere)?
            {
                let project = project(&hit.anchor);
                add_hit(inputs, &hit, &project, Some(hit.target.agent), matches)?;
            }
        }
    }
    Ok(())
}

pub fn add_named(inputs: Inputs<'_>, named: &Named, matches: &mut Vec<Match>) -> Result<()> {
    let resolved = inputs.tree.resolve("", &named.path)?;
    let (agent, project) = (Some(named.agent), project(&named.project));
    let target = |opens| Target {
        agent: named.agent,
        reader: named.reader,
        opens,
        except: Vec::new(),
        is_shipped: false,
    };
    // The links count even if they lead out of the root.
    matches.push(Match {
        links: resolved.links.clone(),
        request: None,
        agent,
        is_shipped: false,
    });
    for (real, kind) in &resolved.targets {
        if *kind == Kind::Folder && named.opens.is_none() {
            let mut all = PatternSet::default();
            all.add(target(None), Depth::Whole, std::iter::once(("**", false)));
            for hit in all.search(inputs.tree, real, real, Scope::Rooted)? {
                add_hit(inputs, &hit, &project, agent, matches)?;
            }
            continue;
        }
        let has_plain_name =
            resolved.links.is_empty() || named.path.split('/').any(|part| part == "..");
        let hit = Hit {
            found: Some((real.clone(), *kind)),
            target: &target(if *kind == Kind::Folder {
                named.opens
            } else {
                None
            }),
            name: if has_plain_name {
                real.clone()
            } else {
                named.path.clone()
            },
            anchor: named.project.as_str().into(),
            links: resolved.links.as_slice().into(),
        };
        add_hit(inputs, &hit, &project, agent, matches)?;
    }
    Ok(())
}

fn project(folder: &str) -> Project {
    Project {
        folder: folder.to_owned(),
        plugin: None,
    }
}
