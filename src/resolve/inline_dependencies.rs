//! The packages that a Python script declares in a comment, which uv and its like install before they run it.

use super::paths::{self, Purpose};
use super::reach::{Query, Reach};
use super::resolver::Resolver;
use crate::detect::locate;
use crate::error::Result;
use crate::formats::{Node, python_requirement, text};
use crate::reference::{Cause, Ref, Start, Value};
use crate::tree::path;

pub fn add(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    script: &Value,
    reach: &mut Reach,
) -> Result<()> {
    let (tree, files) = (resolver.inputs.tree, resolver.inputs.files);
    for file in paths::find(resolver, query, script, Purpose::Guess)?
        .resolved
        .files()
    {
        let bytes = files.text_bytes(file)?.unwrap_or_default();
        files.count_parsed(file, bytes.len())?;
        let Some(metadata) = python_requirement::inline_metadata(&text::config(&bytes).text) else {
            continue;
        };
        if metadata.problem.is_some() {
            reach.gaps.push(Cause::NotFollowed(
                "runs a script with broken inline metadata",
            ));
        }
        reach.add_files(&locate(tree, &[String::new()], &format!("{file}.lock"))?)?;
        let context = query.context.for_new_process(Vec::new());
        let context = context.in_folder(Value::in_root(path::parent(file))).into();
        for node in metadata
            .root
            .get("dependencies")
            .map(Node::items)
            .unwrap_or_default()
        {
            let Some(quote) = node.as_text() else {
                continue;
            };
            let place = Query {
                file,
                line: node.line,
                quote,
                context: &context,
            };
            // A declared package does just what one on the command line does.
            let requirement = with_source(&metadata.root, quote);
            let words = ["uv", "run", "--no-project", "--with", &requirement];
            let start = Start {
                words: words.map(Value::text).into(),
                ..Start::default()
            };
            reach.add_use(place, Ref::Start(start));
        }
    }
    Ok(())
}

/// `[tool.uv.sources]` can have a package come from elsewhere, whatever version is asked for.
fn with_source(metadata: &Node, requirement: &str) -> String {
    let name = python_requirement::name(requirement).replace('.', "-");
    let route = ["tool", "uv", "sources", &name];
    let sources = route.iter().try_fold(metadata, |node, key| node.get(key));
    for source in sources.map(Node::items).unwrap_or_default() {
        if let Some(address) = source.get_text("git") {
            let address = address.trim_start_matches("git+");
            return match ["rev", "tag", "branch"]
                .iter()
                .find_map(|key| source.get_text(key))
            {
                Some(revision) => format!("git+{address}@{revision}"),
                None => format!("git+{address}"),
            };
        }
        if let Some(address) = source.get_text("url") {
            return address.to_owned();
        }
        if let Some(folder) = source.get_text("path") {
            return format!("./{folder}");
        }
    }
    requirement.to_owned()
}
