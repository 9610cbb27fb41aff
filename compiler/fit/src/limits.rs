//! Learnt ranges as limits to review.

use adp_lang::model::{Fitted, Model};
use adp_lang::policy::Type;

/// The share of its width by which a range is widened on each side.
const MARGIN: f64 = 0.1;

/// For a `range`: a limit just outside it, in round numbers.
pub fn limit_text(model: &Model, fitted: &Fitted) -> Option<String> {
    let (&low, &high, input) = (fitted.constants.get("low")?, fitted.constants.get("high")?, model.inputs.first()?);
    let unit = if let Type::Real(unit) = &input.ty { format!(" {unit}").trim_end().to_owned() } else { String::new() };
    let width = [high - low, MARGIN * high.abs(), 1.0].into_iter().find(|width| width.is_normal())?;
    let power = (MARGIN * width).log10().floor() as i32 - 1;
    let (step, decimals) = (10f64.powi(power), (-power).max(0) as usize);
    let [from, to] = [((low - MARGIN * width) / step).floor(), ((high + MARGIN * width) / step).ceil()]
        .map(|steps| steps * step + 0.0);
    let mut line = format!("warning outside {from:.decimals$}{unit} .. {to:.decimals$}{unit}");
    if let Some(condition) = &model.condition {
        line = format!("when {} {{ {line} }}", condition.text);
    }
    let name = plain_name(model);
    Some(format!(
        "/// Learnt: nominal data ran from {low}{unit} to {high}{unit}.\nlimit {name} on {} {{\n    {line}\n}}\n",
        input.text
    ))
}

/// A model's name without brackets and dots.
pub fn plain_name(model: &Model) -> String {
    model.name.replace(']', "").replace(|c: char| !c.is_alphanumeric(), "_")
}
