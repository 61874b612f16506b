//! Two of the library's functions, redone for a server: its `matches` compiles the pattern at every
//! call, and its `distinct` takes quadratic time that no budget can interrupt.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::parser::{Macro, MacroExprHelper};
use cel::{Context, DeclarationError, Env, ExecutionError, IdedExpr, ParseError, Value};
use quick_cache::sync::Cache;
use regex::Regex;

use super::builders::holds_components;

/// More than a configuration has. Only patterns that come from data ever push others out.
const CACHED_PATTERNS: usize = 128;

const MATCHES: &str = "@matches";
const DISTINCT: &str = "@distinct";

type Expansion = Result<Option<IdedExpr>, ParseError>;

/// The library's functions cannot be overridden, so calls to them are renamed as they are parsed.
pub fn redirect(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_macro(Macro::receiver("matches", 1, expand_matches))?;
    env.add_macro(Macro::receiver("distinct", 0, |helper, list, arguments| call(DISTINCT, helper, list, arguments)))
}

pub fn declare(root: &mut Context<'_, '_>) -> Result<(), DeclarationError> {
    root.add_function(MATCHES, |text: Arc<String>, pattern: Arc<String>| -> Result<bool, ExecutionError> {
        Ok(compiled(&pattern).map_err(|error| ExecutionError::function_error("matches", error))?.is_match(&text))
    })?;
    root.add_function(DISTINCT, |list: Arc<Vec<Value>>| -> Result<Value, ExecutionError> {
        let mut seen = HashSet::new();
        let is_new = |item: &&Value| holds_components(item) || item.json().map_or(true, |json| seen.insert(json));
        Ok(Value::List(Arc::new(list.iter().filter(is_new).cloned().collect())))
    })
}

fn expand_matches(
    helper: &mut MacroExprHelper<'_>,
    text: &mut Option<IdedExpr>,
    arguments: &mut Vec<IdedExpr>,
) -> Expansion {
    if let [IdedExpr { id, expr: Expr::Literal(LiteralValue::String(pattern)) }] = &arguments[..] {
        compiled(pattern.inner()).map_err(|error| helper.new_error(*id, error.to_string()))?;
    }
    call(MATCHES, helper, text, arguments)
}

fn call(
    name: &str,
    helper: &mut MacroExprHelper<'_>,
    target: &mut Option<IdedExpr>,
    arguments: &mut Vec<IdedExpr>,
) -> Expansion {
    let args = target.take().into_iter().chain(arguments.drain(..)).collect();
    Ok(Some(helper.next_expr(Expr::Call(CallExpr { func_name: name.into(), target: None, args }))))
}

fn compiled(pattern: &str) -> Result<Arc<Regex>, regex::Error> {
    static PATTERNS: LazyLock<Cache<String, Arc<Regex>>> = LazyLock::new(|| Cache::new(CACHED_PATTERNS));
    PATTERNS.get_or_insert_with(pattern, || Regex::new(pattern).map(Arc::new))
}
