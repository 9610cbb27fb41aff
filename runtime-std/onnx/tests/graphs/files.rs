//! Files that are damaged, too large, or point elsewhere.

use std::path::Path;

use adp_onnx::{File, Settings, limits};
use tract_onnx::pb::{GraphProto, StringStringEntryProto, TensorProto};

use crate::build::*;

fn read(bytes: &[u8]) -> Result<File, String> {
    File::read(bytes, |_| Err("no such file".into()))
}

fn adding(weights: TensorProto) -> Vec<u8> {
    bytes(graph(&[0, 1], vec![node("Add", "x w", "y", vec![])], vec![weights]))
}

fn external(entries: &[(&str, &str)]) -> Vec<u8> {
    let entry = |&(key, value): &(&str, &str)| StringStringEntryProto { key: key.into(), value: value.into() };
    let external_data = entries.iter().map(entry).collect();
    adding(TensorProto { data_location: Some(1), external_data, ..reals("w", &[1], &[]) })
}

#[test]
fn what_is_not_a_graph_or_is_too_large_is_refused() {
    let sound = adding(reals("w", &[1], &[1.0]));
    for bytes in [&[][..], b"version https://git-lfs", &sound[..sound.len() / 2]] {
        assert_says(read(bytes), &["not an ONNX file"]);
    }
    assert_says(read(&vec![0; limits::FILE_BYTES + 1]), &["larger than 64 MiB"]);
    assert_says(read(&bytes(graph(&[1], vec![Default::default(); limits::NODES + 1], vec![]))), &["10000 nodes"]);
    let nested = (0..=limits::NESTING).fold(GraphProto::default(), |inner, _| {
        graph(&[1], vec![node("If", "x", "y", vec![subgraph("then_branch", inner)])], vec![])
    });
    assert_says(read(&bytes(nested)), &["more than 4 deep"]);
    // One node, whose empty attributes take two bytes each in the file.
    let wrapped = |tag: u32, content: Vec<u8>| {
        let mut out = Vec::new();
        prost::encoding::bytes::encode(tag, &content, &mut out);
        out
    };
    let attributes = wrapped(5, Vec::new()).repeat(limits::DECODED_BYTES / 1_000);
    assert_says(read(&wrapped(7, wrapped(1, attributes))), &["too many parts"]);

    assert_says(read(&adding(reals("w", &[1 << 40], &[]))), &["tensor `w`", "more than 16777216 values"]);
    assert_says(read(&adding(reals("w", &[-1], &[]))), &["tensor `w`", "malformed"]);
    let short = TensorProto { raw_data: vec![0; 4], ..reals("w", &[2], &[]) };
    assert_says(read(&adding(short)), &["needs 8 bytes, and it has 4"]);
}

#[test]
fn external_data_is_inlined_from_within_its_folder_and_its_file() {
    for location in ["../w.bin", "a/../../w.bin", "/w.bin", "..\\w.bin", ""] {
        let result = File::read(&external(&[("location", location)]), |path| panic!("{path} was asked for"));
        assert_says(result, &["tensor `w`", "outside the model's folder"]);
    }
    let with = |offset: &str, length: &str| {
        let bytes = external(&[("location", "w.bin"), ("offset", offset), ("length", length)]);
        File::read(&bytes, |_| Ok([1.5f32, 2.5].map(f32::to_le_bytes).concat()))
    };
    assert_says(with("5", "4"), &["4 bytes from 5 are not within the 8"]);
    assert_says(with(&usize::MAX.to_string(), "4"), &["not within"]);
    assert_says(with("-4", "4"), &["offset is malformed"]);
    assert_says(with("0", "8"), &["needs 4 bytes"]);

    let (checked, mut out) = (with("4", "4").unwrap().check(&settings(1, 1)).unwrap(), Vec::new());
    prepare(&checked, &settings(1, 1)).unwrap().run(0, &[10.0], &mut out);
    assert_eq!(out, [12.5]);
}

#[test]
fn a_damaged_file_is_refused_or_runs() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/onnx/fixtures");
    let state = vec!["h_in".into(), "h_out".into()];
    let fixtures = [
        ("gru", Settings { state, ..settings(1, 3) }),
        ("conv", Settings { is_channels_first: true, ..settings(16, 3) }),
        ("tree", settings(2, 3)),
        ("vae", settings(8, 3)),
        ("lstm", settings(12, 3)),
    ];
    let seeds = std::env::var("ADP_MUTATIONS").map_or(40, |count| count.parse().unwrap());
    let (mut ran, mut refused) = (0, 0);
    for (name, settings) in fixtures {
        let sound = std::fs::read(folder.join(name).with_extension("onnx")).unwrap();
        for seed in 0..seeds {
            let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), sound.clone());
            for _ in 0..random.usize(1..4) {
                // Small bytes are tags, lengths and sizes, more often than they are weights or names.
                let at = (0..8).map(|_| random.usize(..bytes.len())).min_by_key(|at| bytes[*at]).unwrap();
                bytes[at] = if random.bool() { random.u8(..) } else { bytes[at] ^ 1 << random.u8(..3) };
            }
            let external = |path: &str| std::fs::read(folder.join(path)).map_err(|error| error.to_string());
            match File::read(&bytes, external).and_then(|file| file.check(&settings)) {
                Ok(checked) if seed % 4 == 0 => {
                    let (carried, mut out) = (checked.graph.carried as usize, Vec::new());
                    let row = vec![0.5; (settings.window * settings.inputs) as usize + carried];
                    prepare(&checked, &settings).unwrap().run(0, &row, &mut out);
                    assert_eq!(out.len(), checked.graph.results as usize + carried, "{name} {seed}");
                    ran += 1;
                }
                Ok(_) => {}
                Err(error) => {
                    assert!(error.len() < 2_000 && !error.contains(char::is_control), "{name} {seed}: {error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(ran > 0 && refused > 0, "{ran} {refused}");
}
