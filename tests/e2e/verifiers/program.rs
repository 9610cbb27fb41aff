use adp_embedded::monitor::{Range, Severity, Test, Trigger, Wait};
use adp_embedded::{Node, NodeId, Op, past};
use adp_program::{Library, MAX_REACH, MAX_STATE_WORDS, Parts, Program, ProgramError, Term, Type};

const MODE: NodeId = 0;
const INT: NodeId = 2;
const TRUTH: NodeId = 4;

fn sound() -> Parts {
    Parts::clone(adp_tests::drive::traced(super::POLICY, &["x"]).program())
}

fn verdict(sound: &Parts, edit: impl FnOnce(&mut Parts)) -> Result<(), ProgramError> {
    let mut parts = sound.clone();
    edit(&mut parts);
    Program::new(parts).map(drop)
}

#[track_caller]
fn assert_malformed(what: &str, edits: &[fn(&mut Parts)]) {
    let sound = sound();
    for (index, edit) in edits.iter().enumerate() {
        let verdict = verdict(&sound, edit);
        assert!(matches!(&verdict, Err(ProgramError::Malformed(it)) if it.starts_with(what)), "{index}: {verdict:?}");
    }
}

fn end(parts: &Parts) -> NodeId {
    parts.nodes.len() as NodeId
}

fn first(parts: &Parts, op: Op) -> NodeId {
    parts.nodes.iter().position(|node| node.op == op).unwrap() as NodeId
}

/// Adds the state of a monitor, and the node for its second output.
fn read_state(parts: &mut Parts, monitor: i64) {
    parts.nodes.extend([Node { imm: monitor, ..Node::new(Op::State, &[]) }, Node::new(Op::Output, &[end(parts)])]);
}

fn library(features: Vec<NodeId>, within: f64) -> Library {
    let signals = vec![String::new(); features.len()];
    Library { name: String::new(), features, signals, within, nearest: 1, built: Default::default() }
}

#[test]
fn nodes() {
    assert_malformed(
        "node",
        &[
            |it| it.nodes.push(Node::new(Op::Neg, &[end(it)])),
            |it| it.nodes.push(Node::new(Op::Neg, &[INT])),
            |it| it.nodes.push(Node { count: 2, ..Node::new(Op::Std, &[1]) }),
            |it| it.nodes.push(Node::new(Op::Output, &[end(it) - 1])),
            |it| {
                it.nodes.extend([
                    Node { count: 9, ..Node::new(Op::Model, &[TRUTH, 1, TRUTH]) },
                    Node::new(Op::Output, &[end(it)]),
                ])
            },
            |it| _ = it.channels.pop(),
            |it| read_state(it, 4),
            |it| read_state(it, 2),
            |it| it.monitors[2].levels[0].clear = Wait::Samples { count: 1, of: first(it, Op::State) },
        ],
    );
    assert_eq!(verdict(&sound(), |it| read_state(it, 3)), Ok(()));
}

#[test]
fn declarations() {
    assert_malformed(
        "channel",
        &[
            |it| it.channels[1].ty = Type::Int,
            |it| it.channels[0].ty = Type::Enum(it.enums.len() as u32),
            |it| it.channels[1].every = Some(0),
            |it| it.channels[2].radix = Some(3),
            |it| it.channels[1].reading = Some(Term { node: INT, ty: Type::Bool, text: String::new() }),
        ],
    );
    assert_malformed("action 0", &[|it| it.actions[0].parameters[0] = Type::Enum(it.enums.len() as u32)]);
    assert_malformed("trace 0", &[|it| it.traces[0].node = TRUTH, |it| it.traces[0].node = end(it)]);
    assert_malformed(
        "library 0",
        &[|it| it.libraries.push(library(vec![INT], 0.5)), |it| it.libraries.push(library(vec![1], 2.0))],
    );
}

#[test]
fn commands() {
    assert_malformed(
        "command 0",
        &[
            |it| it.commands[0].safeguards.requires = Some(MODE),
            |it| it.commands[0].safeguards.cooldown = -1,
            |it| it.commands[0].safeguards.period = -1,
            |it| it.commands[0].conflicts.push(2),
        ],
    );
    assert_malformed("priority list", &[|it| _ = it.claims.pop(), |it| it.claims.push(it.claims[0])]);
}

#[test]
fn a_monitor_s_logic() {
    const BOUND: Test =
        Test::Bound { inside: true, normal: Range { low: 0, high: 1 }, raised: Range { low: 0, high: 1 } };
    assert_malformed(
        "monitor 0",
        &[
            |it| it.monitors[0].subject.as_mut().unwrap().int = false,
            |it| it.monitors[0].levels.reverse(),
            |it| {
                let again = it.monitors[0].levels[0];
                it.monitors[0].levels.insert(0, again);
            },
            |it| it.monitors[0].levels[0].persist = Wait::Samples { count: 0, of: 3 },
            |it| it.monitors[0].levels[0].persist = Wait::Samples { count: 1, of: end(it) },
            |it| it.monitors[0].levels[0].clear = Wait::Time(-1),
            |it| it.monitors[0].lines[0].severity = Severity::Severe,
            |it| it.monitors[0].lines[0].block = 2,
            |it| (it.monitors[0].levels, it.monitors[0].lines, it.monitors[0].story.lines) = Default::default(),
        ],
    );
    assert_malformed(
        "monitor 1",
        &[
            |it| it.monitors[1].guards[0] = MODE,
            |it| it.monitors[1].controls.inhibit = Some(MODE),
            |it| it.monitors[1].lines[0].block = 3,
            |it| it.monitors[1].calls[0].response.delay = -1,
            |it| it.monitors[1].calls[0].response.on = Trigger::Released(Severity::Watch),
            |it| it.monitors[1].calls[0].action = 2,
            |it| it.monitors[1].calls[0].args.clear(),
            |it| it.monitors[1].calls[0].command = Some(2),
            |it| it.monitors[1].calls = vec![it.monitors[1].calls[0].clone(); 1 << 16],
        ],
    );
    assert_malformed(
        "monitor 2",
        &[
            |it| it.monitors[2].lines[0].test = BOUND,
            |it| it.monitors[2].lines[0].test = Test::Holds([TRUTH, MODE]),
            |it| (it.monitors[2].guards, it.monitors[2].story.guards) = (vec![TRUTH], vec![String::new()]),
        ],
    );
}

#[test]
fn a_monitor_s_story() {
    assert_malformed(
        "monitor",
        &[
            |it| it.monitors[1].causes.reverse(),
            |it| it.monitors[0].causes[0] = first(it, Op::Lt),
            |it| it.monitors[0].causes[0] = end(it),
            |it| it.monitors[1].story.guards.clear(),
            |it| it.monitors[0].story.library = Some(0),
            |it| it.monitors[0].story.subject.as_mut().unwrap().node = TRUTH,
            |it| it.monitors[2].story.lines[0].clauses[0].truth = MODE,
            |it| it.monitors[2].story.lines[0].clauses[0].left.node = INT,
            |it| it.monitors[2].story.lines[0].clauses[0].right.as_mut().unwrap().1.node = INT,
        ],
    );
}

#[test]
fn windows_may_fill_the_state_and_no_more() {
    let sum = |count: usize, imm| Node { count: count as u32, imm, ..Node::new(Op::Sum, &[0]) };
    let Parts { enums, channels, nodes, .. } = sound();
    let parts = Parts { enums, channels: channels[..1].to_vec(), nodes: nodes[..1].to_vec(), ..Parts::default() };
    let (fixed, quarter) = (past::state_words(&sum(1, 0), 0), MAX_STATE_WORDS / 4);
    // A window of a duration takes its room only as it fills.
    let full = [quarter, quarter, quarter].map(|count| sum(count, 0)).into_iter().chain([sum(quarter, 1)]);
    let with = |last| verdict(&parts, |it| it.nodes.extend(full.clone().chain([sum(last, 0)])));
    assert_eq!([with(quarter - 5 * fixed), with(quarter - 5 * fixed + 1)], [Ok(()), Err(ProgramError::TooMuchState)]);
}

#[test]
fn a_long_chain_of_windows_is_too_entangled() {
    let chain = |it: &mut Parts, length: usize| {
        it.nodes.push(Node::new(Op::Prev, &[1]));
        (0..length).for_each(|_| it.nodes.push(Node::new(Op::Prev, &[end(it) - 1])));
    };
    assert_eq!(verdict(&sound(), |it| chain(it, 100)), Ok(()));
    assert_eq!(verdict(&sound(), |it| chain(it, (2 * MAX_REACH).isqrt() + 9)), Err(ProgramError::TooEntangled));
}
