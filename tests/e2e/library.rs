//! The Rust interface, where it goes beyond what the differential test covers.

use adp_compiler::Target;
use adp_runtime::{Batch, Events, Group, InputError, Runner, Sample, Samples, StateError};
use adp_tests::drive;
use adp_tests::workload::Workload;

const POLICY: &str = "channel x: V every 1 s\nchannel n: int\nlimit m on x { warning > 1 V persist 2 samples }";

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let artefact = drive::artefact(POLICY, Target::Table);
    let runners: [Box<dyn Runner>; 2] =
        [Box::new(artefact.jit().unwrap().start()), Box::new(artefact.table_engine().unwrap())];
    for mut runner in runners {
        let (events, high) = (&mut Events::default(), (0, Sample::Real(2.0)));
        runner.frame(10, &[high], events).unwrap();
        assert_eq!(runner.frame(9, &[high], events), Err(InputError::Time(9)));
        assert_eq!(runner.frame(i64::MAX, &[high], events), Err(InputError::Time(i64::MAX)));
        assert_eq!(runner.frame(11, &[high, (2, Sample::INVALID)], events), Err(InputError::NoSuchChannel(2)));
        assert_eq!(runner.frame(11, &[high, (1, Sample::Real(1.0))], events), Err(InputError::WrongType(1)));
        assert_eq!(runner.frame(11, &[high, high], events), Err(InputError::Repeated(0)));

        let column = (0, &[2.0, 2.0][..]);
        assert_eq!(runner.batch(&Batch::dense(&[12, 11], [column]), events), Err(InputError::Time(11)));
        assert_eq!(runner.batch(&Batch::dense(&[11], [column]), events), Err(InputError::BadColumn(0)));
        assert_eq!(runner.batch(&Batch::dense(&[11, 12], [column, column]), events), Err(InputError::Repeated(0)));
        let groups = vec![Group { frames: Some(&[0, 2]), columns: vec![(0, Samples::Real(column.1))] }];
        assert_eq!(runner.batch(&Batch { times: &[11, 12], groups }, events), Err(InputError::BadFrames(0)));

        assert!(events.is_empty());
        runner.frame(10, &[high], events).unwrap();
        assert_eq!(drive::lines(artefact.program(), events), ["10 m alarm nominal -> warning"]);
    }
}

#[test]
fn state_is_refused_under_another_policy() {
    let saved = drive::artefact(POLICY, Target::Ground).jit().unwrap().start().save();
    let other = drive::artefact(&POLICY.replace("1 V", "2 V"), Target::Ground).jit().unwrap();
    assert_eq!(other.resume(saved).unwrap_err(), StateError::OtherProgram);
}

/// Longer than a segment, so that state crosses their edges, and with the code shared between threads.
#[test]
fn long_recordings_give_the_table_s_events() {
    for name in ["limits", "windows", "storm"] {
        let workload = Workload::new(name, 5, 40_000);
        let artefact = drive::artefact(&workload.policy, Target::Table);
        let run = |mut runner: Box<dyn Runner>| {
            let mut events = Events::default();
            runner
                .batch(
                    &Batch::dense(&workload.times, (0..).zip(workload.columns.iter().map(Vec::as_slice))),
                    &mut events,
                )
                .unwrap();
            events
        };
        let (jit, expected) = (artefact.jit().unwrap(), run(Box::new(artefact.table_engine().unwrap())));
        assert!(expected.len() > 20);
        std::thread::scope(|scope| {
            (0..2).for_each(|_| _ = scope.spawn(|| assert!(run(Box::new(jit.start())) == expected)))
        });
    }
}

#[test]
fn times_at_both_ends_of_the_range_do_not_overflow() {
    let policy = "channel x: V stale after 97 * 365 d\nrule m { warning when held(rate(x) > 0 V/s, 1 s) and mean(x, 1 s, at most 2 samples) > 0 V }";
    let artefact = drive::artefact(policy, Target::Table);
    let times = [i64::MIN, i64::MIN + 1_000_000_000, i64::MIN + 2_000_000_000, i64::MAX - 2, i64::MAX - 1];
    let frames: Vec<_> =
        times.into_iter().zip(1..).map(|(time, x)| (time, vec![(0, Sample::Real(x.into()))])).collect();
    let (mut jit, mut table) = (Events::default(), Events::default());
    drive::one_batch(&mut artefact.jit().unwrap().start(), &frames, &mut Default::default(), &mut jit);
    drive::one_batch(&mut artefact.table_engine().unwrap(), &frames, &mut Default::default(), &mut table);
    assert_eq!(jit, table);
    assert_eq!(
        jit.iter().map(|event| event.time).collect::<Vec<_>>(),
        [times[2], times[2] + 97 * 365 * 86_400_000_000_000]
    );
}
