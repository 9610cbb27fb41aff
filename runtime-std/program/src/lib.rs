//! The ground format: a compiled policy with everything needed to run it and to explain its events.

pub mod canon;
mod cases;
mod decimal;
mod encoding;
mod feed;
mod graph;
mod monitor;
mod story;
mod triage;
mod types;
mod verify;

use std::ops::Deref;

use adp_embedded::arbiter::Safeguards;
use adp_embedded::{Node, NodeId, Op, Raw, Time};
pub use cases::{Case, Cases, Library};
pub use decimal::write_decimal;
pub use encoding::{MAGIC, VERSION};
pub use feed::Feed;
pub use graph::{Graph, Tap};
pub use monitor::{Call, Monitor};
use serde::{Deserialize, Serialize};
pub use story::{Clause, LineStory, Story, Term};
pub use triage::Advice;
pub use types::{Enum, Shown, Type};
pub use verify::{MAX_REACH, MAX_STATE_WORDS, ProgramError, Walker};

/// A verified program. It dereferences to its [`Parts`].
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    parts: Parts,
    hash: u64,
}

impl Program {
    /// Verifies the parts.
    pub fn new(parts: Parts) -> Result<Self, ProgramError> {
        parts.verify()?;
        Ok(Self { hash: encoding::checksum(&encoding::payload(&parts)), parts })
    }

    /// The checksum of its encoding, which names it in events and saved state. It is no defence against forgery.
    pub fn hash(&self) -> u64 {
        self.hash
    }
}

impl Deref for Program {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}

/// What a program is made of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parts {
    /// The enums that types refer to.
    pub enums: Vec<Enum>,
    /// The channels. A channel's index is also its node.
    pub channels: Vec<Channel>,
    /// The actions that calls refer to.
    pub actions: Vec<Action>,
    /// The dataflow graph, operands first.
    pub nodes: Vec<Node>,
    /// The networks that the nodes of models refer to.
    pub networks: Vec<Network>,
    /// The graphs that networks refer to.
    pub graphs: Vec<Graph>,
    /// The monitors, in the order of their events within a step.
    pub monitors: Vec<Monitor>,
    /// The commands that have safeguards.
    pub commands: Vec<Command>,
    /// The monitor and the response of each call of one of them, in order of priority.
    pub claims: Vec<(u32, u16)>,
    /// The terms whose values the ground engine records. No event depends on them.
    pub traces: Vec<Term>,
    /// The libraries of past cases that stories refer to.
    pub libraries: Vec<Library>,
}

/// Where each of some sizes starts when they are laid end to end, and then where the last ends.
fn places(sizes: impl Iterator<Item = usize>) -> Vec<usize> {
    let ends = sizes.scan(0, |end, size| {
        *end += size;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

impl Parts {
    /// The word at which each monitor's state starts among all of theirs, and then the total.
    pub fn monitor_places(&self) -> Vec<usize> {
        places(self.monitors.iter().map(adp_embedded::monitor::state_words))
    }

    /// The same for commands.
    pub fn command_places(&self) -> Vec<usize> {
        places(self.commands.iter().map(|command| command.safeguards.state_words()))
    }

    /// The network of a node, if that is a model.
    pub fn network(&self, node: &Node) -> Option<&Network> {
        self.networks.get(node.imm as usize).filter(|_| node.op == Op::Model)
    }

    /// The nodes that a node reads besides its operands: a model's inputs.
    pub fn model_inputs(&self, node: &Node) -> &[NodeId] {
        self.network(node).and_then(|it| adp_embedded::model::Network::new(&it.words)).map_or(&[], |it| it.inputs)
    }

    /// Appends a call as a policy writes it, such as `cut_power(3)`.
    pub fn push_call(&self, out: &mut String, call: &Call) {
        let action = &self.actions[call.action as usize];
        out.push_str(&action.name);
        out.push('(');
        for (index, (ty, arg)) in action.parameters.iter().zip(&call.args).enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            _ = ty.show(*arg, &self.enums).write(out, None);
        }
        out.push(')');
    }

    /// The same as a text of its own.
    pub fn call_text(&self, call: &Call) -> String {
        let mut text = String::new();
        self.push_call(&mut text, call);
        text
    }

    /// The index of the monitor with this name.
    pub fn monitor(&self, name: &str) -> Option<u32> {
        self.monitors.iter().position(|monitor| monitor.name == name).map(|index| index as u32)
    }

    /// The index of the channel with this name.
    pub fn channel(&self, name: &str) -> Option<u32> {
        self.channels.iter().position(|channel| channel.name == name).map(|index| index as u32)
    }
}

/// A stream of samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    /// Its name in the policy.
    pub name: String,
    /// Its name in the telemetry, if that differs.
    pub from: Option<String>,
    /// What its samples are. For a raw channel, that is counts.
    pub ty: Type,
    /// The period that the policy expects.
    pub every: Option<Time>,
    /// Its type on the wire, if its samples are raw.
    pub raw: Option<Raw>,
    /// The base in which a text file writes its whole numbers: 2, 8, 10 or 16.
    pub radix: Option<u8>,
    /// What the policy reads after calibration and the checks of validity, if there are any and it does.
    pub reading: Option<Term>,
}

impl Channel {
    /// Its name in the telemetry.
    pub fn column(&self) -> &str {
        self.from.as_ref().unwrap_or(&self.name)
    }

    /// The type of what the policy reads, after any calibration.
    pub fn read_type(&self) -> &Type {
        self.reading.as_ref().map_or(&self.ty, |reading| &reading.ty)
    }
}

/// One score of a fitted model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    /// Its words, as [`adp_embedded::model::Network`] reads them.
    pub words: Vec<u32>,
    /// The text of each input.
    pub inputs: Vec<String>,
    /// Its part in running a graph, if it has that in place of layers.
    pub tap: Option<Tap>,
}

/// Something that a response can ask for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    /// Its name.
    pub name: String,
    /// The number by which a board knows it.
    pub id: u32,
    /// The types of its parameters.
    pub parameters: Vec<Type>,
}

/// An action with its arguments, and its safeguards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// What the arbiter checks.
    pub safeguards: Safeguards,
    /// The commands that it may not be taken with in one step.
    pub conflicts: Vec<u32>,
    /// Whether it is declared `irreversible`.
    pub irreversible: bool,
    /// The text of what it requires.
    pub requires: String,
}
