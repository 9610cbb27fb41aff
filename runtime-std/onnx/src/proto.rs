//! The fields of ONNX's messages that checking a file needs, under the numbers that `onnx.proto` gives them.

use prost::Message;

#[derive(Message)]
pub struct Model {
    #[prost(message, optional, tag = 7)]
    pub graph: Option<Graph>,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = 12)]
    pub output: Vec<Named>,
}

#[derive(Message)]
pub struct Named {
    #[prost(string, tag = 1)]
    pub name: String,
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    pub dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub data_type: i32,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes = "vec", tag = 9)]
    pub raw_data: Vec<u8>,
    #[prost(message, repeated, tag = 13)]
    pub external_data: Vec<Entry>,
    #[prost(int32, tag = 14)]
    pub data_location: i32,
}

#[derive(Message)]
pub struct Entry {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub value: String,
}
