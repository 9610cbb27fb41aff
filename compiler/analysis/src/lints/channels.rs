//! Channels whose declarations work against them.

use adp_lang::policy::{Channel, Staleness, Type};
use adp_lang::{Code, Diagnostic, Span};

use super::Findings;
use crate::Subject;
use crate::search::duration;

pub(super) fn review(subject: &Subject, findings: &mut Findings) {
    for channel in &subject.policy.channels {
        if let (Some(period), Staleness::After(timeout)) = (channel.every, channel.staleness)
            && timeout <= period
        {
            let when = if timeout == period { "whenever a sample is a little late" } else { "before every sample" };
            let message = format!(
                "`{}` comes every {} and goes stale after {}, so it is stale {when}",
                channel.name,
                duration(period),
                duration(timeout)
            );
            let help = format!("leave out `stale after` to get three periods, {}", duration(period.saturating_mul(3)));
            findings.add(Diagnostic::new(Code::StaleTooSoon, channel.span, message).help(help));
        }
        if let Some(span) = inverted_range(channel) {
            let message = format!("this range runs backwards, so no sample of `{}` is valid", channel.name);
            findings.add(Diagnostic::new(Code::InvertedRange, span, message).help("write the lower end first"));
        }
    }
}

pub(super) fn inverted_range(channel: &Channel) -> Option<Span> {
    let is_int = matches!(channel.reading.as_ref().map_or(&channel.ty, |reading| &reading.ty), Type::Int);
    channel.range.filter(|([low, high], _)| low.key(is_int) > high.key(is_int)).map(|(_, span)| span)
}
