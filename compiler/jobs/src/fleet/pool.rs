//! Work on several threads, with its results in order.

use std::sync::{Mutex, mpsc};

use crate::Failure;

/// Does `work` for each item on so many threads, and gives `take` the results in the items' order until it fails.
///
/// At most three results for each thread are being made or waiting, however slow one item or `take` is.
pub fn in_order<I: Send, T: Send>(
    items: impl Iterator<Item = I> + Send,
    threads: usize,
    work: impl Fn(I) -> T + Sync,
    mut take: impl FnMut(T) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (items, work) = (&Mutex::new(items), &work);
    std::thread::scope(|scope| {
        let (queue, places) = mpsc::sync_channel(3 * threads.max(1) - 1);
        for queue in vec![queue; threads.max(1)] {
            let worker = move || {
                // The place of a result is queued while the items are held, so the queue is in their order.
                while let Ok(mut items) = items.lock()
                    && let Some(item) = items.next()
                    && let (result, place) = mpsc::sync_channel(1)
                    && queue.send(place).is_ok()
                {
                    drop(items);
                    _ = result.send(work(item));
                }
            };
            // Compiling a policy recurses as deeply here as on the main thread.
            let spawned = std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, worker);
            spawned.map_err(|error| Failure::Input(format!("cannot start {threads} threads: {error}")))?;
        }
        places.into_iter().try_for_each(|place| take(place.recv().map_err(|_| Failure::Check)?))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn results_come_in_order_and_few_wait() {
        let (started, mut taken) = (AtomicUsize::new(0), 0);
        let work = |item: usize| {
            started.fetch_add(1, SeqCst);
            item
        };
        let outcome = in_order(0..1000, 4, work, |item| {
            std::thread::yield_now();
            assert!(item == taken && started.load(SeqCst) <= taken + 12);
            taken += 1;
            if taken == 500 { Err(Failure::Closed) } else { Ok(()) }
        });
        assert!(matches!(outcome, Err(Failure::Closed)) && started.into_inner() <= 512);
    }
}
