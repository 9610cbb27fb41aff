//! What a monitor asks of the channels and monitors that it reads, so that silence cannot pass for a reading.

use adp_embedded::NodeId;

use super::body::Body;
use crate::check::graph::Reach;
use crate::check::{Checked, Checker};
use crate::policy::{Staleness, Term};
use crate::syntax::ast::{DeclarationKind, Item, Setting, Wait};
use crate::{Code, Diagnostic, Span};

impl Checker<'_> {
    /// `roots` are all the nodes that monitor number `index` reads.
    pub(super) fn check_reads(
        &mut self,
        index: usize,
        body: &Body,
        subject: Option<&Term>,
        roots: Vec<NodeId>,
        name: Span,
    ) -> Checked<()> {
        let timed = body
            .settings
            .iter()
            .find(|(_, setting, _)| matches!(setting, Setting::Persist(Wait::Time(_)) | Setting::Clear(Wait::Time(_))));
        let timed = timed.map(|(span, ..)| *span);
        if let Some(subject) = subject {
            let own = self.reach([subject.node], name)?;
            let Some(channel) = own.clocks.first().map(|&first| &self.policy.channels[first]) else {
                return self.fail(
                    Code::NoSamples,
                    subject.span,
                    "this reads no channel, so it has no samples to judge",
                );
            };
            let silent = own.clocks.iter().all(|&index| self.policy.channels[index].staleness == Staleness::Never);
            let waits =
                body.guards.first().map(|guard| (guard.span, "a `when`")).or(timed.map(|span| (span, "a duration")));
            if let Some((span, what)) = waits.filter(|_| silent) {
                let message = format!(
                    "a limit with {what} waits for the next sample of `{}`, which may never come",
                    channel.name
                );
                let error = Diagnostic::new(Code::LimitOnSilentSubject, span, message)
                    .label(channel.span, "this is `stale never`");
                return Err(self.report(error.help("use a `rule`, which follows its condition between samples")));
            }
        }

        let reach = self.reach(roots, name)?;
        self.may_read_monitors(&reach, index, body.shadow)?;
        let acts = body.responses.first().map(|(span, _)| (*span, "acts"));
        match acts.or(timed.or(reach.duration).map(|span| (span, "uses a duration"))) {
            Some((because, does)) => {
                self.must_say_staleness(&reach.channels, because, &format!("`{}` {does}", self.monitors[index].2))
            }
            None => Ok(()),
        }
    }

    pub(in crate::check) fn must_say_staleness(
        &mut self,
        channels: &[usize],
        because: Span,
        reason: &str,
    ) -> Checked<()> {
        let mut result = Ok(());
        for &index in channels {
            let channel = &self.policy.channels[index];
            if channel.staleness == Staleness::Unsaid {
                let error = Diagnostic::new(
                    Code::StalenessUnsaid,
                    channel.span,
                    format!("`{}` must say when it is stale, because {reason}", channel.name),
                );
                let help =
                    "add `every PERIOD`, `stale after DURATION`, or `stale never` if it is sent only when it changes";
                result = Err(self.report(error.label(because, "here").help(help)));
            }
        }
        result
    }

    /// A reader may read the monitors before number `reader`, and one in shadow only if it is in shadow too.
    pub(in crate::check) fn may_read_monitors(&mut self, reach: &Reach, reader: usize, in_shadow: bool) -> Checked<()> {
        for &(index, span) in &reach.monitors {
            let (declaration, _, name) = &self.monitors[index];
            let is_shadow = matches!(&declaration.kind, DeclarationKind::Monitor { items, .. } if items.iter().any(|(_, item)| matches!(item, Item::Shadow)));
            let message = match self.monitors.get(reader) {
                Some(_) if index == reader => format!("`{name}` reads its own state"),
                Some((.., reader_name)) if index > reader => {
                    format!("`{name}` must be declared above `{reader_name}`, which reads it")
                }
                _ if is_shadow && !in_shadow => {
                    format!("`{name}` runs in shadow, so only monitors in shadow may read it")
                }
                _ => continue,
            };
            // Readers share one node, which has the place of the first of them.
            let is_inside = |own: Span| own.file == span.file && own.range().contains(&(span.start as usize));
            let elsewhere = self.monitors.get(reader).map(|(own, ..)| own).filter(|own| !is_inside(own.span));
            let span = elsewhere.map_or(span, |own| own.name.span);
            return Err(self.report(
                Diagnostic::new(Code::MonitorOrder, span, message).label(declaration.name.span, "declared here"),
            ));
        }
        Ok(())
    }
}
