//! A graph that is ready for batches of one size: rows in, results out.

use std::collections::BTreeSet;

use prost::Message;
use tract_onnx::pb::ModelProto;
use tract_onnx::prelude::*;

use super::bind::{self, listed};
use super::cost::Spent;
use super::failure::caught;
use super::{guard, operators};
use crate::{File, Output, Settings, limits, shown};

/// The most samples and inputs that a program's model can have.
const MAX_SHAPE: [u32; 2] = [4_096, 64];

pub struct Plan {
    runnable: Arc<TypedRunnableModel>,
    settings: Settings,
    pub batch: usize,
    pub spent: Spent,
    /// The type and the shape of the window, and then of each state.
    inputs: Vec<(DatumType, Vec<usize>)>,
    pub outputs: Vec<Output>,
    /// The graph's index of each of those, and then of each state's.
    order: Vec<usize>,
    /// Where the compared output starts among the results.
    compared: usize,
    pub errors: usize,
    pub results: usize,
    pub carried: usize,
}

impl Plan {
    pub fn new(file: &File, settings: &Settings, batch: usize) -> Result<Self, String> {
        let Settings { window, inputs, state, .. } = settings;
        if !(1..=MAX_SHAPE[0]).contains(window) || !(1..=MAX_SHAPE[1]).contains(inputs) || state.len() % 2 == 1 {
            return Err("its settings are malformed".into());
        }
        let mut proto = ModelProto::decode(file.bytes()).map_err(|_| crate::file::DAMAGED)?;
        let graph = proto.graph.get_or_insert_default();
        operators::adapt(graph, &BTreeSet::new())?;
        bind::inputs(graph, settings, batch)?;
        let (model, spent) = caught(|| guard::load(&proto))?;
        let described = |outlets: &[OutletId]| -> Result<Vec<_>, String> {
            let fact = |outlet: &OutletId| model.outlet_fact(*outlet).ok();
            let each = outlets.iter().map(|it| Some((fact(it)?.datum_type, fact(it)?.shape.as_concrete()?.to_vec())));
            each.collect::<Option<_>>().ok_or_else(|| "the shapes of its outputs are not fixed".into())
        };
        let (inputs, given) = (described(&model.inputs)?, described(&model.outputs)?);
        let values = |(_, shape): &(DatumType, Vec<usize>)| shape.iter().product::<usize>();
        if given.iter().map(values).sum::<usize>() > limits::RESULTS {
            return Err(format!("its outputs have more than {} values", limits::RESULTS));
        }

        let names = file.outputs();
        let missing = |name: &str| format!("it has no output `{}` with numbers; it has {}", shown(name), listed(names));
        let mut states = Vec::new();
        for ([from, to], input) in state.as_chunks().0.iter().zip(&inputs[1..]) {
            let index = names.iter().position(|own| own == to).ok_or_else(|| missing(to))?;
            if values(&given[index]) != values(input) {
                let (from, to, taken, given) = (shown(from), shown(to), &input.1, &given[index].1);
                return Err(format!("its state `{from}` has the shape {taken:?}, and `{to}` has {given:?}"));
            }
            states.push(index);
        }
        let is_read = |index: &usize| given[*index].0 != DatumType::String && !states.contains(index);
        let read: Vec<_> = (0..names.len()).filter(is_read).collect();
        let output = |&index: &usize| Output {
            name: names[index].clone(),
            values: values(&given[index]) / batch,
            is_int: !given[index].0.is_float(),
        };
        let outputs: Vec<_> = read.iter().map(output).collect();
        let sum = |outputs: &[Output]| outputs.iter().map(|it| it.values).sum::<usize>();
        let (mut compared, mut errors) = (0, 0);
        if let Some(name) = &settings.compared {
            let place = outputs.iter().position(|it| it.name == *name).ok_or_else(|| missing(name))?;
            (compared, errors) = (sum(&outputs[..place]), settings.errors(&given[read[place]].1, batch)?);
        }
        Ok(Self {
            runnable: caught(|| model.into_optimized()?.into_runnable())?,
            settings: settings.clone(),
            results: sum(&outputs) + errors + errors.min(1),
            carried: inputs[1..].iter().map(values).sum(),
            order: [read, states].concat(),
            batch,
            spent,
            inputs,
            outputs,
            compared,
            errors,
        })
    }

    /// The samples and the inputs in a row.
    pub fn shape(&self) -> [usize; 2] {
        [self.settings.window as usize + usize::from(self.settings.is_forecast), self.settings.inputs as usize]
    }

    /// The values in a row.
    pub fn width(&self) -> usize {
        self.shape().iter().product::<usize>() + self.carried
    }

    /// For each row of a full batch, its results and then what it carries; nothing if the run fails.
    pub fn run(&self, rows: &[&[f32]]) -> Option<Vec<Vec<f64>>> {
        let given = caught(|| self.tensors(rows)).ok()?;
        let (read, states) = given.split_at(self.outputs.len());
        let each = rows.iter().enumerate().map(|(lane, row)| {
            let mut results = Vec::with_capacity(self.results + self.carried);
            for (values, output) in read.iter().zip(&self.outputs) {
                (values.len() == self.batch * output.values).then_some(())?;
                results.extend(&values[lane * output.values..][..output.values]);
            }
            self.compare(row, &mut results);
            results.extend(states.iter().flatten());
            Some(results)
        });
        each.collect()
    }

    /// Where a value of a row's window stands in the graph's input.
    fn place(&self, sample: usize, input: usize) -> usize {
        let Settings { window, inputs, is_channels_first, .. } = self.settings;
        if is_channels_first { input * window as usize + sample } else { sample * inputs as usize + input }
    }

    fn tensors(&self, rows: &[&[f32]]) -> TractResult<Vec<Vec<f64>>> {
        let (count, seen) = (self.settings.inputs as usize, (self.settings.window * self.settings.inputs) as usize);
        let mut windows = vec![0.0; rows.len() * seen];
        for (to, row) in windows.chunks_mut(seen).zip(rows) {
            if self.settings.is_channels_first {
                row[..seen].iter().enumerate().for_each(|(at, x)| to[self.place(at / count, at % count)] = *x);
            } else {
                to.copy_from_slice(&row[..seen]);
            }
        }
        // A graph with state has batches of one.
        windows.extend(&rows[0][self.width() - self.carried..]);
        let (mut rest, mut inputs) = (&windows[..], tvec![]);
        for (ty, shape) in &self.inputs {
            let values = rest.split_off(..shape.iter().product()).unwrap_or_default();
            let tensor = Tensor::from_shape(shape, values)?;
            inputs.push(if *ty == DatumType::F32 { tensor } else { tensor.cast_to_dt(*ty)?.into_owned() }.into());
        }
        let outputs = self.runnable.run(inputs)?;
        let reals = |&index: &usize| Ok(outputs[index].cast_to::<f64>()?.try_as_plain_ram()?.as_slice()?.to_vec());
        self.order.iter().map(reals).collect()
    }

    /// Appends the mean absolute error of each input, and their mean.
    fn compare(&self, row: &[f32], results: &mut Vec<f64>) {
        let (window, count) = (self.settings.window as usize, self.settings.inputs as usize);
        let distance = |own: usize, sample: usize| (results[self.compared + own] - f64::from(row[sample])).abs();
        let error = |input: usize| match self.settings.is_forecast {
            true => distance(input, window * count + input),
            false => {
                (0..window).map(|at| distance(self.place(at, input), at * count + input)).sum::<f64>() / window as f64
            }
        };
        let errors: Vec<_> = (0..self.errors).map(error).collect();
        let mean = (!errors.is_empty()).then(|| errors.iter().sum::<f64>() / errors.len() as f64);
        results.extend(errors.into_iter().chain(mean));
    }
}

impl Settings {
    /// How many inputs a compared output of this shape gives an error for.
    fn errors(&self, shape: &[usize], batch: usize) -> Result<usize, String> {
        let (name, window, count) =
            (shown(self.compared.as_deref().unwrap_or_default()), self.window as usize, self.inputs as usize);
        let values = shape.iter().product::<usize>() / batch;
        if self.is_forecast {
            let message = format!(
                "its forecast `{name}` has the shape {shape:?}, and must have {count} values, or 1 for the first input"
            );
            return if values == count || values == 1 { Ok(values) } else { Err(message) };
        }
        // One with its axes the other way round would be compared with the wrong samples.
        let long = |shape: &[usize]| shape.iter().copied().filter(|size| *size > 1).collect::<Vec<_>>();
        let wanted = if self.is_channels_first { [batch, count, window] } else { [batch, window, count] };
        if [long(&wanted), long(&[batch, window * count])].contains(&long(shape)) {
            return Ok(count);
        }
        Err(format!(
            "its reconstruction `{name}` has the shape {shape:?}, and must be {wanted:?} or flat, as its input is"
        ))
    }
}
