//! Random models beside a random policy, fitted on noise.

use adp_compiler::{Target, compile};
use adp_lang::Sources;
use adp_runtime::{Artefact, Rows};
use fastrand::Rng;

const FAMILIES: [&str; 12] = [
    "autoencoder(epochs: 1,",
    "autoencoder(epochs: 1, precision: int8,",
    "pca(",
    "ridge(",
    "ridge(precision: int8,",
    "elm(hidden: 5,",
    "novelty(",
    "knn(stored: 9,",
    "kmeans(clusters: 3,",
    "mixture(clusters: 2,",
    "svm(stored: 20,",
    "kmeans(clusters: 2, ensemble: 2,",
];
const INPUTS: [&str; 7] = ["c0", "c1", "c2", "c3", "c4", "c0 + c1", "mean(c2, 2 samples)"];
const CONDITIONS: [&str; 4] = ["", "", "while c4", "while c3 >= 0"];

/// The text of a random policy with two models and their rules added, and its artefact.
pub fn with_models(policy: &str, target: Target, random: &mut Rng) -> (String, Artefact) {
    let mut text = policy.to_owned();
    for name in ["first", "second"] {
        let inputs: Vec<_> = (0..random.usize(1..4)).map(|_| INPUTS[random.usize(..INPUTS.len())]).collect();
        let (family, condition) = (FAMILIES[random.usize(..FAMILIES.len())], CONDITIONS[random.usize(..4)]);
        let (inputs, window, stride) = (inputs.join(", "), random.usize(2..6), random.usize(1..4));
        text += &format!(
            "\nmodel {name} = {family} {inputs}, window: {window} samples, stride: {stride} samples) {condition}"
        );
        text += &format!(
            "\nrule {name} {{ watch when delta({name}.score) > 0 critical when {name}.score > {name}.threshold }}"
        );
    }
    let mut sources = Sources::single("policy.adp", &text);
    let build = |sources: &Sources| {
        let compiled = compile(sources, target, &Default::default());
        compiled.build.unwrap_or_else(|| panic!("{text}\n{:?}", compiled.diagnostics))
    };
    sources.models_mut().is_fitting = true;
    for model in build(&sources).models {
        let mut rows = Rows::default();
        (0..100).for_each(|time| rows.push(time, time == 0, model.inputs.iter().map(|_| 3.0 * random.f64())));
        let fitted = adp_fit::fit(&model, &rows, 0, &mut |_| {}).unwrap().fitted;
        sources.models_mut().fitted.insert(model.name, Ok(fitted));
    }
    sources.models_mut().is_fitting = false;
    let artefact = Artefact::from_bytes(&build(&sources).artefact()).unwrap();
    (text, artefact)
}
