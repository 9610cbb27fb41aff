//! The signals of classifiers and ensembles, as formulas over their networks.

use std::rc::Rc;

use adp_embedded::{NodeId, Op};
use adp_units::{Ratio, Unit};

use super::recipe::Settings;
use crate::Span;
use crate::check::scope::{Key, ScopeId, Space, State, Thing};
use crate::check::value::{Form, Val};
use crate::check::{Checked, Checker, all};
use crate::model::{Classifier, Fitted, Model, member_name, probability_name};
use crate::policy::Type;
use crate::syntax::ast::{Argument, Token};

/// Where the nodes of a model's networks come from.
pub(super) struct Networks<'a> {
    pub model: &'a Model,
    pub fitted: Option<&'a Fitted>,
    /// What stands for each of them until it is fitted.
    pub probe: Option<NodeId>,
    pub operands: &'a [NodeId],
}

impl<'s> Checker<'s> {
    /// A score and, if the model is an ensemble, the deviation of its members from that.
    pub(super) fn score_nodes(&mut self, of: &Networks, score: &str) -> Checked<(NodeId, Option<NodeId>)> {
        let (count, span) = (of.model.recipe.family.members(), of.model.span);
        let members = all((0..count).map(|member| {
            let name = member_name(score, member, count);
            let words = of.fitted.and_then(|it| it.networks.get(&name)).cloned().unwrap_or_default();
            of.probe.map_or_else(|| self.model_node(of.model, &name, words, of.operands), Ok)
        }))?;
        if let [only] = members[..] {
            return Ok((only, None));
        }
        let mean = self.mean_node(&members, span)?;
        let square = |&member: &NodeId| {
            let apart = self.graph.op(Op::Sub, &[member, mean], span);
            self.graph.op(Op::Mul, &[apart, apart], span)
        };
        let squares: Vec<_> = members.iter().map(square).collect();
        let variance = self.mean_node(&squares, span)?;
        Ok((mean, Some(self.graph.op(Op::Sqrt, &[variance], span))))
    }

    /// Gives a classifier's scope its signals.
    pub(super) fn bind_verdict(
        &mut self,
        of: &Networks,
        classifier: &Classifier,
        (family, args): (Token<'s>, &'s [Argument<'s>]),
        scope: ScopeId,
    ) -> Checked<()> {
        let (owner, span) = (self.class_enum(family, &Settings(args))?, of.model.span);
        let each = all(classifier.classes.iter().map(|(name, _)| self.score_nodes(of, &probability_name(name))))?;
        let numbers = all(classifier.classes.iter().map(|(_, number)| self.whole_node(*number, span)))?;
        let (mut class, (mut probability, mut spread)) = (numbers[0], each[0]);
        // One network finds the likeliest class for less than all of theirs; an ensemble must first take their means.
        let place = if spread.is_none() { Some(self.score_nodes(of, "class")?.0) } else { None };
        for (index, (&number, &(own, own_spread))) in (0..).zip(numbers.iter().zip(&each)).skip(1) {
            let wins = if let Some(place) = place {
                let index = self.whole_node(index, span)?;
                self.graph.op(Op::Eq, &[place, index], span)
            } else {
                self.graph.op(Op::Lt, &[probability, own], span)
            };
            class = self.graph.op(Op::Select, &[wins, number, class], span);
            probability = self.graph.op(Op::Select, &[wins, own, probability], span);
            spread = spread.zip(own_spread).map(|(most, own)| {
                let is_more = self.graph.op(Op::Lt, &[most, own], span);
                self.graph.op(Op::Select, &[is_more, own, most], span)
            });
        }
        if place.is_some() {
            probability = self.score_nodes(of, "probability")?.0;
        }
        let one = self.whole_node(1, span)?;
        let score = self.graph.op(Op::Sub, &[one, each[0].0], span);

        let number = |node| Thing::Value(Val::new(Type::Real(Unit::one()), Form::Node(node), span));
        let entity = |checker: &mut Self, member: &str, thing| {
            checker.entity(format!("{}.{member}", of.model.name), family.span, State::Done(Ok(thing)))
        };
        let elements = classifier.classes.iter().zip(&each).map(|((name, key), (node, _))| {
            (Key::Variant(owner, *key), entity(self, &probability_name(name), number(*node)))
        });
        let members = [
            ("class", Thing::Value(Val::new(Type::Enum(owner), Form::Node(class), span))),
            ("probability", number(probability)),
            ("probabilities", Thing::List(Rc::new(elements.collect()))),
            ("score", number(score)),
        ];
        for (member, thing) in members.into_iter().chain(spread.map(|node| ("uncertainty", number(node)))) {
            let entity = entity(self, member, thing);
            self.bind(scope, Space::Value, Token { text: member, span }, entity)?;
        }
        Ok(())
    }

    fn mean_node(&mut self, nodes: &[NodeId], span: Span) -> Checked<NodeId> {
        let sum = nodes[1..].iter().fold(nodes[0], |sum, &next| self.graph.op(Op::Add, &[sum, next], span));
        let count = self.whole_node(nodes.len() as i64, span)?;
        Ok(self.graph.op(Op::Div, &[sum, count], span))
    }

    fn whole_node(&mut self, number: i64, span: Span) -> Checked<NodeId> {
        self.constant_node(&Ratio::from_integer(number.into()), &Type::Real(Unit::one()), span)
    }
}
