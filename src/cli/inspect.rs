//! Scans a checkout, and sets the result beside the user's approvals.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::OnceLock;
use std::thread;

use super::options::Target;
use super::scan::{Scan, Subject};
use super::{progress, receipts};
use crate::detect::main_checkout::MainFiles;
use crate::detect::{Catalog, Start, own_folder};
use crate::error::{Error, Result};
use crate::graph::{self, Inventory};
use crate::launch::Opened;
use crate::manifest::Profile;
use crate::platform::launch;
use crate::policy::{self, Policy};
use crate::setup::agent_flags::AgentFlag;
use crate::store::{Folders, Receipt, Record, Standing, Store};
use crate::tree::checkout::{self, Checkout};
use crate::tree::git::History;
use crate::tree::{self, Recording, Searched, Tree, path};
use crate::trust::{self, Evidence, ItemState, Judged, Scanned, Scope, Status, Verdict};

/// Scans one checkout, with the user's own detectors, policies and approvals.
pub struct Inspector {
    pub checkout: Checkout,
    pub store: Store,
    pub folders: Folders,
    catalog: OnceLock<Result<Catalog>>,
    pub searched: Searched,
    pub agent_flags: Vec<AgentFlag>,
    only_agent: Option<String>,
    /// With an agent at hand, the other agents' files that count all the same.
    pub further_files: BTreeSet<String>,
}

/// A listed checkout, ready to be analysed.
struct Listed<'a> {
    tree: Tree<'a>,
    recording: &'a Recording<'a>,
    start: Start,
    /// The files that agents load from the main checkout by themselves.
    borrowed: BTreeSet<String>,
}

/// One scan, and the verdict on it.
pub struct Inspection {
    pub scan: Scan,
    pub record: Record,
    pub verdict: Verdict,
    /// The last check was of these very files, and has said what there was to say of them.
    pub is_repeat: bool,
    /// What a receipt needs of the scan: its conditions, and what the disk answered.
    basis: Option<(String, Vec<tree::Answer>)>,
    branch: Option<String>,
}

impl Inspector {
    pub fn open(target: &Target) -> Result<Self> {
        let checkout = Checkout::find(target.path())?;
        let folders = Folders::outside(&checkout.root)?;
        Ok(Self {
            searched: target.searched(&checkout.start),
            agent_flags: target.agent_flags.clone(),
            only_agent: target.only_agent.clone(),
            further_files: BTreeSet::new(),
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
        let Opened {
            source, main_files, ..
        } = Opened::new(&self.checkout, &self.searched, || self.catalog(), None)?;
        let recording = Recording::new(&*source);
        progress::during(|| {
            let tree = thread::scope(|scope| {
                // The walk needs no detectors, so they load meanwhile; or afterwards, if no thread can start.
                let _ = thread::Builder::new().spawn_scoped(scope, || self.catalog().is_ok());
                Tree::survey(&recording)
            })?;
            work(&Listed {
                tree,
                recording: &recording,
                start: self.start(&main_files)?,
                borrowed: main_files.files.keys().cloned().collect(),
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
        launch::is_below_a_launch()
            || detectors
                .flat_map(|it| &it.session_variables)
                .any(|it| is_set(it))
    }

    pub fn inspect(&self) -> Result<Inspection> {
        self.with_listing(|listed| self.analyse(listed, &self.policies()?))
    }

    /// Judges other files than those on the disk as if they were there.
    pub fn inspect_other(&self, inventory: Inventory, subject: Subject) -> Result<Inspection> {
        let policies = self.policies()?;
        let mut scan = Scan::new(inventory, &policies);
        scan.subject = subject;
        self.judge(scan, None, &policies)
    }

    /// Gives nothing if a receipt shows the checkout to be in a trusted state. That takes only
    /// the listing and the hashing, and none of the analysis.
    pub fn inspect_unless_trusted(&self) -> Result<Option<Inspection>> {
        self.with_listing(|listed| {
            let policies = self.policies()?;
            let receipt = self.store.receipt(&self.checkout.identity);
            if receipt
                .as_ref()
                .is_some_and(|it| self.is_valid(it, listed, &policies))
            {
                return Ok(None);
            }
            let mut inspection = self.analyse(listed, &policies)?;
            inspection.is_repeat = receipt.is_some_and(|it| it.digest == inspection.scan.digest);
            self.keep_receipt(&inspection);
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
            ))
        })
    }

    /// Keeps the text of what has passed, so that a later question need not show followed changes
    /// among those that it asks about. Without that text, the question only shows more.
    pub fn keep_followed_text(&self, passed: &Inspection, record: &Record) {
        let Inspection { scan, verdict, .. } = passed;
        if !verdict.status.passes() || !verdict.has_followed() {
            return;
        }
        // Another agent's items may be undecided.
        let mut accepted = HashSet::new();
        for (item, state) in scan.inventory.items.iter().zip(&verdict.judged.states) {
            if matches!(state, ItemState::Trusted | ItemState::Followed) {
                accepted.insert(&item.digest);
            }
        }
        let text = scan.snapshot().clone();
        let text = text.trusted_part(|item| accepted.contains(&item.digest), None);
        let _ = self.store.keep_followed_text(record, text);
    }

    /// A receipt only saves time, so a store that cannot be written is no failure.
    pub fn keep_receipt(&self, inspection: &Inspection) {
        let Inspection {
            scan,
            record,
            verdict,
            ..
        } = inspection;
        self.keep_followed_text(inspection, record);
        let Some((conditions, answers)) = &inspection.basis else {
            return;
        };
        // A warning must be printed each time, and without a record there is nowhere to keep one.
        if verdict.status != Status::Trusted
            || !scan.violations.is_empty()
            || record.decisions.is_empty()
        {
            return;
        }
        let history = verdict
            .has_followed()
            .then(|| receipts::history(&self.checkout.root, record).unwrap_or_default());
        let receipt = Receipt {
            conditions: receipts::conditions(
                conditions,
                &record.hash,
                inspection.branch.as_deref(),
            ),
            history,
            answers: answers.clone(),
            digest: scan.digest.clone(),
        };
        let _ = self.store.keep_receipt(&self.checkout.identity, &receipt);
    }

    fn is_valid(&self, receipt: &Receipt, listed: &Listed<'_>, policies: &[Policy]) -> bool {
        let Checkout { root, identity, .. } = &self.checkout;
        let parts = self
            .scan_conditions(&listed.start, policies)
            .zip(self.store.record_hash(identity));
        let branch = checkout::head(root).branch;
        let conditions =
            parts.map(|(scan, record)| receipts::conditions(&scan, &record, branch.as_deref()));
        let history = || receipts::history(root, &self.store.record(identity).ok()?);
        conditions.as_ref() == Some(&receipt.conditions)
            && (receipt.history.is_none() || receipt.history == history())
            && listed.recording.gives_again(&receipt.answers)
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
        );
        receipts::scan_conditions(&options, policies)
    }

    fn analyse(&self, listed: &Listed<'_>, policies: &[Policy]) -> Result<Inspection> {
        let (catalog, conditions) = (
            self.catalog()?,
            self.scan_conditions(&listed.start, policies),
        );
        let mut scan = Scan::new(graph::scan(&listed.tree, catalog, &listed.start)?, policies);
        let owner = listed
            .start
            .own_folders
            .iter()
            .find_map(|it| it.owner(catalog));
        scan.owner = owner.map(|agent| agent.name.clone());
        for file in scan.inventory.files.keys() {
            if listed.borrowed.contains(file) || file.starts_with(tree::MAIN_CHECKOUT) {
                scan.from_main_checkout.push(file.clone());
            }
        }
        let basis = conditions.map(|it| (it, listed.recording.take_answers()));
        self.judge(scan, basis, policies)
    }

    fn judge(
        &self,
        scan: Scan,
        basis: Option<(String, Vec<tree::Answer>)>,
        policies: &[Policy],
    ) -> Result<Inspection> {
        let record = self.store.record(&self.checkout.identity)?;
        let (standing, scope) = (Standing::of(&record), self.scope()?);
        let branch = checkout::head(&self.checkout.root)
            .branch
            .filter(|_| scan.subject != Subject::Git);
        let is_in_scope = |item: &graph::Item| {
            scope
                .as_ref()
                .is_none_or(|it| it.includes(&item.agents, &item.file))
        };
        let root = &path::from_native(&self.checkout.root);
        let scanned = Scanned {
            root,
            digest: &scan.digest,
            in_scope: scan.inventory.items.iter().map(is_in_scope).collect(),
            is_agents_own: scan.owner.is_some(),
            violations: &scan.violations,
        };
        let verdict = trust::decide(scanned, &standing, policies, |is_approved| {
            if standing.answers.is_empty() {
                return Judged::all(ItemState::New, scan.inventory.items.len());
            }
            let can_follow = !standing.follows.is_empty() && scan.subject == Subject::Disk;
            let history = can_follow
                .then(|| History::open(&self.checkout.root))
                .flatten();
            let evidence = Evidence {
                root,
                manifest: &scan.snapshot().manifest,
                profiles: scan.profiles(),
                branch: branch.as_deref(),
                scope: scope.as_ref(),
                version_1: &self.store.version_1_manifests(&record, &standing),
                history: history.as_ref(),
                borrowed: &scan.from_main_checkout,
            };
            let mut judged = Judged::new(&evidence, &standing, is_approved);
            let is_new_worktree = self.checkout.root != self.checkout.identity
                && standing.answers.iter().all(|it| it.root != *root);
            if scan.subject == Subject::Git {
                keep_untracked(&self.checkout.root, &mut judged);
            } else if is_new_worktree {
                keep_untracked(&self.checkout.identity, &mut judged);
            }
            judged
        });
        Ok(Inspection {
            scan,
            record,
            verdict,
            is_repeat: false,
            basis,
            branch,
        })
    }
}

/// Neither a commit nor a new worktree has the untracked files of the checkout at `root`. That is no loss.
fn keep_untracked(root: &Path, judged: &mut Judged) {
    if judged.absent.is_empty() {
        return;
    }
    if let Some(history) = History::open(root) {
        let is_lost = |it: &Profile| {
            history.is_tracked(&it.file) != Some(false)
                || !root.join(path::to_native(&it.file)).exists()
        };
        judged.lost.retain(is_lost);
        judged.absent.retain(|it| is_lost(&it.profile));
    }
}

/// The built-in detectors and the user's own.
pub fn load_catalog(folders: &Folders) -> Result<Catalog> {
    Catalog::load(Some(&folders.config.join("detectors")))
}
