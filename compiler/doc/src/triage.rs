//! The tables of what goes with alarms.

use adp_program::Program;

use crate::table::Table;

pub(crate) fn advice(program: &Program) -> Table {
    let rows = program.monitors.iter().flat_map(|own| {
        own.story.advice.chunk_by(|a, b| a.texts == b.texts).map(move |alike| {
            let severities: Vec<_> = alike.iter().map(|it| it.severity.name()).collect();
            [own.name.clone(), severities.join(", ")].into_iter().chain(alike[0].texts.clone()).collect()
        })
    });
    let columns = &["Monitor", "Severity", "Immediate", "Short term", "Long term"];
    Table { title: "Advice", columns, rows: rows.collect() }
}

pub(crate) fn cases(program: &Program) -> Table {
    let rows = (0..).zip(&program.libraries).flat_map(|(index, library)| {
        let users = program.monitors.iter().filter(|own| own.story.library == Some(index));
        let users = users.map(|own| own.name.as_str()).collect::<Vec<_>>().join(", ");
        library.built.cases.iter().map(move |case| {
            [&library.name, &case.name, &case.tag, &case.done, &case.source, &users].map(String::clone).to_vec()
        })
    });
    Table { title: "Cases", columns: &["Library", "Case", "Tag", "Done", "Source", "Monitors"], rows: rows.collect() }
}
