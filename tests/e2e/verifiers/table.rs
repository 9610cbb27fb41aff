use adp_compiler::Target;
use adp_embedded::arbiter::Safeguards;
use adp_embedded::table::channel::{Band, Kind};
use adp_embedded::table::monitor::Entry;
use adp_embedded::table::record::{self, Claim};
use adp_embedded::table::{self, Header, Sections, Table, TableError};
use adp_embedded::{Node, NodeId, Op};
use adp_tests::drive;

/// A table taken apart.
#[derive(Clone)]
struct Open {
    header: Header,
    sections: Sections<Vec<u32>>,
}

impl Open {
    fn new() -> Self {
        Self::of(super::POLICY)
    }

    fn of(policy: &str) -> Self {
        let words = adp_compiler::table(drive::artefact(policy, Target::Ground).program()).unwrap().table;
        let mut rest = &words[Header::WORDS..];
        let [bands, kinds, timeouts, nodes, entries, pool, claims] = [(); 7].map(|()| {
            let length = *rest.split_off_first().unwrap() as usize;
            rest.split_off(..length).unwrap().to_vec()
        });
        let sections = Sections { bands, kinds, timeouts, nodes, entries, pool, claims };
        Self { header: Header::decode(&words).unwrap(), sections }
    }

    fn verify(mut self, edit: impl FnOnce(&mut Self)) -> Result<Table<Vec<u32>>, TableError> {
        edit(&mut self);
        let mut words = vec![0; Header::WORDS];
        self.sections.put(&mut words);
        self.header.words = words.len() as u32 + 1;
        words[..Header::WORDS].copy_from_slice(&self.header.encode());
        words.push(table::checksum(&words));
        Table::verify(words)
    }

    fn end(&self) -> NodeId {
        self.header.nodes.into()
    }

    fn add(&mut self, nodes: &[Node]) {
        nodes.iter().for_each(|node| record::put_node(&mut self.sections.nodes, node, &[]));
        self.header.nodes += nodes.len() as u16;
    }

    fn band(&mut self, channel: usize) -> &mut Band {
        bytemuck::cast_mut(&mut self.sections.bands[channel])
    }

    fn kind(&mut self, channel: usize) -> &mut Kind {
        &mut bytemuck::cast_slice_mut(&mut self.sections.kinds)[channel]
    }

    fn entry(&mut self, monitor: usize) -> &mut Entry {
        &mut bytemuck::cast_slice_mut(&mut self.sections.entries)[monitor]
    }

    /// The words of a monitor's shape: four, and then its guards, its lines, its levels and its responses.
    fn shape(&mut self, monitor: usize) -> &mut [u32] {
        let number = self.entry(monitor).shape;
        let start = self.sections.pool[usize::from(number)];
        &mut self.sections.pool[start as usize..]
    }

    /// Adds a claim that is as far out as is sound in each respect, and is then edited.
    fn claim(&mut self, edit: impl FnOnce(&mut Claim), conflict: u32) {
        // The last monitor has a word of flags and one run.
        let (monitor, words) = ((self.entry(3).state >> Entry::FLAG_BITS) + 1, self.header.command_words);
        let safeguards = Safeguards { requires: Some(self.end() - 1), ..Safeguards::default() };
        let conflicts = &[words - 1 + conflict];
        let mut claim = Claim { monitor, response: 0, command: words - 2, safeguards, conflicts };
        edit(&mut claim);
        record::put_claim(&mut self.sections.claims, &claim);
    }
}

#[track_caller]
fn assert_refused(error: TableError, edits: &[fn(&mut Open)]) {
    let sound = Open::new();
    for (index, edit) in edits.iter().enumerate() {
        assert_eq!(sound.clone().verify(edit).err(), Some(error), "{index}");
    }
}

#[test]
fn channels() {
    // There are two timeouts, and any index past them is one that never comes.
    assert!(Open::new().verify(|it| *it.kind(0) = Kind::new(false, false, 2)).is_ok());
    assert_refused(
        TableError::Node(0),
        &[
            |it| it.sections.timeouts.rotate_left(2),
            |it| it.sections.timeouts.copy_within(..2, 2),
            |it| it.sections.timeouts[0] = 0,
            |it| it.band(0).low = 0,
            |it| it.band(2).low = 0,
            |it| *it.kind(5) = Kind::new(false, false, 0),
            |it| _ = it.sections.kinds.pop(),
        ],
    );
}

#[test]
fn nodes() {
    let state = |it: &mut Open, monitor| {
        it.add(&[Node { imm: monitor, ..Node::new(Op::State, &[]) }, Node::new(Op::Output, &[it.end()])]);
    };
    let end = Open::new().header.nodes;
    assert!(Open::new().verify(|it| state(it, 3)).is_ok());
    assert_eq!(Open::new().verify(|it| state(it, 4)).err(), Some(TableError::Node(end)));
    assert_refused(
        TableError::Node(end),
        &[
            |it| it.header.nodes += 1,
            |it| it.header.nodes -= 1,
            |it| it.sections.nodes.push(255),
            |it| it.add(&[Node::new(Op::Neg, &[it.end()])]),
            |it| it.add(&[Node::new(Op::Const, &[])]),
            |it| it.add(&[Node { count: 9, ..Node::new(Op::Model, &[4, 1, 4]) }, Node::new(Op::Output, &[it.end()])]),
        ],
    );
    assert_refused(TableError::Node(end + 1), &[|it| it.add(&[Node { count: 2, ..Node::new(Op::Std, &[1]) }])]);
}

#[test]
fn monitors() {
    assert_refused(TableError::WrongLength, &[|it| it.header.monitors -= 1]);
    assert_refused(
        TableError::Monitor(0),
        &[
            |it| it.entry(0).shape = u16::MAX,
            |it| it.entry(0).bounds = it.sections.pool.len() as u32,
            |it| it.entry(0).subject = 5,
            |it| it.entry(0).state += 1 << Entry::FLAG_BITS,
            |it| it.shape(0)[3] += 1,
        ],
    );
    assert_refused(
        TableError::Monitor(1),
        &[
            |it| it.entry(1).subject = it.header.nodes,
            |it| it.shape(1)[4] = it.end(),
            |it| {
                (it.entry(1).subject, it.entry(1).state) = (5, it.entry(1).state | Entry::WATCHED);
            },
        ],
    );
    assert_refused(TableError::Monitor(2), &[|it| it.shape(2)[5] |= it.end() << 16]);
}

#[test]
fn a_packed_monitor_has_at_most_four_severities_and_responses() {
    let packed = |severities: usize, responses: usize| {
        let lines =
            ["watch > 1 ", "warning > 2 ", "distress > 3 ", "critical > 4 ", "severe > 5 "][..severities].concat();
        let policy = format!(
            "channel n: int raw u8 stale never\naction a() id 1\naction b() id 2\nlimit m on n {{ {lines} {} }}",
            ["on watch do a() ", "on nominal do a() ", "on nominal do b() "][..responses].concat()
        );
        Open::of(&policy).verify(|it| it.entry(0).state |= Entry::PACKED).is_ok()
    };
    for (severities, responses) in [(4, 0), (3, 1), (2, 2), (1, 3), (5, 0), (4, 1), (3, 2), (2, 3)] {
        assert_eq!(packed(severities, responses), severities + responses <= 4, "{severities} and {responses}");
    }
}

#[test]
fn claims() {
    assert!(Open::new().verify(|it| it.claim(|_| {}, 0)).is_ok());
    assert_refused(
        TableError::Claim,
        &[
            |it| it.sections.claims.push(0),
            |it| it.claim(|_| {}, 1),
            |it| it.claim(|claim| claim.monitor += 1, 0),
            |it| it.claim(|claim| claim.command += 1, 0),
            |it| it.claim(|claim| claim.safeguards.budget = 1, 0),
            |it| it.claim(|claim| claim.safeguards.cooldown = -1, 0),
            |it| it.claim(|claim| claim.safeguards.requires = claim.safeguards.requires.map(|node| node + 1), 0),
        ],
    );
}

#[test]
fn memory() {
    let sound = Open::new().verify(|_| {}).unwrap();
    let spare = (1 << 27) - sound.memory_words() as u32;
    assert!(Open::new().verify(|it| it.header.command_words += spare).is_ok());
    assert_eq!(Open::new().verify(|it| it.header.command_words += spare + 1).err(), Some(TableError::Memory));
}
