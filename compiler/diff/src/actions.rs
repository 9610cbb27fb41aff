//! What has changed in actions: their declarations, their safeguards, and the order in which requests are decided.

use std::collections::{BTreeMap, BTreeSet};

use adp_doc::Words;
use adp_program::canon::Canon;
use adp_program::{Action, Call};
use adp_runtime::report;
use rustc_hash::FxHashMap;

use crate::declarations::by_name;
use crate::facets::change;
use crate::pairing::{Pair, Request, request};
use crate::side::Side;
use crate::witness::{Seeker, Sought};
use crate::{Entry, Kind, Verdict, proof};

/// A request, and the pair whose monitor makes it.
type Claim = (usize, Request);

/// An action with its arguments, in one policy.
struct Used<'a> {
    call: &'a Call,
    /// The pairs that ask for it.
    pairs: BTreeSet<usize>,
    /// Each claim on it, after its place among all claims.
    claims: Vec<(usize, Claim)>,
    callers: BTreeSet<usize>,
}

fn uses<'a>(side: &'a Side, which: usize, pairs: &[Pair]) -> BTreeMap<String, Used<'a>> {
    let paired: FxHashMap<_, _> = pairs.iter().enumerate().map(|(pair, it)| (it.monitors[which], pair)).collect();
    let places: FxHashMap<_, _> =
        side.program.claims.iter().enumerate().map(|(place, claim)| (*claim, place)).collect();
    let mut out = BTreeMap::new();
    for (index, monitor) in side.program.monitors.iter().enumerate().filter(|(_, own)| !own.controls.shadow) {
        for (call, response) in monitor.calls.iter().zip(0..=u16::MAX) {
            let fresh = || Used { call, pairs: BTreeSet::new(), claims: Vec::new(), callers: BTreeSet::new() };
            let used = out.entry(side.program.call_text(call)).or_insert_with(fresh);
            let (pair, place) = (paired.get(&index).copied(), places.get(&(index as u32, response)).copied());
            used.callers.insert(index);
            used.pairs.extend(pair);
            used.claims.extend(place.zip(pair).map(|(place, pair)| (place, (pair, request(&side.program, call)))));
        }
    }
    out
}

/// Whether the requests for some calls that both policies make are decided in another order. Between those for one
/// call, that matters only with a cooldown: the one that waits may be withdrawn.
fn is_reordered(sides: &[Side; 2], uses: &[BTreeMap<String, Used>; 2], names: &[&str]) -> bool {
    let claims = uses.each_ref().map(|all| {
        let mut claims: Vec<_> = names.iter().filter_map(|name| all.get(*name)).flat_map(|used| &used.claims).collect();
        claims.sort_unstable();
        claims.into_iter().map(|(_, claim)| claim).collect::<Vec<_>>()
    });
    let has_cooldown = |name: &str| {
        let command = uses[1].get(name).and_then(|used| used.call.command);
        command.is_some_and(|it| sides[1].program.commands[it as usize].safeguards.cooldown > 0)
    };
    let [old, new] = [0, 1].map(|which| {
        let others: BTreeSet<_> = claims[1 - which].iter().collect();
        let mut common: Vec<_> = claims[which].iter().filter(|claim| others.contains(claim)).collect();
        let runs = common.chunk_by_mut(|(_, a), (_, b)| a.2 == b.2);
        runs.filter(|run| !has_cooldown(&run[0].1.2)).for_each(|run| run.sort_unstable());
        common
    });
    old != new
}

fn signature(words: &Words, action: &Action) -> [(&'static str, String); 2] {
    let types: Vec<_> = action.parameters.iter().map(|ty| ty.name(&words.program.enums)).collect();
    [("id", action.id.to_string()), ("parameters", types.join(", "))]
}

/// Whether two calls' conditions are the same, or else their texts.
fn requirements(sides: &[Side; 2], calls: [&Call; 2], canon: &mut Canon) -> Option<[String; 2]> {
    let commands = [0, 1].map(|which| calls[which].command.map(|it| &sides[which].program.commands[it as usize]));
    let nodes = commands.map(|command| command?.safeguards.requires);
    let is_same = match nodes {
        [Some(a), Some(b)] => {
            sides[0].keys.nodes[a as usize] == sides[1].keys.nodes[b as usize]
                || sides[0]
                    .bare()
                    .zip(sides[1].bare())
                    .is_some_and(|(old, new)| proof::are_equal([(old, a), (new, b)], canon))
        }
        [a, b] => a == b,
    };
    let texts = commands.map(|command| command.map(|it| it.requires.clone()).unwrap_or_default());
    let resolved =
        || [0, 1].map(|which| nodes[which].map(|it| sides[which].words.resolved(None, it)).unwrap_or_default());
    (!is_same).then(|| if texts[0] == texts[1] { resolved() } else { texts })
}

/// `monitors` has the verdict on each of the new policy's.
pub(crate) fn compare(
    sides: &[Side; 2],
    pairs: &[Pair],
    monitors: &[Entry],
    canon: &mut Canon,
    seeker: &mut Seeker,
) -> Vec<Entry> {
    let declared =
        sides.each_ref().map(|side| side.program.actions.iter().map(|it| (it.name.clone(), (side, it))).collect());
    let mut entries = by_name(Kind::Action, declared, |(a, old), (b, new)| {
        let parts = signature(&a.words, old).into_iter().zip(signature(&b.words, new));
        parts.filter(|(old, new)| old != new).map(|((label, old), (_, new))| change(label, &old, &new)).collect()
    });
    // An action does nothing until a response asks for it, and then the monitor has changed.
    entries.iter_mut().for_each(|entry| entry.matters = entry.verdict == Verdict::Different);

    let uses = [0, 1].map(|which| uses(&sides[which], which, pairs));
    for (name, new) in &uses[1] {
        let Some(old) = uses[0].get(name) else { continue };
        let mut entry = Entry::new(Kind::Action, name, Verdict::Different);
        match requirements(sides, [old.call, new.call], canon) {
            Some([was, now]) if was == now => entry.changes.push(format!("requires: what {now} reads has changed")),
            Some([was, now]) => entry.changes.push(change("requires", &was, &now)),
            None => {}
        }
        let is_doubtful = !entry.changes.is_empty();
        let parts = Words::SAFEGUARDS
            .into_iter()
            .zip(sides[0].words.safeguards(old.call))
            .zip(sides[1].words.safeguards(new.call));
        let parts = parts.skip(1).filter(|((_, was), now)| was != now);
        entry.changes.extend(parts.map(|((label, was), now)| change(label, &was, &now)));
        let command = new.call.command.map(|it| &sides[1].program.commands[it as usize]);
        let rivals = command.iter().flat_map(|it| &it.conflicts).filter_map(|&other| sides[1].words.command(other));
        for rival in rivals.filter(|rival| rival > name).collect::<BTreeSet<_>>() {
            if is_reordered(sides, &uses, &[name, &rival]) {
                entry.changes.push(format!("its conflicts with {rival} are decided in another order"));
            }
        }
        if command.is_some() && is_reordered(sides, &uses, &[name]) {
            entry.changes.push("the requests that share its cooldown are decided in another order".into());
        }
        if !entry.changes.is_empty() {
            entry.verdict =
                if is_doubtful && entry.changes.len() == 1 { Verdict::Undecided } else { Verdict::Different };
            // With a monitor that has changed too, a witness might show that change instead.
            let mut both = old.pairs.intersection(&new.pairs).map(|&pair| pairs[pair].monitors);
            match both.find(|&[_, new]| monitors[new].verdict == Verdict::Unchanged) {
                Some(caller) => entry.show(seeker.find(caller, &[Sought::Action])),
                None => entry.show(None),
            }
            entries.push(entry);
            continue;
        }
        let kept = new.callers.iter().filter(|&&caller| monitors[caller].verdict == Verdict::Unchanged).count();
        let is_shared = command.is_some_and(|it| it.safeguards.cooldown > 0 || it.safeguards.budget > 0);
        if is_shared && kept > 0 && kept < new.callers.len().max(old.callers.len()) {
            let others = report::counted(kept as u64, "unchanged monitor");
            let note = Some(format!("a monitor that has changed shares its cooldown or budget with {others}"));
            entries.push(Entry { note, ..Entry::new(Kind::Action, name, Verdict::Unchanged) });
        }
    }
    entries
}
