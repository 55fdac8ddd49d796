//! How a job runs: its threads, and who hears of its progress and may cancel it.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// Waking a second thread pays only for more work than this, in nanoseconds.
const WORTH_SHARING: usize = 150_000;
/// Nobody misses Ctrl-C for fewer nanoseconds than this.
const WORTH_WATCHING: usize = 100_000_000;
/// How long a waiting thread goes without asking the observer.
const PAUSE: Duration = Duration::from_millis(20);

/// How far a job has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// What is being done, such as `"selecting"`.
    pub stage: &'static str,
    /// The steps of this stage that are finished.
    pub done: usize,
    /// All the steps of this stage, where that is known.
    pub total: Option<usize>,
}

/// Hears progress and may cancel. Any closure with the signature of [`Observer::observe`] is one.
pub trait Observer: Sync {
    /// Called often, and only on the thread that made the [`Context`].
    /// `Break` ends the job with [`Error::Cancelled`].
    fn observe(&self, progress: Progress) -> ControlFlow<()>;
}

impl<F: Fn(Progress) -> ControlFlow<()> + Sync> Observer for F {
    fn observe(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// The threads and the observer of a job. Results never depend on the number of threads.
///
/// The default uses every core, or `OMP_NUM_THREADS` of them, and has no observer.
pub struct Context<'a> {
    threads: usize,
    observer: Option<&'a dyn Observer>,
    owner: ThreadId,
    progress: Mutex<Progress>,
    cancelled: AtomicBool,
    /// Set while the threads are at work, so that a loop within a loop stays on its thread.
    sharing: AtomicBool,
}

impl Default for Context<'_> {
    fn default() -> Self {
        let limit = std::env::var("OMP_NUM_THREADS").ok().and_then(|text| text.parse().ok());
        Self {
            threads: limit.filter(|&limit| limit > 0).unwrap_or(usize::MAX).min(cores()),
            observer: None,
            owner: thread::current().id(),
            progress: Mutex::default(),
            cancelled: AtomicBool::new(false),
            sharing: AtomicBool::new(false),
        }
    }
}

impl<'a> Context<'a> {
    /// Uses this many threads, the caller's included, but no more than there are cores.
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: threads.clamp(1, cores()), ..self }
    }

    /// Tells `observer` of the job's progress.
    pub fn with_observer(self, observer: &'a dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// Records progress, then does as [`Context::check`].
    pub(crate) fn report(
        &self,
        stage: &'static str,
        done: usize,
        total: Option<usize>,
    ) -> Result<()> {
        *lock(&self.progress) = Progress { stage, done, total };
        self.check()
    }

    /// Fails if the job is cancelled. Long loops call this several times a second, on any thread.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(observer) = self.observer
            && !self.cancelled.load(Relaxed)
            && thread::current().id() == self.owner
        {
            let progress = *lock(&self.progress);
            self.cancelled.store(observer.observe(progress).is_break(), Relaxed);
        }
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Runs `run` on every task, with one scratch value from `scratch` for each thread.
    ///
    /// `work` is a rough total in nanoseconds: a small job stays on the calling thread.
    /// Tasks should take from ten microseconds to a tenth of a second. If several fail, the
    /// error is that of the first in order.
    pub(crate) fn for_each<T, S>(
        &self,
        work: usize,
        tasks: impl Iterator<Item = T> + Send,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let tasks = Mutex::new(tasks.enumerate());
        let failure: Mutex<Option<(usize, Error)>> = Mutex::new(None);
        self.share(work, &|| {
            let mut scratch = scratch();
            while lock(&failure).is_none() {
                let Some((index, task)) = lock(&tasks).next() else { break };
                if let Err(error) = self.check().and_then(|()| run(&mut scratch, task)) {
                    let mut failure = lock(&failure);
                    if failure.as_ref().is_none_or(|(first, _)| index < *first) {
                        *failure = Some((index, error));
                    }
                }
            }
        });
        lock(&failure).take().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// As [`Context::for_each`], returning the results in the order of the tasks.
    pub(crate) fn map<T, S, R: Send>(
        &self,
        work: usize,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results: Vec<Option<R>> = (0..tasks.len()).map(|_| None).collect();
        self.for_each(work, tasks.zip(&mut results), scratch, |scratch, (task, slot)| {
            *slot = Some(run(scratch, task)?);
            Ok(())
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    /// Maps many small items, each of about `cost` nanoseconds, in chunks of a sensible size.
    pub(crate) fn map_each<T: Sync, S, R: Send>(
        &self,
        cost: usize,
        items: &[T],
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let chunks = items.chunks((WORTH_SHARING / 2 / cost.max(1)).max(1));
        let results =
            self.map(cost.saturating_mul(items.len()), chunks, scratch, |scratch, chunk| {
                let mut results = Vec::with_capacity(chunk.len());
                for item in chunk {
                    results.push(run(scratch, item)?);
                }
                Ok(results)
            })?;
        Ok(concat(results))
    }

    /// Runs a call that cannot check for itself, of about `work` nanoseconds. A long one gets a
    /// thread of its own, which a cancelled job leaves behind to finish.
    pub(crate) fn wait_for<R: Send + 'static>(
        &self,
        work: usize,
        call: impl Fn() -> R + Send + Sync + 'static,
    ) -> Result<R> {
        let (call, (sender, outcome)) = (Arc::new(call), mpsc::channel());
        let shared = Arc::clone(&call);
        if work > WORTH_WATCHING {
            let _seen_as_a_hang_up =
                thread::Builder::new().spawn(move || sender.send(shared()).is_ok());
            loop {
                match outcome.recv_timeout(PAUSE) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Timeout) => self.check()?,
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
        }
        Ok(call())
    }

    /// Runs `drain` on the calling thread and, if the work is worth it, on the others too.
    fn share(&self, work: usize, drain: &(dyn Fn() + Sync)) {
        if self.threads == 1 || work < WORTH_SHARING || self.sharing.swap(true, Relaxed) {
            return drain();
        }
        match pool(self.threads - 1) {
            None => drain(),
            Some(pool) => pool.in_place_scope(|scope| {
                let (running, finished) = mpsc::channel::<()>();
                for running in std::iter::repeat_n(running, self.threads - 1) {
                    scope.spawn(move |_| {
                        drain();
                        drop(running);
                    });
                }
                drain();
                // Only this thread may ask the observer, so it keeps asking while it waits.
                while finished.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                    let _seen_by_the_workers = self.check();
                }
            }),
        }
        self.sharing.store(false, Relaxed);
    }
}

/// Joins the results of chunks with one allocation.
pub(crate) fn concat<T>(chunks: Vec<Vec<T>>) -> Vec<T> {
    let mut all = Vec::with_capacity(chunks.iter().map(Vec::len).sum());
    chunks.into_iter().for_each(|chunk| all.extend(chunk));
    all
}

/// Locks a mutex whose value stays valid even if another thread panicked.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}

/// The calling thread's helpers, or `None` if the system refuses more threads.
///
/// A forked child inherits a pool without its threads, so the pool is keyed by process, and it is
/// thread-local so that no lock can be held across a fork.
fn pool(helpers: usize) -> Option<Rc<ThreadPool>> {
    thread_local! {
        static POOL: RefCell<Option<(u32, Rc<ThreadPool>)>> = const { RefCell::new(None) };
    }
    POOL.with_borrow_mut(|slot| {
        let process = std::process::id();
        std::mem::forget(slot.take_if(|(owner, _)| *owner != process));
        if slot.as_ref().is_none_or(|(_, pool)| pool.current_num_threads() < helpers) {
            let pool = ThreadPoolBuilder::new().num_threads(helpers).build().ok()?;
            *slot = Some((process, Rc::new(pool)));
        }
        slot.as_ref().map(|(_, pool)| Rc::clone(pool))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_tasks() {
        let items: Vec<usize> = (0..10_000).collect();
        let doubled = Context::default().map_each(1_000, &items, || (), |(), i| Ok(2 * i)).unwrap();
        assert!(doubled.into_iter().eq((0..20_000).step_by(2)));
    }

    #[test]
    fn the_first_failure_in_order_is_reported() {
        let result = Context::default().for_each(
            usize::MAX,
            0..100,
            || (),
            |(), task| {
                if task < 7 { Ok(()) } else { Err(Error::Invalid(task.to_string())) }
            },
        );
        assert_eq!(result.unwrap_err().to_string(), "7");
    }

    #[test]
    fn an_observer_cancels_the_wait_for_a_long_call() {
        assert_eq!(Context::default().wait_for(usize::MAX, || 7).unwrap(), 7);
        let stop = |_| ControlFlow::Break(());
        let context = Context::default().with_observer(&stop);
        let result = context.wait_for(usize::MAX, || thread::sleep(Duration::from_secs(60)));
        assert!(matches!(result, Err(Error::Cancelled)));
    }

    #[test]
    fn an_observer_cancels_a_loop() {
        let stop = |_| ControlFlow::Break(());
        let context = Context::default().with_observer(&stop);
        let result = context.for_each(usize::MAX, 0u64.., || (), |(), _| Ok(()));
        assert!(matches!(result, Err(Error::Cancelled)));
    }
}
