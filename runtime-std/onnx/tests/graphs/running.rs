//! Results that are worked out by hand, and that batches change none.

use std::path::Path;

use adp_onnx::{File, Settings};

use crate::build::*;

#[test]
fn a_window_is_laid_out_as_declared() {
    let same = |shape: &[i64]| graph(shape, vec![node("Identity", "x", "y", vec![])], vec![]);
    let row = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    for shape in [&[0, 3, 2][..], &[1, 3, 2], &[0, 0, 2], &[0, 6], &[0, 1, 3, 2], &[0, 3, 2, 1]] {
        assert_eq!(run(same(shape), &settings(3, 2), &row), row.map(f64::from), "{shape:?}");
    }
    let turned = Settings { is_channels_first: true, ..settings(3, 2) };
    assert_eq!(run(same(&[0, 2, 3]), &turned, &row), [1.0, 3.0, 5.0, 2.0, 4.0, 6.0]);

    // The error of twice the window is the window.
    let twice = |shape: &[i64]| graph(shape, vec![node("Add", "x x", "y", vec![])], vec![]);
    for (shape, settings) in [([0, 3, 2], settings(3, 2)), ([0, 2, 3], turned)] {
        let settings = Settings { compared: Some("y".into()), ..settings };
        assert_eq!(run(twice(&shape), &settings, &row)[6..], [3.0, 4.0, 3.5]);
    }
    let forecast = Settings { compared: Some("y".into()), is_forecast: true, ..settings(1, 2) };
    assert_eq!(run(twice(&[0, 2]), &forecast, &[1.0, 2.0, 5.0, 3.0]), [2.0, 4.0, 3.0, 1.0, 2.0]);
}

#[test]
fn a_scaler_runs_though_tract_has_none() {
    let attributes = vec![floats("offset", &[1.0, 2.0]), floats("scale", &[10.0, 0.5])];
    assert_eq!(
        run(graph(&[0, 2], vec![node("Scaler", "x", "y", attributes)], vec![]), &settings(1, 2), &[3.0, 8.0]),
        [20.0, 3.0]
    );
}

#[test]
fn a_row_that_fails_takes_no_other_with_it() {
    let nodes = vec![node("Cast", "x", "at", vec![int("to", 7)]), node("Gather", "table at", "y", vec![])];
    let table = graph(&[0, 1], nodes, vec![reals("table", &[3], &[7.0, 8.0, 9.0])]);
    assert_eq!(format!("{:?}", run(table, &settings(1, 1), &[1.0, 50.0, 2.0])), "[8.0, NaN, 9.0]");
    let rectifier = graph(&[0, 1], vec![node("Relu", "x", "y", vec![])], vec![]);
    assert_eq!(format!("{:?}", run(rectifier, &settings(1, 1), &[1.0, f32::NEG_INFINITY, 2.0])), "[1.0, NaN, 2.0]");
}

#[test]
fn a_graph_that_mixes_its_batch_runs_alone() {
    // It mixes only rows that are larger than any in ordinary data.
    let nodes = vec![
        node("ReduceMax", "x", "most", vec![]),
        node("Max", "most limit", "bound", vec![]),
        node("Div", "x bound", "y", vec![]),
    ];
    let scaled = graph(&[0, 1], nodes, vec![reals("limit", &[], &[100.0])]);
    assert_eq!(run(scaled, &settings(1, 1), &[50.0, 400.0, 25.0]), [0.5, 1.0, 0.25]);
}

#[test]
fn trained_graphs_run_in_batches_with_the_bits_of_single_windows() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/onnx/fixtures");
    let turned = Settings { is_channels_first: true, ..settings(16, 3) };
    let fixtures = [
        ("lstm", settings(12, 3)),
        ("transformer", settings(12, 3)),
        ("tcn", settings(16, 3)),
        ("contrastive", turned),
        ("convlstm", settings(5, 4)),
        ("graph", settings(8, 4)),
        ("vae", settings(8, 3)),
        ("forest", settings(2, 3)),
    ];
    for (name, settings) in fixtures {
        let read = |path: &str| std::fs::read(folder.join(path)).map_err(|error| error.to_string());
        let checked = File::read(&read(&format!("{name}.onnx")).unwrap(), read).unwrap().check(&settings).unwrap();
        let graph = prepare(&checked, &settings).unwrap();
        assert_eq!(format!("{graph:?}"), "a graph in batches of 16", "{name}");

        let (width, mut random) = ((settings.window * settings.inputs) as usize, fastrand::Rng::with_seed(1));
        let rows: Vec<_> = (0..21 * width).map(|_| 6.0 * random.f32() - 3.0).collect();
        let (mut together, mut alone) = (Vec::new(), Vec::new());
        graph.run(13, &rows, &mut together);
        (13..).zip(rows.chunks(width)).for_each(|(turn, row)| graph.run(turn, row, &mut alone));
        assert_eq!(together.len(), 21 * checked.graph.results as usize);
        assert!(together == alone, "{name}");
    }
}
