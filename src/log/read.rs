//! Reads a log, and holds its names to those of the program.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use serde::de::IgnoredAny;

use super::keys::{Place, UnknownKeys};
use super::names::{Names, Refusal};
use super::{Entry, Log, Sent, wire};
use crate::cancel::CancelToken;
use crate::data::{Fact, PerNode, Relation, Time};
use crate::limits::RUN_LENGTH;
use crate::load::{JsonFile, Origin};
use crate::model::trace::wire::{Fact as WireFact, Name};
use crate::model::trace::{Arrival, StepId};
use crate::program::Program;
use crate::syntax::{Diagnostics, printable};

/// So many bytes are read whatever the limits, so that a short log still gets its report.
const ALWAYS_READ: usize = 1 << 16;

/// What the caller says about a log, beside its text.
#[derive(Default)]
pub(crate) struct Reading {
    /// It takes the place of the log's own `observe`.
    pub(crate) observed: Option<BTreeSet<Relation>>,
    /// Unknown keys that are passed over whatever their values.
    pub(crate) ignored: BTreeSet<String>,
    /// If it stops, the result is an error at the first step that was not read.
    pub(crate) cancel: CancelToken,
}

impl Reading {
    fn ignoring(keys: &[&str]) -> Self {
        Self { ignored: keys.iter().map(|&key| key.to_owned()).collect(), ..Self::default() }
    }
}

impl Log {
    /// Reads a trace, or JSON Lines of steps, as `docs/verify.md` describes them.
    ///
    /// # Errors
    ///
    /// If the log is malformed, observes nothing, names a node or relation that `program` lacks, or
    /// has an unknown key whose value could be facts or messages.
    pub fn parse(program: &Program, text: &str) -> Result<Self, Diagnostics> {
        Self::parse_ignoring(program, text, &[])
    }

    /// As [`Self::parse`], but these unknown keys are ignored whatever their values.
    pub fn parse_ignoring(
        program: &Program,
        text: &str,
        keys: &[&str],
    ) -> Result<Self, Diagnostics> {
        Self::read(program, &Origin::memory("<log>", text), Reading::ignoring(keys))
    }

    /// As [`Self::parse`], from a file.
    pub fn load(program: &Program, path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        Self::load_ignoring(program, path, &[])
    }

    /// As [`Self::parse_ignoring`], from a file.
    pub fn load_ignoring(
        program: &Program,
        path: impl AsRef<Path>,
        keys: &[&str],
    ) -> Result<Self, Diagnostics> {
        Self::read(program, &Origin::File(path.as_ref().to_owned()), Reading::ignoring(keys))
    }

    pub(crate) fn read(
        program: &Program,
        origin: &Origin,
        reading: Reading,
    ) -> Result<Self, Diagnostics> {
        Self::of_file(program, &JsonFile::read(origin)?, reading)
    }

    pub(crate) fn of_file(
        program: &Program,
        file: &JsonFile,
        Reading { observed, ignored, cancel }: Reading,
    ) -> Result<Self, Diagnostics> {
        let names = Names(program);
        let refuse = |at: usize, Refusal { cause, remedy }| file.error(at..at, cause, remedy);
        let (mut heading, bytes) = file.values::<wire::Heading>().next().unwrap_or_else(|| {
            Err(file.error(0..0, "this log is empty", "check that the runtime wrote its steps"))
        })?;
        let is_step = ["node", "step"].iter().any(|key| heading.unknown.contains_key(*key));
        let is_overridden = observed.is_some();
        let observed = observed.map_or_else(|| names.observed(heading.observe.as_deref()), Ok);
        let mut reader = Reader {
            names,
            observed: observed.map_err(|refusal| refuse(bytes.start, refusal))?,
            entries: program.nodes().iter().map(|_| BTreeMap::new()).collect(),
            unknown: UnknownKeys::new(program, ignored),
        };
        let line = |at| file.source().line(at);
        if !is_step {
            let unknown = std::mem::take(&mut heading.unknown);
            let added = reader.unknown.add(unknown, Place::Heading, line(bytes.start));
            added.map_err(|refusal| refuse(bytes.start, refusal))?;
        }
        let next_step = |offset| match cancel.stopped().filter(|_| offset > ALWAYS_READ) {
            None => file.values_from::<wire::Step>(offset).next(),
            Some(stop) => {
                Some(Err(file.error(offset..offset, stop.to_string(), "raise the limit")))
            }
        };
        if let Some(steps) = heading.steps {
            if let Some(Ok((IgnoredAny, more))) = file.values_from(bytes.end).next() {
                return Err(file.error(more, "more follows the trace", "keep one trace in a file"));
            }
            let mut offset = first_step(file, bytes.start).expect("the trace has been parsed");
            for IgnoredAny in steps {
                let (step, bytes) = next_step(offset).expect("the steps have been counted")?;
                reader.add(step, line(bytes.start)).map_err(|why| refuse(bytes.start, why))?;
                offset = past_mark(file, bytes.end).expect("a comma or a bracket follows");
            }
        }
        let mut offset = if is_step { 0 } else { bytes.end };
        while let Some(next) = next_step(offset) {
            let (outcome, bytes) = match next {
                Ok((mut step, bytes)) => {
                    // A first line may be both a heading and a step.
                    let is_read = |key: &str| offset == 0 && Place::Heading.keys().contains(&key);
                    step.unknown.retain(|key, _| !is_read(key));
                    (reader.add(step, line(bytes.start)), bytes)
                }
                Err(error) => {
                    let (observe, bytes) = later_heading(file, offset).ok_or(error)?;
                    (if is_overridden { Ok(()) } else { reader.observe_again(&observe) }, bytes)
                }
            };
            outcome.map_err(|refusal| refuse(bytes.start, refusal))?;
            offset = bytes.end;
        }
        let log = reader.finish(file.source().name(), heading.loops);
        log.map_err(|refusal| refuse(bytes.start, refusal))
    }
}

/// A line that has `observe` and nothing else. Files that were joined bring one each.
fn later_heading(file: &JsonFile, offset: usize) -> Option<(Vec<String>, Range<usize>)> {
    let (heading, bytes) = file.values_from::<wire::Heading>(offset).next()?.ok()?;
    let is_bare = heading.steps.is_none() && heading.loops.is_none() && heading.unknown.is_empty();
    Some((heading.observe.filter(|_| is_bare)?, bytes))
}

/// The offset just inside the array `steps` of the well-formed object at `start`.
fn first_step(file: &JsonFile, start: usize) -> Option<usize> {
    let mut member = start + 1;
    loop {
        let (key, bytes) = file.values_from::<String>(member).next()?.ok()?;
        let value = past_mark(file, bytes.end)?;
        if key == "steps" {
            return past_mark(file, value);
        }
        let (IgnoredAny, bytes) = file.values_from(value).next()?.ok()?;
        member = past_mark(file, bytes.end)?;
    }
}

/// The offset after the next punctuation mark, which only spaces may precede.
fn past_mark(file: &JsonFile, offset: usize) -> Option<usize> {
    Some(offset + file.source().text()[offset..].find([',', ':', '[', ']'])? + 1)
}

struct Reader<'a> {
    names: Names<'a>,
    observed: BTreeSet<Relation>,
    entries: PerNode<BTreeMap<Time, Entry>>,
    unknown: UnknownKeys,
}

impl Reader<'_> {
    fn add(&mut self, step: wire::Step, line: usize) -> Result<(), Refusal> {
        let at = StepId { node: self.names.node(&step.node)?, time: time(step.step)? };
        self.unknown.add(step.unknown, Place::Step, line)?;
        let set = |facts: Vec<WireFact>| -> Result<Vec<Fact>, Refusal> {
            facts.iter().try_for_each(|fact| self.names.check(&fact.0))?;
            Ok(facts.into_iter().map(|fact| fact.0).sorted_unstable().dedup().collect())
        };
        let mut facts = step.facts.map(set).transpose()?.filter(|_| !self.observed.is_empty());
        facts.iter_mut().for_each(|all| all.retain(|fact| self.observed.contains(&fact.relation)));
        let received = step.received.map(set).transpose()?;
        let sent = step.sent.map(|sent| self.messages(at, sent, line)).transpose()?;
        let entry = self.entries[at.node].entry(at.time).or_default();
        if let Some(earlier) = entry.line {
            let node = self.names.0.nodes()[at.node].value();
            let cause = format!("step {} of {node} is logged already, on line {earlier}", at.time);
            return Err(Refusal::new(cause, "write each step once, and one run to a log"));
        }
        let due = std::mem::take(&mut entry.due);
        *entry = Entry {
            line: Some(line),
            restarted: step.restarted == Some(true),
            facts,
            received,
            sent,
            due,
        };
        Ok(())
    }

    fn observe_again(&self, listed: &[String]) -> Result<(), Refusal> {
        if self.names.observed(Some(listed))? == self.observed {
            return Ok(());
        }
        Err(Refusal::new(
            "this line observes other relations than the start of the log",
            "list the same relations in each file, or name those that all have with `--observe`",
        ))
    }

    fn messages(
        &mut self,
        from: StepId,
        listed: Vec<wire::Message>,
        line: usize,
    ) -> Result<Vec<Sent>, Refusal> {
        let mut sent = Vec::with_capacity(listed.len());
        for wire::Message { to, fact, arrives, unknown } in listed {
            let (to, fact, arrives) = (self.names.node(&to)?, fact.0, arrives.map(Arrival::from));
            self.names.check(&fact)?;
            self.unknown.add(unknown, Place::Message, line)?;
            if let Some(Arrival::At(step)) = arrives {
                let entry = self.entries[to].entry(time(step.raw())?).or_default();
                entry.due.push((fact.clone(), from));
            }
            sent.push(Sent { to, fact, arrives });
        }
        sent.sort_unstable();
        match sent.iter().tuple_windows().find(|(a, b)| (a.to, &a.fact) == (b.to, &b.fact)) {
            None => Ok(sent),
            Some((Sent { to, fact, .. }, _)) => Err(Refusal::new(
                format!("{fact} to {} is listed twice", self.names.0.nodes()[*to].value()),
                "list it once: a step sends a set of messages",
            )),
        }
    }

    fn finish(
        mut self,
        file: &str,
        loops: Option<BTreeMap<Name, Option<u32>>>,
    ) -> Result<Log, Refusal> {
        self.unknown.require_effect()?;
        let ignored = self.unknown.names();
        let mut entries = self.entries.iter().flat_map(BTreeMap::values);
        if entries.all(|one| one.facts.is_none() && one.received.is_none() && one.sent.is_none()) {
            let unknown = ignored.iter().map(|key| format!("`{}`", printable(key))).join(", ");
            let unknown =
                (!unknown.is_empty()).then(|| format!("; these keys are unknown: {unknown}"));
            return Err(Refusal::new(
                format!("this log observes nothing{}", unknown.unwrap_or_default()),
                "give some step `received`, `sent`, or `facts` of a relation that heads a rule",
            ));
        }
        self.entries
            .iter_mut()
            .flat_map(BTreeMap::values_mut)
            .for_each(|one| one.due.sort_unstable());
        let mut starts: PerNode<_> = self.entries.iter().map(|_| None).collect();
        for (name, start) in loops.iter().flatten() {
            starts[self.names.node(name)?] = start.map(time).transpose()?;
        }
        let is_lasso = starts.iter().any(Option::is_some);
        let is_listed = |name: &str| loops.as_ref().is_some_and(|loops| loops.contains_key(name));
        let mut nodes = self.names.0.nodes().iter();
        if let Some(node) = nodes.find(|node| is_lasso && !is_listed(node.name.as_str())) {
            let remedy = "give the step at which its loop starts, or null if it has crashed";
            return Err(Refusal::new(format!("`loop` lacks node {}", node.value()), remedy));
        }
        Ok(Log {
            program: self.names.0.clone(),
            observed: self.observed,
            loops: is_lasso.then_some(starts),
            complete: false,
            partial: false,
            drained: false,
            judges_properties: false,
            ignored,
            entries: self.entries.into(),
            warnings: self.unknown.warnings(file),
        })
    }
}

fn time(step: u32) -> Result<Time, Refusal> {
    if step as usize >= RUN_LENGTH.max {
        let remedy = "count each node's steps from 0, and do not use a wall clock";
        return Err(Refusal::new(format!("step {step} passes {RUN_LENGTH}"), remedy));
    }
    Ok(Time::from_raw(step))
}
