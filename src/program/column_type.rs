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
    pub(crate) fn of(value: Value) -> Self {
        match value {
            Value::Int(_) => Self::Int,
            Value::Str(_) => Self::String,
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
