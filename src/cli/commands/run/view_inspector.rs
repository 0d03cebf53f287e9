//! Lends a view the scan and the decision of an ordinary check.

use super::places::Admitted;
use crate::cli::inspect::Inspector;
use crate::cli::inspection::Inspection;
use crate::detect::Catalog;
use crate::detect::main_checkout::MainFiles;
use crate::error::Result;
use crate::graph::Inventory;
use crate::launch::{Assessment, Inspect};
use crate::store::{Record, Store};
use crate::tree::checkout::Checkout;
use crate::tree::{Searched, Source, Tree};
use crate::trust::Subject;

/// Scans as the agent opens the view, and judges by the decisions on the user's own checkout.
pub struct ViewInspector<'a> {
    pub scanning: &'a Inspector,
    pub real: &'a Admitted,
}

impl Inspect for ViewInspector<'_> {
    fn checkout(&self) -> &Checkout {
        &self.scanning.checkout
    }

    fn searched(&self) -> &Searched {
        &self.scanning.searched
    }

    fn catalog(&self) -> Result<&Catalog> {
        self.scanning.catalog()
    }

    fn scan(&self, source: &dyn Source, main_files: &MainFiles) -> Result<Inventory> {
        self.scanning
            .scan(&Tree::survey(source)?, &self.scanning.start(main_files)?)
    }

    fn assess(&self, inventory: Inventory) -> Result<Assessment> {
        let Inspection { scan, verdict, .. } = self.real.place.inspector.inspect_other(
            inventory,
            Subject::View,
            self.real.inspection.scan.reviews.clone(),
        )?;
        let against_policy = scan.violations.iter().filter(|it| it.refuses());
        Ok(Assessment {
            files_against_policy: against_policy.map(|it| it.file.clone()).collect(),
            inventory: scan.inventory,
            judged: verdict.judged,
        })
    }

    fn decisions(&self) -> (&Store, &Record) {
        (
            &self.real.place.inspector.store,
            &self.real.inspection.record,
        )
    }
}
