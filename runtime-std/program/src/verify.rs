//! Checks that the parts of a program fit together, so that nothing that runs it need check again.

use adp_embedded::monitor::{self, Test};
use adp_embedded::op::Class;
use adp_embedded::value::Kind;
use adp_embedded::{Node, NodeId, Op, past};

use crate::{Monitor, Parts, Term, Type, VERSION};

/// The most words that the windows of fixed counts may take in one engine.
pub const MAX_STATE_WORDS: usize = 1 << 26;
/// The sizes of the graphs under all monitors and functions of the past, added up. Loading takes time in proportion.
pub const MAX_REACH: usize = 40_000_000;

/// Why a program was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum ProgramError {
    #[error("it is not a compiled policy, or its start is damaged")]
    NotAProgram,
    #[error("it is in format {0}, and this version reads format {VERSION}: it is damaged or from another version")]
    Version(u32),
    #[error("it is cut short, or its length is damaged")]
    WrongLength,
    #[error("it is damaged: the checksum does not match")]
    Checksum,
    #[error("{0} is malformed")]
    Malformed(String),
    #[error("its windows need more than {} MiB", MAX_STATE_WORDS >> 17)]
    TooMuchState,
    #[error("its monitors read more than {MAX_REACH} operators in all")]
    TooEntangled,
}

/// Finds what lies under nodes, again and again, in time that depends only on what it finds.
#[derive(Debug)]
pub struct Walker<'a> {
    nodes: &'a [Node],
    /// The last walk that visited each node.
    visited: Vec<usize>,
    walks: usize,
    found: Vec<NodeId>,
}

impl<'a> Walker<'a> {
    /// A walker over a graph whose operands exist.
    pub fn new(nodes: &'a [Node]) -> Self {
        Self { nodes, visited: vec![0; nodes.len()], walks: 0, found: Vec::new() }
    }

    /// The roots and every node under them, each once, nearest first.
    pub fn under(&mut self, roots: impl IntoIterator<Item = NodeId>) -> &[NodeId] {
        self.along(roots, Node::operands)
    }

    /// The same, following only some of each node's operands.
    pub fn along(&mut self, roots: impl IntoIterator<Item = NodeId>, edges: fn(&Node) -> &[NodeId]) -> &[NodeId] {
        self.walks += 1;
        self.found.clear();
        let mut is_new = |node: &NodeId| std::mem::replace(&mut self.visited[*node as usize], self.walks) != self.walks;
        self.found.extend(roots.into_iter().filter(&mut is_new));
        let mut next = 0;
        while let Some(&node) = self.found.get(next) {
            self.found.extend(edges(&self.nodes[node as usize]).iter().copied().filter(&mut is_new));
            next += 1;
        }
        &self.found
    }
}

impl Parts {
    pub(crate) fn verify(&self) -> Result<(), ProgramError> {
        let require = |sound: bool, what: &str, index: usize| {
            if sound { Ok(()) } else { Err(ProgramError::Malformed(format!("{what} {index}"))) }
        };
        for (id, node) in self.nodes.iter().enumerate() {
            require(self.is_sound_node(id, node), "node", id)?;
        }
        for (index, channel) in self.channels.iter().enumerate() {
            require(
                self.has_type(index as NodeId, &channel.ty)
                    && channel.every.is_none_or(|it| it > 0)
                    && matches!(channel.radix, None | Some(2 | 8 | 10 | 16))
                    && channel.reading.iter().all(|it| self.has_type(it.node, &it.ty)),
                "channel",
                index,
            )?;
        }
        for (index, action) in self.actions.iter().enumerate() {
            require(action.parameters.iter().all(|ty| self.is_sound_type(ty)), "action", index)?;
        }
        for (index, monitor) in self.monitors.iter().enumerate() {
            require(self.is_sound_monitor(monitor), "monitor", index)?;
        }
        for (index, term) in self.traces.iter().enumerate() {
            require(self.has_type(term.node, &term.ty), "trace", index)?;
        }
        for (index, library) in self.libraries.iter().enumerate() {
            let are_real = library.features.iter().all(|&node| self.kind(node) == Some(Kind::Real));
            require(are_real && library.is_sound(), "library", index)?;
        }

        self.verify_order()?;
        for (index, command) in self.commands.iter().enumerate() {
            let is_sound = command.safeguards.is_well_formed(self.nodes.len() as NodeId)
                && command.safeguards.requires.is_none_or(|node| self.kind(node) == Some(Kind::Truth))
                && command.conflicts.iter().all(|&other| (other as usize) < self.commands.len());
            require(is_sound, "command", index)?;
        }
        let calls = (0..).zip(&self.monitors).flat_map(|(index, monitor)| {
            (0..=u16::MAX).zip(&monitor.calls).map(move |(response, call)| (index, response, call))
        });
        let mut claims = self.claims.clone();
        claims.sort_unstable();
        require(
            calls.filter(|(.., call)| call.command.is_some()).map(|(index, response, _)| (index, response)).eq(claims),
            "priority list",
            0,
        )?;

        let fixed =
            self.nodes.iter().map(|node| past::state_words(node, if node.imm == 0 { node.count as usize } else { 0 }));
        let budgets = self.commands.iter().map(|command| command.safeguards.state_words());
        if fixed.chain(budgets).fold(0usize, usize::saturating_add) > MAX_STATE_WORDS {
            return Err(ProgramError::TooMuchState);
        }
        let stateful = self.nodes.iter().filter(|node| node.op.info().class.has_state());
        let mut roots: Vec<_> = stateful
            .flat_map(|node| node.operands().iter().copied())
            .chain(self.monitors.iter().flat_map(monitor::operands))
            .chain(self.traces.iter().map(|term| term.node))
            .collect();
        roots.sort_unstable();
        roots.dedup();
        let (mut walker, mut reach) = (Walker::new(&self.nodes), 0);
        let within = roots.into_iter().all(|root| {
            reach += walker.under([root]).len();
            reach <= MAX_REACH
        });
        if within { Ok(()) } else { Err(ProgramError::TooEntangled) }
    }

    /// Monitors are stepped in order, each by the time that its state is read.
    fn verify_order(&self) -> Result<(), ProgramError> {
        let mut stepped = 0;
        for (id, node) in (0..).zip(&self.nodes).filter(|(_, node)| node.op == Op::State) {
            let due = self.monitors.get(stepped..(node.imm as usize).saturating_add(1)).filter(|due| !due.is_empty());
            match due.filter(|due| due.iter().flat_map(monitor::operands).all(|operand| operand < id)) {
                Some(due) => stepped += due.len(),
                None => return Err(ProgramError::Malformed(format!("node {id}"))),
            }
        }
        Ok(())
    }

    /// How a node's value is held.
    pub fn kind(&self, node: NodeId) -> Option<Kind> {
        self.nodes.get(node as usize).map(|node| node.op.info().result)
    }

    fn is_sound_node(&self, id: usize, node: &Node) -> bool {
        let info = node.op.info();
        node.is_well_formed(id as NodeId, id.checked_sub(1).map(|before| self.nodes[before].op))
            && (info.class == Class::Input) == (id < self.channels.len())
            && id + usize::from(info.outputs) <= self.nodes.len()
            && (node.op != Op::Model
                || self.network(node).is_some_and(|it| self.is_sound_model(id as NodeId, node, it)))
            && self.model_inputs(node).iter().all(|&input| self.kind(input) != Some(Kind::Int))
            && node
                .operands()
                .iter()
                .enumerate()
                .all(|(index, &operand)| self.kind(operand).is_some_and(|kind| info.accepts(index, kind)))
    }

    fn is_sound_type(&self, ty: &Type) -> bool {
        !matches!(ty, Type::Enum(index) if *index as usize >= self.enums.len())
    }

    fn has_type(&self, node: NodeId, ty: &Type) -> bool {
        self.is_sound_type(ty) && self.kind(node) == Some(ty.kind())
    }

    fn is_sound_monitor(&self, monitor: &Monitor) -> bool {
        let is_truth = |node| self.kind(node) == Some(Kind::Truth);
        let is_sound_term = |term: &Term| self.has_type(term.node, &term.ty);
        let story = &monitor.story;
        monitor::is_well_formed(monitor, self.nodes.len() as NodeId)
            && monitor.lines.len().max(monitor.calls.len()) <= u16::MAX.into()
            && monitor.subject.is_none_or(|subject| subject.int == (self.kind(subject.node) == Some(Kind::Int)))
            && monitor.guards.iter().chain(&monitor.controls.inhibit).all(|&guard| is_truth(guard))
            && monitor
                .lines
                .iter()
                .all(|line| !matches!(line.test, Test::Holds(nodes) if !nodes.into_iter().all(is_truth)))
            && monitor.calls.iter().all(|call| {
                self.actions.get(call.action as usize).is_some_and(|action| action.parameters.len() == call.args.len())
                    && call.command.is_none_or(|command| (command as usize) < self.commands.len())
            })
            && monitor.causes.is_sorted()
            && monitor
                .causes
                .iter()
                .all(|&node| self.nodes.get(node as usize).is_some_and(|node| node.op.info().class != Class::Pure))
            && [story.guards.len(), story.lines.len(), story.causes.len()]
                == [monitor.guards.len(), monitor.lines.len(), monitor.causes.len()]
            && story.library.is_none_or(|index| (index as usize) < self.libraries.len())
            && story.subject.iter().all(is_sound_term)
            && story.lines.iter().flat_map(|line| &line.clauses).all(|clause| {
                is_truth(clause.truth)
                    && is_sound_term(&clause.left)
                    && clause.right.iter().all(|(_, term)| is_sound_term(term))
            })
    }
}
