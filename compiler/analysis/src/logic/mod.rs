//! One step of a policy as formulas over free variables.
//!
//! Whatever is not followed exactly, such as a window or the product of two channels, becomes a variable of its own. So
//! the formulas allow every step that can happen, and perhaps some more: what they rule out is proved impossible.

mod cells;
mod import;
mod judge;
mod solve;

use adp_embedded::value::{Kind, real_key};
use adp_embedded::{NodeId, Op, Value};
use adp_program::Program;
use rustc_hash::FxHashMap;

pub use self::cells::Candidates;
pub use self::judge::Judged;
pub use self::solve::{Answer, Valuation};

/// A term's place. Operands come first.
pub type Id = usize;

/// An expression of the variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// A constant.
    Const(Value),
    /// The variable with this index.
    Free(usize),
    /// A pure operator. An operand that it does not have repeats the first.
    Op(Op, [Id; 3]),
}

/// What a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The last sample of this channel.
    Sample(NodeId),
    /// Whether this channel or gate is stale.
    Stale(NodeId),
    /// What is not followed of this node.
    Node(NodeId),
}

/// The known values that a variable can have.
#[derive(Clone, Debug)]
pub enum Domain {
    /// These reals: truths, or the numbers of an enum.
    Among(Vec<f64>),
    /// Those with keys from the one to the other.
    Between(i64, i64),
}

impl Domain {
    const REALS: Self = Self::Between(real_key(f64::NEG_INFINITY), real_key(f64::INFINITY));
    const INTEGERS: Self = Self::Between(i64::MIN, i64::MAX);

    fn truths() -> Self {
        Self::Among(vec![0.0, 1.0])
    }

    fn of(kind: Kind) -> Self {
        match kind {
            Kind::Real => Self::REALS,
            Kind::Int => Self::INTEGERS,
            Kind::Truth => Self::truths(),
        }
    }
}

/// Something that can have any of some values.
#[derive(Clone, Debug)]
pub struct Variable {
    /// What it stands for.
    pub origin: Origin,
    /// Its known values.
    pub domain: Domain,
    /// Whether it can also be unknown.
    pub may_be_unknown: bool,
    /// The terms that it really depends on.
    pub inputs: Vec<Id>,
}

/// Terms for some of a program's nodes and monitors. Equal terms are one.
pub struct Logic<'p> {
    /// The program.
    pub program: &'p Program,
    /// The terms, by [`Id`].
    pub terms: Vec<Term>,
    /// The variables.
    pub variables: Vec<Variable>,
    is_int: Vec<bool>,
    /// Whether a term depends only on variables that are among a few values.
    is_finite: Vec<bool>,
    index: FxHashMap<Term, Id>,
    /// The value and the staleness of each node that has been asked for.
    nodes: FxHashMap<NodeId, (Id, Id)>,
    /// The variable for an operator, its operands and its immediates.
    opaque: FxHashMap<(Op, Vec<Id>, [i64; 2]), Id>,
}

impl<'p> Logic<'p> {
    /// The constant false.
    pub const FALSE: Id = 0;
    /// The constant true.
    pub const TRUE: Id = 1;

    /// No terms yet but those two.
    pub fn new(program: &'p Program) -> Self {
        let (terms, variables, is_int, is_finite, index, nodes, opaque) = Default::default();
        let mut logic = Self { program, terms, variables, is_int, is_finite, index, nodes, opaque };
        [false, true].into_iter().for_each(|holds| _ = logic.constant(Value::truth(holds)));
        logic
    }

    fn add(&mut self, term: Term, is_int: bool, is_finite: bool) -> Id {
        *self.index.entry(term).or_insert_with(|| {
            self.terms.push(term);
            self.is_int.push(is_int);
            self.is_finite.push(is_finite);
            self.terms.len() - 1
        })
    }

    /// A constant, of whatever kind its user takes it for.
    pub fn constant(&mut self, value: Value) -> Id {
        self.add(Term::Const(value), false, true)
    }

    /// The value of a term that is a constant.
    pub fn as_constant(&self, id: Id) -> Option<Value> {
        if let Term::Const(value) = self.terms[id] { Some(value) } else { None }
    }

    fn variable(&mut self, variable: Variable, is_int: bool) -> Id {
        let is_finite = matches!(variable.domain, Domain::Among(_));
        self.variables.push(variable);
        self.add(Term::Free(self.variables.len() - 1), is_int, is_finite)
    }

    /// A pure operator. Arithmetic and comparisons must be of the forms that `cells` can follow.
    fn op(&mut self, op: Op, operands: &[Id]) -> Id {
        let args = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(operands[0]));
        match (op, args, args.map(|id| self.as_constant(id))) {
            (_, _, [Some(a), Some(b), Some(c)]) => self.constant(op.apply([a, b, c])),
            (Op::And, [Self::FALSE, ..] | [_, Self::FALSE, _], _) => Self::FALSE,
            (Op::Or, [Self::TRUE, ..] | [_, Self::TRUE, _], _) => Self::TRUE,
            (Op::And | Op::Only, [own, Self::TRUE, _], _) | (Op::And, [Self::TRUE, own, _], _) => own,
            (Op::Or, [own, Self::FALSE, _] | [Self::FALSE, own, _], _) => own,
            _ => {
                let is_int = if op == Op::Only { self.is_int[args[0]] } else { op.info().result == Kind::Int };
                let is_finite = match op {
                    Op::Only => self.is_finite[args[0]],
                    _ => op.info().result == Kind::Truth || args.iter().all(|&id| self.is_finite[id]),
                };
                self.add(Term::Op(op, args), is_int, is_finite)
            }
        }
    }

    /// Three-valued `and` of all of them.
    pub fn all(&mut self, terms: impl IntoIterator<Item = Id>) -> Id {
        terms.into_iter().fold(Self::TRUE, |all, next| self.op(Op::And, &[all, next]))
    }

    /// Three-valued `or` of all of them.
    pub fn any(&mut self, terms: impl IntoIterator<Item = Id>) -> Id {
        terms.into_iter().fold(Self::FALSE, |any, next| self.op(Op::Or, &[any, next]))
    }

    /// Three-valued `not`.
    pub fn not(&mut self, term: Id) -> Id {
        self.op(Op::Not, &[term])
    }

    /// Whether a term is known.
    pub fn known(&mut self, term: Id) -> Id {
        self.op(Op::Known, &[term])
    }

    /// Whether a truth is known and has this value. It is never unknown itself.
    pub fn is(&mut self, term: Id, holds: bool) -> Id {
        let both = [self.known(term), if holds { term } else { self.not(term) }];
        self.all(both)
    }

    /// Whether a truth is unknown or has the other value.
    pub fn is_not(&mut self, term: Id, holds: bool) -> Id {
        let is = self.is(term, holds);
        self.not(is)
    }

    /// Whether a term has a value, which may be unknown. It is never unknown itself.
    pub fn equals(&mut self, term: Id, value: Value) -> Id {
        if !value.is_known() {
            let known = self.known(term);
            return self.not(known);
        }
        let both = [term, self.constant(value)];
        let equal = self.op(if self.is_int[term] { Op::IntEq } else { Op::Eq }, &both);
        self.is(equal, true)
    }

    /// Whether a number's key is from `low` to `high`.
    pub fn within(&mut self, term: Id, is_int: bool, [low, high]: [i64; 2]) -> Id {
        let Domain::Between(least, most) = (if is_int { Domain::INTEGERS } else { Domain::REALS }) else { return term };
        let (low, high) = if low > most || high < least { (1, 0) } else { (low.max(least), high.min(most)) };
        let [low, high] = [low, high].map(|key| self.constant(cells::value_of(key, is_int)));
        let at_most = if is_int { Op::IntLe } else { Op::Le };
        let both = [self.op(at_most, &[low, term]), self.op(at_most, &[term, high])];
        self.all(both)
    }

    /// Some terms and all under them, rising. With `inputs`, that includes what variables really depend on.
    pub fn cone(&self, roots: &[Id], inputs: bool) -> Vec<Id> {
        let mut is_under = vec![false; roots.iter().max().map_or(0, |last| last + 1)];
        roots.iter().for_each(|&root| is_under[root] = true);
        for id in (0..is_under.len()).rev() {
            match self.terms[id] {
                Term::Op(_, args) if is_under[id] => args.into_iter().for_each(|arg| is_under[arg] = true),
                Term::Free(own) if is_under[id] && inputs => {
                    self.variables[own].inputs.iter().for_each(|&it| is_under[it] = true)
                }
                _ => {}
            }
        }
        (0..is_under.len()).filter(|&id| is_under[id]).collect()
    }

    /// The variables under some terms, each with its own term.
    pub fn variables_under(&self, roots: &[Id], inputs: bool) -> Vec<(Id, &Variable)> {
        let variable =
            |id: Id| if let Term::Free(own) = self.terms[id] { Some((id, &self.variables[own])) } else { None };
        self.cone(roots, inputs).into_iter().filter_map(variable).collect()
    }
}
