//! Events that were found monitor by monitor, until their turn among those of the stepper.

use adp_embedded::Time;
use adp_embedded::monitor::Change;

use crate::event::{Cause, Events};

/// With fewer frames than this for each event, counting sorts faster than comparing.
const FRAMES_PER_EVENT: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Found {
    frame: u32,
    monitor: u32,
    change: Change,
    /// Its causes are from here to the next one's.
    causes: usize,
}

#[derive(Debug, Default)]
pub(super) struct Pending {
    found: Vec<Found>,
    causes: Vec<Cause>,
    /// Indices into `found`, by frame and then as they were found.
    order: Vec<usize>,
    /// How many of them have been given out.
    given: usize,
    /// By frame, while sorting: the next place in `order`.
    places: Vec<usize>,
}

impl Pending {
    /// Readies it for a new segment.
    pub fn clear(&mut self) {
        self.found.clear();
        self.causes.clear();
        self.order.clear();
        self.given = 0;
    }

    /// Adds an event. Monitors must come in their order.
    #[inline(always)]
    pub fn push(&mut self, frame: usize, monitor: u32, change: Change) {
        self.found.push(Found { frame: frame as u32, monitor, change, causes: self.causes.len() });
    }

    /// Adds a cause to the last event.
    #[inline(always)]
    pub fn push_cause(&mut self, cause: Cause) {
        self.causes.push(cause);
    }

    /// Puts them in order, once all are there.
    pub fn sort(&mut self, frames: usize) {
        let Self { found, order, places, .. } = self;
        order.extend(0..found.len());
        if found.len() * FRAMES_PER_EVENT < frames {
            return order.sort_unstable_by_key(|&index| (found[index].frame, index));
        }
        places.clear();
        places.resize(frames, 0);
        found.iter().for_each(|found| places[found.frame as usize] += 1);
        places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
        for (index, found) in found.iter().enumerate() {
            let place = &mut places[found.frame as usize];
            order[*place] = index;
            *place += 1;
        }
    }

    /// Gives out those that come before a monitor's in a frame.
    #[inline]
    pub fn give(&mut self, (frame, monitor): (usize, u32), times: &[Time], events: &mut Events) {
        for &index in &self.order[self.given..] {
            let found = &self.found[index];
            if (found.frame as usize, found.monitor) >= (frame, monitor) {
                break;
            }
            let end = self.found.get(index + 1).map_or(self.causes.len(), |next| next.causes);
            let causes = self.causes[found.causes..end].iter().copied();
            events.push(times[found.frame as usize], found.monitor, found.change, causes);
            self.given += 1;
        }
    }
}
