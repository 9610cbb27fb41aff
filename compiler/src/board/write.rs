//! The words of a table.

use adp_embedded::model::network;
use adp_embedded::table::channel::{Band, Kind};
use adp_embedded::table::monitor::{self, Bounds, Entry};
use adp_embedded::table::record::{self, Claim};
use adp_embedded::table::{self, Header, Sections};
use adp_embedded::{Node, NodeId};
use adp_program::{Command, Program};
use rustc_hash::FxHashMap;

use super::fold::{self, Plan};

pub struct Written {
    pub words: Vec<u32>,
    /// By monitor: the words of its entry, its bounds, and its shape if it is the first to have that.
    pub own_words: Vec<usize>,
}

pub fn table(program: &Program, plan: &Plan) -> Result<Written, String> {
    let (mut sections, number) = (Sections::default(), |node: NodeId| plan.numbers[node as usize].unwrap_or(0));
    channels(program, plan, &mut sections)?;
    for node in plan.order[program.channels.len()..].iter().map(|&id| &program.nodes[id]) {
        let mut words = program.network(node).map_or_else(Vec::new, |network| network.words.clone());
        network::inputs_mut(&mut words).iter_mut().for_each(|input| *input = number(*input));
        record::put_node(&mut sections.nodes, &Node { args: node.args.map(number), ..*node }, &words);
    }
    let own_words = monitors(program, plan, &mut sections)?;
    let (entries, command_places): (&[Entry], _) = (bytemuck::cast_slice(&sections.entries), program.command_places());
    for &(monitor, response) in &program.claims {
        let command =
            program.monitors[monitor as usize].calls[usize::from(response)].command.unwrap_or_default() as usize;
        let Command { mut safeguards, ref conflicts, .. } = program.commands[command];
        safeguards.requires = safeguards.requires.map(number);
        let conflicts: Vec<_> = conflicts.iter().map(|&other| command_places[other as usize] as u32).collect();
        let (monitor, command) = (entries[monitor as usize].state >> Entry::FLAG_BITS, command_places[command] as u32);
        record::put_claim(
            &mut sections.claims,
            &Claim { monitor, response, command, safeguards, conflicts: &conflicts },
        );
    }

    let mut words = vec![0; Header::WORDS];
    sections.put(&mut words);
    let header = Header {
        words: words.len() as u32 + 1,
        policy: program.hash(),
        nodes: plan.order.len() as u16,
        monitors: program.monitors.len() as u16,
        command_words: command_places[program.commands.len()] as u32,
    };
    words[..Header::WORDS].copy_from_slice(&header.encode());
    words.push(table::checksum(&words));
    Ok(Written { words, own_words })
}

fn channels(program: &Program, plan: &Plan, out: &mut Sections<Vec<u32>>) -> Result<(), String> {
    let own = &program.nodes[..program.channels.len()];
    let mut timeouts: Vec<_> = own.iter().map(|node| node.imm).filter(|&timeout| timeout > 0).collect();
    timeouts.sort_unstable();
    timeouts.dedup();
    if timeouts.len() > Kind::NEVER.into() {
        return Err(format!("the channels of a table may have {} different times to go stale", Kind::NEVER));
    }
    let (mut kinds, mut slots) = (Vec::new(), 0..);
    for ((channel, node), band) in (0..).zip(own).zip(&plan.bands) {
        let (is_narrow, timeout) = (fold::is_narrow(program, channel), timeouts.binary_search(&node.imm).ok());
        let is_signed = fold::counts(program, channel).is_some_and(|counts| *counts.start() < 0);
        kinds.push(Kind::new(is_narrow, is_signed, timeout.map_or(Kind::NEVER, |index| index as u16)));
        out.bands.push(bytemuck::cast(match band {
            Some(band) => Band { low: *band.start() as u16, width: (band.end() - band.start()) as u16 },
            None if is_narrow || timeout.is_none() => Band::UNTIMED,
            None => Band { low: slots.next().unwrap_or_default(), width: 0 },
        }));
    }
    kinds.resize(kinds.len().next_multiple_of(2), Kind::new(false, false, Kind::NEVER));
    out.kinds = bytemuck::pod_collect_to_vec(&kinds);
    out.timeouts = timeouts.into_iter().flat_map(record::long_words).collect();
    Ok(())
}

fn monitors(program: &Program, plan: &Plan, out: &mut Sections<Vec<u32>>) -> Result<Vec<usize>, String> {
    let (mut numbers, mut starts, mut pool) = (FxHashMap::default(), Vec::new(), Vec::new());
    let (mut entries, mut own_words, mut place) = (Vec::new(), Vec::new(), 0);
    for planned in &plan.monitors {
        let (own, before) =
            (planned.monitor.renumbered(|node| plan.numbers[node as usize].unwrap_or(0)), pool.len() + starts.len());
        let subject = own.subject.map_or(0, |subject| subject.node);
        let width = match fold::counts(program, subject).filter(|_| planned.is_folded) {
            Some(counts) if *counts.start() < 0 => Bounds::Signed,
            Some(_) => Bounds::Unsigned,
            None => Bounds::Wide,
        };
        let command = |index: usize| {
            let call = &own.calls[index];
            (program.actions[call.action as usize].id, call.args.iter().map(|arg| arg.0.unwrap_or_default()))
        };
        let (mut shape, bounds) = (Vec::new(), pool.len() as u32);
        monitor::put((&mut shape, &mut pool), (&own, width), command)
            .ok_or_else(|| format!("`{}` is too long for a table", own.name))?;
        let shape = *numbers.entry(shape).or_insert_with_key(|shape: &Vec<u32>| {
            starts.push(pool.len() as u32);
            pool.extend(shape);
            starts.len() as u16 - 1
        });
        entries.push(Entry {
            subject: subject as u16,
            shape,
            state: place << Entry::FLAG_BITS | planned.flags,
            bounds,
        });
        own_words.push(size_of::<Entry>() / 4 + pool.len() + starts.len() - before);
        place += planned.state_words() as u32;
    }
    let shapes = starts.len() as u32;
    out.entries = entries
        .into_iter()
        .flat_map(|it| bytemuck::cast::<_, [u32; 3]>(Entry { bounds: it.bounds + shapes, ..it }))
        .collect();
    out.pool = starts.into_iter().map(|start| start + shapes).chain(pool).collect();
    Ok(own_words)
}
