//! Conditions on parameters, and whole numbers that depend on them.

use std::cmp::Ordering;

use super::ParameterId;

/// Match criteria.
#[derive(Clone, Debug)]
pub enum Criteria {
    /// One comparison.
    Compare(Comparison),
    /// All of these hold.
    All(Vec<Criteria>),
    /// One of these holds.
    Any(Vec<Criteria>),
}

/// A comparison of a parameter with a value or another parameter.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The left side.
    pub left: Reference,
    /// The operator.
    pub operator: Operator,
    /// The right side.
    pub right: Operand,
    /// Where it is written.
    pub line: u32,
}

/// The value of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The parameter.
    pub parameter: ParameterId,
    /// Whether the calibrated value is meant, or the raw one.
    pub calibrated: bool,
    /// 0 for the latest value, -1 for the one before, and so on.
    pub instance: i32,
}

/// The right side of a comparison.
#[derive(Clone, Debug)]
pub enum Operand {
    /// A number or a label, as written.
    Value(String),
    /// Another parameter.
    Parameter(Reference),
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`
    Lt,
    /// `<=`
    Le,
    /// `>`
    Gt,
    /// `>=`
    Ge,
}

impl Operator {
    /// Every operator.
    pub const ALL: [Self; 6] = [Self::Eq, Self::Ne, Self::Lt, Self::Le, Self::Gt, Self::Ge];

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }

    /// Whether it holds of two values in this order.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        }
    }
}

/// A size, a count or a position.
#[derive(Clone, Debug)]
pub enum Integer {
    /// A constant.
    Fixed(i64),
    /// `slope * of + intercept`.
    Dynamic {
        /// The parameter.
        of: Reference,
        /// Its multiplier.
        slope: f64,
        /// What is added.
        intercept: f64,
    },
    /// The value of the first that matches, or else the default.
    Lookup(Vec<(Criteria, i64)>, Option<i64>),
}
