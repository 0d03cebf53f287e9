//! Finds the repositories, and inspects each place in them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::analysis::{Analyser, lock};
use super::judging::{Known, Seen};
use super::pool::Work;
use super::rows::{Kind, Place, Problem};
use crate::detect::user_config::UserConfig;
use crate::detect::{Start, own_folder};
use crate::error::{Error, Result};
use crate::launch::Opened;
use crate::platform;
use crate::store::{Folders, Store};
use crate::tree::checkout::{self, Checkout};
use crate::tree::git::{Branch, Repository};
use crate::tree::{self, Disk, Searched, Source, Tree, path};
use crate::trust::Subject;

/// Commits in one job. They share the opened repository, and one limit on time.
const COMMITS_AT_ONCE: usize = 16;

pub enum Job {
    /// It may be a repository itself.
    Folder(PathBuf),
    /// Each commit has the names of its branches.
    Commits(Checkout, Kind, Vec<(String, Vec<String>)>),
    /// Those of a checkout whose disk is not inspected.
    Branches(Checkout),
    Home,
}

pub struct Report {
    pub key: (PathBuf, Kind),
    pub places: Vec<Place>,
    pub problems: Vec<Problem>,
}

pub struct Sweeper {
    pub analyser: Analyser,
    pub with_branches: bool,
    /// The folders that have been taken up, and the git folders whose branches have.
    taken: Mutex<HashSet<PathBuf>>,
}

impl Report {
    fn new(root: &Path, kind: Kind) -> Self {
        Self {
            key: (root.to_owned(), kind),
            places: Vec::new(),
            problems: Vec::new(),
        }
    }

    fn add_problem(&mut self, branch: Option<&str>, result: Result<()>) {
        self.problems.extend(result.err().map(|error| Problem {
            branch: branch.map(str::to_owned),
            error,
        }));
    }
}

impl Work<Job> for Sweeper {
    type Report = Report;

    fn perform(&self, job: &Job, further: &mut Vec<Job>) -> Option<Report> {
        let result = match job {
            Job::Folder(folder) => self.visit(folder, further),
            Job::Commits(checkout, kind, commits) => {
                self.inspect_commits(checkout, *kind, commits).map(Some)
            }
            Job::Branches(checkout) => self
                .add_branches(checkout.clone(), Kind::Checkout, further)
                .map(|()| None),
            Job::Home => self.inspect_home().map(Some),
        };
        result.unwrap_or_else(|error| self.failed(job, error))
    }

    fn failed(&self, job: &Job, error: Error) -> Option<Report> {
        let mut report = match job {
            Job::Folder(folder) if folder.join(".git").symlink_metadata().is_ok() => {
                Report::new(folder, Kind::Checkout)
            }
            Job::Folder(folder) => Report::new(folder, Kind::Folder),
            Job::Commits(checkout, kind, commits) => {
                let mut report = Report::new(&checkout.root, *kind);
                for name in commits.iter().flat_map(|(_, names)| names) {
                    report.add_problem(Some(name), Err(error.clone()));
                }
                return Some(report);
            }
            Job::Branches(checkout) => Report::new(&checkout.root, Kind::Checkout),
            Job::Home => Report::new(&platform::real_home().unwrap_or_default(), Kind::Home),
        };
        report.add_problem(None, Err(error));
        Some(report)
    }
}

impl Sweeper {
    pub fn new(analyser: Analyser, with_branches: bool) -> Self {
        Self {
            analyser,
            with_branches,
            taken: Mutex::default(),
        }
    }

    fn visit(&self, folder: &Path, further: &mut Vec<Job>) -> Result<Option<Report>> {
        if !lock(&self.taken).insert(folder.to_owned()) {
            return Ok(None);
        }
        let listing = Disk::new(folder, Searched::All).list("")?;
        // A home folder under version control is no project, so only its branches are read.
        if listing.kind_of(".git").is_some() && platform::real_home().as_deref() != Some(folder) {
            let (checkout, mut report) =
                (Checkout::find(folder)?, Report::new(folder, Kind::Checkout));
            let result = self.inspect_disk(&checkout, &mut report, further);
            // Linked worktrees share their branches, which go in the row of the main checkout.
            let branches = if self.with_branches {
                self.add_branches_of_worktree(checkout, further)
            } else {
                Ok(())
            };
            report.add_problem(None, result.and(branches));
            return Ok(Some(report));
        }
        if self.with_branches && listing.kind_of(".git").is_some() {
            further.push(Job::Branches(Checkout::by_itself(folder.to_owned())));
        }
        // Whoever supplies a folder can make it look bare, so what lies below is searched all the same.
        let is_bare = checkout::looks_bare(&listing);
        add_children(
            folder,
            &listing,
            if is_bare {
                &["objects", "refs", "logs"]
            } else {
                &[".git"]
            },
            further,
        );
        let has = |name: &str| listing.kind_of(name).is_some();
        if !is_bare && has("objects") && has("config") && (has("HEAD") || has("refs")) {
            return Err(Error::io(
                "read",
                folder,
                "it is a bare repository that lacks HEAD or refs",
                "See whether `git fsck` can read it.",
            ));
        }
        if !is_bare {
            return Ok(None);
        }
        let mut report = Report::new(folder, Kind::Bare);
        let result = self.add_branches_of_bare(folder, further);
        report.add_problem(None, result);
        Ok(Some(report))
    }

    fn inspect_disk(
        &self,
        checkout: &Checkout,
        report: &mut Report,
        further: &mut Vec<Job>,
    ) -> Result<()> {
        let (root, catalog) = (&checkout.root, &self.analyser.catalog);
        let opened = Opened::new(checkout, &Searched::from_root(), || Ok(catalog), None)?;
        let tree = Tree::survey(&*opened.source).inspect_err(|_| {
            // The repositories in it still get their rows.
            if let Ok(listing) = opened.source.list("") {
                add_children(root, &listing, &[".git"], further);
            }
        })?;
        further.extend(
            tree.nested_repositories()
                .iter()
                .map(|it| Job::Folder(root.join(path::to_native(it)))),
        );
        let start = Start {
            named: opened.main_files.renamed.clone(),
            own_folders: own_folder::find(checkout, catalog),
            ..Start::default()
        };
        let analysis = self.analyser.of_disk(&tree, &start)?;
        let files = analysis.manifest.files.iter().map(|it| &it.path);
        let borrowed: Vec<String> = files
            .filter(|it| opened.main_files.is_borrowed(it))
            .cloned()
            .collect();
        let known = Known::open(
            checkout,
            Store::new(&Folders::outside(root)?),
            &self.analyser.of_machine,
        )?;
        let found = Seen {
            subject: Subject::Disk,
            is_agents_own: start
                .own_folders
                .iter()
                .any(|it| it.owner(catalog).is_some()),
            borrowed: &borrowed,
            reviews: known.reviews(&*opened.source),
        };
        let place = known.place(&analysis, found)?;
        // The files on the disk are reported even if git's own are broken.
        let commit = open(root).and_then(|it| head_commit(&it));
        report.places.push(Place {
            commit: commit.clone().ok().flatten(),
            ..place
        });
        commit.map(drop)
    }

    fn inspect_home(&self) -> Result<Report> {
        let home = Checkout::home()?;
        let config = UserConfig::find(&home.root, &self.analyser.catalog);
        let analysis = self
            .analyser
            .of_disk(&Tree::survey(&config.source)?, &config.start)?;
        let known = Known::open(
            &home,
            Store::of_home(&self.analyser.folders),
            &self.analyser.of_machine,
        )?;
        let mut report = Report::new(&home.root, Kind::Home);
        report
            .places
            .push(known.place(&analysis, Seen::of(Subject::Home))?);
        Ok(report)
    }

    fn add_branches_of_worktree(&self, checkout: Checkout, further: &mut Vec<Job>) -> Result<()> {
        let (owner, kind) = if checkout.identity == checkout.root {
            (checkout, Kind::Checkout)
        } else if checkout.identity.is_dir() {
            (Checkout::by_itself(checkout.identity), Kind::Checkout)
        } else {
            let bare = checkout::shared_git_folder(&checkout.root).unwrap_or(checkout.root);
            (Checkout::by_itself(bare), Kind::Bare)
        };
        self.add_branches(owner, kind, further)
    }

    fn add_branches_of_bare(&self, root: &Path, further: &mut Vec<Job>) -> Result<()> {
        let (head, checkout) = (
            head_commit(&open(root)?)?,
            Checkout::by_itself(root.to_owned()),
        );
        if let Some(commit) = &head {
            further.push(Job::Commits(
                checkout.clone(),
                Kind::Bare,
                vec![(commit.clone(), vec!["HEAD".to_owned()])],
            ));
        }
        // A HEAD that names no branch must not make the repository look empty.
        if self.with_branches || head.is_none() {
            self.add_branches(checkout, Kind::Bare, further)?;
        }
        Ok(())
    }

    fn add_branches(&self, checkout: Checkout, kind: Kind, further: &mut Vec<Job>) -> Result<()> {
        if !lock(&self.taken).insert(checkout.root.join(".git/HEAD")) {
            return Ok(());
        }
        let mut by_commit: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let repository = open(&checkout.root)?;
        for Branch { name, commit } in repository.branches()? {
            by_commit.entry(commit).or_default().push(name);
        }
        // A detached HEAD is on no branch. If it cannot be read, the working tree's row says so.
        if kind == Kind::Checkout
            && let Ok(Some(commit)) = head_commit(&repository)
        {
            by_commit
                .entry(commit)
                .or_insert_with(|| vec!["HEAD".to_owned()]);
        }
        // Branches with like names tend to have like content, which is then still in memory.
        let mut commits: Vec<_> = by_commit.into_iter().collect();
        commits.sort_by(|one, other| one.1.cmp(&other.1));
        further.extend(
            commits
                .chunks(COMMITS_AT_ONCE)
                .map(|it| Job::Commits(checkout.clone(), kind, it.to_vec())),
        );
        Ok(())
    }

    fn inspect_commits(
        &self,
        checkout: &Checkout,
        kind: Kind,
        commits: &[(String, Vec<String>)],
    ) -> Result<Report> {
        let repository = Repository::open(&checkout.root)?;
        if platform::real_home().as_ref() != Some(&checkout.root) {
            Folders::outside(&checkout.root)?;
        }
        let known = Known::open(
            checkout,
            Store::new(&self.analyser.folders),
            &self.analyser.of_machine,
        )?;
        let mut report = Report::new(&checkout.root, kind);
        for (commit, names) in commits {
            let place = repository.commit(commit).and_then(|tracked| {
                let seen = Seen {
                    reviews: known.reviews(&tracked),
                    ..Seen::of(Subject::Git)
                };
                known.place(&*self.analyser.of_commit(&tracked)?, seen)
            });
            for name in names {
                match place.clone() {
                    Ok(place) => report.places.push(Place {
                        branch: Some(name.clone()),
                        commit: Some(commit.clone()),
                        ..place
                    }),
                    Err(error) => report.add_problem(Some(name), Err(error)),
                }
            }
        }
        Ok(report)
    }
}

/// Refuses at once the pipes and devices that git would wait on before it has read anything.
fn open(root: &Path) -> Result<Repository> {
    let git_folder = checkout::shared_git_folder(root).unwrap_or_else(|| root.to_owned());
    for (name, kind) in Disk::new(&git_folder, Searched::All).list("")?.entries() {
        if kind == tree::Kind::Special {
            return Err(Error::io(
                "read",
                &git_folder.join(name),
                "it is a pipe or a device",
                "Treat the repository as hostile.",
            ));
        }
    }
    Repository::open(root)
}

/// Nothing before the first commit.
fn head_commit(repository: &Repository) -> Result<Option<String>> {
    repository
        .has_head()?
        .then(|| repository.commit_id("HEAD"))
        .transpose()
}

/// A link is followed only if it leads straight to a checkout. Any other could lead across the whole machine.
fn add_children(folder: &Path, listing: &tree::Folder, except: &[&str], further: &mut Vec<Job>) {
    for (name, kind) in listing.entries().filter(|(name, _)| !except.contains(name)) {
        let child = folder.join(path::to_native(name));
        match kind {
            tree::Kind::Folder => further.push(Job::Folder(child)),
            tree::Kind::Link if child.join(".git").symlink_metadata().is_ok() => {
                further.extend(platform::real_path(&child).map(Job::Folder))
            }
            _ => {}
        }
    }
}
