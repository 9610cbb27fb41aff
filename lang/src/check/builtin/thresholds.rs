//! Thresholds that a signal learns from its own past.

use std::ops::RangeInclusive;

use adp_embedded::Op;
use adp_embedded::past::threshold::{PEAK_SHARE, dspot_word};
use adp_units::Unit;

use super::is_plain;
use crate::check::constant::nearest_real;
use crate::check::value::{Form, Val};
use crate::check::{Checked, Checker};
use crate::syntax::ast::Argument;
use crate::{Code, Span, limits};

/// A window that is gone through at each sample is kept short.
const SCANNED: i64 = u16::MAX as i64;

fn is_count(arg: &Argument) -> bool {
    arg.samples && !arg.at_most && arg.last.is_none()
}

impl<'s> Checker<'s> {
    /// `None` if this is no threshold with arguments of this form.
    pub(super) fn streaming_threshold(
        &mut self,
        name: &str,
        x: &Val,
        rest: &'s [Argument<'s>],
        span: Span,
    ) -> Checked<Option<Val>> {
        let (op, immediates) = match (name, rest) {
            ("record_high" | "record_low", [block]) if is_count(block) => {
                (Op::RecordHigh, (self.sample_count(block, 1..=u32::MAX.into())?, 0))
            }
            ("dspot", [risk, calibration, depth @ ..])
                if is_plain(risk) && rest.len() <= 3 && rest[1..].iter().all(is_count) =>
            {
                let risk = self.share(risk, "the risk", 1e-12..=0.01)?;
                let calibration =
                    self.sample_count(calibration, (5 * PEAK_SHARE).into()..=limits::WINDOW_SAMPLES.into())?;
                let depth = depth.first().map_or(Ok(0), |depth| self.sample_count(depth, 1..=SCANNED))?;
                (Op::Dspot, (dspot_word(risk as f32, depth as u16), calibration as u32))
            }
            ("dynamic_threshold", [window, drop]) if is_count(window) && is_plain(drop) => {
                self.summable(x.clone())?;
                // No sample of fewer than 8 can be 2.5 deviations from their mean.
                let window = self.sample_count(window, 8..=SCANNED)?;
                (Op::DynamicThreshold, (self.share(drop, "the drop", 0.0..=1.0)?.to_bits() as i64, window as u32))
            }
            _ => return Ok(None),
        };
        let x = self.numeric(x.clone()).map(|x| self.real(x))?;
        if name != "record_low" {
            return self.same_type(op, x, immediates, span).map(Some);
        }
        let lowest = |checker: &mut Self, x: &Val| {
            let node = checker.node(x)?;
            let opposite = Val { form: Form::Node(checker.graph.op(Op::Neg, &[node], span)), ..x.clone() };
            let highest = checker.sampled(op, &opposite, immediates, span)?;
            // The node holds the opposite of the value, so a report must not show it under this text.
            checker.policy.texts.insert(highest, format!("-{}", checker.text_of(span)));
            Ok(checker.graph.op(Op::Neg, &[highest], span))
        };
        self.each_reading(x, span, lowest).map(Some)
    }

    pub(super) fn sample_count(&mut self, arg: &'s Argument<'s>, range: RangeInclusive<i64>) -> Checked<i64> {
        self.whole(&arg.value, "the number of samples", range)
    }

    fn share(&mut self, arg: &'s Argument<'s>, what: &str, range: RangeInclusive<f64>) -> Checked<f64> {
        let val = self.expr(&arg.value).and_then(|val| self.in_given_unit(val, &Unit::one()))?;
        match nearest_real(&self.constant(&val, what)?) {
            share if range.contains(&share) => Ok(share),
            _ => {
                self.fail(Code::BadValue, val.span, format!("{what} must be from {} to {}", range.start(), range.end()))
            }
        }
    }
}
