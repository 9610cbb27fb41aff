//! The declarations in a policy's own file that nothing uses.

use rustc_hash::FxHashSet;

use super::Checker;
use super::define::deeper;
use crate::syntax::ast::{Declaration, DeclarationKind as Kind, Expr, ExprKind};
use crate::{Code, Diagnostic, FileId, Span};

#[derive(Default)]
pub(super) struct Uses<'s> {
    /// Whether tests are being checked.
    pub in_tests: bool,
    /// The channel whose `valid when` is being checked, which is no use of it.
    pub own: Option<Span>,
    /// Where each used name of the policy's own file starts, and whether it is a test that uses it.
    declared: FxHashSet<(u32, bool)>,
    /// A file, and another whose names it uses.
    files: FxHashSet<(FileId, FileId)>,
    /// The names under an `if`, whose arms are not all checked when a constant chooses one.
    mentioned: FxHashSet<&'s str>,
}

impl<'s> Uses<'s> {
    pub fn note(&mut self, name: Span, declared: Span) {
        if declared.file == FileId::ROOT && self.own != Some(declared) {
            self.declared.insert((declared.start, self.in_tests));
        }
        if name.file != declared.file {
            self.files.insert((name.file, declared.file));
        }
    }

    pub fn mention(&mut self, expr: &Expr<'s>) {
        match &expr.kind {
            ExprKind::Name(name) => _ = self.mentioned.insert(name),
            ExprKind::Call(name, _) | ExprKind::Number { unit: Some(name), .. } => _ = self.mentioned.insert(name.text),
            _ => {}
        }
        expr.kind.for_each_child(|child| deeper(|| self.mention(child)));
    }

    fn has(&self, name: Span, or_by_a_test: bool) -> bool {
        self.declared.contains(&(name.start, false)) || or_by_a_test && self.declared.contains(&(name.start, true))
    }
}

/// A file's declarations, with those in its packets and loops.
pub(super) fn outside_templates<'d, 's>(file: &'d [Declaration<'s>]) -> Vec<&'d Declaration<'s>> {
    let mut found = Vec::with_capacity(file.len());
    for declaration in file {
        found.push(declaration);
        if let Kind::Packet { body, .. } | Kind::For { body, .. } = &declaration.kind {
            found.extend(outside_templates(body));
        }
    }
    found
}

impl<'s> Checker<'s> {
    pub(super) fn find_unused(&mut self, files: &'s [Vec<Declaration<'s>>]) {
        if self.monitors.is_empty() {
            return;
        }
        for Declaration { name, kind, .. } in outside_templates(&files[0]) {
            // A test that feeds a channel or expects no action does not make the policy watch or take it.
            let is_used = self.uses.has(name.span, !matches!(kind, Kind::Channel { .. } | Kind::Action { .. }));
            let (what, help) = match kind {
                Kind::Import(path) if !self.is_needed(path, files) => ("import", "remove it"),
                _ if is_used || self.uses.mentioned.contains(name.text) => continue,
                Kind::Enum(variants) if variants.iter().any(|(it, _)| self.uses.has(it.span, true)) => continue,
                Kind::Enum(_) => ("enum", "remove it"),
                Kind::Channel { .. } => ("channel", "give it a monitor, or remove it"),
                Kind::Const(_) => ("constant", "use it, or remove it"),
                Kind::Signal(_) => ("signal", "give it a monitor, or remove it"),
                Kind::Action { .. } => ("action", "call it in a response, or remove it"),
                Kind::Unit(_) => ("unit", "remove it"),
                Kind::Function { .. } => ("function", "call it, or remove it"),
                Kind::Template { .. } => ("template", "it watches nothing until a `use` names it"),
                Kind::Model { .. } => ("model", "it raises no alarm until a monitor reads its score"),
                Kind::Cases { .. } => ("library", "give a monitor `compare with` and its name"),
                _ => continue,
            };
            let message = format!("the {what} `{}` is never used", name.text.trim_matches('"'));
            self.policy.unused.push(Diagnostic::new(Code::Unused, name.span, message).help(help));
        }
    }

    /// Whether an import, with all that it imports in turn, has a name that is used outside, or an effect of its own.
    fn is_needed(&self, path: &str, files: &[Vec<Declaration>]) -> bool {
        let (mut stack, mut brought) =
            (Vec::from_iter(self.sources.imported(FileId::ROOT, path)), FxHashSet::default());
        while let Some(file) = stack.pop() {
            if !brought.insert(file) {
                continue;
            }
            for declaration in outside_templates(&files[file.index()]) {
                match &declaration.kind {
                    Kind::Import(path) => stack.extend(self.sources.imported(file, path)),
                    Kind::Monitor { .. }
                    | Kind::Use { .. }
                    | Kind::Assert { .. }
                    | Kind::Override(_)
                    | Kind::Advice { .. }
                    | Kind::Spacecraft(_)
                    | Kind::Allow => return true,
                    _ => {}
                }
            }
        }
        self.uses.files.iter().any(|(user, owner)| !brought.contains(user) && brought.contains(owner))
    }
}
