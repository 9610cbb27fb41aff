//! `model` declarations. A model stands for a scope that holds its scores as signals and its thresholds as constants.

mod cases;
mod classifier;
mod fingerprint;
mod onnx;
mod recipe;
mod verdict;

use std::collections::BTreeMap;

use adp_embedded::model::network::{self, MAX_INPUTS};
use adp_embedded::{Node, NodeId, Op, model};
use adp_units::{Ratio, Unit};

use super::scope::{Space, State, Thing};
use super::value::{Form, Val};
use super::{Checked, Checker, Failed, all};
use crate::model::{Family, Fitted, Model, Network, Tap};
use crate::policy::{Term, Type};
use crate::syntax::ast::{Argument, Declaration, DeclarationKind, ExprKind, Token};
use crate::{Code, Diagnostic, Span};

impl<'s> Checker<'s> {
    pub(super) fn define_model(&mut self, declaration: &'s Declaration<'s>) -> Checked<Thing<'s>> {
        let DeclarationKind::Model { family, args, condition } = &declaration.kind else { return Err(Failed) };
        let (name, span, placeholders) =
            (self.full_name(declaration.name.text), declaration.name.span, self.placeholders);
        let (inputs, condition) =
            (self.model_inputs(*family, args), condition.as_ref().map(|it| self.condition(it)).transpose());
        let (inputs, condition) = (inputs?, condition?);
        let is_onnx = family.text == "onnx";
        let recipe =
            if is_onnx { self.onnx_recipe(*family, args, &inputs) } else { self.recipe(*family, args, inputs.len()) }?;
        let terms = all(inputs.iter().map(|input| self.term(input)))?;
        let active = self.node(&condition.clone().unwrap_or(Val::truth(true, span)))?;
        let mut roots: Vec<_> = terms.iter().map(|term| term.node).collect();
        let each_known: Vec<_> = roots.iter().map(|&input| self.graph.op(Op::Known, &[input], span)).collect();
        let known =
            each_known.into_iter().reduce(|all, next| self.graph.op(Op::And, &[all, next], span)).ok_or(Failed)?;
        let operands = [known, roots[0], active];
        roots.push(active);
        if !self.reach(&roots, span)?.monitors.is_empty() {
            let error =
                Diagnostic::new(Code::MonitorOrder, span, format!("the model `{name}` reads the state of a monitor"));
            return Err(
                self.report(error.help("a monitor can change without a new fit, so write out the condition itself"))
            );
        }
        let (fingerprint, waits) = (self.fingerprint(&recipe, &roots), self.placeholders != placeholders);

        let fitted = if waits || is_onnx { None } else { self.fitted(&name, span, fingerprint) };
        let condition = condition.map(|it| self.term(&it)).transpose()?;
        let mut model = Model {
            name,
            span,
            recipe,
            inputs: terms,
            condition,
            declaration: fingerprint,
            probe: None,
            imported: None,
            text: self.text_of(family.span.to(declaration.span)),
        };
        if is_onnx {
            return self.define_onnx(model, (*family, args), operands, declaration.span, waits);
        }
        let probe = fitted.is_none().then(|| self.probe(&mut model, &operands, waits)).transpose()?;

        let (number, scope) = (
            Val::new(Type::Real(Unit::one()), Form::Node(0), span),
            self.new_scope(self.scope, declaration.span, None)?,
        );
        let mut members = Vec::new();
        let networks = verdict::Networks { model: &model, fitted, probe, operands: &operands };
        if let Some(classifier) = model.recipe.family.classifier() {
            self.bind_verdict(&networks, classifier, (*family, args), scope)?;
        } else {
            for &[score, threshold] in model.recipe.family.scores() {
                let (node, spread) = self.score_nodes(&networks, score)?;
                members.extend([(score, Some(node), &number), (threshold, None, &number)]);
                members.extend(spread.map(|node| ("uncertainty", Some(node), &number)));
            }
        }
        if model.recipe.family == Family::Range {
            members.extend([("low", None, &inputs[0]), ("high", None, &inputs[0])]);
        }
        for (member, node, like) in members {
            let constant = fitted.map_or(Some(f64::from(member != "low")), |it| it.constants.get(member).copied());
            let Some(form) = node.map(Form::Node).or_else(|| constant.and_then(Ratio::from_float).map(Form::Exact))
            else {
                return Err(self.unfitted(span, format!("the lock file has no `{member}` for `{}`", model.name)));
            };
            let val = Val { points: like.points.clone(), ..Val::new(like.ty.clone(), form, span) };
            // Its place is the family's, so that renaming the model leaves it alone.
            let entity =
                self.entity(format!("{}.{member}", model.name), family.span, State::Done(Ok(Thing::Value(val))));
            self.bind(scope, Space::Value, Token { text: member, span }, entity)?;
        }
        self.placeholders += usize::from(fitted.is_none());
        self.policy.models.push(model);
        Ok(Thing::Instance(scope))
    }

    /// The node that stands for every score of a model that is yet to be fitted. It takes the samples for that, unless
    /// the model `waits` for another.
    fn probe(&mut self, model: &mut Model, operands: &[NodeId], waits: bool) -> Checked<NodeId> {
        let (mut blank, inputs) = (Vec::new(), model.inputs.len());
        network::put_head(&mut blank, model.recipe.window, 1, &vec![0; inputs], &vec![[0.0, 1.0]; inputs]);
        let probe = self.model_node(model, "score", blank, operands)?;
        model.probe = (!waits).then_some(probe);
        Ok(probe)
    }

    /// The inputs as reals, with arrays written out.
    fn model_inputs(&mut self, family: Token<'s>, args: &'s [Argument<'s>]) -> Checked<Vec<Val>> {
        let has_path =
            family.text == "onnx" && args.first().is_some_and(|it| matches!(it.value.kind, ExprKind::Text(_)));
        let listed = args
            .iter()
            .skip(has_path.into())
            .filter(|arg| arg.name.is_none_or(|name| name.text == "inputs") && !arg.samples);
        let inputs = all(listed.map(|arg| match self.resolve(&arg.value, Space::Value, None)? {
            Thing::Value(val) => Ok(vec![val]),
            Thing::List(elements) => {
                // Each is named for what it is, and not for the array.
                let labels: Vec<_> =
                    elements.iter().map(|(_, element)| self.entities[*element].label.clone()).collect();
                let values = self.values_of(&elements, arg.value.span)?;
                self.input_names.extend(values.iter().map(|val| val.node_or(NodeId::MAX)).zip(labels));
                Ok(values)
            }
            other => self.wrong_thing(&other, arg.value.span, "a signal or an array of them"),
        }))?
        .concat();
        match (inputs.len(), family.text) {
            (1, _) => {}
            (_, "range") => return self.fail(Code::Arguments, family.span, "`range` takes one input"),
            (2..=MAX_INPUTS, _) => {}
            _ => return self.fail(Code::Arguments, family.span, format!("a model takes 1 to {MAX_INPUTS} inputs")),
        }
        all(inputs.into_iter().map(|input| {
            self.clocks(&input)?;
            let is_flag = matches!(input.ty, Type::Bool) && family.text != "range";
            if is_flag {
                Ok(input)
            } else {
                self.numeric(input).map(|input| self.real(input).read_as(&Ratio::from_integer(1.into())))
            }
        }))
    }

    /// The fitted model, unless that is yet to come.
    fn fitted(&mut self, name: &str, span: Span, declaration: u64) -> Option<&'s Fitted> {
        let models = self.sources.models();
        let fitted = self.stored(&models.fitted, name, "fitted", |it| it.declaration == declaration);
        // The rest of the policy can still be checked.
        fitted.map_err(|problem| (!models.is_fitting).then(|| self.unfitted(span, problem))).ok()
    }

    /// This spacecraft's model or library, or else the fleet's; or why there is none that is current.
    fn stored<T>(
        &self,
        all: &'s BTreeMap<String, Result<T, String>>,
        name: &str,
        made: &str,
        is_current: impl Fn(&T) -> bool,
    ) -> Result<&'s T, String> {
        let own = self.options.spacecraft.and_then(|spacecraft| all.get(&format!("{spacecraft}.{name}")));
        match (own.or(all.get(name)), &self.sources.models().failure) {
            (Some(Ok(stored)), _) if is_current(stored) => Ok(stored),
            (Some(Ok(_)), _) => Err(format!("`{name}`, or something that it reads, has changed since it was {made}")),
            (Some(Err(cause)), _) | (None, Some(cause)) => Err(format!("`{name}` cannot be loaded: {cause}")),
            (None, None) => Err(format!("`{name}` has not been {made}")),
        }
    }

    fn unfitted(&mut self, span: Span, problem: String) -> Failed {
        let command = Some(self.sources.models().command.as_str())
            .filter(|it| !it.is_empty())
            .unwrap_or("adpc fit POLICY DATA...");
        self.report(
            Diagnostic::new(Code::Unfitted, span, problem).help(format!("run `{command}` on nominal recordings")),
        )
    }

    fn model_node(&mut self, model: &Model, score: &str, mut words: Vec<u32>, operands: &[NodeId]) -> Checked<NodeId> {
        let inputs = network::inputs_mut(&mut words);
        let fits = inputs.len() == model.inputs.len();
        inputs.iter_mut().zip(&model.inputs).for_each(|(node, input)| *node = input.node);
        let Some(state) =
            model::Network::new(&words).filter(|it| fits && it.is_well_formed()).map(|it| model::state_words(&it))
        else {
            return Err(
                self.unfitted(model.span, format!("the `{score}` of `{}` does not fit its declaration", model.name))
            );
        };
        self.network_node(model, format!("{}.{score}", model.name), (words, None), state, operands)
    }

    /// What an input is called in explanations.
    fn input_name(&self, input: &Term) -> String {
        self.input_names.get(&input.node).unwrap_or(&input.text).clone()
    }

    fn network_node(
        &mut self,
        model: &Model,
        text: String,
        (words, tap): (Vec<u32>, Option<Tap>),
        state: usize,
        operands: &[NodeId],
    ) -> Checked<NodeId> {
        self.spend(1 + words.len() / 64, model.span)?;
        let node =
            Node { imm: self.policy.networks.len() as i64, count: state as u32, ..Node::new(Op::Model, operands) };
        let inputs = model.inputs.iter().map(|input| self.input_name(input)).collect();
        self.policy.networks.push(Network { words, inputs, tap });
        let node = self.graph.add(node, model.span);
        self.policy.texts.insert(node, text);
        Ok(node)
    }
}
