//! Finds before a script runs the mistakes that Rhai would find only then.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rhai::{ASTNode, Expr, FnCallExpr, Position, Scope, Stmt};

use crate::api::{self, INPUTS};
use crate::limits::{self, MAX_ARGUMENTS, MAX_SOURCE_BYTES};
use crate::{Call, Endpoints, Error, Failure, Host, Kind, Reads, Reply, Script};

/// Rhai's functions that a script may not call, and what to do instead.
const BARRED: [(&[&str], &str); 4] = [
    (&["print", "debug"], "use `log`"),
    (&["sleep"], "to try again later, use `retry`"),
    (&["eval"], "a script runs only the text that was checked"),
    (&["Fn", "call", "curry", "map", "zip"], NO_POINTERS),
];
const NO_POINTERS: &str = "a script has no closures or function pointers, so use a `for` loop";

impl Script {
    /// Compiles a script. Without `endpoints`, the names of those that it calls are not checked.
    pub fn compile(text: &str, endpoints: Option<&Endpoints>) -> Result<Self, Vec<Error>> {
        if text.len() > MAX_SOURCE_BYTES {
            return Err(vec![error(Position::NONE, format!("it is larger than {} KiB", MAX_SOURCE_BYTES >> 10))]);
        }
        let mut engine = limits::engine();
        api::register(&mut engine, &Arc::default(), Arc::new(Nowhere));
        let mut scope = Scope::new();
        for name in INPUTS {
            scope.push_constant(name, ());
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let ast = engine.compile_with_scope(&scope, text).map_err(|wrong| vec![unparsed(text, &wrong)])?;

        let mut check = Check { endpoints, ..Check::default() };
        let native =
            engine.collect_fn_metadata(None, |f| Some((f.metadata.name.to_string(), f.metadata.num_params)), true);
        let own = ast.iter_functions().map(|function| (function.name.to_owned(), function.params.len()));
        for (name, count) in native.into_iter().chain(own).chain([("type_of".to_owned(), 1)]) {
            check.functions.entry(name).or_default().insert(count);
        }
        ast.walk(&mut |path| {
            path.last().into_iter().for_each(|node| check.node(node));
            true
        });
        if check.errors.is_empty() {
            Ok(Self { ast, reads: check.reads })
        } else {
            Err(check.errors.into_iter().collect())
        }
    }

    /// What its text shows that it reads.
    pub fn reads(&self) -> &Reads {
        &self.reads
    }
}

/// The host of an engine that only compiles.
struct Nowhere;

impl Host for Nowhere {
    fn call(&self, _: Call) -> Result<Reply, Failure> {
        Err(Failure { status: None, message: "the script is not running".into(), may_pass: false })
    }
}

fn error(at: Position, message: String) -> Error {
    Error { line: at.line().unwrap_or(1), column: at.position().unwrap_or(1), message }
}

fn unparsed(text: &str, wrong: &rhai::ParseError) -> Error {
    let mut error = error(wrong.position(), wrong.err_type().to_string());
    if text.lines().nth(error.line - 1).and_then(|line| line.chars().nth(error.column - 1)) == Some('|') {
        error.message += &format!("; {NO_POINTERS}");
    }
    error
}

#[derive(Default)]
struct Check<'a> {
    endpoints: Option<&'a Endpoints>,
    /// The numbers of arguments that each function takes.
    functions: BTreeMap<String, BTreeSet<usize>>,
    reads: Reads,
    errors: BTreeSet<Error>,
}

impl Check<'_> {
    fn node(&mut self, node: &ASTNode) {
        match node {
            ASTNode::Stmt(Stmt::FnCall(call, at)) | ASTNode::Expr(Expr::FnCall(call, at)) => {
                self.call(call, call.args.len(), *at);
                self.endpoint(call);
            }
            ASTNode::Expr(Expr::MethodCall(call, at)) => self.call(call, call.args.len() + 1, *at),
            ASTNode::Expr(Expr::Variable(variable, ..)) => self.reads.values |= variable.1 == "values",
            ASTNode::Expr(Expr::Dot(pair, ..) | Expr::Index(pair, ..)) => self.member(&pair.lhs, &pair.rhs),
            ASTNode::Stmt(Stmt::Var(variable, ..)) if INPUTS.contains(&variable.0.name.as_str()) => {
                let message = format!("`{}` is given to every script; choose another name", variable.0.name);
                self.errors.insert(error(variable.0.pos, message));
            }
            ASTNode::Stmt(Stmt::Assignment(assignment)) => self.assignment(&assignment.1.lhs),
            _ => {}
        }
    }

    fn assignment(&mut self, target: &Expr) {
        match target {
            Expr::Dot(pair, ..) | Expr::Index(pair, ..) => self.assignment(&pair.lhs),
            Expr::Variable(variable, _, at) if INPUTS.contains(&variable.1.as_str()) => {
                self.errors.insert(error(*at, format!("`{}` is a constant; change a copy of it", variable.1)));
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &FnCallExpr, count: usize, at: Position) {
        let name = call.name.as_str();
        // An operator.
        if call.op_token.is_some() || !name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return;
        }
        let barred = BARRED.iter().find(|(names, _)| names.contains(&name));
        let message = match (barred, self.functions.get(name)) {
            (Some((_, advice)), _) => format!("`{name}` is not available: {advice}"),
            (_, None) => format!("there is no function `{name}`"),
            _ if count > MAX_ARGUMENTS => format!("a call can have at most {MAX_ARGUMENTS} arguments"),
            (_, Some(counts)) if counts.contains(&count) => return,
            (_, Some(counts)) => {
                let counts: Vec<_> = counts.iter().map(usize::to_string).collect();
                format!("the number of arguments to `{name}` must be {}, and is {count}", counts.join(" or "))
            }
        };
        self.errors.insert(error(at, message));
    }

    fn endpoint(&mut self, call: &FnCallExpr) {
        let wanted = match call.name.as_str() {
            "get" | "post" => Kind::Http,
            "message" => Kind::Message,
            _ => return,
        };
        let (Some(endpoints), Some(Expr::StringConstant(name, at))) = (self.endpoints, call.args.first()) else {
            return;
        };
        let message = match endpoints.get(name.as_str()) {
            None => format!("there is no [endpoint.{name}] in the configuration"),
            Some(Some(kind)) if *kind != wanted => format!("the URL of `{name}` is not one for `{}`", call.name),
            Some(_) => return,
        };
        self.errors.insert(error(*at, message));
    }

    fn member(&mut self, owner: &Expr, member: &Expr) {
        let Expr::Variable(variable, ..) = owner else { return };
        match (variable.1.as_str(), member) {
            // The rest of a chain hangs on its first member.
            (_, Expr::Dot(pair, ..) | Expr::Index(pair, ..)) => self.member(owner, &pair.lhs),
            ("values", Expr::Property(property, _)) => self.reads.channels.extend([property.2.to_string()]),
            ("values", Expr::StringConstant(name, _)) => self.reads.channels.extend([name.to_string()]),
            ("args", Expr::IntegerConstant(index, _)) => {
                self.reads.last_argument = self.reads.last_argument.max(usize::try_from(*index).ok());
            }
            _ => {}
        }
    }
}
