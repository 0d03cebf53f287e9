//! Scans and judges content once, however many checkouts and branches hold it.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use crate::advisories;
use crate::detect::{Catalog, Severity, Start, When};
use crate::error::Result;
use crate::graph::{self, Inventory, Malware, Owners, Package, Recalled};
use crate::manifest::{self, Item, Manifest, Profile};
use crate::policy::{self, Policy, Violation};
use crate::rules::Finding;
use crate::store::Folders;
use crate::tree::git::Tracked;
use crate::tree::{self, Lookups, Tree};

/// The analyses that are kept have no more pinned files than this together, which bounds their memory.
const MOST_FILES_KEPT: usize = 10_000;
/// Many repositories have config by the same names. To try each of them would take longer than a scan.
const MOST_CANDIDATES: usize = 8;

pub struct Analyser {
    pub(super) folders: Folders,
    pub(super) catalog: Catalog,
    pub(super) of_machine: Vec<Policy>,
    /// These select, and have no say in what is trusted.
    queries: Vec<Policy>,
    /// The one that was last of use comes first.
    recent: Mutex<VecDeque<Arc<Kept>>>,
    /// By a hash of the whole description, so that each is in memory once.
    described: Mutex<HashMap<String, Arc<Described>>>,
}

struct Kept {
    key: String,
    lookups: Lookups,
    analysis: Arc<Analysis>,
}

pub struct Analysis {
    pub manifest: Manifest,
    pub profiles: Vec<Profile>,
    pub malware: Vec<Malware>,
    pub against_machine: Vec<Violation>,
    /// These two are of the machine's policies and the queries alike.
    pub violations: Arc<[Violation]>,
    pub items: Arc<[Arc<Described>]>,
}

/// An item, with all that is said of it.
#[derive(Serialize)]
pub struct Described {
    #[serde(flatten)]
    pub item: Item,
    pub packages: Vec<Package>,
    /// The most severe first.
    pub findings: Vec<Finding>,
    pub violations: Vec<Violation>,
}

impl Described {
    pub fn runs_unasked(&self) -> bool {
        self.item.kind.runs_something() && self.item.when != When::OnUse && !self.item.shipped
    }

    pub fn is_alarming(&self) -> bool {
        !self.violations.is_empty() || self.findings.iter().any(|it| it.severity == Severity::High)
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Analyser {
    pub fn new(folders: Folders, catalog: Catalog, queries: Vec<Policy>) -> Result<Self> {
        // A damaged index is one error, and not one for each repository.
        advisories::Index::open(&folders)?;
        Ok(Self {
            of_machine: policy::of_machine(&folders, &catalog)?,
            folders,
            catalog,
            queries,
            recent: Mutex::default(),
            described: Mutex::default(),
        })
    }

    pub(super) fn of_commit(&self, tracked: &Tracked) -> Result<Arc<Analysis>> {
        self.analyse(&Tree::survey(tracked)?, &Start::default(), Some(tracked))
    }

    pub(super) fn of_disk(&self, tree: &Tree<'_>, start: &Start) -> Result<Arc<Analysis>> {
        self.analyse(tree, start, None)
    }

    fn analyse(
        &self,
        tree: &Tree<'_>,
        start: &Start,
        tracked: Option<&Tracked>,
    ) -> Result<Arc<Analysis>> {
        let (mut inventory, key, lookups) = match graph::scan_or_recall(
            tree,
            &self.catalog,
            start,
            |key| self.recall(key, tree),
        )? {
            Recalled::Known(analysis) => return Ok(analysis),
            Recalled::Scanned(inventory, key, lookups) => (*inventory, key, lookups),
        };
        if let Some(tracked) = tracked {
            graph::require_known_checkout(tracked, &inventory, &self.catalog)?;
        }
        advisories::annotate(&mut inventory, &self.folders)?;
        let analysis = Arc::new(self.judge(inventory));
        let mut recent = lock(&self.recent);
        recent.push_front(Arc::new(Kept {
            key,
            lookups,
            analysis: Arc::clone(&analysis),
        }));
        let mut files = 0;
        recent.retain(|it| {
            let has_room = files < MOST_FILES_KEPT;
            files += 10 + it.analysis.manifest.files.len();
            has_room
        });
        Ok(analysis)
    }

    fn recall(&self, key: &str, tree: &Tree<'_>) -> Option<Arc<Analysis>> {
        let candidates: Vec<Arc<Kept>> = lock(&self.recent)
            .iter()
            .filter(|it| it.key == key)
            .take(MOST_CANDIDATES)
            .cloned()
            .collect();
        let found = candidates
            .into_iter()
            .find(|it| tree.answers_alike(&it.lookups))?;
        let mut recent = lock(&self.recent);
        recent.retain(|it| !Arc::ptr_eq(it, &found));
        recent.push_front(Arc::clone(&found));
        Some(Arc::clone(&found.analysis))
    }

    fn judge(&self, inventory: Inventory) -> Analysis {
        let open_violations = |policies: &[Policy]| {
            let mut all = policy::judge(policies, &inventory, policy::today());
            all.retain(|it| !it.is_excused());
            all
        };
        let against_machine = open_violations(&self.of_machine);
        let violations = [against_machine.clone(), open_violations(&self.queries)].concat();
        let manifest = Manifest::new(&inventory);
        let mut findings = vec![Vec::new(); manifest.items.len()];
        let owners = Owners::new(&inventory.items);
        for finding in &manifest.findings {
            for place in owners.of_message(&finding.file, finding.line, &finding.message) {
                findings[place].push(finding.clone());
            }
        }
        let mut by_item = vec![Vec::new(); manifest.items.len()];
        for violation in &violations {
            for place in violation.items.iter().copied() {
                by_item[place].push(violation.clone());
            }
        }
        let mut items = Vec::new();
        for (place, (findings, violations)) in findings.into_iter().zip(by_item).enumerate() {
            items.push(
                self.share(Described {
                    item: manifest.items[place].clone(),
                    packages: inventory.items[place]
                        .packages
                        .iter()
                        .filter(|it| it.is_from_a_registry())
                        .cloned()
                        .collect(),
                    findings,
                    violations,
                }),
            );
        }
        Analysis {
            profiles: manifest::profiles(&inventory, &manifest),
            manifest,
            malware: inventory.malware,
            against_machine,
            violations: violations.into(),
            items: items.into(),
        }
    }

    fn share(&self, described: Described) -> Arc<Described> {
        let hash = tree::sha256(&serde_json::to_vec(&described).unwrap_or_default());
        Arc::clone(
            lock(&self.described)
                .entry(hash)
                .or_insert_with(|| Arc::new(described)),
        )
    }
}
