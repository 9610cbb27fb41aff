//! Which operators may run, and rewrites of those that tract lacks.

use std::collections::{BTreeMap, BTreeSet};

use tract_onnx::pb::attribute_proto::AttributeType;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::{AttributeProto, GraphProto, NodeProto, TensorProto};

use super::{cost, guard};
use crate::{limits, shown};

const DOMAINS: [&str; 4] = ["", "ai.onnx", "ai.onnx.ml", "com.microsoft"];

/// A node as messages name it. One without a name goes by its first output.
pub fn named(node: &NodeProto) -> String {
    let name = Some(&node.name).filter(|it| !it.is_empty()).or(node.output.first());
    format!("node `{}` ({})", shown(name.map_or("", |it| it)), shown(&node.op_type))
}

pub fn attribute<'n>(node: &'n NodeProto, name: &str) -> Option<&'n AttributeProto> {
    node.attribute.iter().find(|it| it.name == name)
}

pub fn ints<'n>(node: &'n NodeProto, name: &str) -> &'n [i64] {
    attribute(node, name).map_or(&[], |it| &it.ints)
}

/// Checks and rewrites a graph that can also read the tensors in `outer`.
pub fn adapt(graph: &mut GraphProto, outer: &BTreeSet<String>) -> Result<(), String> {
    let mut defined = outer.clone();
    defined
        .extend(graph.input.iter().map(|it| it.name.clone()).chain(graph.initializer.iter().map(|it| it.name.clone())));
    for mut node in std::mem::take(&mut graph.node) {
        let name = named(&node);
        check(&node, &mut defined).map_err(|cause| format!("{name}: {cause}"))?;
        for inner in node.attribute.iter_mut().filter_map(|it| it.g.as_mut()) {
            adapt(inner, &defined)?;
        }
        match node.op_type.as_str() {
            // The map from each class to its probability stays an array.
            "ZipMap" => graph.node.push(NodeProto { op_type: "Identity".into(), attribute: Vec::new(), ..node }),
            "Scaler" => graph.node.extend(scaler(node)),
            _ => graph.node.push(node),
        }
    }
    match graph.output.iter().find(|output| !defined.contains(&output.name)) {
        Some(output) => Err(format!("no node gives the output `{}`", shown(&output.name))),
        None => Ok(()),
    }
}

fn check(node: &NodeProto, defined: &mut BTreeSet<String>) -> Result<(), String> {
    let op = node.op_type.as_str();
    if op.starts_with("Random") || matches!(op, "Multinomial" | "Bernoulli") {
        return Err("it is random, and a replay must give the same alarms; export the mean in place of a sample".into());
    } else if op == "Loop" {
        return Err("a loop has no bound on its work; export with fixed shapes, or unrolled".into());
    } else if matches!(op, "SVMClassifier" | "SVMRegressor" | "TreeEnsembleRegressor") {
        return Err(crate::NOT_ON_THE_GROUND.into());
    } else if !DOMAINS.contains(&node.domain.as_str()) || !(guard::knows(op) || matches!(op, "ZipMap" | "Scaler")) {
        return Err("this operator is not supported".into());
    }
    if let Some(input) = node.input.iter().find(|it| !it.is_empty() && !defined.contains(*it)) {
        return Err(format!("it reads `{}`, which nothing before it gives", shown(input)));
    }
    if let Some(output) = node.output.iter().find(|it| !it.is_empty() && !defined.insert((*it).clone())) {
        return Err(format!("it gives `{}` a second time", shown(output)));
    }
    for name in ["kernel_shape", "pads", "strides", "dilations"] {
        if cost::extent(node, name) > limits::TENSOR_VALUES {
            return Err(format!("its `{name}` is too large"));
        }
    }
    if op == "TreeEnsembleClassifier" && !has_sound_trees(node) {
        return Err("its trees are malformed: each branch must lead to later nodes of its own tree".into());
    }
    Ok(())
}

/// tract would follow a cycle for ever.
fn has_sound_trees(node: &NodeProto) -> bool {
    let [trees, ids, yes, no] =
        ["nodes_treeids", "nodes_nodeids", "nodes_truenodeids", "nodes_falsenodeids"].map(|name| ints(node, name));
    let modes = attribute(node, "nodes_modes").map_or(&[][..], |it| &it.strings);
    let (mut sizes, mut seen) = (BTreeMap::<i64, i64>::new(), BTreeSet::new());
    trees.iter().for_each(|tree| *sizes.entry(*tree).or_default() += 1);
    [ids.len(), yes.len(), no.len(), modes.len()] == [trees.len(); 4]
        && trees.iter().zip(ids).enumerate().all(|(at, (tree, &id))| {
            (0..sizes[tree]).contains(&id)
                && seen.insert((tree, id))
                && (modes[at] == b"LEAF" || [yes[at], no[at]].iter().all(|next| (id + 1..sizes[tree]).contains(next)))
        })
}

/// `(x - offset) * scale`
fn scaler(node: NodeProto) -> [NodeProto; 4] {
    let own = |part: &str| format!("{}/adp.{part}", node.output.concat());
    let new = |op: &str, input: Vec<String>, part: &str| NodeProto {
        op_type: op.into(),
        input,
        output: vec![own(part)],
        ..NodeProto::default()
    };
    let constant = |name: &str, usual: f32| {
        let float_data = attribute(&node, name).map_or(vec![usual], |it| it.floats.clone());
        let (dims, data_type) = (vec![float_data.len() as i64], DataType::Float as i32);
        let t = Some(TensorProto { dims, data_type, float_data, ..TensorProto::default() });
        let value =
            AttributeProto { name: "value".into(), r#type: AttributeType::Tensor as i32, t, ..Default::default() };
        NodeProto { attribute: vec![value], ..new("Constant", Vec::new(), name) }
    };
    let centred = new("Sub", node.input.iter().cloned().chain([own("offset")]).collect(), "centred");
    let scaled = NodeProto { output: node.output.clone(), ..new("Mul", vec![own("centred"), own("scale")], "") };
    [constant("offset", 0.0), constant("scale", 1.0), centred, NodeProto { name: node.name.clone(), ..scaled }]
}
