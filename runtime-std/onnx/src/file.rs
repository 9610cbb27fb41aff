//! A file's structure, checked before it is decoded, and its external data.
//!
//! The messages are copied field by field, so nothing is lost that some reader does not know.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use prost::Message;
use prost::encoding::{self, DecodeContext, WireType};

use crate::proto::{Model, Tensor};
use crate::{limits, shown, volume};

pub(crate) const DAMAGED: &str = "it is not an ONNX file, or is cut short or damaged";
/// Fields of a tensor in `onnx.proto`, and its `data_location` for another file.
const RAW_DATA: u32 = 9;
const EXTERNAL_FIELDS: [u32; 2] = [13, 14];
const EXTERNAL: i32 = 1;
/// About what the largest message, an attribute, takes once it is decoded.
const MESSAGE_BYTES: usize = 1_536;

/// A sound file that needs no other.
pub struct File {
    bytes: Vec<u8>,
    outputs: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Model,
    Graph,
    Node,
    Attribute,
    Tensor,
}

struct Reader<'a> {
    external: &'a mut dyn FnMut(&str) -> Result<Vec<u8>, String>,
    files: BTreeMap<String, Vec<u8>>,
    /// The file and what has been inlined.
    bytes: usize,
    decoded: usize,
    nodes: usize,
}

impl File {
    /// `external` reads a file by a path that has no `..` and no root, and must follow no link out of the folder.
    pub fn read(bytes: &[u8], mut external: impl FnMut(&str) -> Result<Vec<u8>, String>) -> Result<Self, String> {
        let mut reader = Reader { external: &mut external, files: BTreeMap::new(), bytes: 0, decoded: 0, nodes: 0 };
        reader.grow(bytes.len())?;
        let mut file = Self { bytes: reader.copy(Kind::Model, bytes, 0)?, outputs: Vec::new() };
        let graph = Model::decode(file.bytes()).map_err(|_| DAMAGED)?.graph.ok_or(DAMAGED)?;
        if !(1..=limits::OUTPUTS).contains(&graph.output.len()) {
            return Err(format!("a graph must have 1 to {} outputs", limits::OUTPUTS));
        }
        for output in graph.output {
            if file.outputs.contains(&output.name) {
                return Err(format!("it has two outputs named `{}`", shown(&output.name)));
            }
            file.outputs.push(output.name);
        }
        Ok(file)
    }

    /// The file, with its external data in it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The names of the graph's outputs.
    pub fn outputs(&self) -> &[String] {
        &self.outputs
    }
}

/// A tag, all the field's bytes, and its content if it has a length.
type Field<'b> = (u32, &'b [u8], Option<&'b [u8]>);

fn field<'b>(rest: &mut &'b [u8]) -> Option<Field<'b>> {
    let start = *rest;
    let (tag, wire) = encoding::decode_key(rest).ok()?;
    let content = if wire == WireType::LengthDelimited {
        let length = usize::try_from(encoding::decode_varint(rest).ok()?).ok()?;
        Some(rest.split_off(..length)?)
    } else {
        encoding::skip_field(wire, tag, rest, DecodeContext::default()).ok()?;
        None
    };
    Some((tag, &start[..start.len() - rest.len()], content))
}

impl Reader<'_> {
    fn grow(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes += bytes;
        if self.bytes > limits::FILE_BYTES {
            return Err(format!("with its external data, it is larger than {} MiB", limits::FILE_BYTES >> 20));
        }
        Ok(())
    }

    /// `depth` is how many graphs the message is in.
    fn copy(&mut self, kind: Kind, bytes: &[u8], depth: usize) -> Result<Vec<u8>, String> {
        let (mut rest, mut out, depth) = (bytes, Vec::new(), depth + usize::from(kind == Kind::Graph));
        self.nodes += usize::from(kind == Kind::Node);
        if self.nodes > limits::NODES {
            return Err(format!("it has more than {} nodes", limits::NODES));
        } else if depth > 1 + limits::NESTING {
            return Err(format!("its subgraphs are more than {} deep", limits::NESTING));
        }
        while !rest.is_empty() {
            let (tag, whole, content) = field(&mut rest).ok_or(DAMAGED)?;
            let (inner, decoded) = match (kind, tag) {
                _ if content.is_none() => (None, 0),
                (Kind::Model, 7) | (Kind::Attribute, 6 | 11) => (Some(Kind::Graph), MESSAGE_BYTES),
                (Kind::Graph, 1) => (Some(Kind::Node), MESSAGE_BYTES),
                (Kind::Node, 5) => (Some(Kind::Attribute), MESSAGE_BYTES),
                (Kind::Graph, 5) | (Kind::Attribute, 5 | 10) => (Some(Kind::Tensor), MESSAGE_BYTES),
                (Kind::Model, 20) => return Err("it is a graph for training; export it for inference".into()),
                (Kind::Model, 25) => return Err("it has functions of its own; inline them with `onnx.inliner`".into()),
                (Kind::Graph, 15) | (Kind::Attribute, 22 | 23) => return Err("sparse tensors are not supported".into()),
                // Types and properties are small messages inside each other, of two bytes at the least.
                (Kind::Model, 8 | 14) | (Kind::Graph, 11..=14) | (Kind::Attribute, 15) | (Kind::Tensor, 13) => {
                    (None, 64 * whole.len())
                }
                _ => (None, size_of::<String>()),
            };
            self.decoded += decoded;
            if self.decoded > limits::DECODED_BYTES {
                return Err(format!("it has too many parts: they need more than {} MiB", limits::DECODED_BYTES >> 20));
            }
            match inner.zip(content) {
                Some((inner, content)) => encoding::bytes::encode(tag, &self.copy(inner, content, depth)?, &mut out),
                None if kind == Kind::Tensor && EXTERNAL_FIELDS.contains(&tag) => {}
                None => out.extend(whole),
            }
        }
        if kind == Kind::Tensor {
            let tensor = Tensor::decode(bytes).map_err(|_| DAMAGED)?;
            self.tensor(&tensor, &mut out).map_err(|cause| format!("the tensor `{}`: {cause}", shown(&tensor.name)))?;
        }
        Ok(out)
    }

    /// Checks its size, and appends its external data.
    fn tensor(&mut self, tensor: &Tensor, out: &mut Vec<u8>) -> Result<(), String> {
        let dims: Option<Vec<_>> = tensor.dims.iter().map(|&dim| u64::try_from(dim).ok()).collect();
        let dims = dims.filter(|dims| dims.len() <= limits::RANK).ok_or("its shape is malformed")?;
        if volume(&dims) > limits::TENSOR_VALUES {
            return Err(format!("its shape {dims:?} has more than {} values", limits::TENSOR_VALUES));
        }
        let width = match tensor.data_type {
            2 | 3 | 9 => Some(1),
            4 | 5 | 10 | 16 => Some(2),
            1 | 6 | 12 => Some(4),
            7 | 11 | 13 => Some(8),
            _ => None,
        };
        let (needed, mut found) = (width.map(|it| it * dims.iter().product::<u64>() as usize), tensor.raw_data.len());
        if tensor.data_location == EXTERNAL {
            let data = self.external_data(tensor, needed)?;
            self.grow(data.len())?;
            encoding::bytes::encode(RAW_DATA, &data, out);
            found = data.len();
        }
        match needed {
            _ if found == 0 => Ok(()),
            Some(needed) if needed == found => Ok(()),
            Some(needed) => Err(format!("its shape {dims:?} needs {needed} bytes, and it has {found}")),
            None => Err(format!("its type, number {}, is not supported", tensor.data_type)),
        }
    }

    fn external_data(&mut self, tensor: &Tensor, needed: Option<usize>) -> Result<Vec<u8>, String> {
        let entry = |key: &str| tensor.external_data.iter().find(|it| it.key == key).map(|it| it.value.as_str());
        let number =
            |key: &str| entry(key).map(str::parse::<usize>).transpose().map_err(|_| format!("its {key} is malformed"));
        let (location, offset, length) = (entry("location").unwrap_or_default(), number("offset")?, number("length")?);
        let is_inside =
            Path::new(location).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        if location.is_empty() || !is_inside || location.contains(|c: char| c == '\\' || c.is_control()) {
            return Err(format!("its external data, `{}`, is outside the model's folder", shown(location)));
        }
        if !self.files.contains_key(location) {
            let read = (self.external)(location);
            let data = read.map_err(|cause| format!("its external data, `{}`: {cause}", shown(location)))?;
            if self.files.values().chain([&data]).map(Vec::len).sum::<usize>() > limits::FILE_BYTES {
                return Err(format!("the files of external data are larger than {} MiB", limits::FILE_BYTES >> 20));
            }
            self.files.insert(location.into(), data);
        }
        let (file, offset, length) = (&self.files[location], offset.unwrap_or(0), length.or(needed).unwrap_or(0));
        let data = file.get(offset..).and_then(|rest| rest.get(..length)).map(Vec::from);
        data.ok_or_else(|| {
            format!("{length} bytes from {offset} are not within the {} of `{}`", file.len(), shown(location))
        })
    }
}
