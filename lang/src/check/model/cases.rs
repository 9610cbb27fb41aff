//! `cases` declarations. Their features are ordinary nodes with state, so that an event can carry their values.

use adp_embedded::op::Class;
use adp_embedded::{Node, NodeId, Op};

use crate::check::scope::{Space, Thing};
use crate::check::value::Val;
use crate::check::{Checked, Checker, Failed, all};
use crate::model::Library;
use crate::syntax::ast::{Argument, Declaration, DeclarationKind, Expr, Token};
use crate::{Code, Diagnostic, Span};

const WINDOW: u32 = 16;
const WITHIN: f64 = 0.1;
const NEAREST: u32 = 3;

impl<'s> Checker<'s> {
    pub(in crate::check) fn define_cases(&mut self, declaration: &'s Declaration<'s>) -> Checked<Thing<'s>> {
        let DeclarationKind::Cases { kind, args, file } = &declaration.kind else { return Err(Failed) };
        let (name, span, placeholders) = (declaration.name.text, declaration.name.span, self.placeholders);
        let (window, within, nearest) = self.case_settings(*kind, args)?;
        let inputs = self.model_inputs(*kind, args)?;
        let (mut features, mut signals) = (Vec::new(), Vec::new());
        for input in inputs {
            let input: Val = self.numeric(input)?;
            let term = self.term(&input)?;
            features.extend(self.features(term.node, window, term.span));
            signals.resize(features.len(), self.input_names.get(&term.node).unwrap_or(&term.text).clone());
        }
        let reach = self.reach(&features, span)?;
        if !reach.monitors.is_empty() {
            return self.fail(Code::MonitorOrder, span, format!("the cases `{name}` read the state of a monitor"));
        }
        self.must_say_staleness(&reach.channels, span, &format!("alarms are compared with `{name}` by it"))?;

        let folder = self.sources.import_path(span.file).rsplit_once('/').filter(|_| !file.starts_with('/'));
        let file = folder.map_or(file.clone(), |(folder, _)| format!("{folder}/{file}"));
        let fingerprint = self.fingerprint(&file, &features);
        let built = if self.placeholders == placeholders { self.built(name, span, fingerprint) } else { None };
        let scope = self.new_scope(self.scope, declaration.span, None)?;
        self.libraries.push(scope);
        self.policy.libraries.push(Library {
            name: name.into(),
            span,
            text: self.text_of(kind.span.to(declaration.span)),
            file,
            is_embedding: window.is_none(),
            features,
            signals,
            within,
            nearest,
            declaration: fingerprint,
            built,
        });
        Ok(Thing::Instance(scope))
    }

    /// The index of the library that a `compare with` names.
    pub(in crate::check) fn named_library(&mut self, expr: &'s Expr<'s>) -> Checked<u32> {
        let thing = self.resolve(expr, Space::Value, None)?;
        match self.libraries.iter().position(|own| matches!(thing, Thing::Instance(scope) if scope == *own)) {
            Some(index) => Ok(index as u32),
            None => self.wrong_thing(&thing, expr.span, "the name of some `cases`"),
        }
    }

    /// A signal's latest value; and over a window, its level, spread, trend and roughness.
    fn features(&mut self, x: NodeId, window: Option<u32>, span: Span) -> Vec<NodeId> {
        // Events carry no pure node, and list the channels that they carry as the monitor's own.
        let is_bare = matches!(self.graph.nodes[x as usize].op.class(), Class::Pure | Class::Input);
        let latest = if is_bare { self.graph.op(Op::At, &[x, x], span) } else { x };
        let Some(count) = window else { return vec![latest] };
        let step = self.graph.op(Op::Delta, &[x], span);
        let size = self.graph.op(Op::Abs, &[step], span);
        let over = [(Op::Mean, x, count), (Op::Std, x, count), (Op::Slope, x, count), (Op::Mean, size, count - 1)];
        let over = over.map(|(op, of, count)| self.graph.add(Node { count, ..Node::new(op, &[of]) }, span));
        [latest].into_iter().chain(over).collect()
    }

    /// The window, unless it is an embedding; how far is near; and how many cases are named.
    fn case_settings(&mut self, kind: Token<'s>, args: &'s [Argument<'s>]) -> Checked<(Option<u32>, f64, u32)> {
        const KINDS: [&str; 2] = ["features", "embedding"];
        if !KINDS.contains(&kind.text) {
            let error =
                Diagnostic::new(Code::UnknownName, kind.span, "cases are compared by `features` or `embedding`");
            return Err(self.report(error.suggest(kind.span, kind.text, KINDS)));
        }
        let (mut window, mut within, mut nearest) = ((kind.text == "features").then_some(WINDOW), WITHIN, NEAREST);
        all(args.iter().enumerate().map(|(index, arg)| {
            let (name, span) = (arg.name.map_or("", |it| it.text), arg.name.map_or(arg.value.span, |it| it.span));
            if let Some(first) = args[..index].iter().filter_map(|it| it.name).find(|it| it.text == name) {
                return Err(self.duplicate(span, first.span, &format!("a `{name}`")));
            }
            match (name, arg.samples, arg.at_most || arg.last.is_some()) {
                ("", false, false) => {}
                ("window", true, false) if window.is_some() => {
                    window = Some(self.whole(&arg.value, "`window`", 3..=4_096)? as u32)
                }
                ("within", false, false) => within = self.between(&arg.value, 1.0)?,
                ("nearest", false, false) => nearest = self.whole(&arg.value, "`nearest`", 1..=20)? as u32,
                _ => {
                    let own = if window.is_some() { "`window: N samples`, " } else { "" };
                    let message = format!("`{}` takes signals, {own}`within: DISTANCE` and `nearest: N`", kind.text);
                    return self.fail(Code::Arguments, span, message);
                }
            }
            Ok(())
        }))?;
        Ok((window, within, nearest))
    }

    /// The built cases, unless they are yet to come.
    fn built(&mut self, name: &str, span: Span, declaration: u64) -> Option<Vec<u8>> {
        let models = Some(self.sources.models()).filter(|it| !it.is_fitting)?;
        let built = self.stored(&models.libraries, name, "built", |it| it.declaration == declaration);
        built.map(|it| it.bytes.clone()).map_err(|problem| self.unfitted(span, problem)).ok()
    }
}
