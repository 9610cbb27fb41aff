//! A graph that was trained elsewhere, as layers of the shared kernels.
//!
//! The graph is run once on a batch of one symbolic window. Each value of a tensor is a `Cell`: a constant, or an
//! output of one of the `Steps`. So operators that only move values cost nothing. Each result then becomes a chain of
//! the steps that it needs.

mod arithmetic;
mod call;
mod chain;
mod classical;
mod linear;
mod shapes;
mod steps;
mod svm;
mod tables;
mod tensor;

use std::collections::HashMap;
use std::rc::Rc;

use adp_embedded::model::kernel::Kernel;
use adp_embedded::model::network::MAX_WIDTH;
use adp_lang::onnx::{Compared, Engine, Imported, Layout, Output, Request};
use prost::Message;

use self::call::Call;
use self::steps::{Cell, Steps, Work};
use self::tensor::Tensor;
use crate::onnx::ML;
use crate::onnx::proto::{FLOAT, Graph, Model, Node};

/// The most words in the layers of all a graph's results: of a neural network, and of one that nothing else can run.
const MAX_WORDS: [usize; 2] = [1 << 21, 1 << 24];

type Made<T> = Result<T, String>;

/// The layers of each result; or why the graph does not fit the kernels, with the node that stands in the way.
pub fn lower(onnx: &[u8], request: &Request) -> Result<Imported, String> {
    let Model { graph, opset_import, .. } = Model::decode(onnx).map_err(|_| "it is not an ONNX file, or is damaged")?;
    if !request.state.is_empty() {
        return Err("it carries state from run to run".into());
    }
    let opset = opset_import.iter().find(|it| is_standard(&it.domain)).map_or(0, |it| it.version);
    let mut steps = Steps::default();
    let (name, window) = input(&graph, request)?;
    let mut values = HashMap::from([(name, Rc::new(window.clone()))]);
    for stored in &graph.initializer {
        let tensor =
            Tensor::stored(stored, &mut steps).map_err(|cause| format!("{}: {cause}", quoted(&stored.name)))?;
        values.insert(&stored.name, Rc::new(tensor));
    }
    for (index, node) in graph.node.iter().enumerate() {
        let made = run(node, opset, &values, &mut steps).map_err(|cause| {
            let name = if node.name.is_empty() { (index + 1).to_string() } else { quoted(&node.name) };
            format!("node {name} ({}): {cause}", quoted(&node.op_type))
        })?;
        values.extend(node.output.iter().map(String::as_str).zip(made.into_iter().map(Rc::new)));
    }

    let find = |name: &str| values.get(name).ok_or_else(|| format!("nothing gives the output {}", quoted(name)));
    let (mut outputs, mut results) = (Vec::new(), Vec::new());
    for output in &graph.output {
        let tensor = find(&output.name)?;
        steps.spend(tensor.cells.len())?;
        outputs.push(Output { name: output.name.clone(), values: tensor.cells.len(), is_int: tensor.is_whole });
        results.extend(&tensor.cells);
    }
    let mut errors = Vec::new();
    if let Some(Compared::Forecast(name) | Compared::Reconstruction(name)) = &request.compared {
        if !outputs.iter().any(|output| output.name == *name) {
            return Err(format!("it has no output {}", quoted(name)));
        }
        errors = self::errors(find(name)?, &window, request, &mut steps)?;
        results.extend(&errors);
        results.extend(steps.add(Work::Whole(Kernel::Blamed, Vec::new()), errors.clone(), 1)?);
    }
    let results = steps.without_constants(results)?;
    let mut room = MAX_WORDS[usize::from(graph.node.iter().any(|node| node.domain == ML))];
    let layers = results.iter().map(|&result| chain::layers(&steps, result, request, &mut room));
    Ok(Imported { outputs, errors: errors.len(), engine: Engine::Layers(layers.collect::<Made<_>>()?) })
}

fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

/// A name from the file, made fit for a message.
fn quoted(name: &str) -> String {
    format!("`{}`", name.chars().take(100).flat_map(char::escape_debug).collect::<String>())
}

fn squeezed(shape: &[usize]) -> Vec<usize> {
    shape.iter().copied().filter(|&size| size != 1).collect()
}

/// The graph's input, and the window as it takes it.
fn input<'a>(graph: &'a Graph, request: &Request) -> Made<(&'a str, Tensor)> {
    let stored: std::collections::HashSet<_> = graph.initializer.iter().map(|it| &it.name).collect();
    let [input] = graph.input.iter().filter(|it| !stored.contains(&it.name)).collect::<Vec<_>>()[..] else {
        return Err("it does not have exactly one input".into());
    };
    let (window, inputs, declared) = (request.window, request.inputs, &input.ty.tensor_type);
    if request.samples().saturating_mul(inputs) > MAX_WIDTH || window * inputs == 0 {
        return Err(format!("its window does not have 1 to {MAX_WIDTH} values"));
    }
    let sizes: Vec<_> = declared.shape.dim.iter().map(|it| it.dim_value.filter(|size| *size > 0)).collect();
    let mut shape = match request.layout {
        _ if sizes.len() == 2 => vec![1, window * inputs],
        Layout::TimeFirst => vec![1, window, inputs],
        Layout::ChannelsFirst => vec![1, inputs, window],
        Layout::Flat => vec![1, window * inputs],
    };
    let fixed: Vec<_> = sizes.iter().take(8).map(|size| size.unwrap_or(1) as usize).collect();
    if fixed.first() == Some(&1) && squeezed(&fixed) == squeezed(&shape) {
        shape = fixed;
    }
    let fits = sizes.len() == shape.len() && sizes.iter().zip(&shape).all(|(a, &b)| a.is_none_or(|a| a == b as i64));
    if declared.elem_type != FLOAT || !fits && !sizes.is_empty() {
        let sizes: Vec<_> = sizes.iter().take(8).map(|size| size.map_or("any".into(), |it| it.to_string())).collect();
        let own = if declared.elem_type == FLOAT { format!("[{}]", sizes.join(", ")) } else { "another type".into() };
        return Err(format!(
            "its input {} takes {own}, and the window is 32-bit floats of {shape:?}",
            quoted(&input.name)
        ));
    }
    let place =
        |nth: usize| if request.layout == Layout::ChannelsFirst { nth % window * inputs + nth / window } else { nth };
    let cells = (0..window * inputs).map(|nth| Cell::window(place(nth))).collect();
    Ok((&input.name, Tensor { shape, cells, is_whole: false }))
}

fn run(node: &Node, opset: i64, values: &HashMap<&str, Rc<Tensor>>, steps: &mut Steps) -> Made<Vec<Tensor>> {
    let find = |name: &String| match values.get(name.as_str()) {
        _ if name.is_empty() => Ok(None),
        None => Err(format!("nothing before it gives {}", quoted(name))),
        found => Ok(found.cloned()),
    };
    let inputs: Vec<_> = node.input.iter().map(find).collect::<Made<_>>()?;
    steps.spend(inputs.iter().flatten().map(|it| 1 + it.cells.len()).sum())?;
    let call = &mut Call { node, opset, inputs, steps };
    let made = match node.domain.as_str() {
        ML => classical::run(call)?,
        domain if is_standard(domain) && node.get("broadcast").is_none() => shapes::run(call)?,
        _ => return Err(call::NO_KERNEL.into()),
    };
    let varying = made.iter().filter(|it| it.is_whole).flat_map(|it| &it.cells).filter(|it| it.constant().is_none());
    steps.wholes.extend(varying.map(|cell| cell.key()));
    if node.output.iter().skip(made.len()).any(|name| !name.is_empty()) {
        return Err(format!("the kernels give only {} of its outputs", made.len()));
    }
    Ok(made)
}

/// The absolute error of each input that is forecast, or its mean over a reconstructed window.
fn errors(guess: &Tensor, window: &Tensor, request: &Request, steps: &mut Steps) -> Made<Vec<Cell>> {
    let (values, inputs) = (guess.cells.len(), request.inputs);
    let is_forecast = matches!(request.compared, Some(Compared::Forecast(_)));
    let seen: Vec<_> = match is_forecast {
        true if [1, inputs].contains(&values) => (0..values).map(|it| Cell::window(window.cells.len() + it)).collect(),
        false if [squeezed(&window.shape), vec![window.cells.len()]].contains(&squeezed(&guess.shape)) => {
            window.cells.clone()
        }
        _ => return Err(format!("an output of {:?} cannot be compared with the samples", guess.shape)),
    };
    let apart = steps.subtract(&guess.cells, &seen)?;
    let errors = steps.each(Kernel::Abs, &[&apart])?;
    if is_forecast {
        return Ok(errors);
    }
    let mut in_time: Vec<_> = seen.iter().map(|cell| cell.key()).zip(errors).collect();
    in_time.sort_by_key(|(key, _)| *key);
    let errors: Vec<_> = in_time.into_iter().map(|(_, error)| error).collect();
    steps.mean(&errors.chunks(inputs).collect::<Vec<_>>())
}
