//! From steps as written to steps that run.

use super::Target;
use super::steps::{Source, Step};
use crate::config::{Assignment, Branch, StepConfig};
use crate::expression::{Expression, Transform};
use crate::settings::{Located, Mistake, TargetUri, Text};

/// Finds, and if need be builds, the target with this name. The URI is for placing a mistake.
pub type Resolve<'a> = dyn FnMut(&str, &Text) -> Result<Target, Mistake> + 'a;

pub fn steps(configs: &[Located<StepConfig>], resolve: &mut Resolve<'_>) -> Result<Vec<Step>, Mistake> {
    configs.iter().map(|config| step(config, resolve)).collect()
}

fn step(config: &Located<StepConfig>, resolve: &mut Resolve<'_>) -> Result<Step, Mistake> {
    let StepConfig { target, choice, log, transform, set_header, set_property } = &config.value;
    let mut found = Vec::new();
    if let Some(uri) = target {
        let TargetUri { name, wait } = TargetUri::parse(uri)?;
        found.push(match resolve(&name, uri)? {
            Target::Workflow(workflow) if !wait => Step::Enqueue(workflow),
            target => Step::Call(target),
        });
    }
    if let Some(branches) = choice {
        let last = branches.len().saturating_sub(1);
        let branches = branches.iter().enumerate().map(|(index, config)| branch(config, index == last, resolve));
        found.push(Step::Choice(branches.collect::<Result<_, _>>()?));
    }
    if let Some(log) = log {
        let value = log.expression.as_ref().map(Expression::compile).transpose()?;
        found.push(Step::Log { level: log.level, message: log.message.as_str().into(), value });
    }
    if let Some(transform) = transform {
        found.push(Step::Transform(Transform::compile(&transform.starlang)?));
    }
    if let Some(header) = set_header {
        found.push(Step::SetHeader(header.name.as_str().into(), source(header)?));
    }
    if let Some(property) = set_property {
        found.push(Step::SetProperty(property.name.as_str().into(), source(property)?));
    }
    let [step] = found.try_into().map_err(|_| {
        config.mistake(
            "a step is one of target, choice, log, transform, set-header or set-property; begin each with its own `-`",
        )
    })?;
    Ok(step)
}

fn branch(
    config: &Located<Branch>,
    is_last: bool,
    resolve: &mut Resolve<'_>,
) -> Result<(Option<Expression>, Vec<Step>), Mistake> {
    match &config.value {
        Branch { when: Some(when), steps: Some(then), otherwise: None } => {
            Ok((Some(Expression::compile(when)?), steps(then, resolve)?))
        }
        Branch { when: None, steps: None, otherwise: Some(then) } if is_last => Ok((None, steps(then, resolve)?)),
        Branch { when: None, steps: None, otherwise: Some(_) } => {
            Err(config.mistake("the branches after `otherwise` would never run; move it to the end"))
        }
        _ => Err(config.mistake("a branch has `when` and `steps`, or `otherwise` with its steps directly under it")),
    }
}

fn source(assignment: &Assignment) -> Result<Source, Mistake> {
    match (&assignment.value, &assignment.expression) {
        (Some(value), None) => Ok(Source::Literal(value.0.clone())),
        (None, Some(expression)) => Ok(Source::Expression(Expression::compile(expression)?)),
        _ => Err(assignment.name.mistake(format!("give `{}` either a `value` or an `expression`", assignment.name))),
    }
}
