//! Scopes, and the entities that names in them stand for.

use std::rc::Rc;

use adp_embedded::Value;
use adp_units::Unit;
use rustc_hash::FxHashMap;

use super::channel::Wire;
use super::value::Val;
use super::{Checked, Checker, Failed};
use crate::index::Symbol;
use crate::syntax::ast::{Declaration, Expr, Parameter, Token};
use crate::{Code, Span, limits};

pub(super) type ScopeId = usize;
pub(super) type EntityId = usize;

pub(super) const GLOBAL: ScopeId = 0;
/// The standard library's, around the policy's: a policy's names hide its names, and it sees none of a policy's.
pub(super) const LIBRARY: ScopeId = 1;

/// Names of different spaces do not collide, so a monitor can be called after its channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Value,
    Monitor,
    Action,
    /// Functions and templates.
    Callable,
    /// Enums and units.
    Type,
}

/// The policy, one use of a template or a function, or one turn of a loop.
#[derive(Default)]
pub(super) struct Scope<'s> {
    pub parent: Option<ScopeId>,
    pub names: FxHashMap<(Space, &'s str), EntityId>,
    /// What stands before and after a name that is declared here, as in `rail[3].` and `[2]`.
    pub affixes: (String, String),
    /// The use that made it, and the scope of that.
    pub origin: Option<(Span, ScopeId)>,
    /// The text that it is made from.
    pub body: Option<Span>,
    /// In a turn of a loop, its variable.
    pub variable: Option<EntityId>,
    pub depth: usize,
}

/// What an element of an array, or a turn of a loop, is known by.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Key {
    Position(i64),
    Variant(usize, i64),
}

pub(super) type Elements = Rc<Vec<(Key, EntityId)>>;

/// What a name or an expression stands for.
#[derive(Clone)]
pub(super) enum Thing<'s> {
    Value(Val),
    List(Elements),
    Curve(Rc<Vec<[Val; 2]>>),
    /// A use of a template.
    Instance(ScopeId),
    Monitor(usize),
    /// An action, perhaps with its arguments.
    Action(usize, Option<Vec<Value>>),
    Callable(&'s Declaration<'s>, ScopeId),
    Enum(usize),
    Unit(Unit),
}

#[derive(Clone)]
pub(super) enum State<'s> {
    /// To be defined from its declaration.
    Declared(&'s Declaration<'s>),
    /// A template's argument, written in the entity's scope.
    Argument(&'s Parameter<'s>, &'s Expr<'s>),
    /// A loop's variable.
    Alias(EntityId),
    /// What the policy reads of a channel.
    Reading(Rc<Wire<'s>>),
    /// Waiting for what it depends on; for a monitor or a use of a template, for its turn.
    Open,
    Done(Checked<Thing<'s>>),
}

pub(super) struct Entity<'s> {
    /// Its full name; for a parameter, the text of its argument.
    pub label: String,
    /// Its name in the declaration.
    pub span: Span,
    /// Where its definition is to be read.
    pub scope: ScopeId,
    pub state: State<'s>,
    /// It is, or depends on, a model that has yet to be fitted.
    pub is_provisional: bool,
}

impl<'s> Checker<'s> {
    /// Runs `work` with names looked up in another scope.
    pub(super) fn within<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }

    /// A scope for the text `body`, inside `parent`. `origin` is the use, if it is not a loop's.
    pub(super) fn new_scope(&mut self, parent: ScopeId, body: Span, origin: Option<Span>) -> Checked<ScopeId> {
        self.spend(4, body)?;
        let (depth, affixes) = (self.scopes[self.scope].depth + 1, self.scopes[self.scope].affixes.clone());
        if depth > limits::EXPANSION_DEPTH {
            let message = format!("templates, loops and functions are more than {} deep here", limits::EXPANSION_DEPTH);
            return self.fail(Code::TooLarge, origin.unwrap_or(body), message);
        }
        let origin = origin.map(|origin| (origin, self.scope)).or(self.scopes[parent].origin);
        self.scopes.push(Scope { parent: Some(parent), affixes, origin, body: Some(body), depth, ..Scope::default() });
        Ok(self.scopes.len() - 1)
    }

    /// The uses of templates and functions that have led here, innermost first.
    pub(super) fn origins(&self) -> impl Iterator<Item = Span> {
        self.callers().map(|(span, _)| span)
    }

    pub(super) fn callers(&self) -> impl Iterator<Item = (Span, ScopeId)> {
        std::iter::successors(self.scopes[self.scope].origin, |(_, scope)| self.scopes[*scope].origin)
    }

    pub(super) fn full_name(&self, name: &str) -> String {
        let (before, after) = &self.scopes[self.scope].affixes;
        [before, name, after].concat()
    }

    pub(super) fn entity(&mut self, label: String, span: Span, state: State<'s>) -> EntityId {
        self.work += 1;
        self.entities.push(Entity { label, span, scope: self.scope, state, is_provisional: false });
        self.entities.len() - 1
    }

    /// Gives an entity a name in a scope.
    pub(super) fn bind(
        &mut self,
        scope: ScopeId,
        space: Space,
        name: Token<'s>,
        entity: EntityId,
    ) -> Checked<EntityId> {
        let Some(&first) = self.scopes[scope].names.get(&(space, name.text)) else {
            self.scopes[scope].names.insert((space, name.text), entity);
            return Ok(entity);
        };
        self.entities[entity].state = State::Done(Err(Failed));
        let what = match space {
            Space::Value => "something",
            Space::Monitor => "a monitor",
            Space::Action => "an action",
            Space::Callable => "a function or template",
            Space::Type => "an enum or unit",
        };
        Err(self.duplicate(name.span, self.entities[first].span, &format!("{what} named `{}`", name.text)))
    }

    /// The present scope and those around it.
    pub(super) fn chain(&self) -> impl Iterator<Item = &Scope<'s>> {
        std::iter::successors(Some(&self.scopes[self.scope]), |scope| scope.parent.map(|parent| &self.scopes[parent]))
    }

    pub(super) fn find(&self, space: Space, name: &str) -> Option<EntityId> {
        self.chain().find_map(|scope| scope.names.get(&(space, name)).copied())
    }

    pub(super) fn key_text(&self, key: &Key) -> String {
        match *key {
            Key::Position(position) => position.to_string(),
            Key::Variant(owner, number) => self.policy.enums[owner]
                .variants
                .iter()
                .find(|(_, own)| *own == number)
                .map(|(name, _)| name.clone())
                .unwrap_or_default(),
        }
    }

    /// Source text on one line, without its comments, and with parameters and local names written out.
    pub(super) fn text_of(&self, span: Span) -> String {
        const LONGEST: usize = 80;
        let (mut text, mut is_unit) = (String::new(), false);
        let lines = self.sources.snippet(span).lines().map(|line| line.split("//").next().unwrap_or(line));
        for word in lines
            .flat_map(|line| line.split(|c: char| c.is_whitespace() || c.is_control()))
            .filter(|word| !word.is_empty())
        {
            text.push_str(if text.is_empty() { "" } else { " " });
            if text.len() > LONGEST {
                return text + "...";
            }
            let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
            for piece in word.split_inclusive(|c| !is_letter(c)) {
                let name = piece.trim_end_matches(|c| !is_letter(c));
                let is_free = self.scope != GLOBAL && !is_unit && !text.ends_with('.') && !piece.ends_with('(');
                let local =
                    is_free.then(|| self.find(Space::Value, name)).flatten().map(|id| self.entities[id].label.as_str());
                text.extend([local.filter(|label| !label.is_empty()).unwrap_or(name), &piece[name.len()..]]);
                is_unit = piece == name && name.starts_with(|c: char| c.is_ascii_digit());
            }
        }
        text
    }

    /// Notes a declaration for the editor.
    pub(super) fn note_symbol(
        &mut self,
        name: Span,
        kind: &'static str,
        declaration: Option<Span>,
        within: Option<Span>,
    ) {
        if self.options.index && !self.index.symbols.contains_key(&name) {
            let doc = declaration.map(|span| self.sources.doc_comment(span)).unwrap_or_default();
            self.index.symbols.insert(name, Symbol { kind, detail: String::new(), doc, within, from_goes_at: None });
        }
    }

    pub(super) fn note_detail(&mut self, name: Span, detail: impl FnOnce(&Self) -> String) {
        if self.index.symbols.get(&name).is_some_and(|symbol| symbol.detail.is_empty()) {
            let detail = detail(self);
            self.index.symbols.entry(name).and_modify(|symbol| symbol.detail = detail);
        }
    }

    pub(super) fn note_use(&mut self, name: Span, declared: Span) {
        self.uses.note(name, declared);
        self.note_reference(name, declared);
    }

    /// Notes for the editor a name that stands for a declaration, but makes no use of it.
    pub(super) fn note_reference(&mut self, name: Span, declared: Span) {
        if self.options.index {
            self.index.references.insert((name, declared));
        }
    }
}
