//! A policy in operators' words, and as tables for a design review. Templates and loops are written out.
//!
//! ```
//! let sources = adp_lang::Sources::single("p.adp", "channel i: mA\nlimit high on i { critical > 0.25 A }");
//! let build = adp_compiler::compile(&sources, adp_compiler::Target::Ground, &Default::default()).build.unwrap();
//! let document = adp_doc::Document::new("p.adp", &build.program, Some((&build, &sources)), None);
//! assert!(document.markdown().contains(r"| high | always | \> 250 mA |"));
//! ```

mod expression;
mod sections;
mod table;
mod triage;
mod words;

use adp_compiler::Build;
use adp_lang::Sources;
use adp_program::Program;
use serde_json::Value as Json;

pub use self::sections::{by_severity, declaration, fitted, learnt};
pub use self::table::{Table, escaped, one_line};
pub use self::words::{Words, duration, trigger};

/// The tables of one policy.
#[derive(Clone, Debug)]
pub struct Document {
    name: String,
    has_source: bool,
    tables: Vec<Table>,
}

impl Document {
    /// What [`Self::only`] can choose.
    pub const TABLES: [&str; 10] =
        ["channels", "monitors", "limits", "rules", "responses", "advice", "cases", "actions", "models", "assertions"];

    /// An artefact has no `source`.
    pub fn new(name: &str, program: &Program, source: Option<(&Build, &Sources)>, spacecraft: Option<&str>) -> Self {
        let words = &Words::new(program);
        let tables = vec![
            sections::channels(words),
            sections::monitors(words),
            sections::limits(words),
            sections::rules(words),
            sections::responses(words),
            triage::advice(program),
            triage::cases(program),
            sections::actions(words, source.map(|(build, _)| build)),
            sections::models(source, spacecraft),
            sections::assertions(source),
        ];
        let name = spacecraft.map_or(name.into(), |spacecraft| format!("{name} for {spacecraft}"));
        Self { name, has_source: source.is_some(), tables }
    }

    /// Drops every other table.
    pub fn only(&mut self, name: &str) {
        self.tables.retain(|own| table::key(own.title) == name);
    }

    /// Each table that has rows, under a heading.
    pub fn markdown(&self) -> String {
        let mut out = format!("# {}\n", escaped(&self.name));
        if !self.has_source {
            out += "\nAn artefact does not keep priorities, assertions or the declarations of models.\n";
        }
        let tables = self.tables.iter().filter(|table| !table.rows.is_empty());
        tables.fold(out, |out, table| out + &format!("\n## {}\n{}", table.title, table.markdown()))
    }

    /// Each table, with an empty line between two.
    pub fn csv(&self) -> String {
        self.tables.iter().map(Table::csv).collect::<Vec<_>>().join("\n")
    }

    /// One object, with an array for each table.
    pub fn json(&self) -> String {
        let tables = self.tables.iter().map(|own| (table::key(own.title), own.json()));
        format!("{:#}\n", Json::from_iter(tables.chain([("policy".into(), self.name.as_str().into())])))
    }
}
