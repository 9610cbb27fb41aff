//! A fitted tree as rules to review.

use std::collections::BTreeMap;
use std::fmt::Write;

use adp_embedded::model::Network;
use adp_embedded::model::forest::{self, Node, Tree};
use adp_embedded::model::kernel::Kernel;
use adp_lang::model::{Fitted, Model};
use adp_lang::policy::Type;

use crate::limits::plain_name;

/// For each feature that a path tests: what it is above, and what it is at most.
type Bounds = BTreeMap<usize, [Option<f32>; 2]>;

/// For a single `tree`: a rule for each class but the first, with a line for each branch that ends in it. `names` has
/// the text of each input.
pub fn rules_text(model: &Model, names: &[String], fitted: &Fitted) -> Option<Result<String, String>> {
    let (classifier, network) = (model.recipe.family.classifier()?, Network::new(fitted.networks.get("class")?)?);
    let tree = forest::trees(network.layers().find(|layer| layer.kernel == Kernel::Forest)?.data).next()?;
    if let Some(long) = names.iter().chain(model.condition.iter().map(|it| &it.text)).find(|name| name.ends_with("..."))
    {
        return Some(Err(format!("`{long}` is too long to be written in rules; name it as a signal")));
    }
    let (name, scaling, window) = (plain_name(model), network.scaling().collect::<Vec<_>>(), network.window);
    let (mut signals, mut rules) = (BTreeMap::new(), String::new());
    let mut test = |feature: usize, sign: &str, threshold: f32| {
        let (row, input) = (feature / names.len(), feature % names.len());
        let ([mean, factor], ty) = (scaling[input], &model.inputs[input].ty);
        let mut signal = |lag: usize| {
            let own = format!("{name}_input{input}{}", if lag == 0 { String::new() } else { format!("_back{lag}") });
            let number = if matches!(ty, Type::Bool) {
                format!("if {} then 1 else 0", names[input])
            } else {
                names[input].clone()
            };
            let formula = match (lag, input) {
                (0, 0) => number,
                (0, _) => format!("at({number}, {})", names[0]),
                _ => format!("prev({})", signals.get(&(input, lag - 1)).map_or("", |it: &(String, String)| &it.0)),
            };
            signals.insert((input, lag), (own.clone(), formula));
            own
        };
        let (subject, bound) = match (classifier.statistics, f64::from(threshold) / factor) {
            (false, apart) => ((0..window - row).map(signal).fold(String::new(), |_, last| last), mean + apart),
            // The language's `std` divides by one less than the model's.
            (true, apart) => (
                format!("{}({}, {window} samples)", ["mean", "std", "min", "max"][row], signal(0)),
                if row == 1 { apart * (window as f64 / (window - 1) as f64).sqrt() } else { mean + apart },
            ),
        };
        let unit = if let Type::Real(unit) = ty { format!(" {unit}") } else { String::new() };
        format!("{subject} {sign} {bound:.*}{}", (7.0 + factor.log10()).ceil().max(0.0) as usize, unit.trim_end())
    };
    let branches = branches(&tree, 0, &Bounds::new())?;
    for (class, (variant, _)) in classifier.classes.iter().enumerate().skip(1) {
        let mut lines = String::new();
        for (_, bounds) in branches.iter().filter(|(own, _)| *own == class) {
            let ends = bounds.iter().flat_map(|(&feature, &[low, high])| [(feature, ">", low), (feature, "<=", high)]);
            let tests: Vec<_> = ends.filter_map(|(feature, sign, end)| Some(test(feature, sign, end?))).collect();
            _ = writeln!(
                lines,
                "    warning when {}",
                if tests.is_empty() { "true".into() } else { tests.join(" and ") }
            );
        }
        rules += &if lines.is_empty() {
            format!("\n// `{}` never gives {variant}.\n", model.name)
        } else {
            let guard = model.condition.as_ref().map(|it| format!("when ({}) and ", it.text));
            let lines =
                guard.map_or(lines.clone(), |guard| lines.replace("warning when ", &format!("warning {guard}")));
            format!("\n/// Learnt: `{}` gives {variant}.\nrule {name}_{variant} {{\n{lines}}}\n", model.name)
        };
    }
    let signals: String = signals.values().map(|(name, formula)| format!("signal {name} = {formula}\n")).collect();
    Some(Ok(signals + &rules))
}

/// The class and the bounds of each leaf under a node. Leaves that agree are one.
fn branches(tree: &Tree, place: usize, bounds: &Bounds) -> Option<Vec<(usize, Bounds)>> {
    let (input, threshold, sides) = match tree.node(place)? {
        Node::Branch { input, threshold, left, right } => (input, threshold, [(left, 1), (right, 0)]),
        // Shares are not negative, so their bits are in their order. The first of the greatest wins.
        Node::Leaf(shares) => {
            return Some(vec![((0..shares.len()).rev().max_by_key(|&class| shares[class])?, bounds.clone())]);
        }
    };
    let mut found = Vec::new();
    for (place, end) in sides {
        let mut narrower = bounds.clone();
        narrower.entry(input).or_default()[end] = Some(threshold);
        found.extend(branches(tree, place, &narrower)?);
    }
    Some(if found.iter().all(|it| it.0 == found[0].0) { vec![(found[0].0, bounds.clone())] } else { found })
}
