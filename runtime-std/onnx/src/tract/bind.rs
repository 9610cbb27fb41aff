//! Gives each input of a graph the one shape that its declaration means.

use tract_onnx::pb::tensor_shape_proto::{Dimension, dimension};
use tract_onnx::pb::{GraphProto, TensorShapeProto, ValueInfoProto, type_proto};

use crate::{Settings, limits, shown};

/// The size of each axis, unless it is free.
type Declared = Vec<Option<usize>>;

/// Some names, for a message.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().take(16).map(|name| format!("`{}`", shown(name))).collect::<Vec<_>>().join(", ")
}

/// Fixes the shapes, and leaves the window as the first input and the state after it, in the order of its pairs.
pub fn inputs(graph: &mut GraphProto, settings: &Settings, batch: usize) -> Result<(), String> {
    let weights: std::collections::BTreeSet<_> = graph.initializer.iter().map(|it| &it.name).collect();
    let mut free = std::mem::take(&mut graph.input);
    free.retain(|input| !weights.contains(&input.name));
    let all = listed(free.iter().map(|it| &it.name));
    for name in settings.state.iter().step_by(2) {
        let place = free.iter().position(|input| input.name == *name);
        let mut input =
            free.remove(place.ok_or_else(|| format!("it has no input `{}` to carry; it has {all}", shown(name)))?);
        let declared = declared(&input)?.ok_or_else(|| format!("its input `{}` has no shape", shown(name)))?;
        let shape: Vec<_> = declared.iter().map(|size| size.unwrap_or(1)).collect();
        if shape.iter().fold(1, |product, size| size.saturating_mul(product)) > limits::RESULTS {
            return Err(format!("its state `{}` has more than {} values", shown(name), limits::RESULTS));
        }
        set(&mut input, &shape);
        graph.input.push(input);
    }
    let Ok([mut input]) = <[_; 1]>::try_from(free) else {
        return Err(format!(
            "one input takes the window, and `state:` must pair each other with an output; it has {all}"
        ));
    };
    let (declared, [window, count]) = (declared(&input)?, [settings.window, settings.inputs].map(|it| it as usize));
    let wanted = match settings {
        _ if settings.is_flat || declared.as_ref().is_some_and(|it| it.len() == 2) => vec![window * count],
        Settings { is_channels_first: true, .. } => vec![count, window],
        _ => vec![window, count],
    };
    let declared = declared.unwrap_or_else(|| vec![None; 1 + wanted.len()]);
    let fitted = declared.split_first().filter(|(first, _)| first.is_none_or(|size| size == batch));
    let Some(shape) = fitted.and_then(|(_, rest)| fit(rest, &wanted)) else {
        let own: Vec<_> = declared.iter().map(|size| size.map_or("any".into(), |size| size.to_string())).collect();
        let wanted: Vec<_> = wanted.iter().map(usize::to_string).collect();
        let (name, own, wanted) = (shown(&input.name), own.join(", "), wanted.join(", "));
        return Err(format!(
            "its input `{name}` has the shape [{own}], and the declaration gives [1, {wanted}]; check `window:`, `inputs:` and `layout:`"
        ));
    };
    set(&mut input, &[&[batch], &shape[..]].concat());
    graph.input.insert(0, input);
    Ok(())
}

/// The declared axes with the wanted sizes in order. Either side may have more axes of size 1.
fn fit(declared: &[Option<usize>], wanted: &[usize]) -> Option<Vec<usize>> {
    let Some((first, rest)) = declared.split_first() else { return wanted.iter().all(|it| *it == 1).then(Vec::new) };
    let with = |size: usize, wanted: &[usize]| {
        Some([vec![size], first.is_none_or(|own| own == size).then(|| fit(rest, wanted))??].concat())
    };
    let Some((&size, others)) = wanted.split_first() else { return with(1, wanted) };
    with(size, others).or_else(|| with(1, wanted)).or_else(|| (size == 1).then(|| fit(declared, others))?)
}

fn declared(input: &ValueInfoProto) -> Result<Option<Declared>, String> {
    // Float, float16 and double.
    let (name, is_real) = (shown(&input.name), |ty: i32| matches!(ty, 1 | 10 | 11));
    let tensor = input.r#type.as_ref().and_then(|it| it.value.as_ref()).map(|type_proto::Value::TensorType(it)| it);
    let tensor =
        tensor.filter(|it| is_real(it.elem_type)).ok_or(format!("its input `{name}` is not a tensor of floats"))?;
    let size = |dim: &Dimension| match dim.value {
        Some(dimension::Value::DimValue(size)) if size > 0 => usize::try_from(size).ok(),
        _ => None,
    };
    match &tensor.shape {
        Some(shape) if shape.dim.len() > limits::RANK => {
            Err(format!("its input `{name}` has over {} axes", limits::RANK))
        }
        shape => Ok(shape.as_ref().map(|shape| shape.dim.iter().map(size).collect())),
    }
}

fn set(input: &mut ValueInfoProto, shape: &[usize]) {
    let dim =
        |&size: &usize| Dimension { value: Some(dimension::Value::DimValue(size as i64)), ..Dimension::default() };
    if let Some(type_proto::Value::TensorType(tensor)) = input.r#type.as_mut().and_then(|it| it.value.as_mut()) {
        tensor.shape = Some(TensorShapeProto { dim: shape.iter().map(dim).collect() });
    }
}
