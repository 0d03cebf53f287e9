//! Matches the detectors' paths against the tree.

use super::catalog::{LayoutId, ReaderId, Target};
use super::links;
use super::locate::require_regular;
use super::matcher::{Depth, Hit, PatternSet, Scope};
use super::notes::Inputs;
use super::outcome::{Action, Match, Place, Request};
use crate::error::Result;
use crate::reference::Project;
use crate::tree::{Kind, path};

/// Everything that a detector names, for an agent that starts in the folder `start` or anywhere else.
pub fn survey(inputs: Inputs<'_>, start: &str) -> Result<Vec<Match>> {
    let Inputs { tree, catalog, .. } = inputs;
    let mut hits = catalog.everywhere().search(tree, "", "", Scope::Survey)?;
    if !start.is_empty() {
        for folder in tree.resolve("", start)?.folders() {
            hits.extend(
                catalog
                    .everywhere()
                    .search(tree, folder, folder, Scope::Rooted)?,
            );
        }
    }
    let mut matches = Vec::new();
    for same_name in hits.chunk_by(|one, other| one.name == other.name) {
        // A reader with required keys may yet pass the file over.
        let surely_reads = |target: &Target| {
            let requires_nothing = |id: ReaderId| {
                let reader = catalog.reader(id);
                reader.requires.is_empty() && reader.in_docs_needs.is_none()
            };
            target.reader.is_some_and(requires_nothing) && !catalog.is_fallback(target.agent)
        };
        let is_known = same_name.iter().any(|hit| surely_reads(hit.target));
        for hit in same_name {
            if !(is_known && catalog.is_fallback(hit.target.agent)) {
                let project = Project {
                    folder: hit.anchor.to_string(),
                    plugin: None,
                };
                let first_new = matches.len();
                add_hit(inputs, hit, &project, Some(hit.target.agent), &mut matches)?;
                let is_on_the_way = path::ancestors(start).any(|it| *it == *hit.anchor);
                for found in &mut matches[first_new..] {
                    found.is_shipped = hit.target.is_shipped || !is_on_the_way;
                }
            }
        }
    }
    let mut detectors = catalog.detectors.iter();
    if let Some(agent) = detectors.position(|it| it.follows_links_home) {
        for link in links::leading_home(tree)? {
            matches.push(Match {
                links: vec![link],
                request: None,
                agent: Some(agent),
                is_shipped: false,
            });
        }
    }
    Ok(matches)
}

/// What a layout names in the folder of `request`.
pub fn open(inputs: Inputs<'_>, request: &Request, layout: LayoutId) -> Result<Vec<Match>> {
    let name = &request.place.name;
    let project = Project {
        folder: request.place.project.folder.clone(),
        plugin: Some(name.clone()),
    };
    let mut matches = Vec::new();
    for hit in
        inputs
            .catalog
            .layout(layout)
            .search(inputs.tree, &request.path, name, Scope::Rooted)?
    {
        add_hit(inputs, &hit, &project, None, &mut matches)?;
    }
    Ok(matches)
}

/// The files of this name in every folder.
pub fn everywhere(inputs: Inputs<'_>, name: &str, reader: Option<ReaderId>) -> Result<Vec<Match>> {
    let mut set = PatternSet::default();
    set.add(
        (),
        Depth::Named,
        std::iter::once((name, !inputs.tree.is_home())),
    );
    let mut matches = Vec::new();
    let mut hits = Vec::new();
    if inputs.tree.is_home() {
        // An agent looks for the name in its own folder, and the rest of the home folder is not ours to search.
        for folder in inputs.tree.config_folders() {
            for real in inputs.tree.resolve("", folder)?.folders() {
                hits.extend(set.search(inputs.tree, real, real, Scope::Rooted)?);
            }
        }
    } else {
        hits = set.search(inputs.tree, "", "", Scope::Anywhere)?;
    }
    for hit in hits {
        let place = Place {
            name: hit.name.clone(),
            project: Project {
                folder: hit.anchor.to_string(),
                plugin: None,
            },
        };
        let mut request = None;
        if let Some((real, kind)) = hit.found.as_ref().filter(|(_, kind)| *kind != Kind::Folder) {
            require_regular(real, *kind)?;
            request = Some(Request::new(
                real,
                reader.map_or(Action::Pin, Action::Read),
                place,
            ));
        }
        matches.push(Match {
            links: hit.links.to_vec(),
            request,
            agent: None,
            is_shipped: false,
        });
    }
    Ok(matches)
}

/// Adds what a detector's row says of a path that it matched.
pub fn add_hit(
    inputs: Inputs<'_>,
    hit: &Hit<'_, Target>,
    project: &Project,
    agent: Option<usize>,
    matches: &mut Vec<Match>,
) -> Result<()> {
    let row = hit.target;
    let below_anchor = path::below(&hit.anchor, &hit.name).unwrap_or(&hit.name);
    if row
        .except
        .iter()
        .any(|pattern| pattern.matches(below_anchor))
    {
        return Ok(());
    }
    // A skill may be the whole repository. Each review of it would then need a review in turn.
    if row.reader.is_none() && hit.found.as_ref().is_some_and(|(real, _)| is_review(real)) {
        return Ok(());
    }
    let request = |real: &str, action: Action, name: &str| {
        let place = Place {
            name: name.to_owned(),
            project: project.clone(),
        };
        Some(Request::new(real, action, place))
    };
    let mut requests = Vec::new();
    match (&hit.found, row.opens) {
        (Some((real, Kind::Folder)), Some(layout)) => {
            requests.push(request(real, Action::Open(layout), &hit.name))
        }
        (Some((_, Kind::Folder)), None) => {}
        // A pipe that merely might be a recipe is no reason to refuse the whole repository.
        (Some((_, Kind::Special)), _) if inputs.catalog.is_fallback(row.agent) => {}
        (Some((real, kind)), layout) => {
            require_regular(real, *kind)?;
            requests.push(request(
                real,
                row.reader.map_or(Action::Pin, Action::Read),
                &hit.name,
            ));
            if let Some(layout) = layout {
                for folder in inputs.tree.resolve("", &hit.anchor)?.folders() {
                    requests.push(request(folder, Action::Open(layout), &hit.anchor));
                }
            }
        }
        (None, _) => requests.push(None),
    }
    for request in requests {
        matches.push(Match {
            links: hit.links.to_vec(),
            request,
            agent,
            is_shipped: false,
        });
    }
    Ok(())
}

pub const REVIEWS_FOLDER: &str = "trustcheck.reviews";
pub const REVIEW_ENDING: &str = ".review";

fn is_review(file: &str) -> bool {
    path::parent(file) == REVIEWS_FOLDER && file.ends_with(REVIEW_ENDING)
}
