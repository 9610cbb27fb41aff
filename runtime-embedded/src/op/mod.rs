//! The table of operators. Checking, encoding, verifying and the operator reference all read it.

mod apply;
pub(crate) mod exact;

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
    /// The most samples that a window holds; a model's words of state.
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
        self.args.get(..self.op.arity()).unwrap_or_default()
    }

    /// The operands whose samples are its samples.
    #[inline]
    pub fn clocks(&self) -> &[NodeId] {
        if self.op.class() == Class::Resampled { self.args.get(1..2).unwrap_or_default() } else { self.operands() }
    }

    /// The operands whose staleness is its staleness. A gate has its own.
    #[inline]
    pub fn stale_with(&self) -> &[NodeId] {
        if self.op.is_gate() { &[] } else { self.operands() }
    }

    /// Whether the node may stand at `id`, after a node with the operator `before`.
    pub fn is_well_formed(&self, id: NodeId, before: Option<Op>) -> bool {
        let class = self.op.class();
        let is_second = before.is_some_and(|op| op.has_second_output());
        let in_order = match class {
            Class::Input => before.is_none_or(|op| op.class() == Class::Input),
            Class::Output => self.operands() == [id.wrapping_sub(1)],
            _ => true,
        };
        in_order
            && is_second == (class == Class::Output)
            && self.operands().iter().all(|&operand| operand < id)
            && self.args.iter().skip(self.operands().len()).all(|&unused| unused == 0)
            && (class == Class::Constant || self.imm >= 0)
            && (!matches!(self.op, Op::Const | Op::TruthConst)
                || Value::real(f64::from_bits(self.imm as u64)).is_known())
            && (self.op.immediates() != Immediates::Extent || (1..=MAX_WINDOW).contains(&self.count))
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
    /// At its second operand's samples, which alone are its own.
    Resampled,
    /// With a monitor, which computes it. That monitor and all before it read only earlier nodes.
    Monitor,
    /// With the node before it, which computes it.
    Output,
}

impl Class {
    /// Whether a table has every such node of its program. Others may be folded into bounds.
    #[inline]
    pub const fn is_kept(self) -> bool {
        !matches!(self, Self::Pure | Self::Constant)
    }

    /// Whether [`crate::past::step`] computes it.
    #[inline]
    pub const fn has_state(self) -> bool {
        matches!(self, Self::Sampled | Self::Clocked | Self::Resampled)
    }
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

            /// The operator's row in the table. Code for a board uses the four functions that pack it.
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

            #[inline(always)]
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

    /// `if a then b else c`
    50 Select: Pure(Truth, Real, Real) -> Real;
    /// `if a then b else c`
    51 IntSelect: Pure(Truth, Int, Int) -> Int;
    /// `if a then b else c`
    52 TruthSelect: Pure(Truth, Truth, Truth) -> Truth;
    /// `a` if `b` is true, and otherwise unknown.
    53 Only: Pure(Real, Truth) -> Real;
    /// `c` bits of `a`, from bit `b` up; unknown if they are all 64 and the highest is set.
    54 Bits: Pure(Int, Int, Int) -> Int;
    /// The nearest real to `a` read as unsigned.
    55 UnsignedToReal: Pure(Int) -> Real;
    /// `int(a)`: towards zero, and unknown past 64 bits.
    56 ToInt: Pure(Real) -> Int;
    /// `floor(a)`
    57 Floor: Pure(Real) -> Real;
    /// `ceil(a)`
    58 Ceil: Pure(Real) -> Real;
    /// `round(a)`, with halves away from zero.
    59 Round: Pure(Real) -> Real;
    /// `mod(a, b)`, from 0 up to the size of `b`.
    60 Mod: Pure(Real, Real) -> Real;
    /// `mod(a, b)`, unknown if `b` is 0.
    61 IntMod: Pure(Int, Int) -> Int;
    /// `sqrt(a)`
    62 Sqrt: Pure(Real) -> Real;
    /// `exp(a)`
    63 Exp: Pure(Real) -> Real;
    /// `ln(a)`
    64 Ln: Pure(Real) -> Real;
    /// `log10(a)`
    65 Log10: Pure(Real) -> Real;
    /// `pow(a, b)`
    66 Pow: Pure(Real, Real) -> Real;
    /// `sin(a)`, in radians.
    67 Sin: Pure(Real) -> Real;
    /// `cos(a)`, in radians.
    68 Cos: Pure(Real) -> Real;
    /// `tan(a)`, in radians.
    69 Tan: Pure(Real) -> Real;
    /// `asin(a)`, in radians.
    70 Asin: Pure(Real) -> Real;
    /// `acos(a)`, in radians.
    71 Acos: Pure(Real) -> Real;
    /// `atan2(a, b)`, in radians.
    72 Atan2: Pure(Real, Real) -> Real;

    /// `ewma(a, imm)` with a time constant.
    73 Ewma: Sampled(Real) -> Real with Word;
    /// `ewma(a, imm)` with the bits of a weight.
    74 WeightedEwma: Sampled(Real) -> Real with Word;
    /// `cusum(a)`
    75 Cusum: Sampled(Real) -> Real;
    /// The trapezium under `a` since the sample before, in its unit times seconds.
    76 Area: Sampled(Real) -> Real;
    /// The least-squares slope of a window, per second.
    77 Slope: Sampled(Real) -> Real with Extent;
    /// `integral(a, b)`, which is zero while `b` is true.
    78 Integral: Clocked(Real, Truth) -> Real;
    /// `count(a, imm)`
    79 Count: Clocked(Truth) -> Int with Extent;
    /// `since(a) >= imm`
    80 Quiet: Clocked(Truth) -> Truth with Word;
    /// `a since b`
    81 Since: Clocked(Truth, Truth) -> Truth;
    /// `a followed by b within imm`
    82 Followed: Clocked(Truth, Truth) -> Truth with Word;
    /// `before_change(a)`
    83 BeforeChange: Clocked(Real) -> Real;
    /// `before_change(a)`
    84 IntBeforeChange: Clocked(Int) -> Int;

    /// `at(a, b)`
    85 At: Resampled(Real, Any) -> Real;
    /// `at(a, b)`
    86 IntAt: Resampled(Int, Any) -> Int;
    /// `at(a, b)`
    87 TruthAt: Resampled(Truth, Any) -> Truth;
    /// A channel made of `a` at each sample of `b`, valid if `c` is true then. It goes stale after `imm`.
    88 Gate: Resampled(Real, Any, Truth) -> Real with Word;
    /// A gate for integers.
    89 IntGate: Resampled(Int, Any, Truth) -> Int with Word;
    /// A gate for truths.
    90 TruthGate: Resampled(Truth, Any, Truth) -> Truth with Word;

    /// The state of monitor `imm`, from 0 for nominal to 5, and then 1 if it is blind.
    91 State: Monitor() -> Real with Word * 2;

    /// The score of network `imm` at the samples of `b`, while `c` and its inputs are known (`a`); then who is to blame.
    92 Model: Resampled(Truth, Any, Truth) -> Real with Extent * 2;
    /// `record_high(a, imm samples)`
    93 RecordHigh: Sampled(Real) -> Real with Word;
    /// `dspot(a, risk, count samples, depth samples)`. `imm` has the risk as an f32, and the depth from bit 32.
    94 Dspot: Sampled(Real) -> Real with Extent;
    /// `dynamic_threshold(a, count samples, imm)` with the bits of the drop.
    95 DynamicThreshold: Sampled(Real) -> Real with Extent;
}

/// Each operator's class, arity, immediates and outputs in a byte, which is all that a board keeps of its row.
const PACKED: [u8; Op::ALL.len()] = {
    let (mut packed, mut rest) = ([0; Op::ALL.len()], Op::ALL);
    #[allow(clippy::indexing_slicing, reason = "it is evaluated when compiling")]
    while let [(op, _), others @ ..] = rest {
        let info = op.info();
        packed[*op as usize] = info.class as u8
            | (info.operands.len() as u8) << 3
            | (info.immediates as u8) << 5
            | (info.outputs - 1) << 7;
        rest = others;
    }
    packed
};

/// What a build may leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Features {
    pub models: bool,
    pub networks: bool,
    pub transcendental: bool,
}

impl Features {
    /// Those of this build.
    pub const BUILT: Self = Self {
        models: cfg!(feature = "models"),
        networks: cfg!(feature = "networks"),
        transcendental: cfg!(feature = "transcendental"),
    };

    /// Whether they are enough for an operator.
    #[inline]
    pub const fn allow(self, op: Op) -> bool {
        use Op::*;
        (self.models || !matches!(op, Model | RecordHigh | Dspot | DynamicThreshold))
            && (self.transcendental
                || !matches!(op, Exp | Ln | Log10 | Pow | Sin | Cos | Tan | Asin | Acos | Atan2 | Ewma | Dspot))
    }
}

impl Op {
    #[inline]
    fn packed(self) -> u8 {
        PACKED.get(self as usize).copied().unwrap_or(0)
    }

    /// As in its [`Info`].
    #[inline]
    pub fn class(self) -> Class {
        match self.packed() & 7 {
            0 => Class::Input,
            1 => Class::Constant,
            2 => Class::Pure,
            3 => Class::Sampled,
            4 => Class::Clocked,
            5 => Class::Resampled,
            6 => Class::Monitor,
            _ => Class::Output,
        }
    }

    /// How many operands it has.
    #[inline]
    pub fn arity(self) -> usize {
        usize::from(self.packed() >> 3 & 3)
    }

    /// As in its [`Info`].
    #[inline]
    pub fn immediates(self) -> Immediates {
        match self.packed() >> 5 & 3 {
            0 => Immediates::None,
            1 => Immediates::Word,
            _ => Immediates::Extent,
        }
    }

    /// Whether an [`Op::Output`] follows it.
    #[inline]
    pub fn has_second_output(self) -> bool {
        self.packed() >> 7 != 0
    }

    /// Whether it makes a channel of its own, with its own staleness.
    #[inline]
    pub const fn is_gate(self) -> bool {
        matches!(self, Op::Gate | Op::IntGate | Op::TruthGate)
    }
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
