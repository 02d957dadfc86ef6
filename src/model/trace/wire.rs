//! The JSON forms of facts, outputs, steps and traces.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::data::{self, Relation, is_disruptive};

/// The name of a node.
pub(crate) type Name = Cow<'static, str>;

/// A fact as an array, relation first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub(crate) struct Fact(pub(crate) data::Fact);

/// A fact of an output, with its node if outputs are kept per node.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = r#"expected a fact such as ["T", 1], or a node and a fact"#)]
pub(crate) enum OutputFact {
    Anywhere(Fact),
    At(Name, Fact),
}

/// The ultimate facts of the output relations: a set, written sorted.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Output(pub(crate) Vec<OutputFact>);

/// What each node holds, receives and sends at each of its steps.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = "a trace: an object with format, semantics, loop and steps")]
pub(crate) struct Trace {
    pub(crate) format: Format,
    pub(crate) semantics: Semantics,
    /// The step at which each node's loop starts, or null for a node that has crashed. It is null
    /// as a whole if the trace is no lasso.
    #[serde(rename = "loop")]
    pub(crate) loops: Option<BTreeMap<Name, Option<u32>>>,
    /// The steps of a causal trace come in an order in which they could run.
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Format {
    #[serde(rename = "dedalus-trace/1")]
    First,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Semantics {
    Causal,
    Sz,
}

/// One step of one node.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = "a step: an object with node, step, facts, received and sent")]
pub(crate) struct Step {
    pub(crate) node: Name,
    /// The time on the node's own clock, from 0.
    pub(crate) step: u32,
    /// The node has restarted since its last step. The key is left out if it has not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) restarted: bool,
    /// All facts of the relations that head a rule, the received ones too.
    pub(crate) facts: Vec<Fact>,
    pub(crate) received: Vec<Fact>,
    /// Each message once, and none to a value that is no node.
    pub(crate) sent: Vec<Message>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = "a message: an object with to, fact and arrives")]
pub(crate) struct Message {
    pub(crate) to: Name,
    pub(crate) fact: Fact,
    pub(crate) arrives: Arrival,
}

/// The step of the addressee at which a message arrives, or why there is none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = r#"`arrives` must be a step, "in-flight" or "lost""#)]
pub(crate) enum Arrival {
    At(u32),
    Not(Absence),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Absence {
    InFlight,
    Lost,
}

/// An array, relation first: `["T", 1, "a"]`.
impl Serialize for data::Fact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut array = serializer.serialize_seq(Some(1 + self.args.len()))?;
        array.serialize_element(self.relation.name())?;
        self.args.iter().try_for_each(|value| array.serialize_element(value))?;
        array.end()
    }
}

/// A number, a string, `{"tuple": [1, "a"]}` or `{"set": [1, 2]}`.
impl Serialize for data::Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Int(number) => number.serialize(serializer),
            Self::Str(text) => text.as_str().serialize(serializer),
            Self::Tuple(inner) => serializer.collect_map([("tuple", inner.items())]),
            Self::Set(inner) => serializer.collect_map([("set", inner.items())]),
        }
    }
}

impl<'de> Deserialize<'de> for Fact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(FactVisitor)
    }
}

/// From the array that it is serialised as.
impl<'de> Deserialize<'de> for data::Fact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Fact::deserialize(deserializer).map(|fact| fact.0)
    }
}

impl<'de> Deserialize<'de> for data::Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer)?.read()
    }
}

struct FactVisitor;

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = r#"a value must be a 32-bit integer, a string, {"tuple": [1, "a"]} or {"set": [1, 2]}"#
)]
enum Value {
    Int(i32),
    Str(String),
    Tuple { tuple: Vec<Value> },
    Set { set: Vec<Value> },
}

impl Value {
    fn read<E: de::Error>(self) -> Result<data::Value, E> {
        let items =
            |items: Vec<Self>| items.into_iter().map(Self::read).collect::<Result<Vec<_>, E>>();
        Ok(match self {
            Self::Int(number) => number.into(),
            Self::Str(text) => text.as_str().into(),
            Self::Tuple { tuple } if tuple.len() < 2 => {
                return Err(E::invalid_length(tuple.len(), &"a tuple of two or more values"));
            }
            Self::Tuple { tuple } => data::Value::tuple(&items(tuple)?),
            Self::Set { set } => data::Value::set(items(set)?),
        })
    }
}

impl<'de> Visitor<'de> for FactVisitor {
    type Value = Fact;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(r#"a fact: an array with its relation first, such as ["T", 1, "a"]"#)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Fact, A::Error> {
        let name: String =
            array.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
        // A relation's name is shown without quotes, so it must not be able to disguise anything.
        if name.is_empty()
            || name.chars().any(|c| c.is_whitespace() || c.is_control() || is_disruptive(c))
        {
            return Err(de::Error::invalid_value(de::Unexpected::Str(&name), &"a relation's name"));
        }
        let mut fact = data::Fact::new(Relation::new(&name), []);
        while let Some(value) = array.next_element()? {
            fact.args.push(Value::read(value)?);
        }
        Ok(Fact(fact))
    }
}

#[cfg(test)]
impl schemars::JsonSchema for Fact {
    fn schema_name() -> Cow<'static, str> {
        "Fact".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "description": "The name of a relation, then its arguments.",
            "type": "array",
            "minItems": 1,
            "prefixItems": [{"type": "string", "minLength": 1}],
            "items": generator.subschema_for::<data::Value>(),
        })
    }
}

#[cfg(test)]
impl schemars::JsonSchema for data::Value {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let item = generator.subschema_for::<Self>();
        let compound = |key: &str, least: usize| {
            schemars::json_schema!({
                "type": "object",
                "properties": {key: {"type": "array", "minItems": least, "items": item}},
                "required": [key],
                "additionalProperties": false,
            })
        };
        schemars::json_schema!({
            "description": "An integer, a string, a tuple, or a set with its members sorted.",
            "anyOf": [
                {"type": ["integer", "string"], "minimum": i32::MIN, "maximum": i32::MAX},
                compound("tuple", 2),
                compound("set", 0),
            ],
        })
    }
}
