//! `allow`: the findings of a review that a policy has a reason for.

use super::{Checked, Checker};
use crate::policy::Allowance;
use crate::syntax::ast::{Allow, Declaration, DeclarationKind as Kind, Token};
use crate::{Code, Diagnostic, FileId, Span};

impl<'s> Checker<'s> {
    pub(super) fn check_allows(&mut self, files: &'s [Vec<Declaration<'s>>]) {
        let mut declarations = std::mem::take(&mut self.allowing);
        declarations.sort_by_key(|it| it.span);
        declarations.dedup_by_key(|it| it.span);
        for declaration in declarations {
            for allow in &declaration.allows {
                let allowance = self.allowance(allow, declaration, files);
                self.policy.allowances.extend(allowance);
            }
        }
    }

    fn allowance(
        &mut self,
        allow: &Allow<'s>,
        owner: &Declaration<'s>,
        files: &[Vec<Declaration<'s>>],
    ) -> Checked<Allowance> {
        let code = self.allowed_code(allow.code)?;
        if allow.reason.1.trim().is_empty() {
            return self.fail(
                Code::BadValue,
                allow.reason.0,
                "an `allow` needs a reason, for the next reviewer to read",
            );
        }
        let whole = |file: FileId| (vec![Span { file, start: 0, end: u32::MAX }], true);
        let (regions, is_file) = match (&owner.kind, &allow.file, allow.subject) {
            (Kind::Allow, Some((span, path)), _) => match self.sources.imported(span.file, path) {
                Ok(file) => whole(file),
                Err(_) => {
                    let error = Diagnostic::new(Code::Import, *span, "this file imports nothing by that path");
                    return Err(self.report(error.help("write the path as it stands after `import`")));
                }
            },
            (Kind::Allow, _, Some(name)) => (self.regions_named(name, files)?, false),
            (Kind::Allow, ..) => whole(allow.span.file),
            (_, None, None) => (self.regions(owner), false),
            _ => {
                let error = Diagnostic::new(
                    Code::Misplaced,
                    allow.span,
                    "this `allow` is for the declaration that it stands in",
                );
                return Err(self.report(error.help("one with `in` or `for` starts a line at the top of a file")));
            }
        };
        Ok(Allowance { code, span: allow.span, regions, is_file })
    }

    fn allowed_code(&mut self, word: Token) -> Checked<Code> {
        let refuse = |message: String| Diagnostic::new(Code::BadValue, word.span, message);
        let error = match Code::ALL.iter().find(|code| code.id() == word.text) {
            Some(Code::Refuted) => {
                refuse("a refuted assertion cannot be allowed".into()).help("mend the policy, or the assertion")
            }
            Some(code) if code.is_review() => return Ok(*code),
            Some(code) => refuse(format!("{} cannot be allowed", code.id()))
                .help("only the findings of a review can: E07xx and W07xx"),
            None => Diagnostic::new(Code::UnknownName, word.span, format!("there is no code `{}`", word.text))
                .help("write the code as `adpc check` prints it, such as `W0701`"),
        };
        Err(self.report(error))
    }

    /// A declaration's text, and for an action the responses that call it.
    fn regions(&self, declaration: &Declaration) -> Vec<Span> {
        let action = self.policy.actions.iter().position(|action| action.span == declaration.name.span);
        let calls = action.into_iter().flat_map(|action| {
            self.policy.monitors.iter().flat_map(|monitor| &monitor.calls).filter(move |call| call.action == action)
        });
        let mut regions: Vec<_> = calls.map(|call| call.span).chain([declaration.span]).collect();
        regions.dedup();
        regions
    }

    /// The regions of whatever has this name outside templates, in any file.
    fn regions_named(&mut self, name: Token<'s>, files: &[Vec<Declaration<'s>>]) -> Checked<Vec<Span>> {
        let declarations: Vec<_> = files.iter().flat_map(|file| super::unused::outside_templates(file)).collect();
        let named: Vec<_> = declarations.iter().filter(|it| it.name.text == name.text).collect();
        let Some(first) = named.first() else {
            let error = Diagnostic::new(Code::UnknownName, name.span, format!("nothing is named `{}`", name.text));
            return Err(self.report(error.suggest(name.span, name.text, declarations.iter().map(|it| it.name.text))));
        };
        if let [Declaration { kind: Kind::Use { template, .. }, .. }] = named[..] {
            let error = Diagnostic::new(Code::TypeMismatch, name.span, "all uses of a template share its findings");
            return Err(self.report(error.fix("name the template", name.span, template.text)));
        }
        self.note_reference(name.span, first.name.span);
        Ok(named.iter().flat_map(|it| self.regions(it)).collect())
    }
}
