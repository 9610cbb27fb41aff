//! Fits a classifier: once on a part of each class, to be judged on the rest, and then on all of it.

mod examples;
mod margins;
mod tree;
mod warp;

use adp_embedded::model::kernel::Kernel;
use adp_lang::model::{Classifier, Fitted, Method, Model, member_name, probability_name};
use adp_runtime::Rows;
use fastrand::Rng;
use nalgebra::{DMatrix, DVector};

use self::examples::{Examples, Split};
use crate::adam::{self, Task};
use crate::family::novelty;
use crate::layers::{self, Layer};
use crate::{Outcome, Progress, head, run, tell, windows};

/// Fits a classifier. `labels` has the place of each sample's class among the model's.
pub fn classify(
    model: &Model,
    rows: &Rows,
    labels: &[usize],
    seed: u32,
    progress: Progress,
) -> Result<Outcome, String> {
    let classifier = model.recipe.family.classifier().ok_or("it has no classes")?;
    let (inputs, count, mut random) = (model.inputs.len(), model.recipe.family.members(), Rng::with_seed(seed.into()));
    let split = Split::new(rows, labels, classifier, inputs, model.recipe.window)?;
    let most = if let Method::Svc { stored, .. } = classifier.method { stored } else { windows::MOST_TRAINING };
    let length = inputs * model.recipe.window;
    let mut train = |starts: &[Vec<usize>], scaling: &[[f64; 2]], round: f64, random: &mut Rng| {
        let examples = Examples::new(rows, starts, length, scaling, most, random);
        let members = (0..count).map(|member| {
            let mut progress = |share| progress((round + (member as f64 + share) / count as f64) / 2.0);
            tell(&mut progress, 0.0)?;
            // Random starts set networks apart. Other methods need a sample of their own.
            let is_drawn = count > 1 && !matches!(classifier.method, Method::Dense { .. });
            let mut own = if is_drawn { examples.drawn(random) } else { examples.clone() };
            if classifier.oversample {
                own.fill(inputs, most, random);
            }
            fit(classifier, &own, inputs, random, &mut progress)
        });
        members.collect::<Result<Vec<_>, _>>().map(|members| (members, examples.count()))
    };
    let network = |scaling: &[[f64; 2]], layers: &[Layer], last: Layer| {
        let mut words = head(model, scaling);
        layers::put(&mut words, &[layers, &[last]].concat(), length);
        words
    };

    let (scaling, _) = windows::scaling(rows, inputs, |row| split.is_training[row])?;
    let (members, _) = train(&split.training, &scaling, 0.0, &mut random)?;
    let held_out = Examples::new(rows, &split.held_out, length, &scaling, windows::MOST_HELD_OUT, &mut random);
    let classes = classifier.classes.len();
    let mut sums = DMatrix::zeros(held_out.count(), classes);
    for (layers, class) in members.iter().flat_map(|layers| (0..classes).map(move |class| (layers, class))) {
        let own = run(&network(&scaling, layers, Layer::Pick(class)), held_out.iter().map(|(_, window)| window))?;
        sums.column_mut(class).axpy(1.0, &DVector::from_vec(own), 1.0);
    }
    let mut confusion = vec![vec![0; classes]; classes];
    held_out.iter().zip(sums.row_iter()).for_each(|((truth, _), row)| confusion[truth][row.transpose().imax()] += 1);

    let (scaling, is_constant) = windows::scaling(rows, inputs, |_| true)?;
    let (members, fitted_on) = train(&split.all, &scaling, 1.0, &mut random)?;
    let mut fitted = Fitted { declaration: model.declaration, ..Fitted::default() };
    for (member, layers) in members.iter().enumerate() {
        let each =
            classifier.classes.iter().enumerate().map(|(place, it)| (probability_name(&it.0), Layer::Pick(place)));
        let best = [("class", Kernel::ArgMax), ("probability", Kernel::Max)].into_iter().filter(|_| count == 1);
        for (name, last) in each.chain(best.map(|(name, kernel)| (name.into(), Layer::Plain(kernel)))) {
            let words = network(&scaling, layers, last);
            run(&words, held_out.iter().take(1).map(|(_, window)| window))?;
            fitted.networks.insert(member_name(&name, member, count), words);
        }
    }
    let constant = model.inputs.iter().zip(is_constant).filter(|(_, is_constant)| *is_constant);
    let notes =
        constant.map(|(input, _)| format!("`{}` never changes in the training data, so it tells nothing", input.text));
    Ok(Outcome { fitted, fitted_on, held_out: held_out.count(), notes: notes.collect(), confusion })
}

/// The layers from a window to the probability of each class.
fn fit(
    classifier: &Classifier,
    examples: &Examples,
    inputs: usize,
    random: &mut Rng,
    progress: Progress,
) -> Result<Vec<Layer>, String> {
    let ((mut data, labels), classes, mut layers) = (examples.matrix(), classifier.classes.len(), Vec::new());
    if classifier.statistics {
        data = novelty::features(&data, inputs);
        layers.push(Layer::Statistics(inputs));
        // A tree does not care for scale.
        if !matches!(classifier.method, Method::Tree { .. }) {
            layers.push(novelty::standardised(&mut data));
        }
    }
    let targets = DMatrix::from_fn(classes, labels.len(), |class, window| f64::from(labels[window] == class));
    layers.extend(match classifier.method {
        Method::Plsda { components } => margins::plsda(&data, &targets, components),
        Method::Svc { cost, gamma, .. } => margins::svc(&data, &targets, cost, gamma),
        Method::Tree { depth, leaf } => vec![tree::fit(&data, &labels, classes, depth, leaf)],
        Method::Dense { ref layers, epochs, penalty } => {
            let shape: Vec<_> = layers.iter().map(|&width| (width, true)).chain([(classes, false)]).collect();
            let task = Task { data: &data, targets: &targets, is_softmax: true, penalty, epochs };
            [adam::fit(&task, &shape, random, progress)?, vec![Layer::Plain(Kernel::Softmax)]].concat()
        }
    });
    Ok(layers)
}
