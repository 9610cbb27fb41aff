//! The syntax tree. It borrows from the source, and knows nothing of names or types.

use adp_embedded::monitor::Severity;

use crate::Span;
use crate::policy::Comparison;

/// A name, a unit or a number, as written.
#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub text: &'s str,
    pub span: Span,
}

#[derive(Debug)]
pub struct Declaration<'s> {
    pub name: Token<'s>,
    pub span: Span,
    pub kind: DeclarationKind<'s>,
}

#[derive(Debug)]
pub enum DeclarationKind<'s> {
    Enum(Vec<(Token<'s>, Option<Expr<'s>>)>),
    Channel {
        ty: Token<'s>,
        options: Vec<(Span, ChannelOption<'s>)>,
    },
    Const(Expr<'s>),
    Signal(Expr<'s>),
    Action {
        parameters: Vec<(Token<'s>, Token<'s>)>,
        id: Expr<'s>,
    },
    Monitor {
        subject: Option<Expr<'s>>,
        items: Vec<(Span, Item<'s>)>,
    },
    /// It has a syntax error. Its name is kept so that its uses are not reported too.
    Broken,
}

#[derive(Debug)]
pub enum ChannelOption<'s> {
    From(String),
    Every(Expr<'s>),
    /// `None` is `stale never`.
    Stale(Option<Expr<'s>>),
}

/// Something in the body of a monitor.
#[derive(Debug)]
pub enum Item<'s> {
    Line(Line<'s>),
    /// `when`, or without a guard `otherwise`.
    Block {
        guard: Option<Expr<'s>>,
        lines: Vec<Line<'s>>,
    },
    Persist(Wait<'s>),
    Clear(Wait<'s>),
    Hysteresis(Expr<'s>),
    Response(Response<'s>),
}

#[derive(Debug)]
pub struct Line<'s> {
    pub severity: Severity,
    pub span: Span,
    pub test: Test<'s>,
}

#[derive(Debug)]
pub enum Test<'s> {
    When(Expr<'s>),
    Compare(Comparison, Expr<'s>),
    Range { inside: bool, low: Expr<'s>, high: Expr<'s> },
}

#[derive(Debug)]
pub enum Wait<'s> {
    Time(Expr<'s>),
    Samples { count: Expr<'s>, of: Option<Expr<'s>> },
}

#[derive(Debug)]
pub struct Response<'s> {
    /// A severity or `nominal`.
    pub on: Token<'s>,
    pub after: Option<Expr<'s>>,
    pub action: Token<'s>,
    pub args: Vec<Expr<'s>>,
}

#[derive(Debug)]
pub struct Expr<'s> {
    pub span: Span,
    /// The longest path to a leaf.
    pub depth: u32,
    pub kind: ExprKind<'s>,
}

#[derive(Debug)]
pub enum ExprKind<'s> {
    Number {
        digits: &'s str,
        unit: Option<Token<'s>>,
    },
    Truth(bool),
    Name(&'s str),
    /// `Enum.VARIANT`
    Member(Token<'s>, Token<'s>),
    Call(Token<'s>, Vec<Argument<'s>>),
    Group(Box<Expr<'s>>),
    Not(Box<Expr<'s>>),
    Negate(Box<Expr<'s>>),
    Binary(Operator, Box<[Expr<'s>; 2]>),
}

#[derive(Debug)]
pub struct Argument<'s> {
    pub at_most: bool,
    pub value: Expr<'s>,
    pub samples: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Compare(Comparison),
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl<'s> ExprKind<'s> {
    /// Calls `each` with the expressions directly inside this one.
    pub fn for_each_child<'e>(&'e self, mut each: impl FnMut(&'e Expr<'s>)) {
        match self {
            Self::Number { .. } | Self::Truth(_) | Self::Name(_) | Self::Member(..) => {}
            Self::Call(_, args) => args.iter().for_each(|arg| each(&arg.value)),
            Self::Group(inner) | Self::Not(inner) | Self::Negate(inner) => each(inner),
            Self::Binary(_, sides) => sides.iter().for_each(each),
        }
    }
}
