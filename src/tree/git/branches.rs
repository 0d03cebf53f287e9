//! Which of git's references stand for something that a person may check out and work on.

use std::path::Path;

use crate::limits;
use crate::tree::checkout;

/// Hosts keep pull requests under many names, so it is the others that are listed.
const NOT_BRANCHES: [&str; 3] = ["refs/tags/", "refs/notes/", "refs/replace/"];

#[derive(Clone)]
pub struct Branch {
    /// Such as `refs/remotes/origin/main`.
    pub name: String,
    pub commit: String,
}

pub(super) fn among(references: Vec<(String, String)>, git_folder: &Path) -> Vec<Branch> {
    let mut branches = Vec::new();
    for (name, commit) in references {
        // The stash is the user's own work.
        if name != "refs/stash" && !NOT_BRANCHES.iter().any(|it| name.starts_with(it)) {
            branches.push(Branch { name, commit });
        }
    }
    branches.sort_by(|one, other| one.name.cmp(&other.name));
    // `git fetch origin pull/1/head` leaves no name but this one.
    let fetched = checkout::read_start(&git_folder.join("FETCH_HEAD"), limits::FILE_BYTES);
    for line in fetched.unwrap_or_default().lines() {
        if let [commit, _, what] = line.splitn(3, '\t').collect::<Vec<_>>()[..]
            && !what.starts_with("tag ")
            && branches.iter().all(|it| it.commit != commit)
        {
            branches.push(Branch {
                name: "FETCH_HEAD".to_owned(),
                commit: commit.to_owned(),
            });
        }
    }
    branches
}
