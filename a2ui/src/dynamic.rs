//! Values that the renderer works out: bindings and function calls.

use std::marker::PhantomData;

use serde_json::{Value, json};

use crate::Node;
use crate::catalog::{PropertyValue, Scalar, Shape};

/// A place in the data model. Inputs write to theirs.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding(String);

/// Binds to a JSON Pointer such as `/note`. Within [`Children::each`](crate::Children::each), a
/// path with no leading `/` starts at the item.
pub fn bind(path: impl Into<String>) -> Binding {
    Binding(path.into())
}

impl From<Binding> for Value {
    fn from(binding: Binding) -> Value {
        json!({"path": binding.0})
    }
}

/// One of the [`functions`](crate::functions), giving a `T`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call<T>(pub(crate) Value, pub(crate) PhantomData<T>);

impl<T> From<Call<T>> for Value {
    fn from(call: Call<T>) -> Value {
        call.0
    }
}

/// A `T`, a [`Binding`] or a [`Call`].
#[derive(Clone, Debug, PartialEq)]
pub struct Dynamic<T>(pub(crate) Value, PhantomData<T>);

impl<T> From<Binding> for Dynamic<T> {
    fn from(binding: Binding) -> Self {
        Dynamic(binding.into(), PhantomData)
    }
}

impl<T> From<Call<T>> for Dynamic<T> {
    fn from(call: Call<T>) -> Self {
        Dynamic(call.0, PhantomData)
    }
}

macro_rules! scalar {
    ($scalar:ident: $type:ty, from $($literal:ty),+) => {
        $(impl From<$literal> for Dynamic<$type> {
            fn from(literal: $literal) -> Self {
                Dynamic(json!(literal), PhantomData)
            }
        })+

        impl PropertyValue for Dynamic<$type> {
            const SHAPE: Shape = Shape::Dynamic(Scalar::$scalar);

            fn into_json(self, _: &str, _: &mut Node) -> Value {
                self.0
            }
        }

        impl PropertyValue for $type {
            const SHAPE: Shape = Shape::Literal(Scalar::$scalar);

            fn into_json(self, _: &str, _: &mut Node) -> Value {
                self.into()
            }
        }
    };
}

scalar!(Text: String, from String, &String, &str);
scalar!(Number: f64, from f64, i32);
scalar!(Boolean: bool, from bool);
scalar!(TextList: Vec<String>, from Vec<String>, Vec<&str>);
