//! Shows a diagnostic under the source that it is about.

use annotate_snippets::{AnnotationKind, Level, Patch, Renderer, Snippet};

use super::Diagnostic;
use crate::{Sources, Span};

/// Lines longer than this are not quoted: laying them out takes long and shows nothing useful.
const LONGEST_QUOTE: usize = 10_000;
const NEAR: u32 = 5_000;

impl Diagnostic {
    /// The text for a person to read, with ANSI colours if `colour`.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let title = level.primary_title(self.message.as_str()).id(self.code.id());
        let own_label = self.labels.iter().find(|(span, _)| *span == self.span).map(|(_, text)| text.as_str());
        let others = self.labels.iter().filter(|(span, _)| *span != self.span);
        let mut marks = vec![(AnnotationKind::Primary, self.span, own_label)];
        marks.extend(others.map(|(span, text)| (AnnotationKind::Context, *span, Some(text.as_str()))));

        // Marks near each other share a quotation. Only those lines are handed over, however long the file is.
        let mut quotes: Vec<(Span, Vec<_>)> = Vec::new();
        for mark in marks {
            let lines = sources.whole_lines(mark.1);
            let is_near =
                |it: &Span| it.file == lines.file && it.end.max(lines.end) - it.start.min(lines.start) <= NEAR;
            match quotes.iter_mut().find(|(it, _)| *it == lines || is_near(it)) {
                Some((it, marks)) => {
                    (it.start, it.end) = (it.start.min(lines.start), it.end.max(lines.end));
                    marks.push(mark);
                }
                None => quotes.push((lines, vec![mark])),
            }
        }
        let within = |lines: Span, span: Span| (span.start - lines.start) as usize..(span.end - lines.start) as usize;
        let mut main = annotate_snippets::Group::with_title(title);
        for (lines, marks) in quotes {
            if lines.range().len() > LONGEST_QUOTE {
                let place = sources.place(marks[0].1);
                let origin = annotate_snippets::Origin::path(sources.name(lines.file));
                main = main.element(origin.line(place.line as usize).char_column(place.column as usize));
                continue;
            }
            let marks = marks.into_iter().map(|(kind, span, text)| kind.span(within(lines, span)).label(text));
            main = main.element(quote(sources, lines).annotations(marks));
        }

        let fix = self.fix.as_ref().map(|fix| (fix, sources.whole_lines(fix.span)));
        let groups = match (&self.help, fix.filter(|(_, lines)| lines.range().len() <= LONGEST_QUOTE)) {
            (Some(help), Some((fix, lines))) => {
                let patch = quote(sources, lines).patch(Patch::new(within(lines, fix.span), fix.text.as_str()));
                vec![main, Level::HELP.primary_title(help.as_str()).element(patch)]
            }
            (Some(help), None) => vec![main.element(Level::HELP.message(help.as_str()))],
            (None, _) => vec![main],
        };
        self.with_witness(if colour { Renderer::styled() } else { Renderer::plain() }.render(&groups))
    }
}

fn quote<T: Clone>(sources: &Sources, lines: Span) -> Snippet<'_, T> {
    Snippet::source(sources.snippet(lines)).line_start(sources.line(lines) as usize).path(sources.name(lines.file))
}
