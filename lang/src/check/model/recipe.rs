//! The family of a model and its named settings.

use adp_embedded::model::network::MAX_WIDTH;

use crate::check::constant::nearest_real;
use crate::check::{Checked, Checker, all};
use crate::model::{Family, Recipe, Threshold};
use crate::syntax::ast::{Argument, Expr, ExprKind, Token};
use crate::{Code, Diagnostic, Span};

/// Each family, and the settings that it has besides [`COMMON`] or [`CLASSIFYING`].
const FAMILIES: &[(&str, &[&str])] = &[
    ("autoencoder", &["layers", "epochs", "precision", "ensemble"]),
    ("pca", &["components", "precision"]),
    ("ridge", &["penalty", "precision", "ensemble"]),
    ("elm", &["hidden", "penalty", "precision", "ensemble"]),
    ("novelty", &[]),
    ("knn", &["neighbours", "stored", "ensemble"]),
    ("kmeans", &["clusters", "ensemble"]),
    ("mixture", &["clusters", "components", "ensemble"]),
    ("svm", &["nu", "stored", "ensemble"]),
    ("range", &[]),
    ("plsda", &["components"]),
    ("svc", &["cost", "gamma", "stored"]),
    ("tree", &["depth", "leaf"]),
    ("dense", &["layers", "epochs", "penalty"]),
    ("onnx", super::onnx::SETTINGS),
];
const COMMON: &[&str] = &["window", "stride", "threshold"];
const CLASSIFYING: &[&str] = &["classes", "window", "stride", "features", "oversample", "ensemble"];
const MAX_MEMBERS: usize = 32;
pub(super) const MAX_LAYERS: usize = 8;
/// The most values in the window of a family that decomposes or inverts their covariance.
pub(super) const MAX_SQUARE: usize = 1_024;

pub(super) struct Settings<'s>(pub &'s [Argument<'s>]);

impl<'s> Settings<'s> {
    pub fn get(&self, name: &str) -> Option<&'s Argument<'s>> {
        self.0.iter().find(|arg| arg.name.is_some_and(|own| own.text == name))
    }
}

impl<'s> Checker<'s> {
    pub(super) fn recipe(&mut self, family: Token<'s>, args: &'s [Argument<'s>], inputs: usize) -> Checked<Recipe> {
        self.known_settings(family, args)?;
        let (settings, is_forecaster) = (Settings(args), matches!(family.text, "ridge" | "elm"));
        let most = match family.text {
            "pca" | "ridge" | "mixture" => MAX_SQUARE,
            _ => MAX_WIDTH,
        };
        if settings.get("window").is_none()
            && (is_forecaster || inputs == 1 && matches!(family.text, "autoencoder" | "pca" | "mixture"))
        {
            let error = Diagnostic::new(Code::Arguments, family.span, "this model needs a window");
            return Err(self.report(error.help("add one, as in `window: 50 samples`")));
        }
        let window = self.count(&settings, "window", 1, 1 + usize::from(is_forecaster)..=most / inputs)?;
        let values = window * inputs;
        // A model that keeps every dimension reconstructs a fault as well as anything else.
        let narrower = 1..=(values - 1).max(1);
        if values == 1 && matches!(family.text, "autoencoder" | "pca" | "mixture") {
            return self.fail(
                Code::BadValue,
                family.span,
                "one value cannot be compressed; give this model a longer window",
            );
        }
        let family = match family.text {
            "autoencoder" => Family::Autoencoder {
                layers: self.layers(settings.get("layers"), values)?,
                epochs: self.count(&settings, "epochs", 20, 1..=10_000)?,
            },
            "pca" => {
                Family::Pca { components: self.count(&settings, "components", values.div_ceil(4).min(4), narrower)? }
            }
            "ridge" => Family::Ridge { penalty: self.positive(&settings, "penalty", 3.0, f64::INFINITY)? },
            "elm" => Family::Elm {
                hidden: self.count(&settings, "hidden", 64, 1..=MAX_SQUARE)?,
                penalty: self.positive(&settings, "penalty", 3.0, f64::INFINITY)?,
            },
            "novelty" => Family::Novelty,
            "knn" => {
                let stored = self.count(&settings, "stored", 256, 1..=MAX_WIDTH)?;
                Family::Knn { neighbours: self.count(&settings, "neighbours", stored.min(3), 1..=stored)?, stored }
            }
            "kmeans" => Family::Kmeans { clusters: self.count(&settings, "clusters", 8, 1..=MAX_SQUARE)? },
            "mixture" => Family::Mixture {
                clusters: self.count(&settings, "clusters", 3, 1..=(MAX_WIDTH / values).min(64))?,
                components: self.count(&settings, "components", values.div_ceil(4).min(4), narrower)?,
            },
            "svm" => Family::Svm {
                nu: self.positive(&settings, "nu", 0.05, 1.0)?,
                stored: self.count(&settings, "stored", 1_024, 2..=MAX_WIDTH)?,
            },
            "range" => Family::Range,
            _ => Family::Classifier(self.classifier(family, &settings, inputs, window)?),
        };
        let family = match self.count(&settings, "ensemble", 1, 2..=MAX_MEMBERS)? {
            1 => family,
            members => Family::Ensemble { of: Box::new(family), members },
        };
        let int8 = self.is_int8(&settings)?;
        let threshold =
            settings.get("threshold").map_or(Ok(Threshold::Sigma(3.0)), |arg| self.threshold(&arg.value))?;
        Ok(Recipe { family, window, stride: self.count(&settings, "stride", 1, 1..=1 << 20)? as u32, int8, threshold })
    }

    pub(super) fn is_int8(&mut self, settings: &Settings<'s>) -> Checked<bool> {
        match settings.get("precision").map(|arg| &arg.value) {
            None | Some(Expr { kind: ExprKind::Name("f32"), .. }) => Ok(false),
            Some(Expr { kind: ExprKind::Name("int8"), .. }) => Ok(true),
            Some(other) => self.fail(Code::BadValue, other.span, "the precision is `f32` or `int8`"),
        }
    }

    pub(super) fn known_settings(&mut self, family: Token<'s>, args: &'s [Argument<'s>]) -> Checked<()> {
        let Some((_, own)) = FAMILIES.iter().find(|(name, _)| *name == family.text) else {
            let names: Vec<_> = FAMILIES.iter().map(|(name, _)| *name).collect();
            let message = format!("there is no family `{}`; there are {}", family.text, names.join(", "));
            return Err(self.report(Diagnostic::new(Code::UnknownName, family.span, message).suggest(
                family.span,
                family.text,
                names,
            )));
        };
        let common = if super::classifier::FAMILIES.contains(&family.text) { CLASSIFYING } else { COMMON };
        let known: Vec<_> = own
            .iter()
            .chain(common.iter().filter(|_| !matches!(family.text, "range" | "onnx")))
            .copied()
            .chain(["inputs"])
            .collect();
        let checked = args.iter().enumerate().map(|(index, arg)| {
            let (name, span) = (arg.name.map_or("", |name| name.text), arg.value.span);
            let first = Settings(&args[..index]).get(name).and_then(|first| first.name);
            match (arg.name, first, matches!(name, "window" | "stride")) {
                (Some(again), Some(first), _) => Err(self.duplicate(again.span, first.span, &format!("a `{name}`"))),
                (Some(own), ..) if !known.contains(&name) => {
                    let message = format!("`{}` has no setting `{name}`; it has {}", family.text, known.join(", "));
                    Err(self.report(Diagnostic::new(Code::Arguments, own.span, message).suggest(
                        own.span,
                        name,
                        known.clone(),
                    )))
                }
                (.., true) if !arg.samples => {
                    self.fail(Code::Arguments, span, format!("write the {name} in samples, as in `{name}: 50 samples`"))
                }
                (.., false) if arg.samples => {
                    self.fail(Code::Arguments, span, "only `window:` and `stride:` are in samples")
                }
                _ if arg.at_most || arg.last.is_some() => {
                    self.fail(Code::Arguments, span, "a model takes only inputs and settings")
                }
                _ => Ok(()),
            }
        });
        all(checked).map(drop)
    }

    pub(super) fn count(
        &mut self,
        settings: &Settings<'s>,
        name: &str,
        default: usize,
        range: std::ops::RangeInclusive<usize>,
    ) -> Checked<usize> {
        let Some(arg) = settings.get(name) else { return Ok(default) };
        Ok(self.whole(&arg.value, &format!("`{name}`"), *range.start() as i64..=*range.end() as i64)? as usize)
    }

    pub(super) fn positive(&mut self, settings: &Settings<'s>, name: &str, default: f64, below: f64) -> Checked<f64> {
        settings.get(name).map_or(Ok(default), |arg| self.between(&arg.value, below))
    }

    /// A plain constant above 0 and below a bound.
    pub(super) fn between(&mut self, expr: &'s Expr<'s>, below: f64) -> Checked<f64> {
        let (val, one) = (self.expr(expr)?, adp_units::Unit::one());
        if !val.is_numeric() || !val.unit().converts_to(&one) {
            return self.mismatch(&val, "a plain number");
        }
        match nearest_real(&(self.constant(&val, "a setting")? * val.unit().size_in(&one))) {
            real if real > 0.0 && real < below => Ok(real),
            _ if below.is_finite() => {
                self.fail(Code::BadValue, expr.span, format!("this must be above 0 and below {below}"))
            }
            _ => self.fail(Code::BadValue, expr.span, "this must be above 0"),
        }
    }

    fn layers(&mut self, arg: Option<&'s Argument<'s>>, values: usize) -> Checked<Vec<usize>> {
        let Some(Argument { value, .. }) = arg else {
            return Ok(vec![values.div_ceil(3).clamp(4, 64), values.div_ceil(12)]);
        };
        let fail = |checker: &mut Self, span: Span| {
            let message = format!(
                "`layers` lists 1 to {MAX_LAYERS} widths down to the narrowest, which is below the window's {values} values"
            );
            checker.fail(Code::BadValue, span, message)
        };
        let ExprKind::List(items) = &value.kind else { return fail(self, value.span) };
        let widths = all(items
            .iter()
            .map(|item| self.whole(item, "a layer's width", 1..=MAX_SQUARE as i64).map(|width| width as usize)))?;
        if widths.len() > MAX_LAYERS || widths.last().is_none_or(|&last| last >= values) {
            fail(self, value.span)
        } else {
            Ok(widths)
        }
    }

    fn threshold(&mut self, expr: &'s Expr<'s>) -> Checked<Threshold> {
        let call = match &expr.kind {
            ExprKind::Call(name, args) if let [only] = &args[..] => Some((name.text, &only.value)),
            _ => None,
        };
        match call {
            Some(("sigma", count)) => self.between(count, 1e6).map(Threshold::Sigma),
            Some(("quantile", share)) => self.between(share, 1.0).map(Threshold::Quantile),
            Some(("pot", risk)) => self.between(risk, 0.02).map(Threshold::Peaks),
            _ => self.fail(
                Code::BadValue,
                expr.span,
                "a threshold is such as `sigma(3)`, `quantile(99.9 %)` or `pot(1e-5)`",
            ),
        }
    }
}
