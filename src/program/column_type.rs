//! The types that `#input` may give to columns.

use std::fmt;

use itertools::Itertools;

use crate::data::{Relation, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnType {
    Int,
    String,
}

impl ColumnType {
    /// `None` for a tuple or a set, which has neither type.
    pub(crate) fn of(value: Value) -> Option<Self> {
        match value {
            Value::Int(_) => Some(Self::Int),
            Value::Str(_) => Some(Self::String),
            Value::Tuple(_) | Value::Set(_) => None,
        }
    }

    /// The directive that gives `relation` these types.
    pub(crate) fn declaration(relation: Relation, types: &[Self]) -> String {
        format!("#input {relation}({}).", types.iter().format(", "))
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Int => "int",
            Self::String => "string",
        })
    }
}
