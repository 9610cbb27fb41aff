//! A model's networks as one ONNX graph, from `window` of shape [batch, samples, inputs] to one output for each score.
//!
//! The metadata lists each score's layers, and a layer's data is the initializers named `SCORE.LAYER.*` in order. So
//! ADP and any other runtime read the same weights. A forest's data is the attributes of the node `SCORE.LAYER`.

mod graph;
pub(crate) mod proto;
pub(crate) mod trees;

use std::collections::BTreeMap;

use adp_embedded::model::Network;
use adp_embedded::model::kernel::{Kernel, Layer};
use adp_embedded::model::network::{MAX_WIDTH, put_head, put_layer};
use prost::Message;

use self::proto::{Model, OperatorSet, Property, Tensor};

/// The domain of the operators for trees and other classical models.
pub(crate) const ML: &str = "ai.onnx.ml";
const SHAPE: &str = "adp.window_and_stride";
const LAYERS: &str = "adp.layers.";

/// The file for the networks of one model, by score; nothing if it has none.
pub fn write(networks: &BTreeMap<String, Vec<u32>>) -> Option<Vec<u8>> {
    let networks =
        networks.iter().map(|(score, words)| Some((score, Network::new(words)?))).collect::<Option<Vec<_>>>()?;
    let first = networks.first()?.1;
    let mut builder = graph::Builder::new(&first);
    let mut metadata_props = vec![Property { key: SHAPE.into(), value: format!("{} {}", first.window, first.stride) }];
    for (score, network) in networks {
        builder.score(score, &network);
        let layers: Vec<_> =
            network.layers().map(|it| format!("{:?} {} {}", it.kernel, it.inputs, it.outputs)).collect();
        metadata_props.push(Property { key: format!("{LAYERS}{score}"), value: layers.join(", ") });
    }
    let (producer_name, mut opset_import) = ("adpc".into(), vec![OperatorSet { domain: String::new(), version: 18 }]);
    if builder.graph.node.iter().any(|node| node.domain == ML) {
        opset_import.push(OperatorSet { domain: ML.into(), version: 3 });
    }
    Some(Model { ir_version: 8, producer_name, graph: builder.graph, opset_import, metadata_props }.encode_to_vec())
}

/// The networks in a file that [`write()`] made.
pub fn read(bytes: &[u8]) -> Option<BTreeMap<String, Vec<u32>>> {
    let Model { graph, metadata_props, .. } = Model::decode(bytes).ok()?;
    let mut stored = BTreeMap::<&str, Vec<u8>>::new();
    for Tensor { name, raw_data, .. } in &graph.initializer {
        let layer = name.rsplit_once('.').filter(|_| ![graph::MEAN, graph::FACTOR].contains(&name.as_str()));
        stored.entry(layer.map_or(name, |(layer, _)| layer)).or_default().extend(raw_data);
    }
    let data = |name: &str| stored.get(name).cloned().unwrap_or_default();
    let doubles = |name| data(name).as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes)).collect::<Vec<_>>();
    let scaling: Vec<_> = doubles(graph::MEAN).into_iter().zip(doubles(graph::FACTOR)).map(<[f64; 2]>::from).collect();
    let (window, stride) = metadata_props.iter().find(|it| it.key == SHAPE)?.value.split_once(' ')?;

    let network = |score: &str, layers: &str| {
        let mut words = Vec::new();
        put_head(&mut words, window.parse().ok()?, stride.parse().ok()?, &vec![0; scaling.len()], &scaling);
        for (index, layer) in layers.split(", ").enumerate() {
            let [name, inputs, outputs] = layer.split(' ').collect::<Vec<_>>().try_into().ok()?;
            let kernel = Kernel::ALL.into_iter().find(|kernel| format!("{kernel:?}") == name)?;
            let [inputs, outputs] =
                [inputs, outputs].map(|width| width.parse().ok().filter(|width| *width <= MAX_WIDTH));
            let (inputs, outputs, mut bytes) = (inputs?, outputs?, data(&format!("{score}.{index}")));
            bytes.resize(bytes.len().next_multiple_of(4), 0);
            let data = if kernel == Kernel::Forest {
                let node = graph.node.iter().find(|node| node.name == format!("{score}.{index}"))?;
                crate::forest::words(&trees::read(node, "target", inputs, outputs).ok()?).ok()?
            } else {
                bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
            };
            let data = data.get(..kernel.data_words(inputs, outputs, &data))?;
            put_layer(&mut words, &Layer { kernel, inputs, outputs, data });
        }
        Some((score.to_owned(), words))
    };
    metadata_props.iter().filter_map(|it| Some(network(it.key.strip_prefix(LAYERS)?, &it.value))).collect()
}
