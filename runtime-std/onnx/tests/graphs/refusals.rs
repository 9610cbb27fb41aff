//! Graphs that are well-formed files, and must not run.

use adp_onnx::Settings;
use tract_onnx::pb::{GraphProto, NodeProto, TensorProto};

use crate::build::*;

#[track_caller]
fn refuses(nodes: Vec<NodeProto>, weights: Vec<TensorProto>, parts: &[&str]) {
    assert_says(check(graph(&[0, 2, 3], nodes, weights), &settings(2, 3)), parts);
}

#[test]
fn an_operator_that_cannot_run_is_named() {
    for (op, cause) in [("RandomNormalLike", "random"), ("Loop", "no bound"), ("Frobnicate", "not supported")] {
        refuses(vec![node(op, "x", "y", vec![])], vec![], &[&format!("node `the_y` ({op})"), cause]);
    }
    let branch = GraphProto { input: vec![], ..graph(&[], vec![node("RandomUniformLike", "x", "y", vec![])], vec![]) };
    let mut outer = graph(&[0, 6], vec![node("If", "x", "z", vec![subgraph("then_branch", branch)])], vec![]);
    outer.output = vec![output("z")];
    assert_says(check(outer, &settings(2, 3)), &["RandomUniformLike", "random"]);
    refuses(vec![node("Relu", "y", "y", vec![])], vec![], &["`the_y`", "reads `y`"]);
    refuses(vec![node("Relu", "x", "z", vec![])], vec![], &["no node gives the output `y`"]);
    refuses(vec![node("NonZero", "x", "y", vec![])], vec![], &["`the_y`", "not fixed"]);
}

#[test]
fn shapes_that_do_not_agree_are_shown() {
    let weights = vec![reals("w", &[4, 1], &[1.0; 4])];
    refuses(vec![node("MatMul", "x w", "y", vec![])], weights, &["node `the_y` (MatMul), given [1, 2, 3], [4, 1]"]);
    let same = |shape: &[i64]| graph(shape, vec![node("Identity", "x", "y", vec![])], vec![]);
    assert_says(check(same(&[0, 3, 2]), &settings(2, 3)), &["[any, 3, 2]", "[1, 2, 3]", "`layout:`"]);
    assert_says(check(same(&[8, 2, 3]), &settings(2, 3)), &["[8, 2, 3]"]);
    let compared = |name: &str, is_forecast| Settings { compared: Some(name.into()), is_forecast, ..settings(2, 3) };
    assert_says(check(same(&[0, 2, 3]), &compared("y", true)), &["forecast `y`", "3 values"]);
    assert_says(check(same(&[0, 2, 3]), &compared("z", true)), &["no output `z`", "`y`"]);
    let turned = graph(&[0, 2, 3], vec![node("Transpose", "x", "y", vec![ints("perm", &[0, 2, 1])])], vec![]);
    assert_says(check(turned, &compared("y", false)), &["reconstruction `y`", "[1, 3, 2]"]);

    let mut two = same(&[0, 2, 3]);
    two.input.push(input("h", &[1, 4]));
    assert_says(check(two.clone(), &settings(2, 3)), &["`state:`", "`x`, `h`"]);
    let carried = Settings { state: vec!["h".into(), "y".into()], ..settings(2, 3) };
    assert_says(check(two, &carried), &["state `h`", "[1, 4]", "[1, 2, 3]"]);
}

#[test]
fn a_small_file_cannot_ask_for_much() {
    let huge = || vec![whole("s", &[3], &[1 << 20, 1 << 20, 3]), reals("one", &[1, 1, 1], &[1.0])];
    for (op, inputs) in [("ConstantOfShape", "s"), ("Expand", "one s"), ("Tile", "one s"), ("Tile", "x s")] {
        refuses(vec![node(op, inputs, "y", vec![])], huge(), &["`the_y`", "more than 16777216 values"]);
    }
    let ends = vec![whole("a", &[], &[0]), whole("b", &[], &[1 << 40]), whole("c", &[], &[1])];
    refuses(vec![node("Range", "a b c", "y", vec![])], ends, &["(Range)", "more than"]);
    let pads = vec![whole("p", &[6], &[0, 0, 0, 1 << 40, 0, 0])];
    refuses(vec![node("Pad", "x p", "y", vec![])], pads, &["(Pad)", "more than"]);
    refuses(vec![node("MaxPool", "x", "y", vec![ints("kernel_shape", &[1 << 40])])], vec![], &["`kernel_shape`"]);

    // Each tensor is within its limit, and they depend on the window, so that none is computed here.
    let square = || vec![node("ReduceSum", "x", "sum", vec![]), node("Expand", "sum s", "t0", vec![])];
    let shape = || vec![whole("s", &[3], &[1, 4_000, 4_000])];
    refuses([square(), vec![node("MatMul", "t0 t0", "y", vec![])]].concat(), shape(), &["(MatMul)", "multiply-adds"]);
    let chain = (0..20).map(|n| node("Sin", &format!("t{n}"), &format!("t{}", n + 1), vec![]));
    let chain = square().into_iter().chain(chain).chain([node("Sin", "t20", "y", vec![])]).collect();
    refuses(chain, shape(), &["(Sin)", "would compute more than"]);
    refuses([square(), vec![node("Sin", "t0", "y", vec![])]].concat(), shape(), &["its outputs have more than"]);

    let branch = |output: &str| GraphProto {
        node: vec![node("ConstantOfShape", "s", output, vec![])],
        initializer: huge(),
        output: vec![crate::build::output(output)],
        ..Default::default()
    };
    let branches = vec![subgraph("then_branch", branch("a")), subgraph("else_branch", branch("b"))];
    let nodes =
        vec![node("ReduceSum", "x", "sum", vec![]), node("IsNaN", "sum", "c", vec![]), node("If", "c", "y", branches)];
    refuses(nodes, vec![], &["more than 16777216 values"]);
}

#[test]
fn a_tree_with_a_cycle_is_refused() {
    let attributes = vec![
        ints("nodes_treeids", &[0, 0]),
        ints("nodes_nodeids", &[0, 1]),
        ints("nodes_truenodeids", &[0, 0]),
        ints("nodes_falsenodeids", &[1, 0]),
        strings("nodes_modes", &["BRANCH_LEQ", "LEAF"]),
    ];
    refuses(vec![node("TreeEnsembleClassifier", "x", "y p", attributes)], vec![], &["trees are malformed"]);
}

#[test]
fn an_artefact_must_describe_its_graph_truly() {
    let mut checked = check(graph(&[0, 2], vec![node("Neg", "x", "y", vec![])], vec![]), &settings(2, 1)).unwrap();
    assert_says(prepare(&checked, &settings(1, 2)), &["does not suit"]);
    checked.graph.results += 1;
    assert_says(prepare(&checked, &settings(2, 1)), &["does not suit"]);
    checked.graph.encoded.pop();
    assert_says(prepare(&checked, &settings(2, 1)), &["damaged"]);
}
