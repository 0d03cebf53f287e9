//! Scans a checkout, and sets the result beside the user's approvals.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::thread;

use super::inspection::{Basis, Inspection};
use super::options::Target;
use super::progress;
use super::receipts::{self, Receipts};
use super::scan::Scan;
use crate::advisories::{self, Index};
use crate::detect::main_checkout::MainFiles;
use crate::detect::user_config::UserConfig;
use crate::detect::{Catalog, Start, own_folder};
use crate::error::{Error, Result};
use crate::graph::{self, Inventory, LastScan};
use crate::launch::Opened;
use crate::launch::call::AgentFlag;
use crate::platform::{self, launch};
use crate::policy::{self, Policy};
use crate::report::words;
use crate::reviews::Reviews;
use crate::store::{Folders, Standing, Store};
use crate::tree::checkout::Checkout;
use crate::tree::git::History;
use crate::tree::{Recording, Searched, Source, Tree};
use crate::trust::{Decisions, Found, Scope, Subject};
use std::rc::Rc;

/// Scans one checkout, with the user's own detectors, policies and approvals.
pub struct Inspector {
    pub checkout: Checkout,
    /// The disk, or the user's own config on it.
    subject: Subject,
    pub store: Store,
    pub folders: Folders,
    catalog: OnceLock<Result<Catalog>>,
    pub searched: Searched,
    pub agent_flags: Vec<AgentFlag>,
    only_agent: Option<String>,
    /// With an agent at hand, the other agents' files that count all the same.
    pub further_files: BTreeSet<String>,
    /// Only a launch keeps this, for its view.
    pub last_scan: Option<LastScan>,
}

/// A listed checkout, ready to be analysed.
struct Listed<'a> {
    tree: Tree<'a>,
    recording: &'a Recording<'a>,
    start: Start,
    main_files: &'a MainFiles,
}

impl Inspector {
    pub fn open(target: &Target) -> Result<Self> {
        let (checkout, folders, subject) = if target.home {
            (Checkout::home()?, Folders::find()?, Subject::Home)
        } else {
            let checkout = Checkout::find(target.path())?;
            let folders = Folders::outside(&checkout.root)?;
            (checkout, folders, Subject::Disk)
        };
        Ok(Self {
            subject,
            searched: target.searched(&checkout.start),
            agent_flags: target.agent_flags.clone(),
            only_agent: target.only_agent.clone(),
            further_files: BTreeSet::new(),
            last_scan: None,
            checkout,
            catalog: OnceLock::new(),
            store: if target.home {
                Store::of_home(&folders)
            } else {
                Store::new(&folders)
            },
            folders,
        })
    }

    /// For the user's own config. Nothing until they have approved that, since it is not checked before.
    pub fn of_approved_home(only_agent: Option<String>) -> Result<Option<Self>> {
        let Some(home) = platform::real_home() else {
            return Ok(None);
        };
        let record = Store::of_home(&Folders::find()?).record(&home)?;
        if Standing::of(&record).answers.is_empty() {
            return Ok(None);
        }
        Self::open(&Target {
            only_agent,
            ..Target::home()
        })
        .map(Some)
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        self.catalog
            .get_or_init(|| load_catalog(&self.folders))
            .as_ref()
            .map_err(Error::clone)
    }

    pub fn scan_disk(&self) -> Result<Inventory> {
        self.with_listing(|listed| {
            self.with_malware(graph::scan(&listed.tree, self.catalog()?, &listed.start)?)
        })
    }

    pub fn scan(&self, tree: &Tree<'_>, start: &Start) -> Result<Inventory> {
        match &self.last_scan {
            Some(last) => last.scan(tree, self.catalog()?, start),
            None => graph::scan(tree, self.catalog()?, start),
        }
    }

    /// Adds what the imported advisories say.
    pub fn with_malware(&self, mut inventory: Inventory) -> Result<Inventory> {
        advisories::annotate(&mut inventory, &self.folders)?;
        Ok(inventory)
    }

    pub fn is_home(&self) -> bool {
        self.subject == Subject::Home
    }

    /// What is inspected, for the middle of a sentence.
    pub fn name(&self) -> String {
        if self.is_home() {
            words::OWN_CONFIG.to_owned()
        } else {
            words::folder(&self.checkout.root)
        }
    }

    /// The same for the start of one.
    pub fn title(&self) -> String {
        if self.is_home() {
            words::OWN_CONFIG.replacen('y', "Y", 1)
        } else {
            self.name()
        }
    }

    /// Git's history, if changes here can be followed.
    pub fn history(&self) -> Option<History> {
        History::open(&self.checkout.root).filter(|_| !self.is_home())
    }

    fn with_listing<T>(&self, work: impl FnOnce(&Listed<'_>) -> Result<T>) -> Result<T> {
        let (mut main_files, mut home_start) = (MainFiles::default(), None);
        let source: Rc<dyn Source> = if self.is_home() {
            let config = UserConfig::find(&self.checkout.root, self.catalog()?);
            home_start = Some(config.start);
            Rc::new(config.source)
        } else {
            let opened = Opened::new(&self.checkout, &self.searched, || self.catalog(), None)?;
            main_files = opened.main_files;
            opened.source
        };
        let recording = Recording::new(&*source);
        progress::during(|| {
            let tree = thread::scope(|scope| {
                // The walk needs no detectors, so they load meanwhile; or afterwards, if no thread can start.
                let (catalog, folders) = (&self.catalog, &self.folders);
                let load = move || catalog.get_or_init(|| load_catalog(folders));
                let _ = thread::Builder::new().spawn_scoped(scope, load);
                Tree::survey(&recording)
            })?;
            work(&Listed {
                tree,
                recording: &recording,
                start: home_start.map_or_else(|| self.start(&main_files), Ok)?,
                main_files: &main_files,
            })
        })
    }

    pub fn start(&self, main_files: &MainFiles) -> Result<Start> {
        let catalog = self.catalog()?;
        let mut flagged = Vec::new();
        for flag in &self.agent_flags {
            flagged.extend(flag.named_in(&self.checkout, catalog)?);
        }
        Ok(Start {
            folder: self.checkout.start.clone(),
            named: main_files.renamed.clone(),
            flagged,
            own_folders: own_folder::find(&self.checkout, catalog),
        })
    }

    pub fn policies(&self) -> Result<Vec<Policy>> {
        policy::of_machine(&self.folders, self.catalog()?)
    }

    /// Nothing if every item counts.
    pub fn scope(&self) -> Result<Option<Scope>> {
        let Some(name) = &self.only_agent else {
            return Ok(None);
        };
        let catalog = self.catalog()?;
        Ok(Some(Scope {
            agents: catalog.loaded_with(catalog.agent_named(name)?),
            files: self.further_files.clone(),
        }))
    }

    /// The name of the agent at hand, or words for any.
    pub fn agent_name(&self) -> &str {
        let agent = self.only_agent.as_ref().zip(self.catalog().ok());
        let agent = agent.and_then(|(name, catalog)| catalog.agent_named(name).ok());
        agent.map_or("a coding agent", |it| &it.name)
    }

    /// Whether it is an agent that runs this command, and reads what it prints.
    pub fn is_in_agents_session(&self) -> bool {
        let is_set = |name: &str| std::env::var_os(name).is_some_and(|it| !it.is_empty());
        let detectors = self.catalog().into_iter().flat_map(|it| &it.detectors);
        launch::folder_of_launch_above().is_some()
            || detectors
                .flat_map(|it| &it.session_variables)
                .any(|it| is_set(it))
    }

    pub fn inspect(&self) -> Result<Inspection> {
        self.with_listing(|listed| self.analyse(listed, &self.policies()?))
    }

    /// Judges other files than those on the disk as if they were there.
    pub fn inspect_other(
        &self,
        inventory: Inventory,
        subject: Subject,
        reviews: Rc<Reviews>,
    ) -> Result<Inspection> {
        let policies = self.policies()?;
        let mut scan = Scan::new(self.with_malware(inventory)?, &policies, reviews);
        scan.subject = subject;
        self.judge(scan, None, &policies)
    }

    /// Gives nothing if a receipt shows the checkout to be in a trusted state. That takes only
    /// the listing and the hashing, and none of the analysis.
    pub fn inspect_unless_trusted(&self) -> Result<Option<Inspection>> {
        self.with_listing(|listed| {
            let policies = self.policies()?;
            let receipt = self.store.receipt(&self.checkout.identity);
            if let Some(receipt) = &receipt
                && let Some(conditions) = self.scan_conditions(&listed.start, &policies)
                && self
                    .receipts()
                    .is_valid(receipt, &conditions, listed.recording)
            {
                return Ok(None);
            }
            let mut inspection = self.analyse(listed, &policies)?;
            inspection.is_repeat = receipt.is_some_and(|it| it.digest == inspection.scan.digest);
            self.receipts().keep(&inspection);
            Ok(Some(inspection))
        })
    }

    /// Judges the same scan by the decisions as they are now.
    pub fn judge_again(&self, inspection: Inspection) -> Result<Inspection> {
        self.judge(inspection.scan, inspection.basis, &self.policies()?)
    }

    /// What agents would load without any of their flags.
    pub fn scan_without_flags(&self) -> Result<Scan> {
        self.with_listing(|listed| {
            let start = Start {
                flagged: Vec::new(),
                ..listed.start.clone()
            };
            Ok(Scan::new(
                graph::scan(&listed.tree, self.catalog()?, &start)?,
                &[],
                Rc::default(),
            ))
        })
    }

    pub fn receipts(&self) -> Receipts<'_> {
        Receipts {
            checkout: &self.checkout,
            store: &self.store,
            subject: self.subject,
        }
    }

    fn scan_conditions(&self, start: &Start, policies: &[Policy]) -> Option<String> {
        let Checkout { root, main, .. } = &self.checkout;
        let detectors = &self.catalog().ok()?.extra_hashes;
        let options = (
            root,
            main,
            start,
            &self.searched,
            self.scope().ok()?,
            detectors,
            Index::open(&self.folders)
                .ok()?
                .map(|it| it.header.imported),
        );
        receipts::scan_conditions(&options, policies)
    }

    fn analyse(&self, listed: &Listed<'_>, policies: &[Policy]) -> Result<Inspection> {
        let (catalog, conditions) = (
            self.catalog()?,
            self.scan_conditions(&listed.start, policies),
        );
        // A verdict always rests on an analysis of its own.
        self.last_scan.iter().for_each(LastScan::forget);
        let inventory = self.with_malware(self.scan(&listed.tree, &listed.start)?)?;
        let mut reviews = Reviews::default();
        if !self.is_home() {
            reviews = Reviews::read(listed.recording, policies).for_disk(
                &self.checkout.root,
                &inventory,
                policies,
                catalog,
            );
        }
        let mut scan = Scan::new(inventory, policies, reviews.into());
        scan.subject = self.subject;
        let owner = listed
            .start
            .own_folders
            .iter()
            .find_map(|it| it.owner(catalog));
        scan.owner = owner.map(|agent| agent.name.clone());
        for file in scan.inventory.files.keys() {
            if listed.main_files.is_borrowed(file) {
                scan.from_main_checkout.push(file.clone());
            }
        }
        let basis = conditions.map(|conditions| Basis {
            conditions,
            answers: listed.recording.take_answers(),
        });
        self.judge(scan, basis, policies)
    }

    fn judge(&self, scan: Scan, basis: Option<Basis>, policies: &[Policy]) -> Result<Inspection> {
        let mut record = self.store.record(&self.checkout.identity)?;
        let scope = self.scope()?;
        let is_in_scope = |item: &graph::Item| {
            scope
                .as_ref()
                .is_none_or(|it| it.includes(&item.agents, &item.file))
        };
        let decisions = Decisions {
            checkout: &self.checkout,
            store: &self.store,
            record: &record,
            policies,
            scope: scope.as_ref(),
        };
        let verdict = decisions.verdict(Found {
            subject: scan.subject,
            digest: &scan.digest,
            violations: &scan.violations,
            malware: &scan.inventory.malware,
            reviews: &scan.reviews,
            in_scope: scan.inventory.items.iter().map(is_in_scope).collect(),
            is_agents_own: scan.owner.is_some(),
            from_main_checkout: &scan.from_main_checkout,
            details: &|| (&scan.snapshot().manifest, scan.profiles()),
        })?;
        // The note grants nothing, so a store that cannot be written is no failure.
        let is_new_pass = scan.subject == Subject::Disk
            && verdict.has_vouched()
            && decisions
                .note_pass(&verdict, scan.snapshot(), scan.profiles())
                .unwrap_or(false);
        if is_new_pass {
            record = self.store.record(&self.checkout.identity)?;
        }
        let branch = scan.subject.branch(&self.checkout.root);
        Ok(Inspection {
            scan,
            record,
            verdict,
            is_repeat: false,
            is_new_pass,
            basis,
            branch,
        })
    }
}

/// The built-in detectors and the user's own.
pub fn load_catalog(folders: &Folders) -> Result<Catalog> {
    Catalog::load(Some(&folders.config.join("detectors")))
}
