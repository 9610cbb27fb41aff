//! Numbers, units and types as they are written.

use adp_units::{MAX_POWER, Ratio, Unit, UnitError};
use num_bigint::BigInt;
use num_traits::{Num, Pow};

use super::scope::{Space, Thing};
use super::value::{Form, Val};
use super::{Checked, Checker, Failed};
use crate::policy::Type;
use crate::syntax::ast::Token;
use crate::{Code, Diagnostic, Span};

/// The largest decimal exponent. Binary64 ends near 308.
const MAX_EXPONENT: u32 = 400;

/// A plain decimal such as `3.30`, reduced in machine words: the greatest common divisor of big ones is slow.
fn short_decimal(digits: &str) -> Option<Ratio> {
    let (whole, fraction) = digits.split_once('.')?;
    let mut scale = 10_u64.checked_pow(fraction.len() as u32)?;
    let mut all = whole.parse::<u64>().ok()?.checked_mul(scale)?.checked_add(fraction.parse().ok()?)?;
    for prime in [2, 5] {
        while all % prime == 0 && scale % prime == 0 {
            (all, scale) = (all / prime, scale / prime);
        }
    }
    Some(Ratio::new_raw(all.into(), scale.into()))
}

/// The exact value of a number, and whether it is spelt as an integer.
fn number(digits: &str) -> Option<(Ratio, bool)> {
    if let Ok(small) = digits.parse::<u64>() {
        return Some((Ratio::from_integer(small.into()), true));
    }
    if let Some(short) = short_decimal(digits) {
        return Some((short, false));
    }
    let digits = digits.replace('_', "");
    for (prefix, radix) in [("0x", 16), ("0b", 2)] {
        if let Some(rest) = digits.strip_prefix(prefix) {
            return Some((Ratio::from_integer(BigInt::from_str_radix(rest, radix).ok()?), true));
        }
    }
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((&digits, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<i32>().ok().filter(|it| it.unsigned_abs() <= MAX_EXPONENT)? - fraction.len() as i32;
    let (all, scale) =
        ([whole, fraction].concat().parse::<BigInt>().ok()?, BigInt::from(10).pow(exponent.unsigned_abs()));
    Some((if exponent < 0 { Ratio::new(all, scale) } else { Ratio::from_integer(all * scale) }, whole == digits))
}

impl<'s> Checker<'s> {
    pub(super) fn literal(&mut self, digits: &str, unit: Option<Token<'s>>, span: Span) -> Checked<Val> {
        let Some((value, is_int)) = number(digits) else {
            return self.fail(
                Code::TooLarge,
                span,
                format!("an exponent must be between -{MAX_EXPONENT} and {MAX_EXPONENT}"),
            );
        };
        Ok(match unit {
            Some(unit) => Val::quantity(self.unit(unit)?, Form::Exact(value), span),
            None => Val::new(if is_int { Type::Int } else { Type::Real(Unit::one()) }, Form::Exact(value), span),
        })
    }

    fn unit(&mut self, token: Token<'s>) -> Checked<Unit> {
        if let Some(unit) = self.units.get(token.text).filter(|_| !self.options.index) {
            return Ok(unit.clone());
        }
        if self.is_saturated() {
            return Err(Failed);
        }
        let error = match self.parse_unit(token) {
            Ok(unit) => {
                self.doubt_prefix(token);
                return Ok(self.units.entry(token.text).or_insert(unit).clone());
            }
            Err(UnitError::Power) => {
                let message = format!("a unit may have 16 symbols, with powers from -{MAX_POWER} to {MAX_POWER}");
                Diagnostic::new(Code::TooLarge, token.span, message)
            }
            Err(UnitError::Unknown { place, nearest }) => {
                let (symbol, start) = (&token.text[place.clone()], token.span.start as usize);
                let span = Span::new(token.span.file, start + place.start..start + place.end);
                let error = Diagnostic::new(Code::UnknownUnit, span, format!("there is no unit `{symbol}`"));
                match (token.text[..place.start].chars().next_back(), nearest) {
                    (Some(sign @ ('*' | '/')), _) if self.find(Space::Value, symbol).is_some() => {
                        let joint = Span { start: span.start - 1, end: span.start, ..span };
                        error.fix(
                            format!("to use the value `{symbol}`, put spaces around `{sign}`"),
                            joint,
                            format!(" {sign} "),
                        )
                    }
                    (_, Some(nearest)) => error.fix(format!("did you mean `{nearest}`?"), span, nearest),
                    _ => error,
                }
            }
        };
        Err(self.report(error))
    }

    /// Each spelling is warned of once, since many warnings would crowd out the errors.
    fn doubt_prefix(&mut self, token: Token<'s>) {
        if let Some(meant) = adp_units::likely_meant(token.text).filter(|_| !self.units.contains_key(token.text)) {
            let message = format!("`{}` is unlikely on a spacecraft: `M` is mega, and `m` is milli", token.text);
            let warning = Diagnostic::new(Code::UnlikelyPrefix, token.span, message);
            self.report(warning.fix(format!("did you mean `{meant}`?"), token.span, meant));
        }
    }

    fn parse_unit(&mut self, token: Token<'s>) -> Result<Unit, UnitError> {
        Unit::parse_with(token.text, |symbol| {
            let (entity, start) =
                (self.find(Space::Type, symbol)?, token.span.start as usize + token.text.find(symbol)?);
            self.note_use(Span::new(token.span.file, start..start + symbol.len()), self.entities[entity].span);
            match self.force(entity, Some(token.span)) {
                Ok(Thing::Unit(unit)) => Some(unit),
                Ok(_) => None,
                Err(Failed) => Some(Unit::one()),
            }
        })
    }

    pub(super) fn ty(&mut self, token: Token<'s>) -> Checked<Type> {
        if let Some(entity) = self.find(Space::Type, token.text) {
            self.note_use(token.span, self.entities[entity].span);
            return match self.force(entity, Some(token.span))? {
                Thing::Enum(index) => Ok(Type::Enum(index)),
                _ => self.unit(token).map(Type::Real),
            };
        }
        match token.text {
            "bool" => Ok(Type::Bool),
            "int" => Ok(Type::Int),
            "number" => Ok(Type::Real(Unit::one())),
            "float" | "double" | "real" => {
                let error =
                    Diagnostic::new(Code::UnknownName, token.span, format!("there is no type named `{}`", token.text));
                Err(self.report(error.fix("a real without a unit is a `number`", token.span, "number")))
            }
            text if self.units.contains_key(text) || self.is_saturated() || is_unit_like(text) => {
                self.unit(token).map(Type::Real)
            }
            _ => Err(self.unknown(token, "there is no unit, type or enum", Space::Type)),
        }
    }
}

/// Whether some text is a unit, or is best reported as a misspelt one.
fn is_unit_like(text: &str) -> bool {
    !matches!(Unit::parse(text), Err(UnitError::Unknown { place, nearest: None }) if place.len() == text.len())
}
