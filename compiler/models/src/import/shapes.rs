//! The operators that only move values, and those that compute shapes.

use adp_embedded::model::kernel::Kernel;

use super::call::Call;
use super::steps::{Cell, cells};
use super::tensor::{Tensor, common_shape, place, size};
use super::{Made, arithmetic, linear};
use crate::onnx::proto::{BOOL, FLOAT, INT32, INT64};

const ZERO: Cell = Cell::Constant(0.0);

/// Any standard operator.
pub fn run(call: &mut Call) -> Made<Vec<Tensor>> {
    Ok(vec![match call.node.op_type.as_str() {
        "Split" => return split(call),
        "Constant" => constant(call)?,
        "Identity" => Tensor::clone(&*call.input(0)?),
        "Dropout" if call.fixed(2)?.iter().all(|&is_training| is_training == 0.0) => Tensor::clone(&*call.input(0)?),
        "Cast" => cast(call)?,
        "Shape" => {
            let shape = &call.input(0)?.shape;
            let [start, end] =
                [("start", 0), ("end", i64::MAX)].map(|it| bound(call.whole(it.0, it.1), shape.len(), 0));
            let cells = cells(shape[start.min(end) as usize..end as usize].iter().map(|&size| size as f32));
            Tensor { shape: vec![cells.len()], cells, is_whole: true }
        }
        "ConstantOfShape" => {
            let value = if call.node.get("value").is_some() { constant(call)? } else { Tensor::row(vec![ZERO], false) };
            value.reshaped(Vec::new(), call.steps)?.broadcast(&sizes(call.list("", 0)?)?, call.steps)?
        }
        "Expand" => {
            let x = call.input(0)?;
            x.broadcast(&common_shape([&x.shape[..], &sizes(call.list("", 1)?)?])?, call.steps)?
        }
        "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" => call.input(0)?.reshaped(new_shape(call)?, call.steps)?,
        "Transpose" => {
            let x = call.input(0)?;
            let mut order = axes(call.node.wholes("perm"), x.shape.len())?;
            match order.len() {
                0 => order.extend((0..x.shape.len()).rev()),
                rank if rank == x.shape.len() => {}
                _ => return call.refuse("perm"),
            }
            x.transposed(&order, call.steps)?
        }
        "Concat" => concat(call)?,
        "Gather" => gather(call, call.whole("axis", 0))?,
        "Slice" => slice(call)?,
        "Pad" => pad(call)?,
        "Gemm" | "MatMul" | "Conv" | "MaxPool" | "AveragePool" | "BatchNormalization" => linear::run(call)?,
        _ => arithmetic::run(call)?,
    }])
}

fn sizes(list: Vec<i64>) -> Made<Vec<usize>> {
    let size = |size| {
        usize::try_from(size).ok().filter(|it| *it > 0).ok_or_else(|| format!("an axis cannot have {size} values"))
    };
    if list.len() > 64 { Err("a list of sizes is too long".into()) } else { list.into_iter().map(size).collect() }
}

/// Different axes of a tensor.
pub fn axes(list: &[i64], rank: usize) -> Made<Vec<usize>> {
    list.iter().try_fold(Vec::new(), |axes, &number| match place(number, rank) {
        Ok(axis) if !axes.contains(&axis) && rank <= 64 => Ok([axes, vec![axis]].concat()),
        _ => Err(format!("the axis {number} is repeated, or is not one of {rank}")),
    })
}

/// An end of a slice, from `shift` to `count + shift`.
fn bound(number: i64, count: usize, shift: i64) -> i64 {
    (if number < 0 { number + count as i64 } else { number }).clamp(shift, count as i64 + shift)
}

fn constant(call: &mut Call) -> Made<Tensor> {
    let [value] = &call.node.attribute[..] else { return call.refuse("value") };
    let wholes = |all: &[i64]| all.iter().map(|&it| Cell::Constant(it as f64)).collect::<Vec<_>>();
    let (shape, cells, is_whole) = match (value.name.as_str(), &value.t) {
        ("value", Some(stored)) => return Tensor::stored(stored, call.steps),
        ("value_float", _) => (Vec::new(), cells([value.f.unwrap_or(0.0)]), false),
        ("value_int", _) => (Vec::new(), wholes(&[value.i.unwrap_or(0)]), true),
        ("value_floats", _) => (vec![value.floats.len()], cells(value.floats.iter().copied()), false),
        ("value_ints", _) => (vec![value.ints.len()], wholes(&value.ints), true),
        _ => return call.refuse("value"),
    };
    size(&shape, call.steps)?;
    Ok(Tensor { shape, cells, is_whole })
}

fn cast(call: &mut Call) -> Made<Tensor> {
    let (x, to) = (call.input(0)?, i32::try_from(call.whole("to", 0)).unwrap_or(0));
    let cells = match to {
        FLOAT => x.cells.iter().map(|&it| it.constant().map_or(it, |it| Cell::Constant((it as f32).into()))).collect(),
        INT32 | INT64 if x.is_whole => x.cells.clone(),
        INT32 | INT64 => call.steps.truncate(&x.cells)?,
        BOOL => {
            let sizes = call.steps.each(Kernel::Abs, &[&x.cells])?;
            call.steps.with(Kernel::Exceeds, &sizes, 0.0)?
        }
        _ => return Err("the kernels work in 32-bit floats and whole numbers only".into()),
    };
    Ok(Tensor { shape: x.shape.clone(), cells, is_whole: to != FLOAT })
}

fn new_shape(call: &Call) -> Made<Vec<usize>> {
    let (x, list) = (call.input(0)?, call.list(if call.node.op_type == "Reshape" { "shape" } else { "axes" }, 1)?);
    let (old, rank) = (&x.shape, x.shape.len());
    Ok(match call.node.op_type.as_str() {
        "Flatten" => {
            let (before, after) = old.split_at(bound(call.whole("axis", 1), rank, 0) as usize);
            vec![before.iter().product(), after.iter().product()]
        }
        "Squeeze" => {
            let axes = axes(&list, rank)?;
            let stays = |axis: &usize| if axes.is_empty() { old[*axis] != 1 } else { !axes.contains(axis) };
            (0..rank).filter(stays).map(|axis| old[axis]).collect()
        }
        "Unsqueeze" => {
            let (axes, mut old) = (axes(&list, rank + list.len())?, old.iter().copied());
            (0..rank + list.len()).filter_map(|axis| if axes.contains(&axis) { Some(1) } else { old.next() }).collect()
        }
        _ => {
            let kept =
                |axis: usize| old.get(axis).filter(|_| call.whole("allowzero", 0) == 0).map_or(0, |&it| it as i64);
            let free = list.iter().position(|&size| size == -1);
            let known = list.iter().enumerate().map(|(axis, &size)| match size {
                0 => kept(axis),
                _ if Some(axis) == free => 1,
                _ => size,
            });
            let mut shape = sizes(known.collect())?;
            if let Some(axis) = free {
                shape[axis] = shape.iter().fold(x.cells.len(), |rest, size| rest / size);
            }
            shape
        }
    })
}

fn concat(call: &mut Call) -> Made<Tensor> {
    // Computed shapes are often joined with an empty list.
    call.inputs.retain(|it| it.as_ref().is_none_or(|it| !it.cells.is_empty()));
    let all = call.all()?;
    let (axis, mut shape) = (all[0].axis(call.whole("axis", 1))?, all[0].shape.clone());
    if all.iter().any(|it| {
        it.shape.len() != shape.len() || (0..shape.len()).any(|own| own != axis && it.shape[own] != shape[own])
    }) {
        return Err("the shapes of its inputs do not fit each other".into());
    }
    shape[axis] = all.iter().map(|it| it.shape[axis]).sum();
    let rows: usize = shape[..axis].iter().product();
    let row = |row| all.iter().flat_map(move |it| it.cells.chunks(it.cells.len() / rows).nth(row)).flatten().copied();
    Ok(Tensor { shape, cells: (0..rows).flat_map(row).collect(), is_whole: all[0].is_whole })
}

/// The window may choose the places only in a list of constants, such as labels.
pub fn gather(call: &mut Call, axis: i64) -> Made<Tensor> {
    let (x, chosen) = (call.input(0)?, call.input(1)?);
    let axis = x.axis(axis)?;
    let shape = [&x.shape[..axis], &chosen.shape, &x.shape[axis + 1..]].concat();
    if let (Err(_), 1, Ok(labels)) = (call.fixed(1), x.shape.len(), call.fixed(0)) {
        let each = chosen.cells.iter().map(|&place| call.steps.label(place, &labels)).collect::<Made<Vec<_>>>()?;
        return Ok(Tensor { shape, cells: each.concat(), is_whole: x.is_whole });
    }
    let places = call.list("", 1)?.into_iter().map(|number| place(number, x.shape[axis]).map(Some));
    x.along(axis, &places.collect::<Made<Vec<_>>>()?, ZERO, call.steps)?.reshaped(shape, call.steps)
}

/// The axes that a list is for, which are the first ones unless they are named.
fn listed_axes(call: &Call, count: usize, rank: usize) -> Made<Vec<usize>> {
    let named = call.list("axes", 3)?;
    let axes = axes(&if named.is_empty() { (0..count as i64).collect() } else { named }, rank)?;
    if axes.len() == count { Ok(axes) } else { call.refuse("axes") }
}

fn slice(call: &mut Call) -> Made<Tensor> {
    let (mut x, starts, ends) = (Tensor::clone(&*call.input(0)?), call.list("starts", 1)?, call.list("ends", 2)?);
    let strides = call.list("", 4)?;
    for (nth, axis) in listed_axes(call, starts.len(), x.shape.len())?.into_iter().enumerate() {
        let (count, stride) = (x.shape[axis], strides.get(nth).copied().unwrap_or(1));
        let (Some(&end), true) = (ends.get(nth), stride != 0) else { return call.refuse("ends") };
        let [start, end] = [starts[nth], end].map(|it| bound(it, count, if stride < 0 { -1 } else { 0 }));
        let all: Vec<_> = if stride < 0 { (end + 1..=start.max(0)).rev().collect() } else { (start..end).collect() };
        let places: Vec<_> =
            all.into_iter().step_by(stride.unsigned_abs() as usize).map(|it| Some(it as usize)).collect();
        x = x.along(axis, &places, ZERO, call.steps)?;
    }
    Ok(x)
}

fn split(call: &mut Call) -> Made<Vec<Tensor>> {
    let (x, parts) = (call.input(0)?, call.node.output.len().max(1));
    let (axis, mut lengths) = (x.axis(call.whole("axis", 0))?, sizes(call.list("split", 1)?)?);
    let all: Vec<_> = (0..x.shape[axis]).map(Some).collect();
    if lengths.is_empty() {
        lengths = all.chunks(all.len().div_ceil(parts)).map(<[_]>::len).collect();
    }
    let mut rest = &all[..];
    let part = |length| {
        x.along(axis, rest.split_off(..length).ok_or("its parts are longer than its input")?, ZERO, call.steps)
    };
    lengths.into_iter().map(part).collect()
}

fn pad(call: &mut Call) -> Made<Tensor> {
    let (mut x, pads, mode) = (Tensor::clone(&*call.input(0)?), call.list("pads", 1)?, call.text("mode", "constant"));
    let fill = Cell::Constant(call.fixed(2)?.first().copied().unwrap_or(call.real("value", 0.0)));
    for (nth, axis) in listed_axes(call, pads.len() / 2, x.shape.len())?.into_iter().enumerate() {
        let (before, after, last) = (pads[nth], pads[nth + pads.len() / 2], x.shape[axis] as i64 - 1);
        if [before, after].iter().any(|pad| !(0..=4_096).contains(pad)) {
            return call.refuse("pads");
        }
        let source = |at: i64| match mode {
            "constant" => Ok((0..=last).contains(&at).then_some(at as usize)),
            "edge" => Ok(Some(at.clamp(0, last) as usize)),
            "reflect" if before.max(after) <= last => Ok(Some((last - (last - at.abs()).abs()) as usize)),
            _ => call.refuse("mode"),
        };
        x = x.along(axis, &(-before..=last + after).map(source).collect::<Made<Vec<_>>>()?, fill, call.steps)?;
    }
    Ok(x)
}
