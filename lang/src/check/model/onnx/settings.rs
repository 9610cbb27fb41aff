//! The settings of `onnx(...)`.

use adp_embedded::model::network::MAX_WIDTH;
use adp_units::Ratio;
use num_traits::Zero;

use crate::Code;
use crate::check::constant::nearest_real;
use crate::check::model::recipe::Settings;
use crate::check::scope::Space;
use crate::check::value::{Points, Val};
use crate::check::{Checked, Checker, all};
use crate::model::{Family, Onnx, Recipe, Threshold};
use crate::onnx::{Compared, Layout, Request, Spelled};
use crate::syntax::ast::{Argument, Expr, ExprKind, Token};

pub(in crate::check::model) const SETTINGS: &[&str] =
    &["window", "stride", "layout", "mean", "scale", "state", "forecast", "reconstruction", "precision"];

impl<'s> Checker<'s> {
    pub(in crate::check::model) fn onnx_recipe(
        &mut self,
        family: Token<'s>,
        args: &'s [Argument<'s>],
        inputs: &[Val],
    ) -> Checked<Recipe> {
        self.known_settings(family, args)?;
        let (settings, (path, spelled)) = (Settings(args), self.onnx_file(family, args)?);
        let layout = match settings.get("layout").map(|arg| &arg.value) {
            None | Some(Expr { kind: ExprKind::Name("time_first"), .. }) => Layout::TimeFirst,
            Some(Expr { kind: ExprKind::Name("channels_first"), .. }) => Layout::ChannelsFirst,
            Some(Expr { kind: ExprKind::Name("flat"), .. }) => Layout::Flat,
            Some(other) => {
                return self.fail(Code::BadValue, other.span, "the layout is `time_first`, `channels_first` or `flat`");
            }
        };
        let compared = match (settings.get("forecast"), settings.get("reconstruction")) {
            (None, None) => None,
            (Some(arg), None) => Some(Compared::Forecast(self.quoted(&arg.value)?)),
            (None, Some(arg)) => Some(Compared::Reconstruction(self.quoted(&arg.value)?)),
            (Some(_), Some(arg)) => {
                return self.fail(
                    Code::Arguments,
                    arg.value.span,
                    "a model scores a forecast or a reconstruction, not both",
                );
            }
        };
        let state = match settings.get("state").map(|arg| &arg.value) {
            None => Vec::new(),
            Some(Expr { kind: ExprKind::List(names), .. }) if names.len().is_multiple_of(2) => {
                all(names.iter().map(|name| self.quoted(name)))?.as_chunks().0.to_vec()
            }
            Some(other) => {
                let message = "`state` lists pairs of an input and an output, as in `[\"h_in\", \"h_out\"]`";
                return self.fail(Code::BadValue, other.span, message);
            }
        };
        let most = MAX_WIDTH - usize::from(matches!(compared, Some(Compared::Forecast(_))));
        let window = self.count(&settings, "window", 1, 1..=most)?;
        let request = Request { window, inputs: inputs.len(), layout, state, compared };
        let (mean, scale) = (self.per_input(&settings, "mean", inputs)?, self.per_input(&settings, "scale", inputs)?);
        Ok(Recipe {
            window: request.samples(),
            stride: self.count(&settings, "stride", 1, 1..=1 << 20)? as u32,
            int8: self.is_int8(&settings)?,
            threshold: Threshold::Sigma(3.0),
            family: Family::Onnx(Box::new(Onnx {
                path,
                checksum: spelled.file.checksum().into(),
                request,
                mean,
                scale,
            })),
        })
    }

    /// The path as it is written, and what was found there.
    pub(super) fn onnx_file(&mut self, family: Token<'s>, args: &'s [Argument<'s>]) -> Checked<(String, &'s Spelled)> {
        let Some(Argument { name: None, value: Expr { kind: ExprKind::Text(path), span, .. }, .. }) = args.first()
        else {
            return self.fail(
                Code::Arguments,
                family.span,
                "name the file first, as in `onnx(\"net.onnx\", inputs: [a, b])`",
            );
        };
        match self.sources.onnx(span.file, path) {
            Ok(spelled) => Ok((path.clone(), spelled)),
            Err(cause) => self.fail(Code::BadGraph, *span, format!("this file cannot be used: {cause}")),
        }
    }

    fn quoted(&mut self, expr: &'s Expr<'s>) -> Checked<String> {
        match &expr.kind {
            ExprKind::Text(text) => Ok(text.clone()),
            _ => self.fail(Code::TypeMismatch, expr.span, "expected a name from the graph, in double quotes"),
        }
    }

    /// The `mean` or the `scale` of each input, in its unit; nothing if they are not given.
    fn per_input(&mut self, settings: &Settings<'s>, name: &str, inputs: &[Val]) -> Checked<Vec<f64>> {
        let Some(Argument { value, .. }) = settings.get(name) else { return Ok(Vec::new()) };
        let elements = self.array(value, Space::Value)?;
        if elements.len() != inputs.len() {
            let message = format!("`{name}` needs a value for each input: {}, not {}", inputs.len(), elements.len());
            return self.fail(Code::BadValue, value.span, message);
        }
        let (values, is_scale) = (self.values_of(&elements, value.span)?, name == "scale");
        all(values.into_iter().zip(inputs).map(|(val, input)| {
            let (span, val) = (val.span, self.numeric(val)?);
            // A bare number is in the input's unit, as a training script prints it.
            let exact = if matches!(val.ty, crate::policy::Type::Int) || val.unit().is_one() {
                self.constant(&val, "a setting")?
            } else if is_scale {
                let spread = Val { points: Points::Exactly(Ratio::zero()), ..input.clone() };
                self.constant_for(&spread, val.read_as(&Ratio::zero()), "a setting")?
            } else {
                self.constant_for(input, val, "a setting")?
            };
            match nearest_real(&exact) {
                real if real.is_finite() && (!is_scale || real.recip().is_finite()) => Ok(real),
                _ => self.fail(Code::BadValue, span, format!("this cannot be a {name}: it is 0 or too large")),
            }
        }))
    }
}
