//! Sharing long jobs among rayon's threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use organism_base::Result;

/// Does every job, each thread taking the next as it comes free, and gives the results in order.
///
/// Jobs are begun in order and none after a failure, so the error is always the first job's that
/// fails, whatever the number of threads.
pub fn in_order<J: Sync, R: Send>(
    jobs: &[J],
    work: impl Fn(&J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    with_state(jobs, || Ok(()), |(), job| work(job))
}

/// The same, with something that each thread makes once and keeps.
pub fn with_state<J: Sync, S, R: Send>(
    jobs: &[J],
    make: impl Fn() -> Result<S> + Sync,
    work: impl Fn(&mut S, &J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let by_thread = rayon::broadcast(|_| {
        let (mut state, mut done) = (make()?, Vec::new());
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(at) else { return Ok(done) };
            let result = work(&mut state, job);
            if result.is_err() {
                next.store(jobs.len(), Ordering::Relaxed);
            }
            done.push((at, result));
        }
    });
    let mut done: Vec<_> =
        by_thread.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}
