//! The functions and limits that all expressions share.

use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use cel::common::types::{CelNull, CelString};
use cel::common::value::CowVal;
use cel::{
    Context, DeclarationError, Env, ExecutionError, FunctionContext, Interrupt, ParseErrors, Program, extensions,
};
use rustix::time::{ClockId, clock_gettime};

use super::{builders, inputs, replacements};

/// Enough for a few passes over any list that a request holds, but not for a loop within a loop.
pub const MAX_ITERATIONS: u64 = 100_000;

/// One iteration can copy the whole payload, so a count alone bounds neither time nor memory.
/// Expressions run on the server's own threads, where this is already a long pause.
const MAX_CPU_TIME: Duration = Duration::from_millis(if cfg!(debug_assertions) { 2500 } else { 250 });

type Function = Box<
    dyn for<'a, 'v> Fn(&mut FunctionContext<'a, 'v>) -> Result<CowVal<'a, 'v>, ExecutionError> + Send + Sync + 'static,
>;

static TABLE: LazyLock<(Arc<Env>, Context<'static, 'static>)> =
    LazyLock::new(|| build_table().expect("a fixed set of functions"));

fn build_table() -> Result<(Arc<Env>, Context<'static, 'static>), DeclarationError> {
    let mut env = Env::stdlib();
    env.set_options(cel::RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
    for extension in [extensions::strings, extensions::lists, extensions::math, extensions::bindings] {
        env.add_extension(extension)?;
    }
    replacements::redirect(&mut env)?;
    let env = Arc::new(env);
    let mut root = Context::with_env(env.clone());
    root.add_function::<Function, _>("header", lookup(inputs::HEADER, || CowVal::owned(CelString::from(""))))?;
    root.add_function::<Function, _>("property", lookup(inputs::PROPERTY, || CowVal::owned(CelNull)))?;
    builders::declare(&mut root)?;
    replacements::declare(&mut root)?;
    Ok((env, root))
}

/// A function that reads the variable named by `prefix` and its argument.
fn lookup(prefix: &'static str, missing: fn() -> CowVal<'static, 'static>) -> Function {
    Box::new(move |call| {
        let name = call.args.first().and_then(|name| name.downcast_ref::<CelString>());
        let name = name.ok_or_else(|| call.error("the name is not text"))?.inner();
        Ok(call.ptx.get_variable(format!("{prefix}{name}")).unwrap_or_else(missing))
    })
}

pub fn library() -> &'static Env {
    &TABLE.0
}

pub fn compile(source: &str) -> Result<Program, ParseErrors> {
    library().compile(source)
}

/// An empty scope for one evaluation.
pub fn scope<'a>() -> Context<'a, 'a> {
    TABLE.1.new_inner_scope()
}

/// Holds when the first iteration began, so that an expression without loops never reads the clock.
#[derive(Default)]
pub struct CpuBudget(OnceLock<Duration>);

impl Interrupt for CpuBudget {
    fn is_interrupted(&self) -> bool {
        let now = Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        now.saturating_sub(*self.0.get_or_init(|| now)) > MAX_CPU_TIME
    }
}
