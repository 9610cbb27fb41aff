//! `override`: one file's changes to what another declares.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::scope::Space;
use crate::syntax::ast::{Declaration, DeclarationKind as Kind};

/// What can take each other's place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Family {
    Monitor,
    Definition,
    Channel,
}

fn key<'s>(declaration: &Declaration<'s>) -> Option<(Family, &'s str)> {
    let family = match declaration.kind {
        Kind::Monitor { .. } => Family::Monitor,
        Kind::Const(_) | Kind::Signal(_) => Family::Definition,
        Kind::Channel { .. } | Kind::Amendment(_) => Family::Channel,
        _ => return None,
    };
    Some((family, declaration.name.text))
}

impl<'s> Checker<'s> {
    /// Puts each override in the place of what it names. Gives those that name nothing.
    pub(super) fn apply_overrides(&mut self, declarations: &mut [&'s Declaration<'s>]) -> Vec<&'s Declaration<'s>> {
        let (mut overrides, mut in_order) = (FxHashMap::<_, &'s Declaration<'s>>::default(), Vec::new());
        for &declaration in declarations.iter() {
            let Kind::Override(new) = &declaration.kind else { continue };
            match overrides.insert(key(new), new) {
                Some(first) => {
                    _ = self.duplicate(new.name.span, first.name.span, &format!("an override of `{}`", new.name.text))
                }
                None => in_order.push(&**new),
            }
        }
        let mut matched = FxHashSet::default();
        for place in declarations {
            let inside = if let Kind::Packet { body, .. } = &place.kind { &body[..] } else { &[] };
            for old in inside.iter().chain([*place]) {
                let Some(&new) = overrides.get(&key(old)) else { continue };
                // A name that is declared twice stays so, to be reported.
                if !matched.insert(key(old)) {
                    continue;
                }
                if let Kind::Amendment(options) = &new.kind {
                    self.amendments.insert(new.name.text, options);
                    self.note_reference(new.name.span, old.name.span);
                } else if inside.is_empty() {
                    self.note_use(old.name.span, new.name.span);
                    *place = new;
                }
            }
        }
        in_order.retain(|new| !matched.contains(&key(new)));
        in_order
    }

    pub(super) fn nothing_to_override(&mut self, new: &Declaration<'s>) {
        let (what, space) = match new.kind {
            Kind::Monitor { .. } => ("monitor", Space::Monitor),
            Kind::Amendment(_) => ("channel", Space::Value),
            _ => ("constant or signal", Space::Value),
        };
        self.unknown(new.name, &format!("nothing to override: there is no {what}"), space);
    }
}
