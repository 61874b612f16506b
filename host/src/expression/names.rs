//! Finds unknown variables and functions at load. CEL itself would notice only when it got there.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};

use super::builders::BUILDERS;
use super::environment::library;
use super::inputs::VARIABLES;

pub struct Unknown {
    /// The node to blame.
    pub id: u64,
    pub message: String,
}

/// Gives the keys of the expression's map literals, in the order written.
pub fn check(expression: &IdedExpr) -> Result<Vec<String>, Unknown> {
    let mut checker = Checker { variables: VARIABLES.into(), keys: Vec::new() };
    checker.visit(expression)?;
    Ok(checker.keys)
}

struct Checker<'a> {
    variables: Vec<&'a str>,
    keys: Vec<String>,
}

impl<'a> Checker<'a> {
    fn visit(&mut self, node: &'a IdedExpr) -> Result<(), Unknown> {
        let unknown = |message| Unknown { id: node.id, message };
        match &node.expr {
            Expr::Ident(name) if self.variables.contains(&name.as_str()) => Ok(()),
            Expr::Ident(name) if library().types().find_type(name).is_some() => Ok(()),
            Expr::Ident(name) => Err(unknown(format!(
                "there is no variable `{name}`; use `payload`, `action` or `caller`, or put text in quotes"
            ))),
            Expr::Call(call) => {
                if !is_namespaced(call) {
                    check_function(call).map_err(unknown)?;
                    call.target.iter().try_for_each(|target| self.visit(target))?;
                }
                call.args.iter().try_for_each(|argument| self.visit(argument))
            }
            Expr::Comprehension(each) => {
                self.visit(&each.iter_range)?;
                self.visit(&each.accu_init)?;
                let outer = self.variables.len();
                self.variables
                    .extend([&each.iter_var, &each.accu_var].into_iter().chain(&each.iter_var2).map(String::as_str));
                [&each.loop_cond, &each.loop_step, &each.result].into_iter().try_for_each(|part| self.visit(part))?;
                self.variables.truncate(outer);
                Ok(())
            }
            Expr::List(list) => list.elements.iter().try_for_each(|element| self.visit(element)),
            Expr::Map(map) => map.entries.iter().try_for_each(|entry| {
                let EntryExpr::MapEntry(entry) = &entry.expr else { return Ok(()) };
                if let Expr::Literal(LiteralValue::String(key)) = &entry.key.expr {
                    self.keys.push(key.inner().to_owned());
                }
                self.visit(&entry.key)?;
                self.visit(&entry.value)
            }),
            Expr::Select(select) => self.visit(&select.operand),
            Expr::Struct(value) => {
                Err(unknown(format!("there is no type `{}`; write an object as {{\"key\": value}}", value.type_name)))
            }
            Expr::Literal(_) | Expr::Unspecified => Ok(()),
        }
    }
}

/// As in `math.round(x)`, where `math` is no variable.
fn is_namespaced(call: &CallExpr) -> bool {
    let Some(Expr::Ident(namespace)) = call.target.as_ref().map(|target| &target.expr) else { return false };
    library().function(&format!("{namespace}.{}", call.func_name)).is_some()
}

fn check_function(call: &CallExpr) -> Result<(), String> {
    let name = call.func_name.as_str();
    let is_operator = name.contains('@') || !name.starts_with(char::is_alphabetic);
    if is_operator || library().function(name).is_some() {
        return Ok(());
    }
    let (counts, usage) = match BUILDERS.iter().find(|builder| builder.name == name) {
        Some(builder) => (builder.arguments.clone(), builder.usage),
        None if matches!(name, "header" | "property") => (1..=1, "name"),
        None => return Err(format!("there is no function `{name}`; docs/expressions.md lists them")),
    };
    if call.target.is_some() || !counts.contains(&call.args.len()) {
        return Err(format!("call `{name}` as `{name}({usage})`"));
    }
    Ok(())
}
