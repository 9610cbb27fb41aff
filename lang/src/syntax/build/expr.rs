//! Expressions.

use std::sync::LazyLock;

use pest::iterators::Pair;
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Builder, Built, Rule, comparison, parts};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::*;
use crate::{Span, limits};

static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let left = |rule| Op::infix(rule, Assoc::Left);
    PrattParser::new()
        .op(Op::postfix(Rule::followed) | Op::postfix(Rule::since))
        .op(left(Rule::OR))
        .op(left(Rule::AND))
        .op(Op::prefix(Rule::NOT))
        .op(left(Rule::comparison) | Op::postfix(Rule::among))
        .op(left(Rule::PLUS) | left(Rule::MINUS))
        .op(left(Rule::TIMES) | left(Rule::OVER))
        .op(Op::prefix(Rule::NEGATIVE))
});

impl Builder {
    pub(in crate::syntax) fn expr<'s>(&self, pair: Pair<'s, Rule>) -> Built<Expr<'s>> {
        if matches!(pair.as_rule(), Rule::named | Rule::text) {
            return self.primary(pair);
        }
        let mut signs = 0;
        for part in pair.clone().into_inner() {
            signs = if matches!(part.as_rule(), Rule::NOT | Rule::NEGATIVE) { signs + 1 } else { 0 };
            if signs > limits::SIGNS {
                let message = format!("more than {} signs stand in a row here", limits::SIGNS);
                return Err(Box::new(Diagnostic::new(Code::TooLarge, self.span(&part), message)));
            }
        }
        PRECEDENCE
            .map_primary(|pair| self.primary(pair))
            .map_prefix(|sign, operand| {
                let operand = Box::new(operand?);
                let span = self.span(&sign).to(operand.span);
                node(span, if sign.as_rule() == Rule::NOT { ExprKind::Not(operand) } else { ExprKind::Negate(operand) })
            })
            .map_postfix(|left, pair| {
                let (left, rule, end, mut parts) = (left?, pair.as_rule(), self.span(&pair), parts(pair));
                let (span, is_negated, right) = (left.span.to(end), parts.has(Rule::NOT), self.required(&mut parts)?);
                match rule {
                    Rule::since => node(span, ExprKind::Since(Box::new([left, right]))),
                    Rule::followed => {
                        node(span, ExprKind::Followed(Box::new([left, right, self.required(&mut parts)?])))
                    }
                    _ if is_negated => {
                        node(span, ExprKind::Not(Box::new(node(span, ExprKind::Among(Box::new([left, right])))?)))
                    }
                    _ => node(span, ExprKind::Among(Box::new([left, right]))),
                }
            })
            .map_infix(|left, sign, right| {
                let (left, right) = (left?, right?);
                let operator = match sign.as_rule() {
                    Rule::OR => Operator::Or,
                    Rule::AND => Operator::And,
                    Rule::PLUS => Operator::Add,
                    Rule::MINUS => Operator::Subtract,
                    Rule::TIMES => Operator::Multiply,
                    Rule::OVER => Operator::Divide,
                    _ => Operator::Compare(comparison(&sign)),
                };
                if let (Operator::Compare(_), ExprKind::Binary(Operator::Compare(_), _)) = (operator, &left.kind) {
                    let error = Diagnostic::new(Code::Syntax, self.span(&sign), "comparisons cannot be chained");
                    return Err(Box::new(error.help("write two comparisons with `and` between them")));
                }
                node(left.span.to(right.span), ExprKind::Binary(operator, Box::new([left, right])))
            })
            .parse(pair.into_inner())
    }

    fn primary<'s>(&self, pair: Pair<'s, Rule>) -> Built<Expr<'s>> {
        let (rule, span, text, mut parts) = (pair.as_rule(), self.span(&pair), pair.as_str(), parts(pair));
        let kind = match rule {
            Rule::truth => ExprKind::Truth(text == "true"),
            Rule::text => ExprKind::Text(super::unquote(text)),
            Rule::group => ExprKind::Group(Box::new(self.required(&mut parts)?)),
            Rule::conditional => ExprKind::If(self.all(parts)?),
            Rule::quantity => ExprKind::Number {
                digits: self.token(parts.take(&[Rule::number]))?.text,
                unit: self.word(&mut parts, Rule::unit)?,
            },
            Rule::list => {
                let mut entries = Vec::new();
                while let Some(entry) = parts.find(&[Rule::entry]) {
                    entries.push(self.all(super::parts(entry))?);
                }
                let (count, mut items): (_, Vec<_>) = (entries.len(), entries.into_iter().flatten().collect());
                match parts.find(&[Rule::each]) {
                    Some(each) if items.len() == 1 => {
                        ExprKind::Comprehension(Box::new((items.remove(0), self.each(each)?)))
                    }
                    None if items.len() == count => ExprKind::List(items),
                    None if items.len() == 2 * count => ExprKind::Curve(items),
                    _ => {
                        return Err(Box::new(Diagnostic::new(
                            Code::Syntax,
                            span,
                            "a list has either values, or points such as `x: y`",
                        )));
                    }
                }
            }
            _ => {
                let name = self.name(&mut parts)?;
                if let Some(arguments) = parts.find(&[Rule::arguments]) {
                    return node(span, ExprKind::Call(name, self.arguments(arguments)?));
                }
                return parts.all(&[Rule::name, Rule::index]).try_fold(
                    node(name.span, ExprKind::Name(name.text))?,
                    |base, step| {
                        let span = base.span.to(self.span(&step));
                        match step.as_rule() {
                            Rule::name => node(span, ExprKind::Member(Box::new(base), self.token(step)?)),
                            _ => node(span, ExprKind::Index(Box::new([base, self.required(&mut super::parts(step))?]))),
                        }
                    },
                );
            }
        };
        node(span, kind)
    }

    pub(super) fn each<'s>(&self, pair: Pair<'s, Rule>) -> Built<Each<'s>> {
        let mut parts = parts(pair);
        Ok(Each {
            variable: self.name(&mut parts)?,
            first: self.required(&mut parts)?,
            last: self.optional(&mut parts)?,
        })
    }

    /// `f(x for ...)` is `f([x for ...])`.
    pub(super) fn arguments<'s>(&self, pair: Pair<'s, Rule>) -> Built<Vec<Argument<'s>>> {
        let mut args: Vec<Argument> = Vec::new();
        for pair in parts(pair).all(&[Rule::argument, Rule::each]) {
            if pair.as_rule() == Rule::each
                && let Some(arg) = args.pop()
            {
                let span = arg.value.span.to(self.span(&pair));
                args.push(Argument {
                    value: node(span, ExprKind::Comprehension(Box::new((arg.value, self.each(pair)?))))?,
                    ..arg
                });
                continue;
            }
            let mut parts = parts(pair);
            let (at_most, samples, name) =
                (parts.has(Rule::AT_MOST), parts.has(Rule::SAMPLES), self.word(&mut parts, Rule::name)?);
            args.push(Argument {
                name,
                at_most,
                value: self.required(&mut parts)?,
                samples,
                last: self.optional(&mut parts)?,
            });
        }
        Ok(args)
    }
}

pub(super) fn node(span: Span, kind: ExprKind<'_>) -> Built<Expr<'_>> {
    let mut depth = 0;
    kind.for_each_child(|child| depth = depth.max(child.depth + 1));
    if let ExprKind::If(parts) = &kind {
        // Each `else if` is one more choice inside the last.
        depth += (parts.len() / 2) as u32;
    }
    if depth > limits::EXPRESSION_DEPTH {
        let message = format!("this expression is more than {} operators deep", limits::EXPRESSION_DEPTH);
        return Err(Box::new(
            Diagnostic::new(Code::TooLarge, span.after(), message).help("name its parts with `signal`"),
        ));
    }
    Ok(Expr { span, depth, kind })
}
