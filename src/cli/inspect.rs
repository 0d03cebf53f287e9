//! Scans a checkout, and sets the result beside the user's approvals.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::thread;

use super::options::Target;
use super::progress;
use crate::detect::main_checkout::{self, MainFiles};
use crate::detect::schema::Detector;
use crate::detect::{Catalog, Start, own_folder};
use crate::error::{Error, Result};
use crate::graph::{self, Inventory};
use crate::manifest::{self, Snapshot};
use crate::policy::{self, Policy, Violation};
use crate::setup::agent_flags::AgentFlag;
use crate::store::{Folders, Receipt, Record, Store};
use crate::tree::checkout::Checkout;
use crate::tree::{self, Disk, Recording, Searched, Source, Tree, WithBorrowed};
use crate::trust::{self, Scanned, Status, Verdict};

/// Scans one checkout, with the user's own detectors, policies and approvals.
pub struct Inspector {
    pub checkout: Checkout,
    pub store: Store,
    folders: Folders,
    catalog: OnceLock<Result<Catalog>>,
    searched: Searched,
    pub agent_flags: Vec<AgentFlag>,
}

/// A listed checkout, ready to be analysed.
struct Listed<'a> {
    tree: Tree<'a>,
    recording: &'a Recording<'a>,
    start: Start,
    /// The files that agents load from the main checkout by themselves.
    borrowed: BTreeSet<String>,
}

/// One scan of the disk, and the verdict on it.
pub struct Inspection {
    pub inventory: Inventory,
    pub digest: String,
    pub record: Record,
    /// Of the system's and the user's policy. The repository's own has no say in whether it is trusted.
    pub violations: Vec<Violation>,
    pub verdict: Verdict,
    /// The pinned files that lie in the main checkout of this linked worktree.
    pub from_main_checkout: Vec<String>,
    /// The name of the agent whose own folder this is, or lies in.
    pub owner: Option<String>,
    /// Absent if the scan has something to say even once it is approved.
    receipt: Option<Receipt>,
}

impl Inspector {
    pub fn open(target: &Target) -> Result<Self> {
        let checkout = Checkout::find(target.path())?;
        let folders = Folders::outside(&checkout.root)?;
        Ok(Self {
            searched: target.searched(&checkout.start),
            agent_flags: target.agent_flags.clone(),
            checkout,
            catalog: OnceLock::new(),
            store: Store::new(&folders),
            folders,
        })
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        self.catalog
            .get_or_init(|| load_catalog(&self.folders))
            .as_ref()
            .map_err(Error::clone)
    }

    pub fn scan_disk(&self) -> Result<Inventory> {
        self.with_listing(|listed| graph::scan(&listed.tree, self.catalog()?, &listed.start))
    }

    fn with_listing<T>(&self, work: impl FnOnce(&Listed<'_>) -> Result<T>) -> Result<T> {
        let disk = Disk::new(&self.checkout.root, self.searched.clone());
        let mut main_files = MainFiles::default();
        let with_main;
        let mut source: &dyn Source = &disk;
        if let Some(main) = &self.checkout.main {
            main_files = main_checkout::find(main, &self.checkout, self.catalog()?)?;
            with_main = WithBorrowed::new(&disk, Disk::new(main, Searched::All), &main_files.files);
            source = &with_main;
        }
        let recording = Recording::new(source);
        progress::during(|| {
            let tree = thread::scope(|scope| {
                // The walk needs no detectors, so they load meanwhile; or afterwards, if no thread can start.
                let _ = thread::Builder::new().spawn_scoped(scope, || self.catalog().is_ok());
                Tree::survey(&recording)
            })?;
            let catalog = self.catalog()?;
            let mut flagged = Vec::new();
            for flag in &self.agent_flags {
                flagged.extend(flag.named_in(&self.checkout, catalog)?);
            }
            work(&Listed {
                tree,
                recording: &recording,
                start: Start {
                    folder: self.checkout.start.clone(),
                    named: main_files.renamed.clone(),
                    flagged,
                    own_folders: own_folder::find(&self.checkout, catalog),
                },
                borrowed: main_files.files.keys().cloned().collect(),
            })
        })
    }

    pub fn policies(&self) -> Result<Vec<Policy>> {
        policy::of_machine(&self.folders, self.catalog()?)
    }

    pub fn inspect(&self) -> Result<Inspection> {
        self.with_listing(|listed| self.analyse(listed, &self.policies()?))
    }

    /// Gives nothing if a receipt shows the checkout to be in a trusted state. That takes only
    /// the listing and the hashing, and none of the analysis.
    pub fn inspect_unless_trusted(&self) -> Result<Option<Inspection>> {
        self.with_listing(|listed| {
            let policies = self.policies()?;
            if self.is_trusted_by_receipt(listed, &policies)? {
                return Ok(None);
            }
            let inspection = self.analyse(listed, &policies)?;
            if inspection.verdict.approved_at.is_some() {
                self.keep_receipt(&inspection);
            }
            Ok(Some(inspection))
        })
    }

    /// Stores the user's yes to what `snapshot` shows.
    pub fn approve(&self, inspection: &Inspection, snapshot: &Snapshot) -> Result<()> {
        if !self.agent_flags.is_empty() {
            self.approve_without_flags(snapshot)?;
        }
        self.store.approve(&self.checkout.identity, snapshot)?;
        self.keep_receipt(inspection);
        Ok(())
    }

    /// A launch without the flags loads a part of what was just shown, so it need not ask again.
    fn approve_without_flags(&self, shown: &Snapshot) -> Result<()> {
        let plain = Snapshot::new(&self.with_listing(|listed| {
            let start = Start {
                flagged: Vec::new(),
                ..listed.start.clone()
            };
            graph::scan(&listed.tree, self.catalog()?, &start)
        })?);
        // This is a second scan, and files may have changed since the first.
        let was_shown = |file: &manifest::File| {
            let shown = shown.manifest.file(&file.path);
            shown.is_some_and(|it| (&it.sha256, it.mode) == (&file.sha256, file.mode))
        };
        if plain.manifest.files.iter().all(was_shown) {
            self.store.approve(&self.checkout.identity, &plain)?;
        }
        Ok(())
    }

    /// A receipt only saves time, so a store that cannot be written is no failure.
    fn keep_receipt(&self, inspection: &Inspection) {
        if let Some(receipt) = &inspection.receipt {
            let _ = self.store.keep_receipt(&self.checkout.identity, receipt);
        }
    }

    fn is_trusted_by_receipt(&self, listed: &Listed<'_>, policies: &[Policy]) -> Result<bool> {
        let Some(receipt) = self.store.receipt(&self.checkout.identity) else {
            return Ok(false);
        };
        if self.conditions(&listed.start, policies) != Some(receipt.conditions)
            || !listed.recording.gives_again(&receipt.answers)
        {
            return Ok(false);
        }
        let scanned = Scanned {
            digest: &receipt.digest,
            pinned_files: receipt.pinned_files,
            is_agents_own: self.owner(&listed.start)?.is_some(),
            violations: &[],
        };
        let record = self.store.record(&self.checkout.identity)?;
        Ok(trust::decide(&scanned, &record, policies).status == Status::Trusted)
    }

    /// A hash of all that a scan depends on, apart from the repository's files.
    fn conditions(&self, start: &Start, policies: &[Policy]) -> Option<String> {
        let program = std::env::current_exe().ok()?;
        let metadata = program.metadata().ok()?;
        let build = (
            env!("CARGO_PKG_VERSION"),
            &program,
            metadata.len(),
            metadata.modified().ok()?,
        );
        let options = (
            &self.checkout.root,
            &self.checkout.main,
            start,
            &self.searched,
        );
        let mut text = format!(
            "{build:?} {options:?} {:?}",
            self.catalog().ok()?.extra_hashes
        );
        for policy in policies {
            // An exception in it may expire.
            text += &format!(" {} {}", policy.sha256, policy::today());
        }
        Some(tree::sha256(text.as_bytes()))
    }

    fn analyse(&self, listed: &Listed<'_>, policies: &[Policy]) -> Result<Inspection> {
        let conditions = self.conditions(&listed.start, policies);
        let inventory = graph::scan(&listed.tree, self.catalog()?, &listed.start)?;
        let digest = manifest::digest(&inventory);
        let record = self.store.record(&self.checkout.identity)?;
        let mut violations = policy::judge(policies, &inventory, policy::today());
        violations.retain(|violation| !violation.is_excused());
        let owner = self.owner(&listed.start)?.map(|agent| agent.name.clone());
        let scanned = Scanned {
            digest: &digest,
            pinned_files: inventory.files.len(),
            is_agents_own: owner.is_some(),
            violations: &violations,
        };
        let verdict = trust::decide(&scanned, &record, policies);
        let mut from_main_checkout = Vec::new();
        for file in inventory.files.keys() {
            if listed.borrowed.contains(file) || file.starts_with(tree::MAIN_CHECKOUT) {
                from_main_checkout.push(file.clone());
            }
        }
        let mut receipt = None;
        if let Some(conditions) = conditions
            && violations.is_empty()
        {
            receipt = Some(Receipt {
                conditions,
                answers: listed.recording.take_answers(),
                digest: digest.clone(),
                pinned_files: inventory.files.len(),
            });
        }
        Ok(Inspection {
            inventory,
            digest,
            record,
            violations,
            verdict,
            from_main_checkout,
            owner,
            receipt,
        })
    }

    fn owner(&self, start: &Start) -> Result<Option<&Detector>> {
        let catalog = self.catalog()?;
        Ok(start.own_folders.iter().find_map(|it| it.owner(catalog)))
    }
}

/// The built-in detectors and the user's own.
pub fn load_catalog(folders: &Folders) -> Result<Catalog> {
    Catalog::load(Some(&folders.config.join("detectors")))
}
