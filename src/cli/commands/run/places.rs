//! Works out which checkouts a launch needs checked, from the folders and flags of the agent's command.

use std::path::{Path, PathBuf};

use super::holding;
use crate::cli::gate::Outcome;
use crate::cli::inspect::Inspector;
use crate::cli::inspection::Inspection;
use crate::cli::options::Target;
use crate::error::Result;
use crate::launch::call::AgentCommand;
use crate::launch::call::AgentFlag;
use crate::launch::call::home::own_home;
use crate::platform;
use crate::setup::programs;
use crate::tree::checkout::Checkout;

/// A folder from which the agent will load config.
pub struct WorkingFolder {
    pub target: Target,
    pub inspector: Inspector,
}

/// A folder that has passed the gate, or that a view will make safe.
pub struct Admitted {
    pub place: WorkingFolder,
    pub inspection: Inspection,
    pub outcome: Outcome,
    pub start: holding::Start,
}

pub struct Places {
    pub checked: Vec<WorkingFolder>,
    /// The user's home folder, if the agent works there. It holds their own config, and is no repository.
    pub home: Option<PathBuf>,
    /// Files that flags name, and that lie in no checkout.
    pub outside: Vec<PathBuf>,
}

pub fn find(call: &AgentCommand<'_>, all: bool) -> Result<Places> {
    let mut targets = Targets::default();
    let mut home = None;
    for folder in &call.folders {
        match own_home(folder) {
            Some(found) => home = Some(found),
            None => targets.add(folder)?,
        }
    }
    let mut outside = Vec::new();
    for flag in &call.flags {
        if !targets.add_flag(flag)? && !outside.contains(&flag.path) {
            outside.push(flag.path.clone());
        }
    }
    let only_agent = agent_at_hand(call);
    let mut checked = Vec::new();
    for (_, target) in targets.0 {
        let target = Target {
            all,
            only_agent: only_agent.clone(),
            ..target
        };
        let mut inspector = Inspector::open(&target)?;
        inspector.last_scan = Some(Default::default());
        checked.push(WorkingFolder { target, inspector });
    }
    Ok(Places {
        checked,
        home,
        outside,
    })
}

/// Where it is not certain what the program loads, there is none, and everything is asked about.
pub fn agent_at_hand(call: &AgentCommand<'_>) -> Option<String> {
    call.agent.filter(|_| call.is_direct)?.id_if_attributed()
}

/// A call such as `claude --version` checks no folder, but the current one must still not supply the
/// program. The home folder and those above it are where programs are installed.
pub fn unchecked_current_folder() -> Option<PathBuf> {
    let here = platform::real_path(Path::new(".")).ok()?;
    let holds_home = platform::real_home().is_some_and(|home| home.starts_with(&here));
    (!holds_home).then_some(here)
}

#[derive(Default)]
struct Targets(Vec<(Checkout, Target)>);

impl Targets {
    fn add(&mut self, folder: &Path) -> Result<()> {
        let checkout = Checkout::find(folder)?;
        let is_same =
            |other: &Checkout| (&other.root, &other.start) == (&checkout.root, &checkout.start);
        if !self.0.iter().any(|(other, _)| is_same(other)) {
            self.0.push((checkout, Target::at(folder.to_owned())));
        }
        Ok(())
    }

    /// Gives the flag to each checkout that holds its path or a link on the way. Says whether there is any.
    fn add_flag(&mut self, flag: &AgentFlag) -> Result<bool> {
        let mut is_checked = false;
        for place in flag.places() {
            if self.holding(&place).is_none()
                && let Some(root) = root_to_check(&place)
            {
                self.add(&root)?;
            }
            if let Some(target) = self.holding(&place) {
                if !target.agent_flags.contains(flag) {
                    target.agent_flags.push(flag.clone());
                }
                is_checked = true;
            }
        }
        Ok(is_checked)
    }

    fn holding(&mut self, place: &Path) -> Option<&mut Target> {
        let found = self
            .0
            .iter_mut()
            .find(|(checkout, _)| place.starts_with(&checkout.root));
        found.map(|(_, target)| target)
    }
}

/// The checkout around a path. A folder in none, such as an unpacked plugin, is checked by itself.
fn root_to_check(place: &Path) -> Option<PathBuf> {
    if !place.symlink_metadata().ok()?.is_dir() {
        let root = programs::root_around(place.parent()?)?;
        return place.starts_with(&root).then_some(root);
    }
    let root = Checkout::find(place).ok()?.root;
    (place.starts_with(&root) && own_home(&root).is_none()).then_some(root)
}
