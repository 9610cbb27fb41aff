//! Random models beside a random policy, fitted on noise.

use adp_compiler::{Target, compile};
use adp_lang::Sources;
use adp_lang::model::Family;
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
    let artefact = on_noise(&mut Sources::single("policy.adp", &text), target, random);
    (text, artefact)
}

/// The artefact of a policy whose models are fitted on noise.
pub fn on_noise(sources: &mut Sources, target: Target, random: &mut Rng) -> Artefact {
    on_samples(sources, target, |_, inputs| (0..100 * inputs).map(|_| 3.0 * random.f64()).collect())
}

/// The same on other samples, row after row, by a model's place and its number of inputs. The sources keep the models.
pub fn on_samples(
    sources: &mut Sources,
    target: Target,
    mut samples: impl FnMut(usize, usize) -> Vec<f64>,
) -> Artefact {
    let build = |sources: &Sources| {
        let compiled = compile(sources, target, &Default::default());
        let errors = || compiled.diagnostics.iter().map(|it| it.render(sources, false)).collect::<String>();
        compiled.build.unwrap_or_else(|| panic!("{}", errors()))
    };
    sources.models_mut().is_fitting = true;
    let models = build(sources).models.into_iter().filter(|model| !matches!(model.recipe.family, Family::Onnx(_)));
    for (place, model) in models.enumerate() {
        let (mut rows, values) = (Rows::default(), samples(place, model.inputs.len()));
        (0..)
            .zip(values.chunks(model.inputs.len()))
            .for_each(|(time, row)| rows.push(time, time == 0, row.iter().copied()));
        let fitted = adp_fit::fit(&model, &rows, 0, &mut |_| true).unwrap().fitted;
        sources.models_mut().fitted.insert(model.name, Ok(fitted));
    }
    sources.models_mut().is_fitting = false;
    Artefact::from_bytes(&build(sources).artefact()).unwrap()
}
