//! CEL expressions, and the Starlang scripts whose body is one.

mod builders;
mod environment;
mod inputs;
mod names;
mod output;
mod replacements;
mod starlang;

use cel::{ExecutionError, Program};
use helix_exchange::{Body, Code, Exchange, Failure};
use serde_json::Value;

use crate::settings::{Located, Mistake};
use environment::{CpuBudget, MAX_ITERATIONS};
use inputs::Inputs;
use output::Output;
pub use starlang::Transform;

pub struct Expression {
    program: Program,
    /// The keys of its map literals, in the order written.
    keys: Vec<String>,
    line: u64,
}

impl Expression {
    pub fn compile(source: &Located<String>) -> Result<Self, Mistake> {
        let mistake = |lines_before: usize, message| Mistake {
            line: if source.line == 0 { 0 } else { source.line + lines_before as u64 },
            message,
        };
        let program = environment::compile(source).map_err(|errors| {
            let (line, message) = errors.errors.first().map_or((1, ""), |error| (error.pos.0, &error.msg));
            // An expression that stops short is reported past its end.
            let line = usize::try_from(line).unwrap_or(1).min(source.trim_end().lines().count());
            mistake(line.saturating_sub(1), format!("this is not a valid CEL expression: {message}"))
        })?;
        let keys = names::check(program.expression()).map_err(|unknown| {
            let (offset, _) = program.source_info().offset_for(unknown.id).unwrap_or_default();
            mistake(source.bytes().take(offset as usize).filter(|byte| *byte == b'\n').count(), unknown.message)
        })?;
        Ok(Expression { program, keys, line: source.line })
    }

    pub fn evaluate(&self, exchange: &Exchange) -> Result<Value, Failure> {
        self.run(exchange, &exchange.body, |value, output| output.json(value))
    }

    pub fn is_true(&self, exchange: &Exchange) -> Result<bool, Failure> {
        self.run(exchange, &exchange.body, |value, _| match value {
            cel::Value::Bool(answer) => Ok(*answer),
            other => Err(format!("it gave a {}, where true or false is needed", other.type_of())),
        })
    }

    /// Evaluates with `body` as the payload, and has `finish` convert the result.
    fn run<T>(
        &self,
        exchange: &Exchange,
        body: &Body,
        finish: impl FnOnce(&cel::Value, &mut Output<'_>) -> Result<T, String>,
    ) -> Result<T, Failure> {
        let inputs = Inputs::new(exchange, body);
        let budget = CpuBudget::default();
        let mut context = environment::scope();
        context.set_variable_resolver(&inputs);
        context.set_interrupt(&budget);
        let value = self.program.execute(&context).map_err(explain);
        value.and_then(|value| finish(&value, &mut Output::new(&self.keys, &inputs))).map_err(|reason| {
            Failure::new(Code::ExpressionError, format!("The expression on line {} failed: {reason}.", self.line))
        })
    }
}

/// The library's own messages print whole operands, which may be large or not the client's to see.
fn explain(error: ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchKey(key) => format!("there is no key `{key:.80}`"),
        ExecutionError::NoSuchOverload(overload) => overload.to_string(),
        ExecutionError::UnexpectedType { got, want } => format!("it found a {got} where it needs a {want}"),
        ExecutionError::FunctionError { function, .. } => {
            format!("`{function}` cannot take the value that it was given")
        }
        ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
            format!("it cannot {operator} a {} and a {}", left.type_of(), right.type_of())
        }
        ExecutionError::ValuesNotComparable(left, right) => {
            format!("it cannot compare a {} with a {}", left.type_of(), right.type_of())
        }
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "it divides by zero".into(),
        ExecutionError::Overflow(..) => "a number is too large".into(),
        ExecutionError::IndexOutOfBounds(_) => "an index is past the end of its list".into(),
        ExecutionError::IterationBudgetExceeded { .. } => format!("it passed the limit of {MAX_ITERATIONS} iterations"),
        ExecutionError::Interrupted => "it passed its limit of processor time".into(),
        _ => "a value is not of the type that it needs".into(),
    }
}
