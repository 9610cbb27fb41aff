//! What each table of a document holds.

use std::collections::BTreeMap;

use adp_compiler::Build;
use adp_embedded::monitor::Level;
use adp_lang::Sources;
use adp_lang::model::{Classifier, Family, Fitted, Model, Onnx, Recipe, Threshold};
use adp_lang::onnx::{Compared, Layout};
use adp_program::{Monitor, Type};
use adp_runtime::{Value, report};

use crate::table::Table;
use crate::words::{Words, trigger};

/// A setting of a monitor's severities: once if all share it, and else for each that has one.
pub fn by_severity(monitor: &Monitor, setting: impl Fn(&Level) -> String) -> String {
    let all: Vec<_> = monitor.levels.iter().map(|level| (setting(level), level.severity.name())).collect();
    if all.iter().all(|(own, _)| *own == all[0].0) {
        return all[0].0.clone();
    }
    let each = all.iter().filter(|(own, _)| !own.is_empty()).map(|(own, severity)| format!("{own} for {severity}"));
    each.collect::<Vec<_>>().join(", ")
}

/// What a model has learnt, for this spacecraft if it has its own.
pub fn fitted<'a>(sources: &'a Sources, model: &Model, spacecraft: Option<&str>) -> Option<&'a Fitted> {
    let all = &sources.models().fitted;
    let own = spacecraft.and_then(|spacecraft| all.get(&format!("{spacecraft}.{}", model.name)));
    own.or(all.get(&model.name))?.as_ref().ok()
}

/// A model's declaration with every setting, also those that it leaves to their defaults.
pub fn declaration(model: &Model) -> String {
    let Recipe { family, window, stride, int8, threshold } = &model.recipe;
    let mut parts: Vec<_> = model.inputs.iter().map(|input| input.text.clone()).collect();
    let classifier = family.classifier();
    let own = classifier.map_or_else(|| format!("{:?}", family.single()), |it| format!("{:?}", it.method));
    let own = if let Family::Onnx(_) = family { "onnx".into() } else { own.to_lowercase() };
    let (name, settings) = own.split_once(" { ").unwrap_or((&own, ""));
    if let Family::Onnx(onnx) = family {
        parts.insert(0, format!("{:?}", onnx.path));
        parts.extend(onnx_settings(onnx, *stride));
        parts.extend(int8.then(|| "precision: int8".into()));
    } else if *family != Family::Range {
        parts.push(format!(
            "window: {}, stride: {}",
            report::counted(*window as u64, "sample"),
            report::counted((*stride).into(), "sample")
        ));
        parts.extend(settings.strip_suffix(" }").map(str::to_owned));
        parts.extend(int8.then(|| "precision: int8".into()));
        parts.extend((family.members() > 1).then(|| format!("ensemble: {}", family.members())));
    }
    if let Some(Classifier { classes, statistics, oversample, .. }) = classifier {
        let classes: Vec<_> = classes.iter().map(|(name, _)| name.as_str()).collect();
        let features = if *statistics { "statistics" } else { "window" };
        parts.push(format!("classes: {{ {} }}, features: {features}, oversample: {oversample}", classes.join(", ")));
    } else if !matches!(family, Family::Range | Family::Onnx(_)) {
        parts.push(match threshold {
            Threshold::Sigma(count) => format!("threshold: sigma({count})"),
            Threshold::Quantile(share) => format!("threshold: quantile({} %)", learnt(100.0 * share)),
            Threshold::Peaks(risk) => format!("threshold: pot({risk:e})"),
        });
    }
    let condition = model.condition.as_ref().map(|it| format!(" while {}", it.text));
    format!("{name}({}){}", parts.join(", "), condition.unwrap_or_default())
}

fn onnx_settings(Onnx { request, mean, scale, .. }: &Onnx, stride: u32) -> Vec<String> {
    let samples = |name, count| format!("{name}: {}", report::counted(count, "sample"));
    let mut parts = vec![samples("window", request.window as u64), samples("stride", stride.into())];
    parts.extend(match request.layout {
        Layout::TimeFirst => None,
        Layout::ChannelsFirst => Some("layout: channels_first".into()),
        Layout::Flat => Some("layout: flat".into()),
    });
    let lists = [("mean", mean), ("scale", scale)].into_iter().filter(|(_, values)| !values.is_empty());
    parts.extend(lists.map(|(name, values)| format!("{name}: {values:?}")));
    parts.extend((!request.state.is_empty()).then(|| format!("state: {:?}", request.state.as_flattened())));
    parts.extend(request.compared.iter().map(|compared| match compared {
        Compared::Forecast(output) => format!("forecast: {output:?}"),
        Compared::Reconstruction(output) => format!("reconstruction: {output:?}"),
    }));
    parts
}

/// A fitted constant, with the digits that mean something.
pub fn learnt(value: f64) -> String {
    format!("{:.6}", Type::Real(String::new()).show(Value::real(value), &[]))
}

fn flag(is_set: bool, text: &str) -> String {
    if is_set { text.into() } else { String::new() }
}

pub(crate) fn channels(words: &Words) -> Table {
    let row = |(index, own): (usize, &adp_program::Channel)| {
        [own.name.clone()].into_iter().chain(words.channel(index)).collect()
    };
    Table {
        title: "Channels",
        columns: &["Channel", "Type", "Values", "From", "Every", "Stale", "Raw", "Calibration", "Valid when"],
        rows: words.program.channels.iter().enumerate().map(row).collect(),
    }
}

pub(crate) fn monitors(words: &Words) -> Table {
    let row = |own: &Monitor| {
        let controls = [flag(own.controls.shadow, "in shadow"), flag(own.controls.starts_disabled, "starts disabled")];
        let file = Some(&own.story.source_file).filter(|it| !it.is_empty());
        vec![
            own.name.clone(),
            own.story.subject.as_ref().map_or("rule".into(), |subject| format!("limit on {}", subject.text)),
            by_severity(own, |level| words.wait(own, level.persist)),
            by_severity(own, |level| if level.latch { "latched".into() } else { words.wait(own, level.clear) }),
            own.story.inhibit.clone(),
            controls.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", "),
            own.story.doc.clone(),
            format!("{}line {}", file.map(|file| format!("{file}, ")).unwrap_or_default(), own.story.source_line),
        ]
    };
    Table {
        title: "Monitors",
        columns: &["Monitor", "Kind", "Persist", "Clear", "Inhibited by", "Controls", "Description", "Source"],
        rows: words.program.monitors.iter().map(row).collect(),
    }
}

/// A row for each block, so that one without bounds shows, as does the lack of an `otherwise`.
pub(crate) fn limits(words: &Words) -> Table {
    let mut rows = Vec::new();
    for own in words.program.monitors.iter().filter(|own| own.subject.is_some()) {
        for block in 0..=own.guards.len() + 1 {
            let lines = || (0..own.lines.len()).filter(|&line| usize::from(own.lines[line].block) == block);
            let (mut cells, mut widths) = (<[Vec<String>; 5]>::default(), Vec::new());
            for line in lines() {
                let severity = own.lines[line].severity;
                cells[severity as usize].push(words.line(own, line));
                widths.push((words.hysteresis(own, line), severity.name()));
            }
            if widths.is_empty() && (block == 0 || own.guards.is_empty()) {
                continue;
            }
            widths.dedup();
            let is_shared = widths.iter().all(|(width, _)| *width == widths[0].0);
            let width =
                |(width, severity): (Option<String>, _)| Some(width? + &flag(!is_shared, &format!(" for {severity}")));
            let mut widths: Vec<_> = widths.into_iter().filter_map(width).collect();
            widths.dedup();
            let applies = if block == 0 { "always".into() } else { words.block(own, block as u8) };
            let head = [own.name.clone(), applies + &flag(lines().next().is_none(), " (no bounds of its own)")];
            rows.push(head.into_iter().chain(cells.map(|it| it.join(" or "))).chain([widths.join(", ")]).collect());
        }
    }
    let columns = &["Monitor", "Applies", "Watch", "Warning", "Distress", "Critical", "Severe", "Hysteresis"];
    Table { title: "Limits", columns, rows }
}

pub(crate) fn rules(words: &Words) -> Table {
    let rules = words.program.monitors.iter().filter(|own| own.subject.is_none());
    let rows = rules.flat_map(|own| {
        let lines = own.lines.iter().enumerate();
        lines.map(move |(index, line)| vec![own.name.clone(), line.severity.name().into(), words.line(own, index)])
    });
    Table { title: "Rules", columns: &["Monitor", "Severity", "Condition"], rows: rows.collect() }
}

pub(crate) fn responses(words: &Words) -> Table {
    let rows = words.program.monitors.iter().flat_map(|own| {
        own.calls.iter().map(move |call| {
            let action = words.program.call_text(call) + &flag(own.controls.shadow, ", withheld by shadow");
            vec![own.name.clone(), trigger(call.response), action]
        })
    });
    Table { title: "Responses", columns: &["Monitor", "Trigger", "Action"], rows: rows.collect() }
}

/// A row for each action with its arguments, since safeguards count for that.
pub(crate) fn actions(words: &Words, build: Option<&Build>) -> Table {
    let (program, mut rows) = (words.program, Vec::new());
    let mut calls = vec![BTreeMap::new(); program.actions.len()];
    for (monitor, call) in program.monitors.iter().flat_map(|own| own.calls.iter().map(move |call| (own, call))) {
        let entry = calls[call.action as usize].entry(program.call_text(call));
        entry.or_insert((call, Vec::new())).1.push(monitor.name.as_str());
    }
    for (action, calls) in program.actions.iter().zip(calls) {
        if calls.is_empty() {
            let mut row = vec![action.name.clone(), action.id.to_string(), "nothing".into()];
            row.resize(9, String::new());
            rows.push(row);
        }
        for (name, (call, mut callers)) in calls {
            callers.dedup();
            let own = build.zip(call.command).map(|(build, command)| &build.policy.commands[command as usize]);
            let priority = own.filter(|own| own.priority != 0).map(|own| own.priority.to_string());
            let head = [name, action.id.to_string(), callers.join(", ")].into_iter().chain(words.safeguards(call));
            rows.push(
                head.chain([flag(own.is_some_and(|own| own.irreversible), "yes"), priority.unwrap_or_default()])
                    .collect(),
            );
        }
    }
    let columns = &[
        "Action",
        "Id",
        "Asked for by",
        "Requires",
        "Cooldown",
        "Budget",
        "Conflicts with",
        "Irreversible",
        "Priority",
    ];
    Table { title: "Actions", columns, rows }
}

pub(crate) fn models(source: Option<(&Build, &Sources)>, spacecraft: Option<&str>) -> Table {
    let rows = source.into_iter().flat_map(|(build, sources)| {
        build.models.iter().map(move |model| {
            let constants = fitted(sources, model, spacecraft).into_iter().flat_map(|it| &it.constants);
            let mut constants: Vec<_> = constants.map(|(name, value)| format!("{name} = {}", learnt(*value))).collect();
            if let Family::Onnx(onnx) = &model.recipe.family {
                constants.push(format!("SHA-256 {}", onnx.checksum));
            }
            vec![model.name.clone(), declaration(model), constants.join(", ")]
        })
    });
    Table { title: "Models", columns: &["Model", "Declaration", "Fitted"], rows: rows.collect() }
}

pub(crate) fn assertions(source: Option<(&Build, &Sources)>) -> Table {
    let rows = source.into_iter().flat_map(|(build, sources)| {
        build.policy.assertions.iter().map(move |own| {
            let text = sources.snippet(own.span).split_whitespace().collect::<Vec<_>>().join(" ");
            vec![text, format!("{}, line {}", sources.name(own.span.file), sources.line(own.span))]
        })
    });
    Table { title: "Assertions", columns: &["Assertion", "Source"], rows: rows.collect() }
}
