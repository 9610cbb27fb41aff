//! Calibrators. NaN means that there is no calibrated value.

use adp_xtce::{Calibrator, Part, Problem, Reference, Term};

/// A calibrator that is ready to run.
#[derive(Clone, Debug)]
pub enum Curve {
    /// Coefficients from the highest power down.
    Polynomial(Vec<f64>),
    /// Coefficients and exponents, of which some are not small whole numbers.
    Powers(Vec<(f64, f64)>),
    Spline {
        points: Vec<(f64, f64)>,
        linear: bool,
        extrapolate: bool,
    },
    Formula(Vec<Step>),
}

#[derive(Clone, Debug)]
pub enum Step {
    Value(f64),
    This,
    Parameter(Reference),
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    /// Takes so many values, and puts back these of them.
    Shuffle(usize, &'static [usize]),
}

const MAX_STACK: usize = 32;

impl Curve {
    pub fn new(calibrator: &Calibrator, line: u32) -> Part<Self> {
        Ok(match calibrator {
            Calibrator::Polynomial(terms)
                if terms.iter().all(|it| it.1.fract() == 0.0 && (0.0..32.0).contains(&it.1)) =>
            {
                let degree = terms.iter().map(|term| term.1 as usize).max().unwrap_or(0);
                let mut coefficients = vec![0.0; degree + 1];
                terms.iter().for_each(|&(coefficient, power)| coefficients[degree - power as usize] += coefficient);
                Self::Polynomial(coefficients)
            }
            Calibrator::Polynomial(terms) => Self::Powers(terms.clone()),
            &Calibrator::Spline { ref points, linear, extrapolate } => {
                Self::Spline { points: points.clone(), linear, extrapolate }
            }
            Calibrator::Math(terms) => Self::Formula(formula(terms).map_err(|cause| Problem::new(line, cause))?),
        })
    }

    /// The other parameters that it reads.
    pub fn reads(&self) -> impl Iterator<Item = Reference> {
        let steps = if let Self::Formula(steps) = self { &steps[..] } else { &[] };
        steps.iter().filter_map(|step| if let Step::Parameter(other) = step { Some(*other) } else { None })
    }

    #[inline]
    pub fn apply(&self, x: f64, other: impl FnMut(Reference) -> f64) -> f64 {
        match self {
            Self::Polynomial(terms) => terms[1..].iter().fold(terms[0], |sum, term| sum * x + term),
            Self::Powers(terms) => terms.iter().map(|&(coefficient, power)| coefficient * libm::pow(x, power)).sum(),
            Self::Spline { points, linear, extrapolate } => spline(points, *linear, *extrapolate, x),
            Self::Formula(steps) => evaluate(steps, x, other),
        }
    }
}

fn spline(points: &[(f64, f64)], linear: bool, extrapolate: bool, x: f64) -> f64 {
    let last = points.len() - 1;
    if x.is_nan() || !extrapolate && !(points[0].0..=points[last].0).contains(&x) {
        return f64::NAN;
    }
    let below = points.partition_point(|point| point.0 <= x).saturating_sub(1);
    if !linear || points[below].0 == x {
        return points[below].1;
    }
    let ((x0, y0), (x1, y1)) = (points[below.min(last - 1)], points[below.min(last - 1) + 1]);
    y0 + (x - x0) * (y1 - y0) / (x1 - x0)
}

fn evaluate(steps: &[Step], x: f64, mut other: impl FnMut(Reference) -> f64) -> f64 {
    let (mut stack, mut top) = ([0.0; MAX_STACK], 0);
    for step in steps {
        let (takes, gives) = step.effect();
        top -= takes;
        let taken = [stack[top], stack[(top + 1) % MAX_STACK]];
        match *step {
            Step::Value(value) => stack[top] = value,
            Step::This => stack[top] = x,
            Step::Parameter(reference) => stack[top] = other(reference),
            Step::Shuffle(_, order) => order.iter().enumerate().for_each(|(to, &from)| stack[top + to] = taken[from]),
            // Comparisons and bitwise operators would turn an unknown into a number.
            _ if taken[..takes].iter().any(|value| value.is_nan()) => stack[top] = f64::NAN,
            Step::Unary(function) => stack[top] = function(taken[0]),
            Step::Binary(function) => stack[top] = function(taken[0], taken[1]),
        }
        top += gives;
    }
    stack[0]
}

impl Step {
    /// How many values it takes from the stack, and how many it puts there.
    fn effect(&self) -> (usize, usize) {
        match self {
            Self::Value(_) | Self::This | Self::Parameter(_) => (0, 1),
            Self::Unary(_) => (1, 1),
            Self::Binary(_) => (2, 1),
            Self::Shuffle(takes, order) => (*takes, order.len()),
        }
    }
}

fn formula(terms: &[Term]) -> Result<Vec<Step>, String> {
    let (mut steps, mut depth) = (Vec::new(), 0_usize);
    for term in terms {
        let step = match term {
            Term::Value(value) => Step::Value(*value),
            Term::This => Step::This,
            Term::Parameter(other) if other.instance == 0 => Step::Parameter(*other),
            Term::Parameter(_) => return Err("an `instance` other than 0 is not supported".into()),
            Term::Operator(name) => operator(name).ok_or_else(|| format!("the operator `{name}` is not supported"))?,
        };
        let (takes, gives) = step.effect();
        depth = depth.checked_sub(takes).ok_or("an operator of the calibrator lacks an operand")? + gives;
        if depth >= MAX_STACK {
            return Err(format!("the calibrator holds {MAX_STACK} values at once, which is too many"));
        }
        steps.push(step);
    }
    if depth == 1 { Ok(steps) } else { Err(format!("the calibrator leaves {depth} values, not one")) }
}

fn operator(name: &str) -> Option<Step> {
    use Step::{Binary, Shuffle, Unary};
    Some(match name {
        "+" => Binary(|a, b| a + b),
        "-" => Binary(|a, b| a - b),
        "*" => Binary(|a, b| a * b),
        "/" => Binary(|a, b| a / b),
        "%" => Binary(|a, b| a % b),
        "div" => Binary(|a, b| (a / b).trunc()),
        "^" => Binary(libm::pow),
        "y^x" => Binary(|a, b| libm::pow(b, a)),
        "min" => Binary(f64::min),
        "max" => Binary(f64::max),
        "<<" => Binary(|a, b| libm::ldexp(a.trunc(), b as i32)),
        ">>" => Binary(|a, b| libm::ldexp(a.trunc(), -b as i32).floor()),
        "&" => Binary(|a, b| (a as i128 & b as i128) as f64),
        "|" => Binary(|a, b| (a as i128 | b as i128) as f64),
        "xor" => Binary(|a, b| (a as i128 ^ b as i128) as f64),
        "&&" => Binary(|a, b| (a != 0.0 && b != 0.0).into()),
        "||" => Binary(|a, b| (a != 0.0 || b != 0.0).into()),
        "==" => Binary(|a, b| (a == b).into()),
        "!=" => Binary(|a, b| (a != b).into()),
        "<" => Binary(|a, b| (a < b).into()),
        "<=" => Binary(|a, b| (a <= b).into()),
        ">" => Binary(|a, b| (a > b).into()),
        ">=" => Binary(|a, b| (a >= b).into()),
        "!" => Unary(|a| (a == 0.0).into()),
        "abs" => Unary(f64::abs),
        "int" => Unary(f64::trunc),
        "1/x" => Unary(f64::recip),
        "x!" => Unary(|a| libm::tgamma(a + 1.0)),
        "e^x" => Unary(libm::exp),
        "ln" => Unary(libm::log),
        "log" => Unary(libm::log10),
        "sin" => Unary(libm::sin),
        "cos" => Unary(libm::cos),
        "tan" => Unary(libm::tan),
        "asin" => Unary(libm::asin),
        "acos" => Unary(libm::acos),
        "atan" => Unary(libm::atan),
        "sinh" => Unary(libm::sinh),
        "cosh" => Unary(libm::cosh),
        "tanh" => Unary(libm::tanh),
        "asinh" => Unary(libm::asinh),
        "acosh" => Unary(libm::acosh),
        "atanh" => Unary(libm::atanh),
        "swap" => Shuffle(2, &[1, 0]),
        "over" => Shuffle(2, &[0, 1, 0]),
        "dup" => Shuffle(1, &[0, 0]),
        "drop" => Shuffle(1, &[]),
        _ => return None,
    })
}
