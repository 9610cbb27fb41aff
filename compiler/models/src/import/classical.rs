//! The operators of `ai.onnx.ml`, as onnxruntime runs them.

use adp_embedded::model::kernel::Kernel;
use adp_embedded::model::network::MAX_WIDTH;

use super::call::{Call, NO_KERNEL};
use super::steps::{Cell, Work, cells};
use super::tensor::Tensor;
use super::{Made, shapes, svm};
use crate::onnx::trees;

pub fn run(call: &mut Call) -> Made<Vec<Tensor>> {
    let x = call.input(0)?;
    match call.node.op_type.as_str() {
        "ZipMap" => return Ok(vec![Tensor::clone(&x)]),
        "ArrayFeatureExtractor" => {
            let (picked, count) = (shapes::gather(call, -1)?, call.input(1)?.cells.len());
            let rows = if x.shape.len() == 1 { &[1] } else { &x.shape[..x.shape.len() - 1] };
            return Ok(vec![picked.reshaped([rows, &[count]].concat(), call.steps)?]);
        }
        "LabelEncoder" => return Ok(vec![encode(call, &x)?]),
        _ if !matches!(x.shape[..], [_] | [1, _]) => {
            return Err(format!("it takes one row of features, and not a tensor of {:?}", x.shape));
        }
        _ => {}
    }
    let same_shape = |cells| vec![Tensor { shape: x.shape.clone(), cells, is_whole: false }];
    let (label, scores) = match call.node.op_type.as_str() {
        "Scaler" => return scale(call, &x.cells).map(same_shape),
        "Normalizer" => return normalise(call, &x.cells).map(same_shape),
        "LinearClassifier" => {
            let labels = labels(call)?;
            let scores = linear(call, &x.cells, labels.len())?;
            (Some(winner(call, &scores, &labels)?), transform(call, scores)?)
        }
        "TreeEnsembleClassifier" => classify(call, &x.cells).map(|(label, scores)| (Some(label), scores))?,
        _ if call.text("post_transform", "NONE") != "NONE" => return call.refuse("post_transform"),
        "LinearRegressor" => (None, linear(call, &x.cells, call.whole("targets", 1) as usize)?),
        "TreeEnsembleRegressor" => (None, forest(call, &x.cells, "target", call.whole("n_targets", 1) as usize)?),
        "SVMClassifier" => svm::classify(call, &x.cells).map(|(label, scores)| (Some(label), scores))?,
        "SVMRegressor" => (None, svm::regress(call, &x.cells)?),
        _ => return Err(NO_KERNEL.into()),
    };
    let label = label.map(|cells| Tensor { shape: vec![1], cells, is_whole: true });
    Ok(label.into_iter().chain([Tensor::row(scores, false)]).collect())
}

/// A class that is named by a text is numbered by its place.
pub fn labels(call: &Call) -> Made<Vec<f64>> {
    let wholes = ["classlabels_ints", "classlabels_int64s"].iter().flat_map(|name| call.node.wholes(name)).copied();
    let labels: Vec<_> =
        wholes.chain(0..call.node.texts("classlabels_strings").len() as i64).map(|it| it as f64).collect();
    if (2..=MAX_WIDTH).contains(&labels.len()) {
        Ok(labels)
    } else {
        Err(format!("it must have 2 to {MAX_WIDTH} classes"))
    }
}

/// The label of the first of the greatest scores.
pub fn winner(call: &mut Call, scores: &[Cell], labels: &[f64]) -> Made<Vec<Cell>> {
    let place = call.steps.whole(Kernel::ArgMax, scores.to_vec(), 1)?;
    call.steps.label(place[0], labels)
}

/// A list with one number for each of `count`, or one for all.
fn spread(call: &Call, name: &str, count: usize) -> Made<Vec<Cell>> {
    match call.node.reals(name) {
        &[one] => Ok(cells(vec![one; count])),
        all if all.len() == count => Ok(cells(all.iter().copied())),
        all => Err(format!("it has {} numbers in `{name}`, for {count} values", all.len())),
    }
}

/// In two layers, so that it rounds as it did in training and a tree after it takes the same branch.
fn scale(call: &mut Call, x: &[Cell]) -> Made<Vec<Cell>> {
    let (offsets, factors) = (spread(call, "offset", x.len())?, spread(call, "scale", x.len())?);
    let centred = call.steps.subtract(x, &offsets)?;
    call.steps.each(Kernel::Multiply, &[&centred, &factors])
}

fn normalise(call: &mut Call, x: &[Cell]) -> Made<Vec<Cell>> {
    let norm = call.text("norm", "MAX");
    let (sizes, join) = match norm {
        "MAX" => (x.to_vec(), Kernel::Greatest),
        "L1" => (call.steps.each(Kernel::Abs, &[x])?, Kernel::Add),
        "L2" => (call.steps.each(Kernel::Square, &[x])?, Kernel::Add),
        _ => return call.refuse("norm"),
    };
    let steps = &mut *call.steps;
    let mut size = steps.each(join, &sizes.chunks(1).collect::<Vec<_>>())?;
    if norm == "L2" {
        size = steps.each(Kernel::Sqrt, &[&size])?;
    }
    // A row without a size stays as it is.
    let magnitude = steps.each(Kernel::Abs, &[&size])?;
    let is_zero = steps.with(Kernel::Exceeds, &magnitude, 0.0).and_then(|it| steps.complement(&it))?;
    let divisor = steps.each(Kernel::Add, &[&is_zero, &size])?;
    steps.each(Kernel::Divide, &[x, &divisor.repeat(x.len())])
}

fn encode(call: &mut Call, x: &Tensor) -> Made<Tensor> {
    let (keys, reals, wholes) =
        (call.node.wholes("keys_int64s"), call.node.reals("values_floats"), call.node.wholes("values_int64s"));
    let values: Vec<_> = reals.iter().map(|&it| f64::from(it)).chain(wholes.iter().map(|&it| it as f64)).collect();
    if keys.is_empty() || keys.len() != values.len() || !x.is_whole {
        return Err("it does not map whole numbers to numbers".into());
    }
    let missing =
        if reals.is_empty() { call.whole("default_int64", -1) as f64 } else { call.real("default_float", 0.0) };
    let table: Vec<_> = keys.iter().map(|&key| key as f64).zip(values).collect();
    let each = x.cells.iter().map(|&key| call.steps.look_up(key, &table, missing)).collect::<Made<Vec<_>>>()?;
    Ok(Tensor { shape: x.shape.clone(), cells: each.concat(), is_whole: reals.is_empty() })
}

fn linear(call: &mut Call, x: &[Cell], outputs: usize) -> Made<Vec<Cell>> {
    let (weights, bias) = (call.node.reals("coefficients"), call.node.reals("intercepts"));
    if outputs.checked_mul(x.len()) != Some(weights.len()) || ![0, outputs].contains(&bias.len()) {
        return Err(format!(
            "its {} coefficients do not fit {} features and {outputs} outputs",
            weights.len(),
            x.len()
        ));
    }
    let bias = if bias.is_empty() { &vec![0.0; outputs] } else { bias };
    call.steps.dense(x, bias, |input, output| weights[output * x.len() + input])
}

fn transform(call: &mut Call, scores: Vec<Cell>) -> Made<Vec<Cell>> {
    match (call.text("post_transform", "NONE"), scores.len()) {
        ("NONE", _) => Ok(scores),
        ("LOGISTIC", _) => call.steps.each(Kernel::Sigmoid, &[&scores]),
        ("SOFTMAX", count) => call.steps.whole(Kernel::Softmax, scores, count),
        _ => call.refuse("post_transform"),
    }
}

fn forest(call: &mut Call, x: &[Cell], leaves: &str, outputs: usize) -> Made<Vec<Cell>> {
    if call.node.attribute.iter().any(|it| it.name.ends_with("_as_tensor")) {
        return Err("its trees are in doubles, and the kernels work in 32-bit floats".into());
    }
    let trees = trees::read(call.node, leaves, x.len(), outputs.min(MAX_WIDTH))?;
    call.steps.spend(crate::forest::words(&trees)?.len() / 4)?;
    let count = trees.len() as f64;
    let mut sums = call.steps.add(Work::Forest(trees), x.to_vec(), outputs)?;
    match call.text("aggregate_function", "SUM") {
        "SUM" => {}
        "AVERAGE" => sums = call.steps.with(Kernel::Divide, &sums, count)?,
        _ => return call.refuse("aggregate_function"),
    }
    match call.node.reals("base_values") {
        [] => Ok(sums),
        base if base.len() == outputs => call.steps.each(Kernel::Add, &[&sums, &cells(base.iter().copied())]),
        _ => call.refuse("base_values"),
    }
}

/// Two classes have one score, which is a probability if no leaf is negative.
fn classify(call: &mut Call, x: &[Cell]) -> Made<(Vec<Cell>, Vec<Cell>)> {
    let labels = labels(call)?;
    if labels.len() > 2 {
        let scores = forest(call, x, "class", labels.len())?;
        return Ok((winner(call, &scores, &labels)?, transform(call, scores)?));
    }
    let is_probability = call.node.reals("class_weights").iter().all(|&weight| weight >= 0.0);
    match call.text("post_transform", "NONE") {
        _ if call.node.wholes("class_ids").iter().any(|&class| class != 0) => return call.refuse("class_ids"),
        "NONE" => {}
        "LOGISTIC" if !is_probability => {}
        _ => return call.refuse("post_transform"),
    }
    let score = forest(call, x, "class", 1)?;
    let other = if is_probability { call.steps.complement(&score)? } else { call.steps.negate(&score)? };
    let place = call.steps.with(Kernel::Exceeds, &score, if is_probability { 0.5 } else { 0.0 })?;
    Ok((call.steps.label(place[0], &labels)?, transform(call, [other, score].concat())?))
}
