//! Presents a plan in a scratch copy, which works on every system.

mod bring_back;
mod clone;
mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::bring_back::{Branch, Returned, bring_back};

use self::clone::{EXCLUDE, SPARSE_PATTERNS};
use self::files::Stamp;
use super::git::{Flag, Git, Index, ignore_pattern};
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
            root,
            is_in_use: false,
        };
        if revision.is_none() {
            copy.add_pinned_files(real.0, real.1)?;
        }
        files::make_way(&copy.root, &path::join(start, "any"))?;
        let git = Git::open(&copy.root)?;
        let beginning = Beginning {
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

    pub fn apply(&self, plan: &Plan, session: &mut Session) -> Result<()> {
        let git = Git::open(&self.root)?;
        let record = session
            .journal
            .repositories
            .entry(path::from_native(&self.root))
            .or_default();
        let (mut patterns, mut excluded) = (String::new(), String::new());
        for (file, content) in &plan.changes {
            record.flagged.insert(file.clone());
            record
                .stand_ins
                .extend(content.sha256().map(|it| (file.clone(), it)));
            patterns += &format!("!{}\n", ignore_pattern(file));
            excluded += &format!("{}\n", ignore_pattern(file));
        }
        let index = Index {
            git: &git,
            label: &session.journal.label,
        };
        let flags = index.flags()?;
        if self.is_in_use {
            session.save()?;
            self.keep_edited(plan, &git, &flags, session)?;
        }
        files::append_text(&self.root, SPARSE_PATTERNS, &patterns)?;
        files::append_text(&self.root, EXCLUDE, &excluded)?;
        index.flag(plan.changes.keys(), &flags)?;
        for (file, content) in &plan.changes {
            files::write(&self.root, file, content)?;
        }
        Ok(())
    }

    /// What is replaced in mid-session may be the agent's work. It is kept unless git has it.
    fn keep_edited(
        &self,
        plan: &Plan,
        git: &Git,
        flags: &BTreeMap<String, Flag>,
        session: &Session,
    ) -> Result<()> {
        let modified = git.fields(&["ls-files", "-z", "--modified"], b"")?;
        for file in plan.changes.keys().filter(|it| !it.starts_with(".git/")) {
            let is_in_git = flags.get(file) == Some(&Flag::Unset) && !modified.contains(file);
            if !is_in_git
                && self
                    .root
                    .join(path::to_native(file))
                    .symlink_metadata()
                    .is_ok()
            {
                files::move_to(
                    &self.root,
                    &session.kept_folder().join(bring_back::KEPT_FILES),
                    file,
                )?;
            }
        }
        Ok(())
    }
}
