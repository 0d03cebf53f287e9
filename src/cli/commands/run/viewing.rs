//! A launch with a view: chooses the way, has the view made and checked, and runs the agent in it.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use serde_json::json;

use super::places::{self, Admitted, WorkingFolder};
use super::redirect::Redirection;
use super::view_inspector::ViewInspector;
use super::{summary, surroundings};
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::gate::Outcome;
use crate::cli::inspection::Inspection;
use crate::cli::verdict;
use crate::error::{Error, Result};
use crate::graph::Inventory;
use crate::launch::call::AgentCommand;
use crate::launch::{self, Inspect, Losses, Notice, Protection, View, Way};
use crate::platform::launch::{Ending, Launch};
use crate::report::view::Summary;
use crate::report::{self, Line, Tone, words};
use crate::trust::Subject;
use crate::trust::{ItemState, Status};

#[derive(clap::Args)]
pub struct Options {
    /// Start the agent with only what is trusted, and ask nothing
    #[arg(long)]
    pub safe: bool,
    /// With --safe, work in a scratch copy even where private mounts are available
    #[arg(long, requires = "safe")]
    copy: bool,
    /// With --safe, open this commit in a scratch copy, such as a fetched pull request
    #[arg(long, requires = "safe", value_name = "REVISION")]
    pub rev: Option<String>,
    /// Keep the agent from writing its config or your approvals. It is no sandbox
    #[arg(long, conflicts_with_all = ["copy", "rev"])]
    seal: bool,
}

impl Options {
    pub fn is_asked_for(&self) -> bool {
        self.safe || self.seal
    }
}

pub enum Ended {
    NotStarted(Exit),
    CannotStart(io::Error),
    ByItself(Ending),
    /// It had to be stopped, or its view could not be ended.
    Badly(Exit),
}

impl From<io::Result<Ending>> for Ended {
    fn from(result: io::Result<Ending>) -> Self {
        result.map_or_else(Self::CannotStart, Self::ByItself)
    }
}

/// A view that a launch needs.
pub struct Request<'a> {
    /// Each way in which the agent opens the checkout. There is at least one.
    places: Vec<&'a Admitted>,
    /// All that it opens, in any checkout.
    admitted: &'a [Admitted],
    options: &'a Options,
    call: &'a AgentCommand<'a>,
}

/// A view in which everything is trusted.
struct Ready<'a> {
    inspectors: Vec<ViewInspector<'a>>,
    /// One for each of those.
    scans: Vec<Inventory>,
    /// What the view was made from: the user's checkout, a copy, or both.
    before: Vec<&'a Inspection>,
    /// Why it is a copy, on a machine that allows mounts.
    reason: Option<&'a str>,
}

fn no_view(problem: &str, remedy: &str) -> Error {
    Error::new(format!("no view can be made: {problem}"), remedy)
}

fn cannot_seal(cause: &Error) -> Error {
    no_view(
        &format!("--seal needs private mounts: {}", cause.problem),
        "`trustcheck doctor` tells more. Without --seal, the agent can write its config.",
    )
}

fn root(admitted: &Admitted) -> &Path {
    &admitted.place.inspector.checkout.root
}

impl<'a> Request<'a> {
    /// Nothing if the agent can start plainly.
    pub fn new(
        admitted: &'a [Admitted],
        options: &'a Options,
        call: &'a AgentCommand<'a>,
    ) -> Result<Option<Self>> {
        let needs_view = |it: &&Admitted| {
            it.outcome != Outcome::Passed && !it.inspection.verdict.status.passes()
        };
        let is_asked_for =
            options.is_asked_for() || admitted.iter().any(|it| it.outcome != Outcome::Passed);
        let chosen = admitted
            .iter()
            .filter(|_| options.rev.is_none())
            .find(needs_view)
            .or(admitted.first());
        let Some(chosen) = chosen.filter(|_| is_asked_for) else {
            return Ok(None);
        };
        let is_elsewhere = |it: &&Admitted| root(it) != root(chosen);
        if let Some(other) = admitted
            .iter()
            .filter(is_elsewhere)
            .find(|it| needs_view(it) || options.seal)
        {
            let problem = format!(
                "a view is of one checkout, and the agent also opens {}",
                words::folder(root(other))
            );
            return Err(no_view(&problem, "Start it without that folder."));
        }
        if call.is_editor {
            let problem = "an editor opens its window outside the command that starts it";
            return Err(no_view(
                problem,
                "Use an agent that runs in the terminal, or remove what you do not trust.",
            ));
        }
        if chosen.inspection.scan.owner.is_some() && needs_view(&chosen) {
            let problem = "this is an agent's own folder, which it reads wherever it starts";
            return Err(no_view(problem, "Decide on it with `trustcheck approve`."));
        }
        let places = admitted.iter().filter(|it| !is_elsewhere(it)).collect();
        Ok(Some(Self {
            places,
            admitted,
            options,
            call,
        }))
    }

    fn is_safe(&self) -> bool {
        self.places.iter().any(|it| it.outcome == Outcome::Safe)
    }

    fn protection(&self) -> Protection {
        if self.options.seal {
            Protection::Sealed
        } else {
            Protection::Open
        }
    }

    /// After an answer, what the user was not asked about or let pass once stays too, as in a plain launch.
    fn accepted(&self) -> HashSet<String> {
        let mut accepted = HashSet::new();
        for Admitted { inspection, .. } in &self.places {
            for (item, state) in inspection
                .scan
                .inventory
                .items
                .iter()
                .zip(&inspection.verdict.judged.states)
            {
                if *state != ItemState::Blocked && !(state.is_undecided() && self.is_safe()) {
                    accepted.insert(item.digest.clone());
                }
            }
        }
        accepted
    }

    fn losses(&self) -> Losses {
        if self.is_safe() {
            Losses::Restore
        } else {
            Losses::Accept
        }
    }

    fn real_inspectors(&self) -> Vec<ViewInspector<'a>> {
        let inspector = |real: &&'a Admitted| ViewInspector {
            scanning: &real.place.inspector,
            real,
        };
        self.places.iter().map(inspector).collect()
    }

    pub fn run(&self, launch: Launch, console: &Console) -> Result<Ended> {
        if self.options.copy || self.options.rev.is_some() {
            return self.run_in_copy(launch, None, console);
        }
        let (first, seals) = (self.places[0], self.options.seal);
        let folders = &first.place.inspector.folders;
        let mut view =
            match View::by_mounts(root(first), folders, self.protection(), self.accepted()) {
                Ok(view) => view,
                Err(error) if seals => return Err(cannot_seal(&error)),
                Err(_) => return self.run_in_copy(launch, None, console),
            };
        let surroundings = if self.is_safe() {
            surroundings::require_trusted(first, self.call)
        } else {
            Ok(())
        };
        match surroundings
            .and_then(|()| self.make_ready(&mut view, self.real_inspectors(), &first.inspection))
        {
            Ok(ready) => self.run_in(view, &ready, launch, console),
            Err(error) => {
                view.discard()?;
                if seals {
                    return Err(cannot_seal(&error));
                }
                self.run_in_copy(launch, Some(&error.problem), console)
            }
        }
    }

    fn make_ready<'r>(
        &self,
        view: &mut View,
        inspectors: Vec<ViewInspector<'r>>,
        before: &'r Inspection,
    ) -> Result<Ready<'r>> {
        view.present(
            &before.scan.inventory,
            &before.verdict.judged,
            self.losses(),
            &inspectors[0],
        )?;
        let mut scans = Vec::new();
        for inspector in &inspectors {
            scans.push(view.settle(inspector)?.inventory);
        }
        Ok(Ready {
            inspectors,
            scans,
            before: vec![before],
            reason: None,
        })
    }

    fn run_in_copy(
        &self,
        mut launch: Launch,
        reason: Option<&str>,
        console: &Console,
    ) -> Result<Ended> {
        let (first, revision) = (self.places[0], self.options.rev.as_deref());
        let inspector = &first.place.inspector;
        let real = &self.real_inspectors()[0];
        let mut view = View::by_copy(
            real,
            &first.inspection.scan.inventory,
            revision,
            &inspector.folders,
            self.accepted(),
        )?;
        let copy = &view.root();
        let redirection = Redirection {
            real: root(first),
            copy,
            call: self.call,
        };
        launch.words = redirection.words(&launch.words);
        let opened = redirection
            .enter()
            .and_then(|()| self.places_in_copy(&launch, copy));
        let inspected = opened.and_then(|places| {
            let scanning = &places[0].inspector;
            let before = inspector.inspect_other(
                scanning.scan_disk()?,
                Subject::View,
                first.inspection.scan.reviews.clone(),
            )?;
            Ok((places, before))
        });
        let (places, in_copy) = match inspected {
            Ok(inspected) => inspected,
            Err(error) => return view.discard().and(Err(error)),
        };
        if in_copy.verdict.status == Status::AgainstPolicy {
            verdict::print_against_policy(inspector, &in_copy, console);
            return view.discard().map(|()| Ended::NotStarted(Exit::Refused));
        }
        let inspectors = places.iter().map(|it| ViewInspector {
            scanning: &it.inspector,
            real: first,
        });
        match self.make_ready(&mut view, inspectors.collect(), &in_copy) {
            Ok(mut ready) => {
                // The copy never had some of what the checkout has, and that is left out too.
                ready
                    .before
                    .extend(revision.is_none().then_some(&first.inspection));
                self.run_in(view, &Ready { reason, ..ready }, launch, console)
            }
            Err(error) => view.discard().and(Err(error)),
        }
    }

    /// Reads the command again as it will now be run. There is at least one place.
    fn places_in_copy(&self, launch: &Launch, copy: &Path) -> Result<Vec<WorkingFolder>> {
        let first = &self.places[0].place;
        let call = AgentCommand::read(&launch.words, first.inspector.catalog()?);
        let mut places = places::find(&call, first.target.all)?.checked;
        let is_allowed = |found: &Path| {
            found == copy
                || found != root(self.places[0]) && self.admitted.iter().any(|it| root(it) == found)
        };
        let all_allowed = places
            .iter()
            .all(|it| is_allowed(&it.inspector.checkout.root));
        places.retain(|it| it.inspector.checkout.root == copy);
        if places.is_empty() || !all_allowed {
            let problem = "the agent's arguments lead out of the scratch copy";
            return Err(no_view(
                problem,
                "Start it inside the checkout, and write its paths as relative ones.",
            ));
        }
        Ok(places)
    }

    fn run_in(
        &self,
        mut view: View,
        ready: &Ready<'_>,
        mut launch: Launch,
        console: &Console,
    ) -> Result<Ended> {
        launch.setting = match view.hand_over() {
            Ok(setting) => setting,
            Err(error) => return view.discard().and(Err(error)),
        };
        if view.way() == Way::Mounts {
            surroundings::mention_config_above(self.places[0], self.call, console);
        }
        let differences = summary::differences(&ready.before, &ready.scans[0]);
        let summary = Summary {
            way: view.way(),
            protection: self.protection(),
            folder: &view.root(),
            revision: self.options.rev.as_deref(),
            reason: ready.reason,
            left_out: differences.left_out,
            as_last_trusted: differences.as_last_trusted,
            missing: differences.missing,
        };
        if console.is_json() {
            console.json(&summary.json());
        } else {
            console.print([summary.line()]);
        }
        let inspectors = ready.inspectors.iter().map(|it| it as &dyn Inspect);
        let scans: Vec<_> = inspectors.zip(&ready.scans).collect();
        let ended =
            match launch::run_watched(&launch, &mut view, &scans, &|notice| tell(&notice, console))
            {
                Ok(Some(ending)) => Ended::ByItself(ending),
                Ok(None) => Ended::Badly(Exit::NeedsReview),
                Err(cause) => Ended::CannotStart(cause),
            };
        let _ = std::env::set_current_dir(&self.call.started_in);
        let closed = view.close(|closed| {
            if console.is_json() {
                console.json(&report::view::closed_json("view-closed", closed));
            } else {
                // Even a quiet launch must say where the work went.
                console.warn(report::view::closed(closed, console.width));
            }
        });
        match closed {
            Ok(()) => Ok(ended),
            Err(error) => {
                console.error(&error);
                Ok(Ended::Badly(Exit::Failure))
            }
        }
    }
}

fn tell(notice: &Notice<'_>, console: &Console) {
    match notice {
        Notice::Mended(files) if console.is_json() => {
            console.json(&json!({"status": "config-appeared", "paths": files}))
        }
        Notice::Mended(files) => {
            let files = words::few(files.iter(), 3);
            console.interrupt(&Line::of(
                Tone::Warn,
                &format!("trustcheck: new config appeared, and is kept from the agent: {files}"),
            ));
        }
        Notice::Stopped(error) => console.error(&Error::new(
            format!(
                "the agent was stopped, since its view could not be kept trusted: {}",
                error.problem
            ),
            &error.remedy,
        )),
    }
}
