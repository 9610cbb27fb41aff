//! The parser's pairs to the syntax tree.

use std::sync::LazyLock;

use adp_embedded::monitor::Severity;
use pest::iterators::{Pair, Pairs};
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::Rule;
use super::ast::*;
use crate::diagnostic::{Code, Diagnostic};
use crate::policy::Comparison;
use crate::{FileId, Span, limits};

type Built<T> = Result<T, Box<Diagnostic>>;

static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let left = |rule| Op::infix(rule, Assoc::Left);
    PrattParser::new()
        .op(left(Rule::OR))
        .op(left(Rule::AND))
        .op(Op::prefix(Rule::NOT))
        .op(left(Rule::comparison))
        .op(left(Rule::PLUS) | left(Rule::MINUS))
        .op(left(Rule::TIMES) | left(Rule::OVER))
        .op(Op::prefix(Rule::NEGATIVE))
});

/// The children of a pair, taken by their rules. What is passed over is punctuation.
struct Parts<'s>(Pairs<'s, Rule>);

impl<'s> Parts<'s> {
    /// The next child with one of the rules, which the grammar guarantees.
    fn take(&mut self, rules: &[Rule]) -> Pair<'s, Rule> {
        self.find(rules).expect("the grammar requires this part")
    }

    /// The next child with one of the rules, if there is one. If not, nothing is passed over.
    fn find(&mut self, rules: &[Rule]) -> Option<Pair<'s, Rule>> {
        let mut rest = self.0.clone();
        let found = rest.find(|pair| rules.contains(&pair.as_rule()))?;
        self.0 = rest;
        Some(found)
    }

    fn all(self, rules: &'static [Rule]) -> impl Iterator<Item = Pair<'s, Rule>> {
        self.0.filter(|pair| rules.contains(&pair.as_rule()))
    }
}

const EXPRESSION: &[Rule] = &[Rule::expr, Rule::sum];

fn parts(pair: Pair<'_, Rule>) -> Parts<'_> {
    Parts(pair.into_inner())
}

fn comparison(pair: &Pair<Rule>) -> Comparison {
    Comparison::ALL.into_iter().find(|it| it.symbol() == pair.as_str()).expect("the grammar lists the comparisons")
}

/// Builds one declaration, which the parser saw as starting at `offset`.
pub(super) struct Builder {
    pub file: FileId,
    pub offset: usize,
}

impl Builder {
    /// Up to the end of the last token: a pair also covers the trivia before an optional part that is absent.
    fn span(&self, pair: &Pair<Rule>) -> Span {
        let mut last = pair.clone();
        while let Some(child) = last.clone().into_inner().next_back() {
            last = child;
        }
        Span::new(self.file, self.offset + pair.as_span().start()..self.offset + last.as_span().end())
    }

    fn token<'s>(&self, pair: Pair<'s, Rule>) -> Built<Token<'s>> {
        let token = Token { text: pair.as_str(), span: self.span(&pair) };
        if token.text.len() > limits::TOKEN_CHARS {
            let message = format!("this is longer than {} characters", limits::TOKEN_CHARS);
            return Err(Box::new(Diagnostic::new(Code::TooLarge, token.span, message)));
        }
        Ok(token)
    }

    fn name<'s>(&self, parts: &mut Parts<'s>) -> Built<Token<'s>> {
        self.token(parts.take(&[Rule::name]))
    }

    fn required<'s>(&self, parts: &mut Parts<'s>) -> Built<Expr<'s>> {
        self.expr(parts.take(EXPRESSION))
    }

    fn optional<'s>(&self, parts: &mut Parts<'s>) -> Built<Option<Expr<'s>>> {
        parts.find(EXPRESSION).map(|pair| self.expr(pair)).transpose()
    }

    pub fn declaration<'s>(&self, mut pairs: Pairs<'s, Rule>) -> Built<Declaration<'s>> {
        let pair = pairs.next().expect("a declaration is one pair");
        let (rule, span, mut parts) = (pair.as_rule(), self.span(&pair), parts(pair));
        let name = self.name(&mut parts)?;
        let kind = match rule {
            Rule::enumeration => {
                let variants = parts.all(&[Rule::variant]).map(self::parts);
                DeclarationKind::Enum(
                    variants.map(|mut it| Ok((self.name(&mut it)?, self.optional(&mut it)?))).collect::<Built<_>>()?,
                )
            }
            Rule::channel => DeclarationKind::Channel {
                ty: self.token(parts.take(&[Rule::unit]))?,
                options: parts
                    .0
                    .map(|pair| Ok((self.span(&pair), self.channel_option(pair)?)))
                    .collect::<Built<_>>()?,
            },
            Rule::constant => DeclarationKind::Const(self.required(&mut parts)?),
            Rule::signal => DeclarationKind::Signal(self.required(&mut parts)?),
            Rule::action => {
                let mut parameters = Vec::new();
                while let Some(mut parameter) = parts.find(&[Rule::parameter]).map(self::parts) {
                    parameters.push((self.name(&mut parameter)?, self.token(parameter.take(&[Rule::unit]))?));
                }
                DeclarationKind::Action { parameters, id: self.required(&mut parts)? }
            }
            _ => {
                let subject = if rule == Rule::limit { Some(self.required(&mut parts)?) } else { None };
                let items = parts.0.filter(|pair| !matches!(pair.as_rule(), Rule::OPEN_BRACE | Rule::CLOSE_BRACE));
                let items = items.map(|pair| Ok((self.span(&pair), self.item(pair)?))).collect::<Built<_>>()?;
                DeclarationKind::Monitor { subject, items }
            }
        };
        Ok(Declaration { name, span, kind })
    }

    fn channel_option<'s>(&self, pair: Pair<'s, Rule>) -> Built<ChannelOption<'s>> {
        let (rule, mut parts) = (pair.as_rule(), parts(pair));
        Ok(match rule {
            Rule::from => ChannelOption::From(unquote(parts.take(&[Rule::string]).as_str())),
            Rule::every => ChannelOption::Every(self.required(&mut parts)?),
            _ => ChannelOption::Stale(self.optional(&mut parts)?),
        })
    }

    fn item<'s>(&self, pair: Pair<'s, Rule>) -> Built<Item<'s>> {
        if pair.as_rule() == Rule::line {
            return self.line(pair).map(Item::Line);
        }
        let (rule, mut parts) = (pair.as_rule(), parts(pair));
        Ok(match rule {
            Rule::block => Item::Block {
                guard: self.optional(&mut parts)?,
                lines: parts.all(&[Rule::line]).map(|pair| self.line(pair)).collect::<Built<_>>()?,
            },
            Rule::persist => Item::Persist(self.wait(parts)?),
            Rule::clear => Item::Clear(self.wait(parts)?),
            Rule::hysteresis => Item::Hysteresis(self.required(&mut parts)?),
            _ => Item::Response(Response {
                on: self.token(parts.take(&[Rule::severity, Rule::NOMINAL]))?,
                after: parts.find(&[Rule::sum]).map(|pair| self.expr(pair)).transpose()?,
                action: self.name(&mut parts)?,
                args: parts.all(EXPRESSION).map(|pair| self.expr(pair)).collect::<Built<_>>()?,
            }),
        })
    }

    fn line<'s>(&self, pair: Pair<'s, Rule>) -> Built<Line<'s>> {
        let (span, mut parts) = (self.span(&pair), parts(pair));
        let severity =
            Severity::named(parts.take(&[Rule::severity]).as_str()).expect("the grammar lists the severities");
        let word = parts.take(&[Rule::WHEN, Rule::comparison, Rule::INSIDE, Rule::OUTSIDE]);
        let first = self.required(&mut parts)?;
        let test = match word.as_rule() {
            Rule::WHEN => Test::When(first),
            Rule::comparison => Test::Compare(comparison(&word), first),
            rule => Test::Range { inside: rule == Rule::INSIDE, low: first, high: self.required(&mut parts)? },
        };
        Ok(Line { severity, span, test })
    }

    fn wait<'s>(&self, mut parts: Parts<'s>) -> Built<Wait<'s>> {
        let amount = self.required(&mut parts)?;
        Ok(match parts.find(&[Rule::SAMPLES]) {
            Some(_) => Wait::Samples { count: amount, of: self.optional(&mut parts)? },
            None => Wait::Time(amount),
        })
    }

    fn expr<'s>(&self, pair: Pair<'s, Rule>) -> Built<Expr<'s>> {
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
            Rule::group => ExprKind::Group(Box::new(self.required(&mut parts)?)),
            Rule::quantity => ExprKind::Number {
                digits: self.token(parts.take(&[Rule::number]))?.text,
                unit: parts.0.next().map(|pair| self.token(pair)).transpose()?,
            },
            _ => match (self.name(&mut parts)?, parts.0.next()) {
                (name, None) => ExprKind::Name(name.text),
                (name, Some(member)) if member.as_rule() == Rule::name => ExprKind::Member(name, self.token(member)?),
                (name, Some(arguments)) => {
                    let arguments = self::parts(arguments).all(&[Rule::argument]).map(|pair| self.argument(pair));
                    ExprKind::Call(name, arguments.collect::<Built<_>>()?)
                }
            },
        };
        node(span, kind)
    }

    fn argument<'s>(&self, pair: Pair<'s, Rule>) -> Built<Argument<'s>> {
        let mut parts = parts(pair);
        let at_most = parts.find(&[Rule::AT_MOST]).is_some();
        Ok(Argument { at_most, value: self.required(&mut parts)?, samples: parts.0.next().is_some() })
    }
}

fn node(span: Span, kind: ExprKind<'_>) -> Built<Expr<'_>> {
    let mut depth = 0;
    kind.for_each_child(|child| depth = depth.max(child.depth + 1));
    if depth > limits::EXPRESSION_DEPTH {
        let message = format!("this expression is more than {} operators deep", limits::EXPRESSION_DEPTH);
        return Err(Box::new(
            Diagnostic::new(Code::TooLarge, span.after(), message).help("name its parts with `signal`"),
        ));
    }
    Ok(Expr { span, depth, kind })
}

/// The text between the quotes. A backslash is special only before a quote or another backslash.
fn unquote(literal: &str) -> String {
    let mut chars = literal[1..literal.len() - 1].chars().peekable();
    std::iter::from_fn(|| {
        let next = chars.next()?;
        chars.next_if(|escaped| next == '\\' && matches!(escaped, '"' | '\\')).or(Some(next))
    })
    .collect()
}
