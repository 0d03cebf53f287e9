//! Tells an agent's instruction file from a page of documentation that has the same name.

use super::Reading;
use crate::detect::glob;
use crate::detect::schema::Signs;
use crate::error::Result;
use crate::formats::{frontmatter, text};
use crate::reference::is_source_name;
use crate::tree::{Tree, path};

const DOCS_FOLDERS: [&str; 7] = [
    "doc",
    "docs",
    "*_docs",
    "*-docs",
    "documentation",
    "website",
    "wiki",
];
/// The config of a site's generator.
const SITE_FILES: [&str; 9] = [
    "mkdocs.y*ml",
    "docusaurus.config.*",
    ".vitepress",
    ".vuepress",
    "book.toml",
    "hugo.*",
    "_config.yml",
    "astro.config.*",
    "mint.json",
];

impl Reading<'_, '_> {
    /// Whether the file is only a page: it lies in documentation, and nothing says that it is meant for the agent.
    pub(super) fn is_page(&self, signs: &Signs) -> Result<bool> {
        let (tree, files) = (self.notes.inputs.tree, self.notes.inputs.files);
        let name = &self.notes.place.name;
        // Pages are named in small letters, and instruction files often in capitals.
        let is_capitals = path::name(name).chars().take(2).all(char::is_uppercase);
        if is_capitals
            || !is_in_docs(tree, name)?
            || tree.folder("")?.named(&signs.path).next().is_some()
        {
            return Ok(false);
        }
        let Some(bytes) = files.text_bytes(self.notes.file)? else {
            return Ok(false);
        };
        files.count_parsed(self.notes.file, bytes.len())?;
        let text = text::config(&bytes).text;
        let front = frontmatter::parse(&text).unwrap_or_default().document;
        let has_key = |key: &String| front.root.get(key).is_some();
        Ok(front.problem.is_none() && !signs.front_matter.iter().any(has_key))
    }
}

fn is_in_docs(tree: &Tree<'_>, file: &str) -> Result<bool> {
    let folder = path::parent(file);
    let mut names = folder.split('/');
    if names.any(|name| DOCS_FOLDERS.iter().any(|docs| glob(docs, name))) {
        return Ok(true);
    }
    // A site's generator must not hide the rules that stand beside code.
    if holds(tree, folder, is_source_name)? {
        return Ok(false);
    }
    let is_site_file = |name: &str| SITE_FILES.iter().any(|site| glob(site, name));
    for above in path::ancestors(file).skip(1) {
        // In the root, a generator takes only its own folder.
        let may_be_site = !above.is_empty() || file.starts_with("content/");
        if may_be_site && holds(tree, above, is_site_file)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn holds(tree: &Tree<'_>, folder: &str, is_wanted: impl Fn(&str) -> bool) -> Result<bool> {
    for real in tree.resolve("", folder)?.folders() {
        let listing = tree.folder(real)?;
        tree.charge(listing.len() / 8)?;
        if listing.entries().any(|(name, _)| is_wanted(name)) {
            return Ok(true);
        }
    }
    Ok(false)
}
