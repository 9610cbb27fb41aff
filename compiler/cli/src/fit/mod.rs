//! `adpc fit`

mod cases;
mod report;
mod samples;
mod truth;

use std::io::{self, IsTerminal};

use adp_compiler::Target;
use adp_eval::Confusion;
use adp_lang::model::{Fitted, Model};
use adp_models::Pinned;
use adp_project::ModelFolder;
use adp_runtime::Artefact;

use self::samples::replay;
use self::truth::Labelled;
use crate::args::Fit;
use crate::report::Page;
use crate::{Failure, files, print_part, say};

pub fn run(args: &Fit) -> Result<(), Failure> {
    let folder = ModelFolder::of(&args.policy, args.models.folder.as_deref());
    folder.lock()?;
    let mut sources = files::sources(&args.policy, &args.models)?;
    let page = Page::new(
        args.report.as_deref(),
        args.data.iter().chain(&args.tags).chain(&args.labels).chain(args.reading.database()),
    )?;
    page.iter().try_for_each(|page| page.spare_policy(&args.policy, Some(&sources), &args.models))?;
    let (mut scores, mut said) = (Vec::new(), String::new());
    (sources.models_mut().is_fitting, sources.models_mut().fitted) = (true, Default::default());
    let (mut done, mut limits, mut rules) = (Vec::new(), String::new(), String::new());
    // A model that reads another waits for the round after that one's.
    let libraries = loop {
        let build = files::compile(&sources, Target::Ground, args.spacecraft.as_deref())?;
        let due: Vec<_> = build
            .models
            .iter()
            .filter_map(|model| Some((model, build.program.nodes[model.probe? as usize].imm as usize)))
            .collect();
        if due.is_empty() {
            break cases::build(args, &build, page.as_ref())?;
        }
        let classes = build.models.iter().find_map(truth::classes);
        if let Some(classes) = classes.as_ref().filter(|_| args.labels.is_none() && args.label_column.is_none()) {
            let cause = format!("`{}` learns from labels; give --labels FILE or --label-column NAME", classes.name);
            return Err(Failure::at(&args.policy, cause));
        }
        let artefact = Artefact::new(build.program, None).map_err(|error| Failure::at(&args.policy, error))?;
        let (rows, data) = replay(args, &artefact, &due, classes.as_ref(), done.is_empty())?;
        for ((model, network), rows) in due.into_iter().zip(&rows) {
            let name = args.spacecraft.iter().chain([&model.name]).cloned().collect::<Vec<_>>().join(".");
            if sources.models().fitted.contains_key(&name) {
                return Err(Failure::at(
                    &args.policy,
                    format_args!("what `{name}` reads changes as the models are fitted"),
                ));
            }
            let (pinned, fitted) = fit(args, model, rows, &data, &mut said)?;
            scores.extend(adp_report::Score::of(model, &fitted));
            limits.extend(adp_fit::limit_text(model, &fitted).filter(|_| args.limits).map(|text| text + "\n"));
            let inputs = &artefact.program().networks[network].inputs;
            if let Some(text) = adp_fit::rules_text(model, inputs, &fitted).filter(|_| args.rules) {
                rules += &(text.map_err(|cause| Failure::at(&args.policy, cause))? + "\n");
            }
            sources.models_mut().fitted.insert(name.clone(), Ok(fitted.clone()));
            done.push((name, pinned, fitted));
        }
    };
    if done.is_empty() && libraries.is_empty() || args.limits && limits.is_empty() {
        return Err(Failure::at(
            &args.policy,
            if args.limits { "it has no `range` model to make a limit of" } else { "it declares no model" },
        ));
    }
    if args.rules && rules.is_empty() {
        return Err(Failure::at(&args.policy, "it has no single `tree` to make rules of"));
    }
    folder.save(done)?;
    folder.save_cases(libraries)?;
    say(format_args!("wrote {}\n", folder.path.join(adp_models::LOCK).display()));
    if let Some(page) = page {
        page.write(report::report(args, &scores, &said)?)?;
    }
    print_part([limits, rules].concat().strip_suffix('\n').unwrap_or_default())
}

/// What it says of the model is also added to `said`.
fn fit(
    args: &Fit,
    model: &Model,
    Labelled { rows, classes }: &Labelled,
    data: &[adp_models::Recording],
    said: &mut String,
) -> Result<(Pinned, Fitted), Failure> {
    let (is_watched, mut shown) = (io::stderr().is_terminal(), 0);
    let mut progress = |share: f64| {
        if is_watched && std::mem::replace(&mut shown, (100.0 * share) as u32) != shown {
            say(format_args!("{}: {shown} %\r", model.name));
        }
    };
    let classifier = model.recipe.family.classifier();
    let outcome = match classifier {
        Some(_) => adp_fit::classify(model, rows, classes, args.seed, &mut progress),
        None => adp_fit::fit(model, rows, args.seed, &mut progress),
    };
    let adp_fit::Outcome { fitted, fitted_on, held_out, notes, confusion } =
        outcome.map_err(|cause| Failure::Input(format!("`{}` cannot be fitted: {cause}", model.name)))?;
    let mut text = if let Some(classifier) = classifier {
        let names = classifier.classes.iter().map(|(name, _)| name.clone()).collect();
        let table: String =
            Confusion { names, counts: confusion }.table().lines().map(|it| format!("  {it}\n")).collect();
        format!("{}: from {fitted_on} windows, after a trial with {held_out} held out\n{table}", model.name)
    } else {
        let constants: Vec<_> =
            fitted.constants.iter().map(|(name, value)| format!("{name} {}", *value as f32)).collect();
        let source = if held_out > 0 { format!("windows, and {held_out} held out") } else { "samples".into() };
        format!("{}: {} from {fitted_on} {source}\n", model.name, constants.join(", "))
    };
    text.extend(notes.iter().map(|note| format!("  {note}\n")));
    say(&text);
    said.push_str(&text);

    let pinned = Pinned {
        about: model.text.clone(),
        declaration: format!("{:016x}", model.declaration),
        sha256: None,
        seed: args.seed,
        fitted_on,
        held_out,
        constants: fitted.constants.clone(),
        data: data.to_vec(),
    };
    Ok((pinned, fitted))
}
