//! Graphs for the tests. Their input is `x`, and their output `y`.

use adp_onnx::{Checked, File, Settings};
use prost::Message;
use tract_onnx::pb::attribute_proto::AttributeType as Type;
use tract_onnx::pb::tensor_shape_proto::{Dimension, dimension::Value};
use tract_onnx::pb::*;

pub fn node(op: &str, inputs: &str, output: &str, attribute: Vec<AttributeProto>) -> NodeProto {
    let names = |text: &str| text.split_whitespace().map(String::from).collect();
    let (name, op_type) = (format!("the_{}", output.replace(' ', "_")), op.into());
    NodeProto { name, op_type, input: names(inputs), output: names(output), attribute, ..Default::default() }
}

fn attribute(name: &str, ty: Type) -> AttributeProto {
    AttributeProto { name: name.into(), r#type: ty as i32, ..Default::default() }
}

pub fn int(name: &str, i: i64) -> AttributeProto {
    AttributeProto { i, ..attribute(name, Type::Int) }
}

pub fn ints(name: &str, ints: &[i64]) -> AttributeProto {
    AttributeProto { ints: ints.into(), ..attribute(name, Type::Ints) }
}

pub fn floats(name: &str, floats: &[f32]) -> AttributeProto {
    AttributeProto { floats: floats.into(), ..attribute(name, Type::Floats) }
}

pub fn strings(name: &str, strings: &[&str]) -> AttributeProto {
    AttributeProto {
        strings: strings.iter().map(|it| it.as_bytes().into()).collect(),
        ..attribute(name, Type::Strings)
    }
}

pub fn subgraph(name: &str, graph: GraphProto) -> AttributeProto {
    AttributeProto { g: Some(graph), ..attribute(name, Type::Graph) }
}

pub fn whole(name: &str, dims: &[i64], values: &[i64]) -> TensorProto {
    TensorProto { name: name.into(), dims: dims.into(), data_type: 7, int64_data: values.into(), ..Default::default() }
}

pub fn reals(name: &str, dims: &[i64], values: &[f32]) -> TensorProto {
    TensorProto { data_type: 1, float_data: values.into(), ..whole(name, dims, &[]) }
}

/// A size of 0 is free.
pub fn input(name: &str, shape: &[i64]) -> ValueInfoProto {
    let value = |size| if size == 0 { Value::DimParam("n".into()) } else { Value::DimValue(size) };
    let dim = shape.iter().map(|&size| Dimension { value: Some(value(size)), ..Default::default() }).collect();
    let tensor = type_proto::Tensor { elem_type: 1, shape: Some(TensorShapeProto { dim }) };
    let ty = TypeProto { value: Some(type_proto::Value::TensorType(tensor)), ..Default::default() };
    ValueInfoProto { r#type: Some(ty), ..output(name) }
}

pub fn output(name: &str) -> ValueInfoProto {
    ValueInfoProto { name: name.into(), ..Default::default() }
}

pub fn graph(shape: &[i64], node: Vec<NodeProto>, initializer: Vec<TensorProto>) -> GraphProto {
    GraphProto { node, initializer, input: vec![input("x", shape)], output: vec![output("y")], ..Default::default() }
}

pub fn bytes(graph: GraphProto) -> Vec<u8> {
    let opset_import = vec![OperatorSetIdProto { domain: String::new(), version: 18 }];
    ModelProto { ir_version: 8, graph: Some(graph), opset_import, ..Default::default() }.encode_to_vec()
}

pub fn settings(window: u32, inputs: u32) -> Settings {
    Settings { window, inputs, ..Settings::default() }
}

pub fn check(graph: GraphProto, settings: &Settings) -> Result<Checked, String> {
    File::read(&bytes(graph), |_| Err("no such file".into()))?.check(settings)
}

pub fn prepare(checked: &Checked, settings: &Settings) -> Result<std::sync::Arc<dyn adp_engine::Graph>, String> {
    let samples = settings.window as usize + usize::from(settings.is_forecast);
    adp_onnx::prepare(&checked.graph, [samples, settings.inputs as usize])
}

pub fn run(graph: GraphProto, settings: &Settings, rows: &[f32]) -> Vec<f64> {
    let mut out = Vec::new();
    prepare(&check(graph, settings).unwrap(), settings).unwrap().run(0, rows, &mut out);
    out
}

#[track_caller]
pub fn assert_says<T>(result: Result<T, String>, parts: &[&str]) {
    let error = result.err().unwrap_or_else(|| panic!("accepted, and not refused with {parts:?}"));
    assert!(parts.iter().all(|part| error.contains(part)), "{parts:?} are not in: {error}");
}
