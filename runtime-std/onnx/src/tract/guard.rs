//! Keeps tract within limits. It computes constants while it infers shapes, and memory that runs out cannot be caught,
//! so each operator is wrapped in one that counts its cost first.

use std::cell::Cell;
use std::sync::LazyLock;

use tract_onnx::Onnx;
use tract_onnx::model::ParsingContext;
use tract_onnx::pb::NodeProto;
use tract_onnx::tract_hir::internal::*;

use super::cost::{Priced, Spent};
use super::failure::{Place, without_panic};
use super::operators::named;

/// The operators whose output is no larger than their inputs, so that constants can be given to them blindly.
const BOUNDED: [&str; 8] = ["Slice", "Reshape", "Squeeze", "Unsqueeze", "Split", "Shape", "Size", "Compress"];

static PLAIN: LazyLock<Onnx> = LazyLock::new(tract_onnx::onnx);

thread_local! {
    /// The cost of the graph that is being loaded. tract's builders of operators can be given no state.
    static SPENT: Cell<Spent> = Cell::default();
}

pub fn knows(operator: &str) -> bool {
    PLAIN.op_register.0.contains_key(operator)
}

/// A graph with every shape known, and its cost.
pub fn load(proto: &tract_onnx::pb::ModelProto) -> TractResult<(TypedModel, Spent)> {
    let mut onnx = PLAIN.clone().with_ignore_output_shapes(true).with_ignore_value_info(true);
    onnx.op_register.0.values_mut().for_each(|builder| *builder = build);
    SPENT.take();
    Ok((onnx.model_for_proto_model(proto)?.into_typed()?, SPENT.take()))
}

fn build(context: &ParsingContext, node: &NodeProto) -> TractResult<(Box<dyn InferenceOp>, Vec<String>)> {
    let built = without_panic(|| PLAIN.op_register.0[&node.op_type](context, node));
    let (inner, closures) = built.with_context(|| Place(named(node)))?;
    if node.op_type == "Constant" {
        return Ok((inner, closures));
    }
    Ok((Box::new(Guarded { inner, name: named(node), priced: Priced::new(node), is_counted: false }), closures))
}

#[derive(Clone, Debug)]
struct Guarded {
    inner: Box<dyn InferenceOp>,
    name: String,
    priced: Priced,
    is_counted: bool,
}

type Facts = (TVec<InferenceFact>, TVec<InferenceFact>, TVec<InferenceFact>);

fn sizes<'a>(dims: impl Iterator<Item = &'a TDim>) -> Option<Vec<u64>> {
    dims.map(|dim| dim.as_i64().map(|it| it as u64)).collect()
}

fn inferred<'a>(facts: impl IntoIterator<Item = &'a InferenceFact>) -> Option<Vec<Vec<u64>>> {
    facts.into_iter().map(|fact| sizes(fact.shape.concretize()?.iter())).collect()
}

impl Guarded {
    fn place(&self, inputs: Option<Vec<Vec<u64>>>) -> Place {
        let shapes: Vec<_> = inputs.iter().flatten().take(8).map(|shape| format!("{shape:?}")).collect();
        Place(if shapes.is_empty() { self.name.clone() } else { format!("{}, given {}", self.name, shapes.join(", ")) })
    }

    fn count(&self, inputs: &[Vec<u64>], outputs: &[Vec<u64>]) -> TractResult<()> {
        SPENT.set(self.priced.add_to(SPENT.get(), inputs, outputs)?);
        Ok(())
    }
}

impl InferenceOp for Guarded {
    fn infer(
        &mut self,
        inputs: TVec<&InferenceFact>,
        outputs: TVec<&InferenceFact>,
        observed: TVec<&InferenceFact>,
    ) -> TractResult<Facts> {
        let result = without_panic(|| {
            let before = SPENT.get().work;
            let facts = self.infer_facts(inputs.clone(), outputs.clone(), observed.clone())?;
            self.priced.body += SPENT.get().work - before;
            if let Some((given, gives)) = inferred(&facts.0).zip(inferred(&facts.1)).filter(|_| !self.is_counted) {
                self.count(&given, &gives)?;
                self.is_counted = true;
            }
            let is_constant = facts.0.iter().all(|fact| fact.value.is_concrete());
            if is_constant && (self.is_counted || BOUNDED.contains(&self.priced.operator.as_str())) {
                return self.inner.infer(inputs.clone(), outputs, observed);
            }
            Ok(facts)
        });
        result.with_context(|| self.place(inferred(inputs)))
    }

    fn infer_facts(
        &mut self,
        inputs: TVec<&InferenceFact>,
        outputs: TVec<&InferenceFact>,
        observed: TVec<&InferenceFact>,
    ) -> TractResult<Facts> {
        self.inner.infer_facts(inputs, outputs, observed)
    }

    fn to_typed(
        &self,
        source: &InferenceModel,
        node: &InferenceNode,
        target: &mut TypedModel,
        mapping: &HashMap<OutletId, OutletId>,
    ) -> TractResult<TVec<OutletId>> {
        const VARIES: &str = "the shape of its output is not fixed by the graph";
        let shapes = |model: &TypedModel, outlets: &[OutletId]| -> Option<Vec<_>> {
            outlets.iter().map(|outlet| sizes(model.outlet_fact(*outlet).ok()?.shape.iter())).collect()
        };
        let inputs: Vec<_> = node.inputs.iter().filter_map(|input| mapping.get(input).copied()).collect();
        let given = shapes(target, &inputs);
        let result = without_panic(|| {
            let is_constant = inputs.iter().all(|it| target.outlet_fact(*it).is_ok_and(|fact| fact.konst.is_some()));
            ensure!(self.is_counted || !is_constant || BOUNDED.contains(&self.priced.operator.as_str()), VARIES);
            let outputs = self.inner.to_typed(source, node, target, mapping)?;
            let (given, gives) = given.as_ref().zip(shapes(target, &outputs)).context(VARIES)?;
            if !self.is_counted {
                self.count(given, &gives)?;
            }
            Ok(outputs)
        });
        result.with_context(|| self.place(given))
    }

    fn observe_outlets(&self, model: &InferenceModel, node: &InferenceNode) -> TractResult<Vec<OutletId>> {
        self.inner.observe_outlets(model, node)
    }

    fn incorporate(&self, model: &InferenceModel, node: &InferenceNode) -> TractResult<Option<InferenceModelPatch>> {
        self.inner.incorporate(model, node)
    }

    fn nboutputs(&self) -> TractResult<usize> {
        self.inner.nboutputs()
    }

    fn as_op(&self) -> &dyn Op {
        self.inner.as_op()
    }

    fn as_op_mut(&mut self) -> &mut dyn Op {
        self.inner.as_op_mut()
    }
}

impl PartialEq for Guarded {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Guarded {}

impl Op for Guarded {
    fn name(&self) -> StaticName {
        self.inner.name()
    }

    not_a_typed_op!();
}

impl EvalOp for Guarded {
    fn eval(&self, context: &EvalContext, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        self.inner.eval(context, inputs)
    }

    fn eval_out_of_plan(&self, inputs: TVec<TValue>) -> TractResult<Option<TVec<TValue>>> {
        if self.is_counted { self.inner.eval_out_of_plan(inputs) } else { Ok(None) }
    }

    fn state(&self, context: &EvalContext) -> TractResult<Option<Box<dyn OpState>>> {
        self.inner.state(context)
    }
}
