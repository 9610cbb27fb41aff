//! `model m = onnx(...)`: a graph that was trained elsewhere. Its outputs are the members of the model's scope.

mod settings;

use std::rc::Rc;
use std::sync::Arc;

use adp_embedded::model::{graph_words, network};
use adp_embedded::{NodeId, Op};
use adp_units::Unit;

pub(super) use self::settings::SETTINGS;
use crate::check::scope::{EntityId, Key, Space, State, Thing};
use crate::check::value::{Form, Val};
use crate::check::{Checked, Checker, Failed};
use crate::model::{Family, Fitted, Model, Tap};
use crate::onnx::{Engine, Imported, result_name};
use crate::policy::Type;
use crate::syntax::ast::{Argument, Token};
use crate::{Code, Span};

/// An output with more values is no member, though it can be compared.
const MAX_ELEMENTS: usize = 4_096;
/// The most results of a calibrated model, which stores a network for each.
const MAX_INT8: usize = 1_024;

/// What the nodes of a model's results are made from.
struct Results<'a> {
    model: &'a Model,
    imported: &'a Imported,
    /// With `precision: int8`: its networks, or the node that stands for them until it has been calibrated.
    int8: Option<Result<&'a Fitted, NodeId>>,
    /// The start of each one's network.
    head: Vec<u32>,
    operands: [NodeId; 3],
    /// The family's place, which is the members' too, so that renaming the model leaves them alone.
    span: Span,
}

impl<'s> Checker<'s> {
    pub(super) fn define_onnx(
        &mut self,
        mut model: Model,
        (family, args): (Token<'s>, &'s [Argument<'s>]),
        mut operands: [NodeId; 3],
        body: Span,
        waits: bool,
    ) -> Checked<Thing<'s>> {
        let (Family::Onnx(onnx), (_, spelled)) = (&model.recipe.family, self.onnx_file(family, args)?) else {
            return Err(Failed);
        };
        let imported = match spelled.file.import(&onnx.request) {
            Ok(imported) => imported,
            Err(cause) => {
                return self.fail(
                    Code::BadGraph,
                    args[0].value.span,
                    format!("`{}` cannot be run: {cause}", model.name),
                );
            }
        };
        let (mut head, inputs) = (Vec::new(), model.inputs.iter().map(|input| input.node).collect::<Vec<_>>());
        network::put_head(&mut head, model.recipe.window, model.recipe.stride, &inputs, &onnx.scaling());
        if let Engine::Ground(graph) = &imported.engine {
            let index = self.policy.graphs.iter().position(|own| Arc::ptr_eq(own, graph)).unwrap_or_else(|| {
                self.policy.graphs.push(graph.clone());
                self.policy.graphs.len() - 1
            });
            let state = graph_words(model.recipe.window * inputs.len(), graph.carried, graph.results);
            let tap = Some(Tap::Runs(index as u32));
            operands[1] = self.network_node(&model, model.name.clone(), (head.clone(), tap), state, &operands)?;
        }

        let int8 =
            model.recipe.int8.then(|| self.int8_networks(&mut model, &imported, &operands, waits)).transpose()?;
        let results = Results { model: &model, imported: &imported, int8, head, operands, span: family.span };
        let (mut members, mut first) = (Vec::new(), 0);
        for output in &imported.outputs {
            let names = spelled.names.iter().find(|[name, ..]| *name == output.name).ok_or(Failed)?;
            let name = names[1 + usize::from(imported.errors > 0)].as_str();
            match output.values {
                1 => members.push((name, self.result(&results, name, first, output.is_int)?)),
                2..=MAX_ELEMENTS => {
                    members.push((name, self.results(&results, name, first..first + output.values, output.is_int)?.0));
                }
                _ => {}
            }
            first += output.values;
        }
        if imported.errors > 0 {
            let (errors, each) = self.results(&results, "error", first..first + imported.errors, false)?;
            let names: Vec<_> = model.inputs.iter().map(|input| self.input_name(input)).collect();
            self.element_names.extend(each.into_iter().zip(names));
            members.extend([
                ("error", errors),
                ("score", self.result(&results, "score", first + imported.errors, false)?),
            ]);
        }
        let scope = self.new_scope(self.scope, body, None)?;
        for (text, entity) in members {
            self.bind(scope, Space::Value, Token { text, span: model.span }, entity)?;
        }
        self.policy.models.push(model);
        Ok(Thing::Instance(scope))
    }

    fn int8_networks(
        &mut self,
        model: &mut Model,
        imported: &Arc<Imported>,
        operands: &[NodeId],
        waits: bool,
    ) -> Checked<Result<&'s Fitted, NodeId>> {
        let refusal = match &imported.engine {
            Engine::Ground(graph) => Some(format!("it runs only on the ground: {}", graph.why)),
            Engine::Layers(all) => (all.len() > MAX_INT8).then(|| format!("it gives more than {MAX_INT8} values")),
        };
        if let Some(why) = refusal {
            return self.fail(Code::BadGraph, model.span, format!("`{}` cannot be `int8`, since {why}", model.name));
        }
        model.imported = Some(imported.clone());
        if let Some(fitted) = if waits { None } else { self.fitted(&model.name, model.span, model.declaration) } {
            return Ok(Ok(fitted));
        }
        self.placeholders += 1;
        self.probe(model, operands, waits).map(Err)
    }

    /// Some results as an array, and its elements.
    fn results(
        &mut self,
        results: &Results,
        name: &str,
        range: std::ops::Range<usize>,
        is_int: bool,
    ) -> Checked<(EntityId, Vec<EntityId>)> {
        let each = range.enumerate().map(|(nth, index)| self.result(results, &format!("{name}[{nth}]"), index, is_int));
        let each = each.collect::<Checked<Vec<_>>>()?;
        let array = Thing::List(Rc::new((0..).map(Key::Position).zip(each.iter().copied()).collect()));
        Ok((self.entity(format!("{}.{name}", results.model.name), results.span, State::Done(Ok(array))), each))
    }

    fn result(&mut self, results: &Results, name: &str, index: usize, is_int: bool) -> Checked<EntityId> {
        let Results { model, imported, int8, head, operands, span } = results;
        let label = format!("{}.{name}", model.name);
        let mut node = match (&imported.engine, int8) {
            (_, Some(Err(probe))) => *probe,
            (_, Some(Ok(fitted))) => {
                let words = fitted.networks.get(&result_name(index)).cloned().unwrap_or_default();
                self.model_node(model, name, words, operands)?
            }
            (Engine::Layers(layers), None) => {
                self.model_node(model, name, [&head[..], layers.get(index).ok_or(Failed)?].concat(), operands)?
            }
            (Engine::Ground(graph), None) => {
                let errors = if index + 1 == graph.results as usize { imported.errors as u32 } else { 0 };
                let tap = Some(Tap::Reads { result: index as u32, errors });
                self.network_node(model, label.clone(), (head.clone(), tap), 1, operands)?
            }
        };
        if is_int {
            node = self.graph.op(Op::ToInt, &[node], model.span);
        }
        let val = Val::new(if is_int { Type::Int } else { Type::Real(Unit::one()) }, Form::Node(node), model.span);
        Ok(self.entity(label, *span, State::Done(Ok(Thing::Value(val)))))
    }
}
