//! Finds the files that a path may name, when the path is known in whole, in part or as a listing.
//!
//! A listing such as `steps/*` stands for every match, which leaves nothing open. A name with an
//! unknown part is widened to its folder if it has one, and is a gap all the same, since the part
//! may climb out. Neither is ever widened to the root or to the project's whole source.

use std::rc::Rc;

use super::reach::{Query, Reach};
use super::resolver::Resolver;
use crate::detect::{locate, locate_below, locate_glob, without_dots};
use crate::error::Result;
use crate::limits;
use crate::reference::{
    Cause, Piece, Template, Value, is_code_name, is_prose_name, is_source_name, is_system_path,
};
use crate::tree::{Kind, ROOT, Resolved, path};

/// What matching a pattern costs against the limit on look-ups.
const LISTING_COST: usize = 16;
/// Folders that hold a project's whole source.
const SOURCE_FOLDERS: [&str; 7] = [
    "src",
    "packages",
    "apps",
    "crates",
    "test",
    "tests",
    "node_modules",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Run,
    Read,
    /// The path may not be one at all, so nothing is widened.
    Guess,
}

#[derive(Default)]
pub struct Found {
    pub resolved: Resolved,
    /// Each path in the repository that was asked for, as spelled, whether or not it is there.
    pub spelled: Vec<String>,
    is_computed: bool,
    is_temporary: bool,
    is_too_wide: bool,
    is_cut_off: bool,
    /// A place in the user's home folder.
    in_home: Option<String>,
    /// A place outside the root, which may only seem so because a variable can be empty.
    elsewhere: Option<String>,
}

impl Found {
    pub fn of(resolved: Resolved) -> Self {
        Self {
            resolved,
            ..Self::default()
        }
    }

    pub fn has_files(&self) -> bool {
        self.resolved.files().next().is_some()
    }

    pub fn folders(&self) -> Vec<String> {
        self.resolved.folders().map(str::to_owned).collect()
    }

    /// The folder of each path that was asked for.
    pub fn spelled_folders(&self) -> impl Iterator<Item = &str> {
        let paths = self.spelled.iter();
        paths.filter_map(|path| Some(path.rsplit_once(['/', '\\'])?.0))
    }

    /// Says what is left open if these files are run.
    pub fn add_run_gaps(&self, query: Query<'_>, reach: &mut Reach) {
        reach.runs.extend(self.spelled.iter().cloned());
        if self.is_computed || self.is_too_wide || self.is_temporary {
            reach.gaps.push(Cause::ComputedCode(query.excerpt()));
        }
        let elsewhere = self
            .elsewhere
            .as_ref()
            .filter(|_| self.resolved.targets.is_empty());
        if let Some(place) = self.in_home.as_ref().or(elsewhere) {
            reach.gaps.push(Cause::RunsOutside(place.clone()));
        }
        self.add_limit_gap(reach);
    }

    /// The user's own files and temporary ones are no concern of the repository's.
    pub fn add_read_gaps(&self, query: Query<'_>, reach: &mut Reach) {
        if self.is_computed {
            reach.gaps.push(Cause::ComputedRead(query.excerpt()));
        }
        if self.is_too_wide {
            reach.gaps.push(Cause::ReadsProject(query.excerpt()));
        }
        self.add_limit_gap(reach);
    }

    fn add_limit_gap(&self, reach: &mut Reach) {
        if self.is_cut_off {
            reach.gaps.push(Cause::Limit("files in one folder"));
        }
    }

    /// The place outside the root that it names, if it names nothing inside.
    pub fn outside(&self) -> Option<&String> {
        self.in_home.as_ref().or(self
            .elsewhere
            .as_ref()
            .filter(|_| self.resolved.targets.is_empty()))
    }
}

pub fn find(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    value: &Value,
    purpose: Purpose,
) -> Result<Found> {
    find_from(resolver, query, &query.context.folder, value, purpose)
}

/// Like [`find`], from other folders than the working one.
pub fn find_from(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    folders: &Value,
    value: &Value,
    purpose: Purpose,
) -> Result<Found> {
    let mut search = Search {
        resolver,
        query,
        purpose,
        found: Found::default(),
    };
    for template in value.alternatives().iter().filter(|it| !it.is_empty()) {
        search.add(folders, template)?;
    }
    if resolver.inputs.tree.is_home() {
        search.spare_private_files(value);
    }
    Ok(search.found)
}

struct Search<'a> {
    resolver: &'a Resolver<'a>,
    query: Query<'a>,
    purpose: Purpose,
    found: Found,
}

impl Search<'_> {
    /// Of the home folder, only code and agents' config are opened. Code that is not found may be
    /// the project's or a private file, so that is said.
    fn spare_private_files(&mut self, value: &Value) {
        let (tree, purpose) = (self.resolver.inputs.tree, self.purpose);
        let is_wanted = |file: &str| match purpose {
            Purpose::Run => true,
            _ if tree.pins_data_in(file) => true,
            Purpose::Guess => may_be_code(path::name(file)),
            Purpose::Read => false,
        };
        let resolved = &mut self.found.resolved;
        let before = resolved.targets.len();
        resolved
            .targets
            .retain(|(file, kind)| *kind == Kind::Folder || is_wanted(file));
        if resolved.targets.is_empty()
            && (before > 0 || purpose == Purpose::Run && !self.found.spelled.is_empty())
        {
            resolved.links.retain(|_| before == 0);
            self.found.in_home = value.alternatives().first().map(Template::quote);
        }
    }

    fn add(&mut self, folders: &Value, template: &Template) -> Result<()> {
        let text = template.leading_text();
        if text.contains("://") && !text.starts_with("file://") {
            self.found.is_computed |= self.purpose == Purpose::Run && !text.starts_with("http");
            // Unless the program knows of addresses, `a://b` is `b` in the folder `a:`.
            for folder in folders.alternatives() {
                if let (Some(folder), Some(name)) = (as_path(folder), template.as_text()) {
                    let tree = self.resolver.inputs.tree;
                    let mut resolved = tree.resolve("", &format!("{folder}/{name}"))?;
                    resolved.leaves_root &= !resolved.links.is_empty();
                    self.found.resolved.merge(resolved);
                }
            }
            return Ok(());
        }
        if text.starts_with("file://") {
            return self.add(folders, &template.without_start("file://".len()));
        }
        if text.starts_with("~/") && self.resolver.inputs.tree.is_home() {
            let mut whole = Template::of(Piece::Root);
            whole.append(&template.without_start(1));
            return self.add_absolute(&whole, Rank::Likeliest);
        }
        if text.starts_with("~/") {
            self.found.in_home = Some(template.quote());
            return Ok(());
        }
        if template.is_absolute() || template.pieces().first().is_some_and(is_unknown) {
            return self.add_absolute(template, Rank::Likeliest);
        }
        let was_too_wide = std::mem::take(&mut self.found.is_too_wide);
        for (index, folder) in folders.alternatives().iter().enumerate() {
            let mut whole = folder.with_text("/");
            whole.append(template);
            let has_own_folder = template.leading_text().contains(char::is_alphanumeric);
            let rank = if index == 0 || has_own_folder && whole.has_unknown() {
                Rank::Likeliest
            } else {
                Rank::Other
            };
            self.add_absolute(&whole, rank)?;
            // What is the whole project from one folder must not pin all that lies in another.
            if self.found.is_too_wide {
                break;
            }
        }
        self.found.is_too_wide |= was_too_wide;
        Ok(())
    }

    fn add_absolute(&mut self, whole: &Template, rank: Rank) -> Result<()> {
        match whole.pieces().first() {
            Some(Piece::Home) if self.resolver.inputs.tree.is_home() => {
                let rest = whole.pieces()[1..].iter().cloned();
                return self
                    .add_absolute(&std::iter::once(Piece::Root).chain(rest).collect(), rank);
            }
            Some(Piece::Home) => self.found.in_home = Some(whole.quote()),
            Some(Piece::Temporary) => self.found.is_temporary = true,
            _ if whole.pieces().iter().any(is_unknown) => return self.add_computed(whole, rank),
            _ => match as_path(whole) {
                Some(path) => return self.add_known(&path, whole, rank),
                None => return self.add_listing(whole),
            },
        }
        Ok(())
    }

    fn add_known(&mut self, spelled: &str, whole: &Template, rank: Rank) -> Result<()> {
        let mut resolved = locate(self.resolver.inputs.tree, &[String::new()], spelled)?;
        if resolved.leaves_root && resolved.links.is_empty() {
            resolved.leaves_root = false;
            if rank == Rank::Likeliest && !is_system_path(spelled) {
                self.found.elsewhere = Some(whole.quote().replace("./..", ".."));
            }
        }
        if let Some(inside) = without_dots(spelled).strip_prefix(ROOT) {
            self.found
                .spelled
                .push(inside.trim_start_matches('/').to_owned());
        }
        self.found.resolved.merge(resolved);
        Ok(())
    }

    fn add_computed(&mut self, whole: &Template, rank: Rank) -> Result<()> {
        self.found.is_computed = true;
        let pieces = whole.pieces();
        let is_worth_widening = match self.purpose {
            Purpose::Run => true,
            // Other files with computed names are mostly state that the script keeps itself.
            Purpose::Read => is_prose_name(whole.trailing_text()),
            Purpose::Guess => false,
        };
        let has_folder = matches!(pieces, [Piece::Root, Piece::Text(text), ..] if text.contains(char::is_alphanumeric));
        if has_folder && is_worth_widening && rank == Rank::Likeliest {
            self.add_listing(whole)?;
        }
        // After an unknown start, as in `$DIR/x.sh`, the rest is tried from every likely folder.
        let after = pieces
            .iter()
            .rposition(is_unknown)
            .map_or(0, |last| last + 1);
        let rest: Template = pieces[after..].iter().cloned().collect();
        if !has_folder && rest.leading_text().starts_with(['/', '\\']) {
            let context = self.query.context;
            let mut bases: Vec<Template> = context
                .folder
                .alternatives()
                .iter()
                .filter(|it| as_path(it).is_some())
                .cloned()
                .collect();
            bases.extend(
                path::ancestors(self.query.file)
                    .skip(1)
                    .map(Template::in_root),
            );
            for mut base in bases {
                base.append(&rest);
                match as_path(&base) {
                    Some(path) => self.add_known(&path, &base, Rank::Other)?,
                    None if self.purpose == Purpose::Run => self.add_listing(&base)?,
                    None => {}
                }
            }
        }
        Ok(())
    }

    fn add_listing(&mut self, whole: &Template) -> Result<()> {
        let tree = self.resolver.inputs.tree;
        tree.charge(LISTING_COST + whole.size())?;
        let (folder, pattern) = split_listing(whole);
        let mut folders = locate(tree, &[String::new()], &folder)?;
        if folders.leaves_root && folders.links.is_empty() {
            folders.leaves_root = false;
            if !is_system_path(&folder) {
                self.found.elsewhere = Some(whole.quote());
            }
        }
        if self.purpose != Purpose::Run || pattern.contains("**") {
            folders
                .targets
                .retain(|(folder, _)| tree.pins_data_in(folder));
        }
        let project = &self.query.context.project.folder;
        if folders
            .folders()
            .any(|folder| is_too_wide(folder, project, &pattern, self.purpose))
        {
            self.found.is_too_wide = true;
            return Ok(());
        }
        // A shell leaves a pattern as it is if nothing matches, and a name may have brackets in it.
        let mut matches = match whole.pieces().first().zip(whole.spelled()) {
            Some((Piece::Root, spelled)) if pattern.contains('[') => {
                locate(tree, &[String::new()], &spelled)?
            }
            _ => Resolved::default(),
        };
        matches.merge(locate_below(tree, folders, &pattern)?);
        if self.purpose == Purpose::Read && matches.files().count() > limits::LISTED_FILES_READ {
            self.found.is_too_wide = true;
            return Ok(());
        }
        // The first ones stay pinned, so that growing past the limit cannot leave the pins as they were.
        if matches.files().count() > limits::LISTED_FILES {
            self.found.is_cut_off = true;
            matches.targets.retain(|(_, kind)| *kind != Kind::Folder);
            matches.targets.truncate(limits::LISTED_FILES);
        }
        if let Some(inside) = without_dots(&folder).strip_prefix(ROOT) {
            self.found
                .spelled
                .push(path::join(inside.trim_start_matches('/'), &pattern));
        }
        self.found.resolved.merge(matches);
        Ok(())
    }
}

/// Whether a path is read from the folder in which the command most likely runs.
#[derive(Clone, Copy, PartialEq)]
enum Rank {
    Likeliest,
    Other,
}

/// A program often has no extension, and a manifest says what a folder's code is.
fn may_be_code(name: &str) -> bool {
    is_code_name(name) || !name.contains('.') || matches!(name, "package.json" | "pyproject.toml")
}

pub fn is_unknown(piece: &Piece) -> bool {
    matches!(piece, Piece::Unknown | Piece::Data(_) | Piece::Input(_))
}

/// The path in the form that the tree takes, if it has no hole.
pub fn as_path(template: &Template) -> Option<String> {
    match template.pieces() {
        [Piece::Root] => Some(ROOT.to_owned()),
        [Piece::Root, Piece::Text(rest)] => Some([ROOT, rest].concat()),
        [Piece::Text(text)] => Some(text.clone()),
        _ => None,
    }
}

/// The folder before the first hole, and a glob for the rest.
fn split_listing(whole: &Template) -> (String, String) {
    let (mut folder, mut pattern) = (String::new(), String::new());
    let mut has_hole = false;
    for (index, piece) in whole.pieces().iter().enumerate() {
        match piece {
            Piece::Root if index == 0 => folder.push_str(ROOT),
            Piece::Text(text) => {
                let mut text = text.replace('\\', "/");
                if let Some((start, name)) = text.rsplit_once('/').filter(|_| !has_hole) {
                    folder = folder + start + "/";
                    text = name.to_owned();
                }
                // These are plain characters here. Braces with a comma are some library's choices.
                let is_special =
                    |c: char| "[]".contains(c) || "{}".contains(c) && !text.contains(',');
                pattern.push_str(&text.replace(is_special, "?"));
            }
            Piece::Listed(glob) => pattern.push_str(glob),
            _ if pattern.ends_with('*') => {}
            _ => pattern.push('*'),
        }
        has_hole |= !matches!(piece, Piece::Root | Piece::Text(_));
    }
    // A glob is matched name by name, and no name is `.` or `..`.
    let mut pattern = without_dots(&pattern);
    while let Some(rest) = pattern.strip_prefix("../") {
        folder.push_str("../");
        pattern = rest.to_owned();
    }
    (folder, pattern)
}

/// Whether a listing takes in the project as a whole. That goes by its spelling alone, so that it
/// cannot change while the pinned files stay the same.
fn is_too_wide(folder: &str, project: &str, pattern: &str, purpose: Purpose) -> bool {
    let (above, name) = pattern.rsplit_once('/').unwrap_or(("", pattern));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let has_name = |text: &str| text.contains(char::is_alphanumeric);
    if has_name(stem) || has_name(above) {
        return false;
    }
    let is_root = folder.is_empty() || folder == project;
    if !pattern.contains("**") {
        return is_root && !has_name(name);
    }
    is_root
        || SOURCE_FOLDERS.contains(&path::name(folder))
        || purpose != Purpose::Run && is_source_name(name)
}

/// What one of our own globs matches in these folders.
pub fn glob_in(resolver: &Resolver<'_>, folders: &[String], glob: &str) -> Result<Resolved> {
    let mut all = Resolved::default();
    for folder in folders {
        let search =
            || locate_glob(resolver.inputs.tree, std::slice::from_ref(folder), glob).map(Rc::new);
        let found = resolver
            .globs
            .get((folder.clone(), glob.to_owned()), search)?;
        resolver.inputs.tree.charge(1 + found.targets.len())?;
        if !found.targets.is_empty() || !found.links.is_empty() {
            all.merge(Resolved::clone(&found));
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_is_split_at_its_first_hole() {
        let listing = Template::in_root("a/b/step-*/../*.sh").globbed();
        assert_eq!(
            split_listing(&listing),
            (format!("{ROOT}/a/b/"), "*.sh".to_owned())
        );
    }

    #[test]
    fn only_the_project_as_a_whole_is_too_wide() {
        for (folder, pattern, expected) in [
            ("", "*", true),
            ("", "**/*.sh", true),
            ("src", "**/*", true),
            ("lib", "**/*.py", true),
            ("", "*.md", false),
            ("", "**/NOTES.md", false),
            ("packages", "*/setup.sh", false),
            ("docs/rules", "**/*", false),
        ] {
            assert_eq!(
                is_too_wide(folder, "", pattern, Purpose::Read),
                expected,
                "{folder} {pattern}"
            );
        }
    }
}
