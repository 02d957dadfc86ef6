//! The keys of a log that we do not know. One is passed over only if it can hide no observation.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use super::names::Refusal;
use super::wire::Unknown;
use crate::model::trace::wire::Arrival;
use crate::program::Program;
use crate::syntax::{nearest, printable};

/// So many unknown keys are reported. All are checked.
const MOST_REPORTED: usize = 20;

/// The object that a key is found in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Heading,
    Step,
    Message,
}

impl Place {
    pub(super) fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Heading => &["format", "semantics", "observe", "loop", "steps"],
            Self::Step => &["node", "step", "restarted", "facts", "received", "sent"],
            Self::Message => &["to", "fact", "arrives"],
        }
    }
}

fn known() -> impl Iterator<Item = &'static str> {
    [Place::Heading, Place::Step, Place::Message].into_iter().flat_map(Place::keys).copied()
}

pub(super) struct UnknownKeys {
    /// In lower case, since a runtime may spell them in its own way.
    relations: BTreeSet<String>,
    nodes: BTreeSet<String>,
    /// The keys that the user has said to ignore.
    meant: BTreeSet<String>,
    /// Each key that was passed over, and the first line that has it.
    found: BTreeMap<String, usize>,
}

impl UnknownKeys {
    pub(super) fn new(program: &Program, meant: BTreeSet<String>) -> Self {
        let relations = program.relations().keys().map(|one| one.name().to_lowercase()).collect();
        let nodes = program.nodes().iter().map(|node| node.name.as_str().to_owned()).collect();
        Self { relations, nodes, meant, found: BTreeMap::new() }
    }

    /// Refuses a key of the format that was to be ignored, unless it was found out of its place.
    pub(super) fn require_effect(&self) -> Result<(), Refusal> {
        let read = known().find(|key| self.meant.contains(*key) && !self.found.contains_key(*key));
        read.map_or(Ok(()), |key| {
            Err(Refusal::new(
                format!("`{key}` is a key of the log's format, and cannot be ignored"),
                "give `--ignore-key` only the keys that your runtime adds",
            ))
        })
    }

    pub(super) fn add(&mut self, keys: Unknown, place: Place, line: usize) -> Result<(), Refusal> {
        for (key, value) in keys {
            if !self.meant.contains(&key)
                && let Some(what) = self.could_be(&key, &value, place)
            {
                return Err(refusal(&key, what, place));
            }
            if self.found.len() < MOST_REPORTED || self.meant.contains(&key) {
                self.found.entry(key).or_insert(line);
            }
        }
        Ok(())
    }

    /// What the member might have been meant to observe.
    fn could_be(&self, key: &str, value: &Value, place: Place) -> Option<&'static str> {
        let resembles = |known| key == known || nearest(key, [known]).is_some();
        let is_fate = matches!(value.as_str(), Some("lost" | "in-flight"));
        let is_arrival = Arrival::deserialize(value).is_ok()
            && (is_fate || resembles("arrives") || ["arrival", "arrived"].contains(&key));
        let is_facts = match value {
            Value::Number(_) => false,
            _ if ["facts", "received", "sent"].into_iter().any(resembles) => true,
            // A word by itself, such as the name of an event, is no fact.
            Value::String(text) if !text.contains(['(', '[']) => false,
            Value::Bool(_) => self.names_relation(key),
            _ => self.member_has_facts(key, value),
        };
        let is_loop =
            resembles("loop") || ["loop", "cycle", "lasso"].iter().any(|word| key.contains(word));
        match place {
            _ if is_facts => Some("facts or messages"),
            Place::Step
                if *value == Value::Bool(true)
                    && (resembles("restarted") || key.starts_with("restart")) =>
            {
                Some("a restart")
            }
            Place::Message if is_arrival => Some("an arrival"),
            Place::Heading | Place::Step if is_loop && (value.is_object() || value.is_array()) => {
                Some("loops")
            }
            _ => None,
        }
    }

    fn member_has_facts(&self, key: &str, value: &Value) -> bool {
        value.is_array() && self.names_relation(key) || self.has_facts(value)
    }

    /// Whether any part of `value` names a relation or is shaped like a list of facts. An empty list
    /// is one, since it would say that there was nothing.
    fn has_facts(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => match serde_json::from_str(text) {
                Ok(inner @ (Value::Array(_) | Value::Object(_))) => self.has_facts(&inner),
                _ => self.names_relation(text.trim_start_matches(['[', '{', ' '])),
            },
            Value::Array(items) => {
                // A node and a number are an entry of a vector clock.
                let is_clock =
                    |head: &str, one: &Value| self.nodes.contains(head) && one[1].is_number();
                let is_fact =
                    |one: &Value| one[0].as_str().is_some_and(|head| !is_clock(head, one));
                items.is_empty() || items.iter().any(|one| is_fact(one) || self.has_facts(one))
            }
            Value::Object(members) => {
                members.iter().any(|(key, one)| key == "fact" || self.member_has_facts(key, one))
            }
            _ => false,
        }
    }

    /// As `ask` and `ask(a)` do.
    fn names_relation(&self, text: &str) -> bool {
        self.relations.contains(&text.split_once('(').map_or(text, |(name, _)| name).to_lowercase())
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.found.keys().cloned().collect()
    }

    pub(super) fn warnings(&self, file: &str) -> Vec<String> {
        let warning = |(key, line): (&String, _)| {
            let near = nearest(key, known()).map(|near| format!("; did you mean `{near}`?"));
            let (key, near) = (printable(key), near.unwrap_or_default());
            format!("{file}:{line}: the unknown key `{key}` is ignored{near}")
        };
        self.found.iter().filter(|(key, _)| !self.meant.contains(*key)).map(warning).collect()
    }
}

fn refusal(key: &str, what: &str, place: Place) -> Refusal {
    let meant = match (nearest(key, place.keys().iter().copied()), place) {
        (Some(near), _) => format!("did you mean `{near}`?"),
        (None, Place::Heading) => "a heading has `observe`, `loop` and `steps`.".into(),
        (None, Place::Step) => "a step has `facts`, `received` and `sent`.".into(),
        (None, Place::Message) => "a message has `to`, `fact` and `arrives`.".into(),
    };
    let key = printable(key);
    let cause = format!("the key `{key}` is unknown here, and its value could be {what}");
    let word = shlex::try_quote(&key).unwrap_or_default();
    Refusal::new(cause, format!("{meant} If it is not to be judged, give `--ignore-key {word}`"))
}
