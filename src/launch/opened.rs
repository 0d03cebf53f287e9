//! The files that an agent in a checkout can load, and how a view has them scanned and judged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::detect::Catalog;
use crate::detect::main_checkout::{self, MainFiles};
use crate::error::Result;
use crate::graph::Inventory;
use crate::platform::namespace::through;
use crate::store::{Record, Store};
use crate::tree::checkout::Checkout;
use crate::tree::{Content, Disk, MAIN_CHECKOUT, Overlay, Searched, Source, WithBorrowed, path};
use crate::trust::Judged;

/// The scan and the decision of an ordinary check, for one way of starting an agent.
pub trait Inspect {
    /// Where the agent starts. That may be a scratch copy.
    fn checkout(&self) -> &Checkout;
    fn searched(&self) -> &Searched;
    fn catalog(&self) -> Result<&Catalog>;
    fn scan(&self, source: &dyn Source, main_files: &MainFiles) -> Result<Inventory>;
    /// Judges by the decisions on the user's own checkout. Nothing counts as followed.
    fn assess(&self, inventory: Inventory) -> Result<Assessment>;
    fn decisions(&self) -> (&Store, &Record);
}

pub struct Assessment {
    pub inventory: Inventory,
    pub judged: Judged,
    pub files_against_policy: BTreeSet<String>,
}

/// A checkout, with what agents there load from its main checkout.
pub struct Opened {
    pub source: Rc<dyn Source>,
    pub main_files: MainFiles,
    root: PathBuf,
    main: Option<PathBuf>,
}

impl Opened {
    /// With `namespace_root`, the files are those that the processes in that namespace see.
    /// `catalog` is needed only for a linked worktree.
    pub fn new<'a>(
        checkout: &Checkout,
        searched: &Searched,
        catalog: impl FnOnce() -> Result<&'a Catalog>,
        namespace_root: Option<&Path>,
    ) -> Result<Self> {
        let disk = |root: &Path, searched: Searched| {
            Disk::new(&through(namespace_root, root), searched).known_as(root)
        };
        let own = disk(&checkout.root, searched.clone());
        let mut main_files = MainFiles::default();
        let source: Rc<dyn Source> = match &checkout.main {
            None => Rc::new(own),
            Some(main) => {
                let seen = Checkout {
                    root: through(namespace_root, &checkout.root),
                    ..checkout.clone()
                };
                let seen_main = through(namespace_root, main);
                main_files = main_checkout::find(&seen_main, &seen, catalog()?)?;
                let lender = disk(main, Searched::All);
                Rc::new(WithBorrowed::new(own, lender, main_files.files.clone()))
            }
        };
        Ok(Self {
            source,
            main_files,
            root: checkout.root.clone(),
            main: checkout.main.clone(),
        })
    }

    /// The checkout in which a file of the scan really lies, and its path there.
    pub fn locate<'a>(&'a self, file: &'a str) -> (&'a Path, &'a str) {
        let borrowed = self.main_files.origins.get(file).map(String::as_str);
        match (&self.main, borrowed.or(path::below(MAIN_CHECKOUT, file))) {
            (Some(main), Some(in_main)) => (main, in_main),
            _ => (&self.root, file),
        }
    }

    /// The top of the main checkout and the dot-folders in it, where config for a linked worktree may appear.
    pub fn main_folders(&self) -> Vec<PathBuf> {
        let entries = self
            .main
            .iter()
            .flat_map(|it| it.read_dir())
            .flatten()
            .flatten();
        let dotted = entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"."));
        dotted
            .map(|it| it.path())
            .chain(self.main.clone())
            .collect()
    }

    /// Passes over these files, each given by its checkout and its path there.
    pub fn without(mut self, files: &BTreeSet<(PathBuf, String)>) -> Self {
        let mut absent = BTreeMap::new();
        for (top, file) in files {
            let is_own = *top == self.root;
            let name = if is_own {
                file.clone()
            } else {
                path::join(MAIN_CHECKOUT, file)
            };
            absent.insert(name, Content::Absent);
        }
        for name in self.main_files.origins.keys() {
            let (top, file) = self.locate(name);
            if files.contains(&(top.to_owned(), file.to_owned())) {
                absent.insert(name.clone(), Content::Absent);
            }
        }
        self.source = Rc::new(Overlay::on(self.source).with(&absent));
        self
    }
}
