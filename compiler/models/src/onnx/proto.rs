//! The fields of ONNX's messages that ADP uses, under the numbers that `onnx.proto` gives them.

use prost::Message;

pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT32: i32 = 6;
pub const INT64: i32 = 7;
pub const STRING: i32 = 8;
pub const BOOL: i32 = 9;
pub const DOUBLE: i32 = 11;

#[derive(Clone, PartialEq, Message)]
pub struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(string, tag = 2)]
    pub producer_name: String,
    #[prost(message, required, tag = 7)]
    pub graph: Graph,
    #[prost(message, repeated, tag = 8)]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = 14)]
    pub metadata_props: Vec<Property>,
}

#[derive(Clone, PartialEq, Message)]
pub struct OperatorSet {
    #[prost(string, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Property {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub value: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub output: Vec<ValueInfo>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Node {
    #[prost(string, repeated, tag = 1)]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub output: Vec<String>,
    #[prost(string, tag = 3)]
    pub name: String,
    #[prost(string, tag = 4)]
    pub op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

/// A number, a text, a list of either, or a tensor.
#[derive(Clone, PartialEq, Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(float, optional, tag = 2)]
    pub f: Option<f32>,
    #[prost(int64, optional, tag = 3)]
    pub i: Option<i64>,
    #[prost(bytes = "vec", optional, tag = 4)]
    pub s: Option<Vec<u8>>,
    #[prost(message, optional, boxed, tag = 5)]
    pub t: Option<Box<Tensor>>,
    #[prost(float, repeated, packed = false, tag = 7)]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, packed = false, tag = 8)]
    pub ints: Vec<i64>,
    #[prost(bytes = "vec", repeated, tag = 9)]
    pub strings: Vec<Vec<u8>>,
    #[prost(int32, tag = 20)]
    pub kind: i32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Tensor {
    #[prost(int64, repeated, packed = false, tag = 1)]
    pub dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub data_type: i32,
    #[prost(float, repeated, tag = 4)]
    pub float_data: Vec<f32>,
    #[prost(int32, repeated, tag = 5)]
    pub int32_data: Vec<i32>,
    #[prost(int64, repeated, tag = 7)]
    pub int64_data: Vec<i64>,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes = "vec", tag = 9)]
    pub raw_data: Vec<u8>,
    #[prost(double, repeated, tag = 10)]
    pub double_data: Vec<f64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ValueInfo {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, required, tag = 2)]
    pub ty: Type,
}

#[derive(Clone, PartialEq, Message)]
pub struct Type {
    #[prost(message, required, tag = 1)]
    pub tensor_type: TensorType,
}

#[derive(Clone, PartialEq, Message)]
pub struct TensorType {
    #[prost(int32, tag = 1)]
    pub elem_type: i32,
    #[prost(message, required, tag = 2)]
    pub shape: Shape,
}

#[derive(Clone, PartialEq, Message)]
pub struct Shape {
    #[prost(message, repeated, tag = 1)]
    pub dim: Vec<Dimension>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = 1)]
    pub dim_value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    pub dim_param: Option<String>,
}

impl Attribute {
    pub fn new(name: &str, i: i64) -> Self {
        Self { name: name.into(), i: Some(i), kind: 2, ..Self::default() }
    }

    pub fn list(name: &str, ints: &[i64]) -> Self {
        Self { name: name.into(), ints: ints.into(), kind: 7, ..Self::default() }
    }

    pub fn reals(name: &str, floats: Vec<f32>) -> Self {
        Self { name: name.into(), floats, kind: 6, ..Self::default() }
    }

    pub fn texts(name: &str, texts: &[&str]) -> Self {
        Self { name: name.into(), strings: texts.iter().map(|&text| text.into()).collect(), kind: 8, ..Self::default() }
    }
}

/// A list that is not there is empty.
impl Node {
    pub fn get(&self, name: &str) -> Option<&Attribute> {
        self.attribute.iter().find(|it| it.name == name)
    }

    pub fn wholes(&self, name: &str) -> &[i64] {
        self.get(name).map_or(&[], |it| &it.ints)
    }

    pub fn reals(&self, name: &str) -> &[f32] {
        self.get(name).map_or(&[], |it| &it.floats)
    }

    pub fn texts(&self, name: &str) -> &[Vec<u8>] {
        self.get(name).map_or(&[], |it| &it.strings)
    }
}

impl ValueInfo {
    /// Floats, with a batch of any size before these dimensions.
    pub fn batch(name: &str, dimensions: &[usize]) -> Self {
        let fixed = dimensions.iter().map(|&size| Dimension { dim_value: Some(size as i64), dim_param: None });
        let dim = [Dimension { dim_value: None, dim_param: Some("batch".into()) }].into_iter().chain(fixed).collect();
        Self { name: name.into(), ty: Type { tensor_type: TensorType { elem_type: FLOAT, shape: Shape { dim } } } }
    }
}
