//! Presents a plan in a scratch copy, which works on every system.

mod bring_back;
mod clone;
mod commits;
mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::bring_back::{Returned, bring_back};
pub use self::commits::Branch;

use self::clone::{EXCLUDE, SPARSE_PATTERNS};
use self::files::Stamp;
use super::flags::Repository;
use super::git::{Flag, Git, ignore_pattern};
use super::opened::Opened;
use super::plan::Plan;
use super::session::Session;
use crate::error::Result;
use crate::graph::Inventory;
use crate::store::files::{self as store_files, Stored};
use crate::tree::{Content, MAIN_CHECKOUT, Tree, checkout, path};

/// The copy as it was made, by which the agent's work is told from the user's.
#[derive(Serialize, Deserialize)]
struct Beginning {
    /// It is of a folder that is no git repository.
    is_plain: bool,
    /// As the user named it, if the copy is not of their own files.
    revision: Option<String>,
    /// The tips of the commits that the user has already.
    known_commits: BTreeSet<String>,
    stamps: BTreeMap<String, Stamp>,
    /// The tracked files that the user had deleted.
    deleted: BTreeSet<String>,
}

impl Stored for Beginning {
    const VERSION: u64 = 1;
}

fn beginning_file(session: &Session) -> PathBuf {
    session.folder.join("beginning.json")
}

pub struct ScratchCopy {
    pub root: PathBuf,
    pub repository: Repository,
    /// An agent may have worked in it.
    is_in_use: bool,
}

impl ScratchCopy {
    /// It has everything so far, trusted or not. `real` is the user's checkout, and what is pinned in it.
    pub fn make(
        session: &mut Session,
        real: (&Opened, &Inventory),
        start: &str,
        revision: Option<&str>,
    ) -> Result<Self> {
        let (real_root, root) = (session.root(), session.copy_root());
        let is_plain = checkout::git_folder(&real_root).is_none() && revision.is_none();
        let known_commits = if is_plain {
            clone::of_plain_folder(&real_root, &root)?
        } else {
            clone::of_checkout(&Git::open(&real_root)?, &root, revision)?
        };
        let copy = Self {
            repository: Repository::open(&root)?,
            root,
            is_in_use: false,
        };
        if revision.is_none() {
            copy.add_pinned_files(real.0, real.1)?;
        }
        files::make_way(&copy.root, &path::join(start, "any"))?;
        let git = &copy.repository.git;
        let beginning = Beginning {
            revision: revision.map(str::to_owned),
            is_plain,
            known_commits,
            stamps: files::stamps(&copy.root)?,
            deleted: git
                .fields(&["ls-files", "-z", "--deleted"], b"")?
                .into_iter()
                .collect(),
        };
        store_files::write(&beginning_file(session), &beginning)?;
        let record = session
            .journal
            .repositories
            .entry(path::from_native(&copy.root));
        record.or_default().start = git.commit("HEAD")?;
        Ok(copy)
    }

    /// Config that git ignores, or that lies in the main checkout, has not come with the other files.
    fn add_pinned_files(&self, real: &Opened, inventory: &Inventory) -> Result<()> {
        let (tree, mut excluded) = (Tree::unsurveyed(&*real.source), String::new());
        for file in inventory.files.keys() {
            let is_there = self
                .root
                .join(path::to_native(file))
                .symlink_metadata()
                .is_ok();
            if is_there || file.contains(MAIN_CHECKOUT) || file.split('/').any(|it| it == ".git") {
                continue;
            }
            if let Some(content) = Content::read(&tree, file)? {
                files::write(&self.root, file, &content)?;
                excluded += &format!("{}\n", ignore_pattern(file));
            }
        }
        files::append_text(&self.root, EXCLUDE, &excluded)
    }

    /// From now on, the copy may hold work that must come back.
    pub fn hand_over(&mut self, session: &Session) -> Result<()> {
        self.is_in_use = true;
        session.share_lock_with_agent();
        session.save()
    }

    pub fn apply(&mut self, plan: &Plan, session: &mut Session) -> Result<()> {
        let repository = &mut self.repository;
        repository.read_flags(session)?;
        if self.is_in_use {
            keep_edited(plan, repository, session)?;
        }
        let stand_ins = plan
            .changes
            .iter()
            .map(|(file, content)| (file.as_str(), Some(content)));
        repository.claim(stand_ins.collect(), session)?;
        if self.is_in_use {
            session.save()?;
        }
        let patterns = plan
            .changes
            .keys()
            .map(|it| format!("!{}\n", ignore_pattern(it)));
        files::append_text(&self.root, SPARSE_PATTERNS, &patterns.collect::<String>())?;
        files::append_text(&self.root, EXCLUDE, &repository.exclusions())?;
        repository.set_flags(session)?;
        for (file, content) in &plan.changes {
            files::write(&self.root, file, content)?;
        }
        Ok(())
    }
}

/// What is replaced in mid-session may be the agent's work. It is kept unless git has it.
fn keep_edited(plan: &Plan, repository: &Repository, session: &Session) -> Result<()> {
    let root = &repository.git.root;
    let modified = repository
        .git
        .fields(&["ls-files", "-z", "--modified"], b"")?;
    for file in plan.changes.keys().filter(|it| !it.starts_with(".git/")) {
        let is_in_git = repository.flag_of(file) == Some(Flag::Unset) && !modified.contains(file);
        let record = session.journal.repositories.get(&path::from_native(root));
        let stand_in = record.and_then(|it| it.stand_ins.get(file));
        let is_ours =
            || stand_in.is_some() && stand_in == Content::sha256_on_disk(root, file).as_ref();
        if !is_in_git && !is_ours() && root.join(path::to_native(file)).symlink_metadata().is_ok() {
            files::move_to(
                root,
                &session.kept_folder().join(bring_back::KEPT_FILES),
                file,
            )?;
        }
    }
    Ok(())
}
