//! Folders whose files are out of reach: submodules that are not there, and folders that the user
//! may not enter. What they hold cannot be checked, and the user should know that.

use std::collections::BTreeMap;

use super::inventory::PinnedFile;
use super::nodes::{Graph, Role};
use crate::detect::{Extent, Inputs, Mode};
use crate::error::Result;
use crate::formats::{Node, ini, text};
use crate::reference::{Cause, Gap};
use crate::tree::{Kind, Skip, Tree, sha256};

pub fn submodules_not_checked_out(inputs: Inputs<'_>) -> Result<Vec<String>> {
    const LIST: &str = ".gitmodules";
    let tree = inputs.tree;
    if tree.is_home() || tree.folder("")?.kind_of(LIST) != Some(Kind::File) {
        return Ok(Vec::new());
    }
    let bytes = inputs.files.text_bytes(LIST)?.unwrap_or_default();
    let declared = ini::parse(&text::config(&bytes).text).root;
    let mut empty = Vec::new();
    for path in declared
        .get("path")
        .into_iter()
        .flat_map(Node::items)
        .filter_map(Node::as_text)
    {
        for folder in tree.resolve("", path)?.folders() {
            if tree.folder(folder)?.entries().next().is_none() {
                empty.push(folder.to_owned());
            }
        }
    }
    Ok(empty)
}

/// Pins what stands for such a folder's files, so that the user is asked when that changes.
pub fn pin(
    tree: &Tree<'_>,
    graph: &mut Graph,
    files: &mut BTreeMap<String, PinnedFile>,
) -> Result<()> {
    for (folder, skip) in &tree.skipped {
        let is_used = tree.was_entered(folder);
        let (mode, text, reason) = match (skip, tree.submodule_commit(folder)) {
            (Skip::Unreadable, _) => (
                Mode::Unreadable,
                String::new(),
                "you may not enter this folder",
            ),
            // In a commit or an index, a submodule is only the id of a commit.
            (_, Some(commit)) if is_used => (
                Mode::Submodule,
                format!("{commit}\n"),
                "it is a submodule, whose files another repository holds",
            ),
            _ => continue,
        };
        let file = PinnedFile {
            mode,
            sha256: sha256(text.as_bytes()),
            size: text.len() as u64,
            text: Some(text.into()),
            direct: true,
            ..PinnedFile::default()
        };
        files.insert(folder.clone(), file);
        let id = graph.add_node(folder.as_str().into(), Role::Other)?;
        graph.nodes[id].pinned = Some(Extent::Whole);
        if is_used {
            graph.nodes[id].gaps.push(Gap {
                file: folder.clone(),
                line: 0,
                cause: Cause::Unparsed(reason.to_owned()),
            });
        }
    }
    Ok(())
}
