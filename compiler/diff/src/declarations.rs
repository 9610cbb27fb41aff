//! What has changed in channels, models and assertions.

use std::collections::{BTreeMap, BTreeSet};

use adp_doc::{Words, declaration, fitted, learnt};
use adp_embedded::monitor::{self, Response, Trigger};
use adp_lang::model::Family;
use adp_program::canon::{Canon, Key};
use adp_program::{Call, Program};

use crate::facets::change;
use crate::side::{Side, aligned};
use crate::{Entry, Kind, Verdict, proof};

/// Things that are matched by their names. Those without `changes` are left out.
pub(crate) fn by_name<T>(
    kind: Kind,
    [mut old, new]: [BTreeMap<String, T>; 2],
    mut changes: impl FnMut(T, T) -> Vec<String>,
) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (name, own) in new {
        match old.remove(&name).map(|was| changes(was, own)) {
            None => entries.push(Entry::new(kind, &name, Verdict::Added)),
            Some(changes) if changes.is_empty() => {}
            Some(changes) => entries.push(Entry { changes, ..Entry::new(kind, &name, Verdict::Different) }),
        }
    }
    entries.extend(old.keys().map(|name| Entry::new(kind, name, Verdict::Removed)));
    entries
}

/// By node: whether anything reads it.
fn read_nodes(program: &Program) -> Vec<bool> {
    let mut is_read = vec![false; program.nodes.len()];
    let operands = program.nodes.iter().flat_map(|node| node.operands().iter().copied());
    let requirements = program.commands.iter().filter_map(|command| command.safeguards.requires);
    let all = operands.chain(requirements).chain(program.monitors.iter().flat_map(monitor::operands));
    all.for_each(|node| is_read[node as usize] = true);
    is_read
}

/// The entries, and by new channel what has changed in it. None matters of itself: the monitors that read it do.
pub(crate) fn channels(sides: &[Side; 2], pairs: &[Option<usize>]) -> (Vec<Entry>, Vec<Vec<String>>) {
    let [old, new] = sides.each_ref().map(|side| &side.words.program.channels);
    let (mut entries, mut changes, mut is_new) = (Vec::new(), vec![Vec::new(); new.len()], vec![true; new.len()]);
    let is_read = sides.each_ref().map(|side| read_nodes(&side.program));
    for (index, (was, pair)) in old.iter().zip(pairs).enumerate() {
        let Some(other) = *pair else {
            entries.push(Entry::new(Kind::Channel, &was.name, Verdict::Removed));
            continue;
        };
        let (own, mut texts) = (&new[other], [sides[0].words.channel(index), sides[1].words.channel(other)]);
        [texts[0][2], texts[1][2]] = [was.column().into(), own.column().into()];
        let reading = |which: usize, index: usize| {
            let own = sides[which].words.program.channels[index].reading.as_ref();
            let node = own.map(|it| it.node as usize).or(is_read[which][index].then_some(index));
            node.map(|node| sides[which].keys.nodes[node])
        };
        let readings = reading(0, index).zip(reading(1, other));
        let reads_alike = readings.map(|(old, new)| old == new);
        // A program keeps the reading of only those channels that something reads.
        let is_told = |label: &str| match label {
            "type" | "values" if readings.is_none() && own.raw.is_some() => false,
            "type" => texts[0][1].is_empty() || texts[1][1].is_empty(),
            "calibration" | "valid when" => reads_alike == Some(false),
            _ => true,
        };
        let parts = Words::CHANNEL.into_iter().zip(&texts[0]).zip(&texts[1]);
        let parts = parts.filter(|((label, was), now)| was != now && is_told(label));
        (changes[other], is_new[other]) = (parts.map(|((label, was), now)| change(label, was, now)).collect(), false);
        let verdict = if changes[other].is_empty() { Verdict::Unchanged } else { Verdict::Different };
        let was = (was.name != own.name).then(|| was.name.clone());
        if was.is_some() || verdict == Verdict::Different {
            entries.push(Entry {
                was,
                changes: changes[other].clone(),
                ..Entry::new(Kind::Channel, &own.name, verdict)
            });
        }
    }
    let added = new.iter().zip(is_new).filter(|(_, is_new)| *is_new);
    entries.extend(added.map(|(own, _)| Entry::new(Kind::Channel, &own.name, Verdict::Added)));
    (entries, changes)
}

pub(crate) fn models(sides: &[Side; 2]) -> Vec<Entry> {
    let all = sides.each_ref().map(|side| {
        let (build, sources) = side.version.source?;
        let own = |model: &'_ _| fitted(sources, model, side.version.spacecraft);
        Some(build.models.iter().map(|model| (model.name.clone(), (model, own(model)))).collect())
    });
    let [Some(old), Some(new)] = all else { return Vec::new() };
    by_name(Kind::Model, [old, new], |(old, was), (new, now)| {
        let mut changes = Vec::new();
        if let (Family::Onnx(was), Family::Onnx(now)) = (&old.recipe.family, &new.recipe.family) {
            changes
                .extend((was.checksum != now.checksum).then(|| "its file has another graph or other weights".into()));
        }
        if old.declaration != new.declaration {
            let [old, new] = [old, new].map(declaration);
            if old != new {
                changes.push(change("declaration", &old, &new));
            } else if changes.is_empty() {
                changes.push("what it reads has changed".into());
            }
        }
        let Some((was, now)) = was.zip(now) else { return changes };
        changes.extend((was.networks != now.networks).then(|| "refitted: it has other weights".into()));
        for name in was.constants.keys().chain(now.constants.keys()).collect::<BTreeSet<_>>() {
            let values = [was, now].map(|own| own.constants.get(name).copied());
            let [a, b] = values.map(|value| value.map(learnt).unwrap_or_default());
            let [a, b] = if a == b { values.map(|value| value.unwrap_or_default().to_string()) } else { [a, b] };
            changes.extend((a != b).then(|| change(name, &a, &b)));
        }
        changes
    })
}

struct Assertion {
    title: String,
    text: String,
    actions: Vec<String>,
    condition: Option<(u32, Key)>,
}

fn asserted(side: &Side, program: &Program, conditions: &[Option<u32>], canon: &mut Canon) -> Vec<Assertion> {
    let Some((build, _)) = side.version.source.filter(|_| !conditions.is_empty()) else { return Vec::new() };
    let keys = canon.keys(program);
    let label = |(action, args): &(usize, Option<Vec<_>>)| {
        let Some(args) = args.clone() else { return program.actions[*action].name.clone() };
        let response = Response { on: Trigger::Nominal, delay: 0 };
        program.call_text(&Call { response, action: *action as u32, args, command: None, source_line: 0 })
    };
    let (words, all) = (Words::new(program), build.policy.assertions.iter().zip(conditions));
    let each = all.map(|(own, node)| {
        let actions = Vec::from_iter(own.actions.iter().map(label).collect::<BTreeSet<_>>());
        let parts = [Some(actions.join(" with ")).filter(|it| !it.is_empty()), node.map(|it| words.resolved(None, it))];
        let text = format!("never {}", parts.into_iter().flatten().collect::<Vec<_>>().join(" while "));
        Assertion { title: own.title.clone(), text, actions, condition: node.map(|it| (it, keys.nodes[it as usize])) }
    });
    each.collect()
}

/// An assertion is matched by what it says, and else by its title.
pub(crate) fn assertions(
    sides: &[Side; 2],
    channels: &[Option<usize>],
    canon: &mut Canon,
) -> Result<Vec<Entry>, String> {
    let [Some(old), Some(new)] = sides.each_ref().map(|side| side.version.source.map(|(build, _)| build.asserted()))
    else {
        return Ok(Vec::new());
    };
    let parts =
        |own: &'_ Option<(Program, Vec<_>)>| own.as_ref().map(|(_, conditions)| conditions.clone()).unwrap_or_default();
    let before = old.as_ref().map_or(sides[0].version.program, |(program, _)| program);
    let before = aligned(before, sides[1].version.program, channels)?;
    let programs = [&*before, new.as_ref().map_or(sides[1].version.program, |it| &it.0)];
    let mut was = asserted(&sides[0], programs[0], &parts(&old), canon);
    let mut now = asserted(&sides[1], programs[1], &parts(&new), canon);
    let meaning = |own: &Assertion| own.condition.map(|(_, key)| key);
    now.retain(|own| {
        let same = was.iter().position(|it| it.actions == own.actions && meaning(it) == meaning(own));
        same.map(|index| was.remove(index)).is_none()
    });
    let titled = [was, now].map(|all| all.into_iter().map(|own| (own.title.clone(), own)).collect());
    Ok(by_name(Kind::Assertion, titled, |was, now| {
        let is_same = |((a, _), (b, _))| proof::are_equal([(programs[0], a), (programs[1], b)], canon);
        match was.actions == now.actions && was.condition.zip(now.condition).is_some_and(is_same) {
            true => Vec::new(),
            false if was.text == now.text => vec!["what it reads has changed".into()],
            false => vec![change("claim", &was.text, &now.text)],
        }
    }))
}
