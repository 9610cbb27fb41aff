//! Makes what a target said fit for the journal: one short line, without secrets.

use crate::Outcome;

/// How many characters are kept at each end of a long account.
const KEPT: usize = 400;

/// The secrets that a target might repeat.
#[derive(Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        if !secret.is_empty() {
            let quoted = serde_json::Value::from(secret).to_string();
            self.0.extend([secret.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
            // The longest goes first, since it may contain another.
            self.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
            self.0.dedup();
        }
    }

    pub fn tidy(&self, outcome: Outcome) -> Outcome {
        match outcome {
            Outcome::Done(text) => Outcome::Done(self.line(text)),
            Outcome::NotSent(text) => Outcome::NotSent(self.line(text)),
            Outcome::Refused(text) => Outcome::Refused(self.line(text)),
            Outcome::Unknown(text) => Outcome::Unknown(self.line(text)),
        }
    }

    fn line(&self, text: String) -> String {
        let text = self.0.iter().fold(text, |text, secret| text.replace(secret, "***"));
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let mut line: Vec<char> = words.collect::<Vec<_>>().join(" ").chars().collect();
        if line.len() > 2 * KEPT {
            line.splice(KEPT..line.len() - KEPT, " ... ".chars());
        }
        line.into_iter().collect()
    }
}

/// What happened, and after it what the target said, if anything.
pub(crate) fn with_words(what: String, words: &str) -> String {
    if words.trim().is_empty() { what } else { format!("{what}: {words}") }
}
