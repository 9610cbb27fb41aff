//! Rows in any order, and in any number of files, are the frames of the sorted file.

use std::hash::{DefaultHasher, Hash, Hasher};

use adp_runtime::Batch;
use adp_runtime::telemetry::{Input, Options, ReadError, Telemetry};
use fastrand::Rng;

const POLICY: &str = "channel a: number\nchannel b: int\nchannel c: number\nrule r { watch when a > c and b > 0 }";

/// A time, and a cell for each channel.
type Row = (u32, [String; 3]);

fn rows(count: usize, ties: bool, random: &mut Rng) -> Vec<Row> {
    let mut time = 0;
    let row = |_| {
        time += random.u32(u32::from(!ties)..3);
        let mut cell = |odds: u8| match random.u8(..20) {
            0 => "NaN".into(),
            roll if roll < odds => String::new(),
            _ => random.u8(..4).to_string(),
        };
        (time, [cell(0), cell(5), cell(18)])
    };
    (0..count).map(row).collect()
}

fn wide(rows: &[Row]) -> String {
    rows.iter().fold("time,a,b,c\n".into(), |text, (time, cells)| text + &format!("{time},{}\n", cells.join(",")))
}

/// How many frames some files have, a hash of them, and whether the replay had to start again.
fn frames(files: &[String]) -> ((u64, u64), bool) {
    let artefact = adp_tests::drive::artefact(POLICY, adp_compiler::Target::Ground);
    let inputs: Vec<_> = files.iter().map(|text| Input::memory("d.csv", text.as_bytes())).collect();
    let deliver = |hash: &mut DefaultHasher, batch: &Batch| {
        batch.check(artefact.program(), 0..batch.times.len(), None).unwrap();
        let mut frames = batch.frames(0..batch.times.len());
        while let Some((time, samples)) = frames.take() {
            let mut row = [None; 3];
            samples.iter().for_each(|(channel, sample)| row[*channel as usize] = Some(sample.value().0));
            (time, row).hash(hash);
        }
        Ok::<_, ReadError>(())
    };
    let mut starts = 0;
    let start = |_| {
        starts += 1;
        Ok(DefaultHasher::new())
    };
    let telemetry = Telemetry { inputs: &inputs, options: &Options::default() };
    let (hash, recording) = telemetry.replay(artefact.program(), start, deliver, |_| {}).unwrap();
    ((recording.frames(), hash.finish()), starts > 1)
}

#[test]
fn newest_first_long_and_split_files_keep_the_order_of_equal_times() {
    for (seed, count) in (0..40).map(|seed| (seed, 30)).chain([(1, 100_000)]) {
        let mut rows = rows(count, true, &mut Rng::with_seed(seed));
        let (sorted, restarted) = frames(&[wide(&rows)]);
        assert!(!restarted);
        let long = (0..3).flat_map(|channel| {
            rows.iter().map(move |(time, cells)| format!("{time},{},{}\n", ["a", "b", "c"][channel], cells[channel]))
        });
        assert_eq!(
            frames(&["time,name,value\n".to_owned() + &long.collect::<String>()]).0,
            sorted,
            "long, seed {seed}"
        );
        let own = |channel: usize| {
            let head = format!("time,{}\n", ["a", "b", "c"][channel]);
            rows.iter().fold(head, |text, (time, cells)| text + &format!("{time},{}\n", cells[channel]))
        };
        assert_eq!(frames(&[own(2), own(0), own(1)]), (sorted, false), "a file each, seed {seed}");
        assert_eq!(
            frames(&rows.chunks(count / 3).map(wide).collect::<Vec<_>>()),
            (sorted, false),
            "in turn, seed {seed}"
        );
        rows.reverse();
        assert_eq!(frames(&[wide(&rows)]), (sorted, false), "newest first, seed {seed}");
    }
}

/// Enough rows for several runs in the temporary file.
#[test]
fn disorder_of_any_reach_is_sorted() {
    let random = &mut Rng::with_seed(1);
    let mut rows = rows(1_700_000, false, random);
    let (sorted, _) = frames(&[wide(&rows)]);
    let late = rows.remove(5);
    rows.push(late);
    assert_eq!(frames(&[wide(&rows)]), (sorted, true));
    random.shuffle(&mut rows);
    assert_eq!(frames(&[wide(&rows)]).0, sorted);
}

#[test]
fn sorting_is_reported() {
    let shell = crate::shell();
    shell.write("p.adp", POLICY).write("d.csv", "time,a,b,c\n0,1,1,2\n2,1,1,2\n1,3,1,2\n3,1,1,2\n");
    assert_eq!(shell.events("p.adp d.csv"), ["1 r alarm nominal -> watch", "2 r alarm watch -> nominal"]);
    let said = shell.adpc("run p.adp d.csv").stderr;
    assert!(
        said.contains("the rows were sorted, since the time turns back 1 time (line 4; the first: 1 after 2)"),
        "{said}"
    );
}
