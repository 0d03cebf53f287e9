//! Makes the scratch copy: a repository of its own that borrows the user's objects.
//!
//! It is no linked worktree, since agents there would load config from the main checkout. It has the
//! user's branches, remotes and settings, so that git behaves as it does at home. The files are
//! copied rather than checked out. That brings uncommitted work along, and needs no filter.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use super::files::{self, failed};
use crate::detect::glob;
use crate::error::{Error, Result};
use crate::formats::gitconfig::{self, Setting};
use crate::formats::{text, write};
use crate::launch::git::{Git, ignore_pattern};
use crate::platform;
use crate::tree::{Folder, Skip, checkout, path};

/// These describe how the user's own git folder is laid out.
const LAYOUT_KEYS: [&str; 9] = [
    "core.repositoryformatversion",
    "core.bare",
    "core.worktree",
    "core.sparsecheckout*",
    "core.untrackedcache",
    "extensions.refstorage",
    "extensions.worktreeconfig",
    "index.sparse",
    "submodule.*",
];
const OWN_SETTINGS: [(&str, &str); 7] = [
    // The index then fits the copied files, and git need not read them all.
    ("core.checkstat", "minimal"),
    ("core.trustctime", "false"),
    // Git leaves alone what lies outside a sparse checkout, whatever branch it goes to.
    ("core.sparsecheckout", "true"),
    ("core.sparsecheckoutcone", "false"),
    ("sparse.expectfilesoutsideofpatterns", "true"),
    ("index.sparse", "false"),
    ("core.logallrefupdates", "true"),
];
pub const SPARSE_PATTERNS: &str = ".git/info/sparse-checkout";
pub const EXCLUDE: &str = ".git/info/exclude";

/// Gives the commits that the user's repository has already.
pub fn of_checkout(real: &Git, root: &Path, revision: Option<&str>) -> Result<BTreeSet<String>> {
    let shared = checkout::shared_git_folder(&real.root).unwrap_or_else(|| real.git_folder.clone());
    let format = real.setting("extensions.objectformat").unwrap_or("sha1");
    init(root, format)?;
    let alternate = format!("{}\n", path::from_native(&shared.join("objects")));
    files::write_text(root, ".git/objects/info/alternates", &alternate)?;
    let own = root.join(".git");
    let hooks = files::list(&shared.join("hooks"), &|_, _| true, &|_| true).unwrap_or_default();
    let hooks = hooks
        .iter()
        .filter(|it| !it.ends_with(".sample"))
        .map(|it| format!("hooks/{it}"));
    for file in hooks.chain(["shallow", "info/exclude", "info/attributes"].map(str::to_owned)) {
        files::copy(&shared, &own, &file)?;
    }
    write_config(root, carried_settings(real, &shared))?;
    let mut known = copy_references(real, root)?;

    let head = match revision {
        Some(revision) => real.commit(revision)?.ok_or_else(|| {
            Error::new(
                format!("no view can be made: `{revision}` names no commit"),
                "Check its name, and fetch it first. trustcheck never fetches.",
            )
        })?,
        None => match real.answer(&["symbolic-ref", "--quiet", "HEAD"])? {
            Some(branch) => format!("ref: {branch}"),
            None => real.line(&["rev-parse", "HEAD"], b"")?,
        },
    };
    files::write_text(root, ".git/HEAD", &format!("{head}\n"))?;
    if !head.starts_with("ref: ") {
        known.insert(head);
    }
    if revision.is_some() {
        Git::open(root)?.run(&["read-tree", "--reset", "-u", "HEAD"])?;
    } else {
        copy_index(real, root)?;
        copy_working_files(real, root)?;
    }
    Ok(known)
}

/// The copy of a plain folder is a repository too, so that git can tell what the agent changed.
pub fn of_plain_folder(real: &Path, root: &Path) -> Result<BTreeSet<String>> {
    init(root, "sha1")?;
    write_config(root, Vec::new())?;
    files::write_text(root, ".git/HEAD", "ref: refs/heads/main\n")?;
    // The patch that comes back must fit the files as they are.
    files::write_text(
        root,
        ".git/info/attributes",
        "* -text -filter -ident !working-tree-encoding\n",
    )?;
    let enters = |folder: &str, listing: &Folder| !files::is_generated(folder, listing);
    for file in files::list(real, &enters, &|it| may_copy_folder(real, it))? {
        if path::name(&file) != ".git" {
            files::copy(real, root, &file)?;
        }
    }
    let git = Git::open(root)?;
    git.run(&["add", "--all"])?;
    let tree = git.line(&["write-tree"], b"")?;
    let commit = git.commit_tree(&tree, None, "The folder as it was", jiff::Timestamp::now())?;
    git.run(&["update-ref", "HEAD", &commit])?;
    Ok([commit].into())
}

fn may_copy_folder(root: &Path, folder: &str) -> bool {
    path::name(folder) != ".git" && fs::read_dir(root.join(path::to_native(folder))).is_ok()
}

fn init(root: &Path, object_format: &str) -> Result<()> {
    platform::create_private_folder(root).map_err(|cause| failed("make", root, &cause))?;
    Git::open(root)?.run(&[
        "init",
        "--quiet",
        "--template=",
        &format!("--object-format={object_format}"),
    ])?;
    files::write_text(root, SPARSE_PATTERNS, "/*\n")
}

/// Those that run a program come along too. The scan of the copy then decides on them.
fn carried_settings(real: &Git, shared: &Path) -> Vec<Setting> {
    let mut settings = read_settings(&shared.join("config"));
    settings.retain(|it| !LAYOUT_KEYS.iter().any(|pattern| glob(pattern, &it.key)));
    for Setting { key, value, .. } in &mut settings {
        let is_address = glob("remote.*.url", key) || glob("remote.*.pushurl", key);
        if is_address && !value.contains(':') {
            *value = path::from_native(&real.root.join(path::to_native(value)));
        }
    }
    if real.setting("lfs.storage").is_none() {
        // What the agent commits through Git LFS must outlive the copy.
        settings.push(setting(
            "lfs.storage",
            &path::from_native(&shared.join("lfs")),
        ));
    }
    settings
}

fn read_settings(file: &Path) -> Vec<Setting> {
    let bytes = file.is_file().then(|| fs::read(file).ok()).flatten();
    gitconfig::parse(&text::script(&bytes.unwrap_or_default())).settings
}

fn setting(key: &str, value: &str) -> Setting {
    Setting {
        line: 0,
        key: key.to_owned(),
        value: value.to_owned(),
    }
}

fn write_config(root: &Path, carried: Vec<Setting>) -> Result<()> {
    let mut settings = read_settings(&root.join(".git/config"));
    settings.retain(|it| it.key != "core.worktree");
    settings.extend(carried);
    settings.extend(OWN_SETTINGS.map(|(key, value)| setting(key, value)));
    files::write_text(root, ".git/config", &write::git_config(&settings))
}

fn copy_references(real: &Git, root: &Path) -> Result<BTreeSet<String>> {
    let (mut known, mut packed) = (BTreeSet::new(), String::new());
    for line in real.lines(&[
        "for-each-ref",
        "--format=%(objectname) %(refname) %(symref)",
    ])? {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            [_, "refs/stash"] => {}
            [_, name, target] => {
                files::write_text(root, &format!(".git/{name}"), &format!("ref: {target}\n"))?
            }
            [id, name] => {
                packed += &format!("{id} {name}\n");
                known.insert(id.to_owned());
            }
            _ => {}
        }
    }
    files::write_text(root, ".git/packed-refs", &packed)?;
    Ok(known)
}

fn copy_index(real: &Git, root: &Path) -> Result<()> {
    for name in files::list(&real.git_folder, &|_, _| true, &|_| false)? {
        if name == "index" || name.starts_with("sharedindex.") {
            files::copy(&real.git_folder, &root.join(".git"), &name)?;
        }
    }
    Ok(())
}

/// Those that git tracks or would add, and the files of submodules and other repositories in it.
fn copy_working_files(real: &Git, root: &Path) -> Result<()> {
    let is_sparse = real.is_on("core.sparsecheckout");
    let (mut listed, mut patterns, mut excluded) = (HashSet::new(), String::new(), String::new());
    for entry in real.fields(
        &[
            "ls-files",
            "-z",
            "-t",
            "--cached",
            "--others",
            "--exclude-standard",
        ],
        b"",
    )? {
        let (tag, name) = entry.split_once(' ').unwrap_or_default();
        // The user's own flags would not last in a sparse checkout.
        if tag == "S" && !is_sparse {
            patterns += &format!("!{}\n", ignore_pattern(name));
        }
        // Without its git folder, another repository would look like files to add.
        if name.ends_with('/') {
            excluded += &format!("{}\n", ignore_pattern(name));
        }
        listed.insert(path::fold_parts(name.trim_end_matches('/')));
    }
    if is_sparse {
        let own = fs::read(real.git_folder.join("info/sparse-checkout")).unwrap_or_default();
        files::write_text(root, SPARSE_PATTERNS, &path::from_bytes(&own))?;
    }
    files::append_text(root, SPARSE_PATTERNS, &patterns)?;
    files::append_text(root, EXCLUDE, &excluded)?;

    let on_the_way: HashSet<&str> = listed
        .iter()
        .flat_map(|it| path::ancestors(it).skip(1))
        .collect();
    let is_listed =
        |file: &str| path::ancestors(&path::fold_parts(file)).any(|it| listed.contains(it));
    let leads_on = |folder: &str| on_the_way.contains(path::fold_parts(folder).as_str());
    let may_enter =
        |folder: &str| leads_on(folder) || is_listed(folder) && may_copy_folder(&real.root, folder);
    let enters = |folder: &str, listing: &Folder| {
        let is_worktree =
            || checkout::main_checkout(&real.root.join(path::to_native(folder))).is_some();
        match Skip::suggested_by(path::name(folder), listing) {
            Some(Skip::Worktree) => !is_worktree(),
            Some(_) => leads_on(folder),
            None => true,
        }
    };
    for file in files::list(&real.root, &enters, &may_enter)? {
        if is_listed(&file) && path::name(&file) != ".git" {
            files::copy(&real.root, root, &file)?;
        }
    }
    Ok(())
}
