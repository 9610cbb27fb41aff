//! The settings of the families that name a class.

use adp_embedded::model::network::MAX_WIDTH;

use super::recipe::{MAX_LAYERS, MAX_SQUARE, Settings};
use crate::check::scope::{Space, Thing};
use crate::check::{Checked, Checker, all};
use crate::model::{Classifier, Method};
use crate::syntax::ast::{Expr, ExprKind, Token};
use crate::{Code, Diagnostic};

pub(super) const FAMILIES: [&str; 4] = ["plsda", "svc", "tree", "dense"];
const MAX_CLASSES: usize = 32;

impl<'s> Checker<'s> {
    pub(super) fn classifier(
        &mut self,
        family: Token<'s>,
        settings: &Settings<'s>,
        inputs: usize,
        window: usize,
    ) -> Checked<Classifier> {
        let owner = self.class_enum(family, settings)?;
        let classes = self.policy.enums[owner].variants.clone();
        let statistics = match settings.get("features").map(|arg| &arg.value) {
            None | Some(Expr { kind: ExprKind::Name("window"), .. }) => false,
            Some(Expr { kind: ExprKind::Name("statistics"), .. }) if window > 1 => true,
            Some(other) => {
                let message = "the features are the `window`, or the `statistics` of one of 2 samples or more";
                return self.fail(Code::BadValue, other.span, message);
            }
        };
        let oversample = match settings.get("oversample").map(|arg| &arg.value) {
            None => false,
            Some(Expr { kind: ExprKind::Truth(holds), .. }) => *holds,
            Some(other) => return self.fail(Code::BadValue, other.span, "`oversample` is `true` or `false`"),
        };
        let features = inputs * if statistics { 4 } else { window };
        let method = match family.text {
            "plsda" => {
                let most = features.min(64);
                Method::Plsda { components: self.count(settings, "components", classes.len().min(most), 1..=most)? }
            }
            "svc" => Method::Svc {
                cost: self.positive(settings, "cost", 10.0, 1e6)?,
                gamma: self.positive(settings, "gamma", 1.0 / features as f64, 1e6)?,
                stored: self.count(settings, "stored", 2_048, 2 * classes.len()..=MAX_WIDTH)?,
            },
            "tree" => Method::Tree {
                depth: self.count(settings, "depth", 5, 1..=10)?,
                leaf: self.count(settings, "leaf", 5, 1..=10_000)?,
            },
            _ => Method::Dense {
                layers: settings.get("layers").map_or(Ok(vec![32]), |arg| self.hidden_layers(&arg.value))?,
                epochs: self.count(settings, "epochs", 20, 1..=10_000)?,
                penalty: self.positive(settings, "penalty", 1e-3, 1e6)?,
            },
        };
        Ok(Classifier { method, classes, statistics, oversample })
    }

    /// The enum that `classes` names.
    pub(super) fn class_enum(&mut self, family: Token<'s>, settings: &Settings<'s>) -> Checked<usize> {
        let Some(value) = settings.get("classes").map(|arg| &arg.value) else {
            let error = Diagnostic::new(Code::Arguments, family.span, "this model needs its classes");
            return Err(self.report(error.help("name an enum whose first variant is nominal, as in `classes: Fault`")));
        };
        match self.resolve(value, Space::Type, None)? {
            Thing::Enum(owner) if (2..=MAX_CLASSES).contains(&self.policy.enums[owner].variants.len()) => Ok(owner),
            Thing::Enum(_) => self.fail(Code::BadValue, value.span, format!("a model has 2 to {MAX_CLASSES} classes")),
            other => self.wrong_thing(&other, value.span, "an enum"),
        }
    }

    fn hidden_layers(&mut self, value: &'s Expr<'s>) -> Checked<Vec<usize>> {
        match &value.kind {
            ExprKind::List(items) if (1..=MAX_LAYERS).contains(&items.len()) => all(items
                .iter()
                .map(|item| self.whole(item, "a layer's width", 1..=MAX_SQUARE as i64).map(|width| width as usize))),
            _ => self.fail(Code::BadValue, value.span, format!("`layers` lists 1 to {MAX_LAYERS} hidden widths")),
        }
    }
}
