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
    /// Those that stand directly in it; for an `allow` at the top of a file, itself.
    pub allows: Vec<Allow<'s>>,
}

#[derive(Debug)]
pub struct Allow<'s> {
    pub span: Span,
    pub code: Token<'s>,
    /// The path after `in`.
    pub file: Option<(Span, String)>,
    /// The name after `for`.
    pub subject: Option<Token<'s>>,
    pub reason: (Span, String),
}

impl Declaration<'_> {
    /// Whether a file with this is likely meant to be imported.
    pub fn is_for_reuse(&self) -> bool {
        matches!(self.kind, DeclarationKind::Function { .. } | DeclarationKind::Template { .. })
    }
}

#[derive(Debug)]
pub enum DeclarationKind<'s> {
    Enum(Vec<(Token<'s>, Option<Expr<'s>>)>),
    /// The name is the path, in its quotes.
    Import(String),
    Unit(Option<Expr<'s>>),
    Channel {
        elements: Option<Expr<'s>>,
        ty: Token<'s>,
        options: Vec<(Span, ChannelOption<'s>)>,
    },
    Packet {
        options: Vec<(Span, ChannelOption<'s>)>,
        body: Vec<Declaration<'s>>,
    },
    Const(Expr<'s>),
    Signal(Expr<'s>),
    Spacecraft(Vec<Declaration<'s>>),
    Function {
        parameters: Vec<Parameter<'s>>,
        result: Option<Token<'s>>,
        body: Expr<'s>,
    },
    Template {
        parameters: Vec<Parameter<'s>>,
        body: Vec<Declaration<'s>>,
    },
    Use {
        template: Token<'s>,
        args: Vec<Argument<'s>>,
    },
    Model {
        family: Token<'s>,
        args: Vec<Argument<'s>>,
        condition: Option<Expr<'s>>,
    },
    Cases {
        kind: Token<'s>,
        args: Vec<Argument<'s>>,
        file: String,
    },
    /// The name is the variable's.
    For {
        each: Each<'s>,
        body: Vec<Declaration<'s>>,
    },
    Action {
        parameters: Vec<Parameter<'s>>,
        id: Expr<'s>,
        safeguards: Vec<(Span, Safeguard<'s>)>,
    },
    Monitor {
        subject: Option<Expr<'s>>,
        items: Vec<(Span, Item<'s>)>,
    },
    /// The name is the title, in its quotes.
    Test {
        title: String,
        spacecraft: Option<Token<'s>>,
        steps: Vec<(Span, Step<'s>)>,
    },
    /// The name is the keyword.
    Assert {
        title: Option<String>,
        /// A condition, or one or more actions.
        never: Vec<Expr<'s>>,
        /// From `while` on, and the condition there.
        during: Option<(Span, Expr<'s>)>,
    },
    /// The name is the keyword.
    Allow,
    /// A declaration that takes the place of another with its name.
    Override(Box<Declaration<'s>>),
    /// In an override, options that replace a channel's own.
    Amendment(Vec<(Span, ChannelOption<'s>)>),
    /// `override advice`. The name is the keyword.
    Advice {
        monitor: Expr<'s>,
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
    Raw(Token<'s>),
    Radix(Expr<'s>),
    Calibrate {
        is_curve: bool,
        terms: Expr<'s>,
    },
    Range(Expr<'s>, Expr<'s>),
    Valid(Expr<'s>),
}

#[derive(Debug)]
pub struct Parameter<'s> {
    pub name: Token<'s>,
    pub is_const: bool,
    pub ty: Token<'s>,
    pub is_array: bool,
    pub default: Option<Expr<'s>>,
}

/// `for x in first`, or with `.. last`.
#[derive(Debug)]
pub struct Each<'s> {
    pub variable: Token<'s>,
    pub first: Expr<'s>,
    pub last: Option<Expr<'s>>,
}

#[derive(Debug)]
pub enum Safeguard<'s> {
    Requires(Expr<'s>),
    Cooldown(Expr<'s>),
    Budget { count: Expr<'s>, period: Expr<'s> },
    Conflicts(Vec<Expr<'s>>),
    Priority(Expr<'s>),
    Irreversible,
}

/// A line of a test.
#[derive(Debug)]
pub enum Step<'s> {
    Inputs { from: Expr<'s>, to: Option<Expr<'s>>, every: Option<Expr<'s>>, inputs: Vec<Input<'s>> },
    Until(Expr<'s>),
    Replay(String),
    Expect(Box<Expect<'s>>),
}

#[derive(Debug)]
pub enum Input<'s> {
    /// A channel and its sample; `None` is `invalid`.
    Sample(Expr<'s>, Option<Expr<'s>>),
    Order(Token<'s>, Expr<'s>),
}

#[derive(Debug)]
pub struct Expect<'s> {
    pub never: bool,
    /// A monitor if there is an outcome, and otherwise a call of an action.
    pub subject: Expr<'s>,
    pub outcome: Option<Token<'s>>,
    /// `withheld`, and its reason.
    pub withheld: Option<Option<Token<'s>>>,
    pub count: Option<Expr<'s>>,
    /// No time, one, or two.
    pub times: Vec<Expr<'s>>,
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
    /// A setting, for all severities or for one.
    Setting(Setting<'s>, Option<Token<'s>>),
    Shadow,
    Disabled,
    InhibitedWhen(Expr<'s>),
    InhibitedBy(Vec<Expr<'s>>),
    Response(Response<'s>),
    /// The horizon counts from `immediately`. The text is on one line.
    Advice {
        horizon: usize,
        only: Option<Token<'s>>,
        text: String,
    },
    Compare(Expr<'s>),
}

#[derive(Debug)]
pub enum Setting<'s> {
    Persist(Wait<'s>),
    Clear(Wait<'s>),
    Hysteresis(Expr<'s>),
    Latch,
}

#[derive(Debug)]
pub struct Line<'s> {
    pub severity: Severity,
    pub span: Span,
    pub test: Test<'s>,
}

#[derive(Debug)]
pub enum Test<'s> {
    /// `unless` is `when not`.
    When(Expr<'s>),
    Compare(Comparison, Expr<'s>),
    Range {
        inside: bool,
        low: Expr<'s>,
        high: Expr<'s>,
    },
}

#[derive(Debug)]
pub enum Wait<'s> {
    Time(Expr<'s>),
    Samples { count: Expr<'s>, of: Option<Expr<'s>> },
}

#[derive(Debug)]
pub struct Response<'s> {
    /// A severity, `nominal` or `blind`.
    pub on: Token<'s>,
    pub released: bool,
    pub after: Option<Expr<'s>>,
    pub call: Expr<'s>,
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
    /// In double quotes, as an argument or in a list.
    Text(String),
    Name(&'s str),
    Member(Box<Expr<'s>>, Token<'s>),
    Index(Box<[Expr<'s>; 2]>),
    List(Vec<Expr<'s>>),
    /// Each `x: y` as two expressions.
    Curve(Vec<Expr<'s>>),
    Comprehension(Box<(Expr<'s>, Each<'s>)>),
    /// Conditions and values in turn, and then the value after the last `else`.
    If(Vec<Expr<'s>>),
    /// `x in list`
    Among(Box<[Expr<'s>; 2]>),
    Since(Box<[Expr<'s>; 2]>),
    Followed(Box<[Expr<'s>; 3]>),
    Call(Token<'s>, Vec<Argument<'s>>),
    Group(Box<Expr<'s>>),
    Not(Box<Expr<'s>>),
    Negate(Box<Expr<'s>>),
    Binary(Operator, Box<[Expr<'s>; 2]>),
}

#[derive(Debug)]
pub struct Argument<'s> {
    pub name: Option<Token<'s>>,
    pub at_most: bool,
    pub value: Expr<'s>,
    pub samples: bool,
    /// The end of a range.
    pub last: Option<Expr<'s>>,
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
            Self::Number { .. } | Self::Truth(_) | Self::Text(_) | Self::Name(_) => {}
            Self::Call(_, args) => {
                args.iter().flat_map(|arg| [Some(&arg.value), arg.last.as_ref()]).flatten().for_each(each)
            }
            Self::Group(inner) | Self::Not(inner) | Self::Negate(inner) | Self::Member(inner, _) => each(inner),
            Self::Binary(_, sides) | Self::Index(sides) | Self::Among(sides) | Self::Since(sides) => {
                sides.iter().for_each(each)
            }
            Self::List(items) | Self::Curve(items) | Self::If(items) => items.iter().for_each(each),
            Self::Followed(parts) => parts.iter().for_each(each),
            Self::Comprehension(parts) => [&parts.0, &parts.1.first].into_iter().chain(&parts.1.last).for_each(each),
        }
    }
}
