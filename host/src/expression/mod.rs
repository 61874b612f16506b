//! CEL expressions and Starlang transforms.
