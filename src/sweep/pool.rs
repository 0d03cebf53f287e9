//! Runs jobs on several threads. One that hangs or panics is reported, and the others go on.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::Error;

/// Each thread may hold a large repository in memory.
const MOST_THREADS: usize = 8;
/// Twice that of a main thread, for which the limits on nesting are made.
const STACK_BYTES: usize = 16 << 20;
/// A pipe among git's files keeps a reader waiting for ever.
const PATIENCE: Duration = Duration::from_secs(60);

pub trait Work<Job>: Send + Sync + 'static {
    type Report: Send + 'static;

    /// It may add further jobs.
    fn perform(&self, job: &Job, further: &mut Vec<Job>) -> Option<Self::Report>;
    fn failed(&self, job: &Job, error: Error) -> Option<Self::Report>;
}

/// A thread's number, the report on its job, and the jobs that this adds.
type Finished<Job, Report> = (usize, Option<Report>, Vec<Job>);

struct Worker<Job> {
    number: usize,
    jobs: Sender<Arc<Job>>,
}

pub fn run<Job: Send + Sync + 'static, W: Work<Job>>(
    work: &Arc<W>,
    mut waiting: Vec<Job>,
    take: &mut dyn FnMut(W::Report),
) {
    let threads = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_THREADS);
    let (finish, finished) = mpsc::channel();
    let mut take = |report: Option<W::Report>| report.into_iter().for_each(&mut *take);
    let (mut idle, mut started) = (Vec::new(), 0);
    // The one that has been busy for longest is first.
    let mut busy: Vec<(Worker<Job>, Arc<Job>, Instant)> = Vec::new();
    loop {
        while busy.len() < threads
            && let Some(job) = waiting.pop().map(Arc::new)
        {
            started += 1;
            match idle
                .pop()
                .map_or_else(|| start(started, work, finish.clone()), Ok)
            {
                Ok(worker) => {
                    let _ = worker.jobs.send(Arc::clone(&job));
                    busy.push((worker, job, Instant::now()));
                }
                Err(error) => take(work.failed(&job, error)),
            }
        }
        let Some((_, _, since)) = busy.first() else {
            return;
        };
        match finished.recv_timeout(PATIENCE.saturating_sub(since.elapsed())) {
            Ok((number, report, further)) => {
                // A thread that was given up on may finish after all.
                if let Some(place) = busy.iter().position(|(worker, ..)| worker.number == number) {
                    idle.push(busy.remove(place).0);
                    waiting.extend(further);
                    take(report);
                }
            }
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                let problem = format!("it was not read within {} seconds", PATIENCE.as_secs());
                take(work.failed(
                    &busy.remove(0).1,
                    Error::new(problem, "Check it by itself."),
                ));
            }
        }
    }
}

/// The thread is never joined, since it may hang. It ends with its worker, or with the process.
fn start<Job: Send + Sync + 'static, W: Work<Job>>(
    number: usize,
    work: &Arc<W>,
    finish: Sender<Finished<Job, W::Report>>,
) -> Result<Worker<Job>, Error> {
    let (work, (jobs, given)) = (Arc::clone(work), mpsc::channel::<Arc<Job>>());
    let serve = move || {
        for job in given {
            let mut further = Vec::new();
            let report = panic::catch_unwind(AssertUnwindSafe(|| work.perform(&job, &mut further)));
            let fault = || {
                Error::new(
                    "trustcheck failed while reading it",
                    "Check it by itself, and report what that prints.",
                )
            };
            let _ = finish.send((
                number,
                report.unwrap_or_else(|_| work.failed(&job, fault())),
                further,
            ));
        }
    };
    match thread::Builder::new().stack_size(STACK_BYTES).spawn(serve) {
        Ok(_) => Ok(Worker { number, jobs }),
        Err(cause) => Err(Error::new(
            format!("cannot start a thread: {cause}"),
            "Sweep again.",
        )),
    }
}
