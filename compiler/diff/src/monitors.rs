//! A verdict on each monitor.

use adp_embedded::monitor;

use crate::pairing::{Pair, requests};
use crate::proof::Order;
use crate::side::Side;
use crate::witness::{Seeker, Sought};
use crate::{Entry, Kind, Verdict, facets};

/// The new policy's monitors in its order, and then those that it has lost. `channels` is as [`facets::changes`] takes
/// it, and `rewired` tells of each new channel whether it is read from other cells than before.
pub(crate) fn compare(
    sides: &[Side; 2],
    pairs: &[Pair],
    channels: &[Vec<String>],
    rewired: &[bool],
    seeker: &mut Seeker,
) -> Vec<Entry> {
    let [old, new] = sides.each_ref().map(|side| &side.program.monitors);
    let mut entries: Vec<_> = new.iter().map(|own| Entry::new(Kind::Monitor, &own.name, Verdict::Added)).collect();
    let (mut is_kept, mut searches) = (vec![false; old.len()], Vec::new());
    for &Pair { monitors, order } in pairs {
        let (entry, was) = (&mut entries[monitors[1]], &old[monitors[0]].name);
        let asks_alike = requests(&sides[0].program, monitors[0]) == requests(&sides[1].program, monitors[1]);
        is_kept[monitors[0]] = true;
        entry.was = (*was != entry.name).then(|| was.clone());
        if order == Order::Same && asks_alike {
            entry.verdict = Verdict::Unchanged;
            continue;
        }
        entry.changes = facets::changes(sides, monitors, channels);
        let under = sides[1].words.under(monitor::operands(&new[monitors[1]]));
        let is_rewired = order == Order::Unknown && under.iter().any(|&id| rewired.get(id as usize) == Some(&true));
        let (verdict, goals): (_, &[Sought]) = match order {
            _ if is_rewired => (Verdict::Different, &[]),
            Order::Stricter if asks_alike => (Verdict::Stricter, &[Sought::Gain]),
            Order::Looser if asks_alike => (Verdict::Looser, &[Sought::Loss]),
            Order::Unknown if asks_alike => (Verdict::Undecided, &[Sought::Loss, Sought::Gain]),
            Order::Same => (Verdict::Different, &[Sought::Action]),
            _ => (Verdict::Different, &[Sought::Loss, Sought::Gain, Sought::Action]),
        };
        entry.verdict = verdict;
        entry.note = match order {
            _ if is_rewired => Some("it reads other telemetry than before, so no test can compare the two"),
            Order::Same => Some("its alarms are unchanged"),
            Order::Stricter if !asks_alike => Some("its alarms are stricter"),
            Order::Looser if !asks_alike => Some("its alarms are looser"),
            _ => None,
        }
        .map(str::to_owned);
        searches.extend((!goals.is_empty()).then_some((monitors, goals)));
    }
    // If there are too many to search, those that a reviewer can do least with come first.
    searches.sort_by_key(|([_, new], _)| entries[*new].verdict);
    for (monitors, goals) in searches {
        let entry = &mut entries[monitors[1]];
        entry.show(seeker.find(monitors, goals));
    }
    for (index, entry) in entries.iter_mut().enumerate().filter(|(_, entry)| entry.verdict == Verdict::Added) {
        entry.changes = facets::outline(&sides[1], index);
    }
    entries.extend((0..old.len()).filter(|&index| !is_kept[index]).map(|index| Entry {
        changes: facets::outline(&sides[0], index),
        ..Entry::new(Kind::Monitor, &old[index].name, Verdict::Removed)
    }));
    entries
}
