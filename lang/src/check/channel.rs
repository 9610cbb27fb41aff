//! Channels: their timing, their names in the telemetry, and their type on the wire.

use std::rc::Rc;

use adp_embedded::{Node, Op, Raw, Time};
use adp_units::Unit;

use super::scope::{EntityId, GLOBAL, Key, Space, State, Thing};
use super::{Checked, Checker, Failed};
use crate::policy::{Channel, Staleness, Type};
use crate::syntax::ast::{ChannelOption, Declaration, DeclarationKind, Expr, Token};
use crate::{Code, Diagnostic, Span, limits};

pub(super) type Options<'s> = &'s [(Span, ChannelOption<'s>)];

/// What a channel, or the packet around it, says about time.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    every: Option<Time>,
    stale: Option<Staleness>,
    /// The index of the packet's first channel.
    packet: Option<usize>,
}

/// A channel whose reading is still to be defined.
pub(super) struct Wire<'s> {
    pub index: usize,
    /// The type that it is declared with.
    pub ty: Type,
    pub options: Options<'s>,
}

pub(super) fn counts() -> Unit {
    Unit::parse("counts").expect("the catalogue has counts")
}

impl<'s> Checker<'s> {
    pub(super) fn packet(&mut self, options: Options<'s>) -> Timing {
        self.timing(options, Timing { packet: Some(self.policy.channels.len()), ..Timing::default() })
    }

    /// After an error a period is taken to be 1 ns, which no monitor objects to.
    fn timing(&mut self, options: Options<'s>, mut timing: Timing) -> Timing {
        for (index, (span, option)) in options.iter().enumerate() {
            if let Some((first, _)) = options[..index]
                .iter()
                .find(|(_, other)| std::mem::discriminant(other) == std::mem::discriminant(option))
            {
                let word = self.sources.snippet(*span).split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
                self.duplicate(*span, *first, &format!("one `{word}` here"));
                break;
            }
            match option {
                ChannelOption::Every(period) => timing.every = Some(self.duration(period, false).unwrap_or(1)),
                ChannelOption::Stale(None) => timing.stale = Some(Staleness::Never),
                ChannelOption::Stale(Some(after)) => {
                    timing.stale = Some(Staleness::After(self.duration(after, false).unwrap_or(1)))
                }
                _ => {}
            }
        }
        timing
    }

    /// Adds a channel, or each of an array, to the policy, unless that has been done.
    pub(super) fn declare_channel(&mut self, id: EntityId, packet: &Timing) {
        let State::Declared(declaration) = self.entities[id].state else { return };
        self.entities[id].state = State::Open;
        let state = self.within(self.entities[id].scope, |checker| checker.wires(id, declaration, packet));
        self.entities[id].state = state.unwrap_or(State::Done(Err(Failed)));
    }

    fn wires(&mut self, id: EntityId, declaration: &'s Declaration<'s>, packet: &Timing) -> Checked<State<'s>> {
        let DeclarationKind::Channel { elements, ty, options } = &declaration.kind else { return Err(Failed) };
        let (declared, timing, span) = (self.ty(*ty), self.timing(options, *packet), declaration.name.span);
        let amendment = self.amendments.get(declaration.name.text).filter(|_| self.scope == GLOBAL);
        let amendment = amendment.copied().unwrap_or_default();
        let timing = self.timing(amendment, timing);
        let find =
            |pick: fn(&'s ChannelOption<'s>) -> bool| amendment.iter().chain(options).find(|(_, option)| pick(option));
        let raw = match find(|option| matches!(option, ChannelOption::Raw(_))) {
            Some((_, ChannelOption::Raw(name))) => Some(self.raw_type(*name)?),
            _ => None,
        };
        let (declared, calibration) =
            (declared?, find(|option| matches!(option, ChannelOption::Calibrate { .. })).map(|(span, _)| *span));
        let is_whole = matches!(raw, Some(Raw::Unsigned(_) | Raw::Signed(_)));
        let wire_type = match (&declared, calibration) {
            (Type::Real(_), Some(_)) if raw.is_some() => {
                if is_whole {
                    Type::Int
                } else {
                    Type::Real(counts())
                }
            }
            (_, Some(span)) => {
                return self.fail(
                    Code::RawOrCalibrated,
                    span,
                    "only a channel with a unit or `number`, and a `raw` type, can be calibrated",
                );
            }
            (Type::Real(unit), None) if is_whole && !unit.is_one() && !unit.agrees_with(&counts()) => {
                let error =
                    Diagnostic::new(Code::RawOrCalibrated, ty.span, format!("the samples are raw counts, not {unit}"));
                return Err(self.report(
                    error.help(format!("say what a count is, as in `calibrate polynomial [0 {unit}, 1 {unit}]`")),
                ));
            }
            _ if is_whole => Type::Int,
            (Type::Real(_), _) => declared.clone(),
            _ if raw.is_some() => {
                return self.fail(Code::RawOrCalibrated, ty.span, "this type needs a raw integer, such as `u8`");
            }
            _ => declared.clone(),
        };
        let radix = match find(|option| matches!(option, ChannelOption::Radix(_))) {
            Some((span, ChannelOption::Radix(base))) => Some(self.radix(*span, base, &wire_type, raw)?),
            _ => None,
        };
        let from = match find(|option| matches!(option, ChannelOption::From(_))) {
            Some((span, ChannelOption::From(text))) => Some((*span, text)),
            _ => None,
        };
        // In a template, the column depends on the use.
        let (instance, turns) = &self.scopes[self.scope].affixes;
        if let Some(symbol) = self.index.symbols.get_mut(&span).filter(|_| from.is_none() && instance.is_empty()) {
            let indices = "[{}]".repeat(turns.matches('[').count() + usize::from(elements.is_some()));
            symbol.from_goes_at = Some((ty.span.after(), format!("{}{indices}", declaration.name.text)));
        }

        let staleness =
            timing.stale.or(timing.every.map(|period| Staleness::After(3 * period))).unwrap_or(Staleness::Unsaid);
        let add = |checker: &mut Self, name: String| {
            let from = from.map(|(span, text)| checker.column_name(span, text, &name)).transpose()?;
            if checker.options.index {
                checker.index.columns.push(from.as_ref().unwrap_or(&name).clone());
            }
            let op = match wire_type {
                Type::Int => Op::IntChannel,
                Type::Bool => Op::TruthChannel,
                _ => Op::Channel,
            };
            let (index, imm) =
                (checker.policy.channels.len(), if let Staleness::After(timeout) = staleness { timeout } else { 0 });
            let node = checker.graph.add(Node { imm, count: index as u32, ..Node::new(op, &[]) }, span);
            let Timing { every, packet, .. } = timing;
            checker.policy.channels.push(Channel {
                name,
                span,
                node,
                ty: wire_type.clone(),
                raw,
                radix,
                reading: None,
                range: None,
                packet,
                from,
                every,
                staleness,
            });
            Ok(State::Reading(Rc::new(Wire { index, ty: declared.clone(), options })))
        };
        let name = self.entities[id].label.clone();
        let Some(elements) = elements else { return add(self, name) };
        let keys = match self.resolve(elements, Space::Value, None)? {
            Thing::Enum(owner) => self.variant_keys(owner),
            _ => (0..self.whole(elements, "the length of an array", 1..=limits::ELEMENTS as i64)?)
                .map(Key::Position)
                .collect(),
        };
        self.spend(8 * keys.len(), elements.span)?;
        let elements = keys.into_iter().map(|key| {
            let name = format!("{name}[{}]", self.key_text(&key));
            let state = add(self, name.clone())?;
            Ok((key, self.entity(name, span, state)))
        });
        Ok(State::Done(Ok(Thing::List(elements.collect::<Checked<Vec<_>>>()?.into()))))
    }

    /// The text after `from`, with each `{}` replaced by the next index in the channel's full name.
    fn column_name(&mut self, span: Span, pattern: &str, name: &str) -> Checked<String> {
        let indices: Vec<_> = name.split('[').skip(1).filter_map(|rest| rest.split(']').next()).collect();
        let pieces: Vec<_> = pattern.split("{}").collect();
        if pieces.len() - 1 != indices.len() {
            let message = format!("`{name}` needs {} `{{}}` in this name, one for each index", indices.len());
            return Err(self.report(
                Diagnostic::new(Code::Arguments, span, message)
                    .help("each `{}` stands for an index, as in `from \"INA{}/current\"`"),
            ));
        }
        Ok(pieces.into_iter().zip(indices.into_iter().chain([""])).flat_map(|(piece, index)| [piece, index]).collect())
    }

    fn raw_type(&mut self, name: Token) -> Checked<Raw> {
        match (name.text.split_at(1), name.text[1..].parse()) {
            (("u", _), Ok(bits @ 1..=64)) => Ok(Raw::Unsigned(bits)),
            (("i", _), Ok(bits @ 2..=64)) => Ok(Raw::Signed(bits)),
            (("f", "32"), _) => Ok(Raw::Single),
            (("f", "64"), _) => Ok(Raw::Double),
            _ => self.fail(Code::UnknownName, name.span, "a raw type is `u1` to `u64`, `i2` to `i64`, `f32` or `f64`"),
        }
    }

    fn radix(&mut self, span: Span, base: &'s Expr<'s>, ty: &Type, raw: Option<Raw>) -> Checked<u8> {
        match (self.whole(base, "a radix", 2..=16)?, ty, raw) {
            (_, Type::Bool, _) => self.fail(Code::RawOrCalibrated, span, "a `bool` has a radix only with a `raw` type"),
            // The digits could as well be the bits of the float.
            (2 | 8 | 16, _, Some(Raw::Single | Raw::Double)) => {
                self.fail(Code::RawOrCalibrated, span, "a raw `f32` or `f64` is written in decimal")
            }
            (radix @ (2 | 8 | 10 | 16), ..) => Ok(radix as u8),
            _ => self.fail(Code::Arguments, base.span, "a radix is 2, 8, 10 or 16"),
        }
    }
}
