//! The table of operators. Checking, encoding, verifying and the operator reference all read it.

use crate::value::{Kind, Value};

/// A node's place in its graph. Operands always come before their users.
pub type NodeId = u32;

/// One operator applied to earlier nodes. Fields that the operator does not use are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Node {
    /// The operator.
    pub op: Op,
    /// The operands.
    pub args: [NodeId; 3],
    /// A duration, or a constant's bits. Zero for a channel that never goes stale and a window of a fixed count.
    pub imm: i64,
    /// The most samples that a window holds.
    pub count: u32,
}

impl Node {
    /// A node without immediates.
    pub fn new(op: Op, operands: &[NodeId]) -> Self {
        let mut args = [0; 3];
        args.iter_mut().zip(operands).for_each(|(arg, operand)| *arg = *operand);
        Self { op, args, imm: 0, count: 0 }
    }

    /// The operands that the operator takes.
    #[inline]
    pub fn operands(&self) -> &[NodeId] {
        self.args.get(..self.op.info().operands.len()).unwrap_or_default()
    }

    /// Whether the node may stand at `id`, after a node with the operator `before`.
    pub fn is_well_formed(&self, id: NodeId, before: Option<Op>) -> bool {
        let class = self.op.info().class;
        let is_second = before.is_some_and(|op| op.info().outputs == 2);
        let in_order = match class {
            Class::Input => before.is_none_or(|op| op.info().class == Class::Input),
            Class::Output => self.operands() == [id.wrapping_sub(1)],
            _ => true,
        };
        in_order
            && is_second == (class == Class::Output)
            && self.operands().iter().all(|&operand| operand < id)
            && (class == Class::Constant || self.imm >= 0)
            && (!matches!(self.op, Op::Const | Op::TruthConst)
                || Value::real(f64::from_bits(self.imm as u64)).is_known())
            && (self.op.info().immediates != Immediates::Extent || (1..=MAX_WINDOW).contains(&self.count))
    }
}

/// The most samples in one window.
pub const MAX_WINDOW: u32 = 1 << 24;

/// When an operator's value can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// With the telemetry. Inputs come first in a graph, so a channel's index is its node.
    Input,
    /// Never.
    Constant,
    /// With its operands. It has no state.
    Pure,
    /// At its operand's samples. Staleness empties its state.
    Sampled,
    /// At any step, deadlines included.
    Clocked,
    /// With the node before it, which computes it.
    Output,
}

/// Which of [`Node::imm`] and [`Node::count`] an operator uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediates {
    /// Neither.
    None,
    /// `imm`.
    Word,
    /// Both: how far back a window reaches.
    Extent,
}

/// An operator's row in the table.
#[derive(Debug)]
pub struct Info {
    /// When its value can change.
    pub class: Class,
    /// What each operand must be. `Real` accepts a truth too, and `None` anything.
    pub operands: &'static [Option<Kind>],
    /// What it gives.
    pub result: Kind,
    /// Its immediates.
    pub immediates: Immediates,
    /// How many nodes it computes: itself, and for 2 the [`Op::Output`] that follows it.
    pub outputs: u8,
}

macro_rules! operators {
    (@kind Any) => { None };
    (@kind $kind:ident) => { Some(Kind::$kind) };
    (@or $default:tt) => { $default };
    (@or $default:tt $given:tt) => { $given };
    ($(#[doc = $doc:literal]
       $code:literal $name:ident: $class:ident ($($arg:ident),*) -> $result:ident $(with $imm:ident)? $(* $outputs:literal)?;
    )*) => {
        /// An operator. Its number is part of the table format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(into = "u8", try_from = "u8"))]
        #[repr(u8)]
        pub enum Op {
            $(#[doc = $doc] $name = $code,)*
        }

        impl Op {
            /// Every operator, with its description.
            pub const ALL: &[(Op, &str)] = &[$((Op::$name, $doc.trim_ascii()),)*];

            /// The operator's row in the table.
            #[inline]
            pub const fn info(self) -> &'static Info {
                match self {
                    $(Op::$name => &const { Info {
                        class: Class::$class,
                        operands: &[$(operators!(@kind $arg)),*],
                        result: Kind::$result,
                        immediates: operators!(@or (Immediates::None) $((Immediates::$imm))?),
                        outputs: operators!(@or 1 $($outputs)?),
                    } },)*
                }
            }
        }

        impl TryFrom<u8> for Op {
            type Error = &'static str;

            #[inline]
            fn try_from(code: u8) -> Result<Self, Self::Error> {
                match code {
                    $($code => Ok(Op::$name),)*
                    _ => Err("unknown operator"),
                }
            }
        }
    };
}

operators! {
    /// A channel of reals or of an enum. It goes stale after `imm`.
    0 Channel: Input() -> Real with Word;
    /// A channel of integers.
    1 IntChannel: Input() -> Int with Word;
    /// A channel of truths.
    2 TruthChannel: Input() -> Truth with Word;
    /// A real constant.
    3 Const: Constant() -> Real with Word;
    /// An integer constant.
    4 IntConst: Constant() -> Int with Word;
    /// A constant truth.
    5 TruthConst: Constant() -> Truth with Word;
    /// The second result of the node before.
    6 Output: Output(Any) -> Real;

    /// `a + b`
    7 Add: Pure(Real, Real) -> Real;
    /// `a - b`
    8 Sub: Pure(Real, Real) -> Real;
    /// `a * b`
    9 Mul: Pure(Real, Real) -> Real;
    /// `a / b`
    10 Div: Pure(Real, Real) -> Real;
    /// `-a`
    11 Neg: Pure(Real) -> Real;
    /// `abs(a)`
    12 Abs: Pure(Real) -> Real;
    /// `a < b`
    13 Lt: Pure(Real, Real) -> Truth;
    /// `a <= b`
    14 Le: Pure(Real, Real) -> Truth;
    /// `a == b`
    15 Eq: Pure(Real, Real) -> Truth;

    /// `a + b`, unknown on overflow.
    16 IntAdd: Pure(Int, Int) -> Int;
    /// `a - b`, unknown on overflow.
    17 IntSub: Pure(Int, Int) -> Int;
    /// `a * b`, unknown on overflow.
    18 IntMul: Pure(Int, Int) -> Int;
    /// `-a`, unknown on overflow.
    19 IntNeg: Pure(Int) -> Int;
    /// `abs(a)`, unknown on overflow.
    20 IntAbs: Pure(Int) -> Int;
    /// `a < b`
    21 IntLt: Pure(Int, Int) -> Truth;
    /// `a <= b`
    22 IntLe: Pure(Int, Int) -> Truth;
    /// `a == b`
    23 IntEq: Pure(Int, Int) -> Truth;
    /// The nearest real.
    24 ToReal: Pure(Int) -> Real;

    /// `a and b`: false if either is.
    25 And: Pure(Truth, Truth) -> Truth;
    /// `a or b`: true if either is.
    26 Or: Pure(Truth, Truth) -> Truth;
    /// `not a`
    27 Not: Pure(Truth) -> Truth;
    /// `known(a)`
    28 Known: Pure(Any) -> Truth;

    /// `prev(a)`
    29 Prev: Sampled(Real) -> Real;
    /// `prev(a)`
    30 IntPrev: Sampled(Int) -> Int;
    /// `prev(a)`
    31 TruthPrev: Sampled(Truth) -> Truth;
    /// `delta(a)`
    32 Delta: Sampled(Real) -> Real;
    /// `delta(a)`, unknown on overflow.
    33 IntDelta: Sampled(Int) -> Int;
    /// `rate(a)`, per second.
    34 Rate: Sampled(Real) -> Real;
    /// `rate(a)`, per second, from the exact difference.
    35 IntRate: Sampled(Int) -> Real;
    /// The sum of a window.
    36 Sum: Sampled(Real) -> Real with Extent;
    /// The exact sum of a window, unknown on overflow.
    37 IntSum: Sampled(Int) -> Int with Extent;
    /// The least of a window.
    38 Min: Sampled(Real) -> Real with Extent;
    /// The least of a window.
    39 IntMin: Sampled(Int) -> Int with Extent;
    /// The greatest of a window.
    40 Max: Sampled(Real) -> Real with Extent;
    /// The greatest of a window.
    41 IntMax: Sampled(Int) -> Int with Extent;
    /// The mean of a window.
    42 Mean: Sampled(Real) -> Real with Extent;
    /// The sample standard deviation of a window, and then its mean.
    43 Std: Sampled(Real) -> Real with Extent * 2;
    /// The median of a window.
    44 Median: Sampled(Real) -> Real with Extent;

    /// `stale(a)`
    45 Stale: Clocked(Any) -> Truth;
    /// `held(a, imm)`
    46 Held: Clocked(Truth) -> Truth with Word;
    /// `once(a, imm)`
    47 Once: Clocked(Truth) -> Truth with Word;
    /// `changed(a)`
    48 Changed: Clocked(Real) -> Truth;
    /// `changed(a)`
    49 IntChanged: Clocked(Int) -> Truth;
}

impl From<Op> for u8 {
    fn from(op: Op) -> Self {
        op as u8
    }
}

impl Info {
    /// Whether a value of `kind` may be operand number `index`.
    pub fn accepts(&self, index: usize, kind: Kind) -> bool {
        match self.operands.get(index) {
            Some(Some(wanted)) => *wanted == kind || (*wanted, kind) == (Kind::Real, Kind::Truth),
            Some(None) => true,
            None => false,
        }
    }
}

impl Op {
    /// The value of a [`Class::Pure`] operator; unknown for any other. The JIT is tested against this.
    #[inline]
    pub fn apply(self, [a, b, _]: [Value; 3]) -> Value {
        let (x, y) = (a.as_real(), b.as_real());
        let ints = a.as_int().zip(b.as_int());
        let keys = |int| a.key(int).zip(b.key(int));
        match self {
            Op::Add => Value::real(x + y),
            Op::Sub => Value::real(x - y),
            Op::Mul => Value::real(x * y),
            Op::Div => Value::real(x / y),
            Op::Neg => Value::real(-x),
            Op::Abs => Value::real(x.abs()),
            Op::Lt | Op::IntLt => keys(self == Op::IntLt).map(|(a, b)| a < b).into(),
            Op::Le | Op::IntLe => keys(self == Op::IntLe).map(|(a, b)| a <= b).into(),
            Op::Eq | Op::IntEq => keys(self == Op::IntEq).map(|(a, b)| a == b).into(),
            Op::IntAdd => ints.and_then(|(a, b)| a.checked_add(b)).into(),
            Op::IntSub => ints.and_then(|(a, b)| a.checked_sub(b)).into(),
            Op::IntMul => ints.and_then(|(a, b)| a.checked_mul(b)).into(),
            Op::IntNeg => a.as_int().and_then(i64::checked_neg).into(),
            Op::IntAbs => a.as_int().and_then(i64::checked_abs).into(),
            Op::ToReal => a.as_int().map_or(Value::UNKNOWN, |n| Value::real(n as f64)),
            Op::And => decided_by(false, a, b),
            Op::Or => decided_by(true, a, b),
            Op::Not => a.as_truth().map(|holds| !holds).into(),
            Op::Known => Value::truth(a.is_known()),
            _ => Value::UNKNOWN,
        }
    }
}

/// Three-valued `and` and `or`: one operand equal to `decisive` settles it.
#[inline]
fn decided_by(decisive: bool, a: Value, b: Value) -> Value {
    let (a, b) = (a.as_truth(), b.as_truth());
    if a == Some(decisive) || b == Some(decisive) { Value::truth(decisive) } else { a.and(b).into() }
}
