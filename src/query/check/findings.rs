//! What `check` finds.

use super::Note;

use super::questions::{Questions, Subject};
use crate::cancel::Stop;
use crate::data::{Fact, NodeId};
use crate::engine::Stats;
use crate::judge::certificate::wire::Certificate;
use crate::model::Network;
use crate::model::trace::{Output, Semantics, Trace};
use crate::program::{Claim, Program, PropertyId};

/// The answer to one question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It holds for this input: in every run, or up to the horizon if one was given. Tolerance may
    /// hold only up to [`Report::horizon`] in either case, unless it comes from [`prove`](super::prove).
    Yes,
    /// It does not hold.
    No,
    /// The horizon or a limit was reached first, or the question was not asked. This is never a pass.
    Unknown,
    /// The question has a premise that fails, as tolerance has for an inconsistent program.
    NotApplicable,
}

/// The outputs and verdicts of one program. Every witness in it has been replayed.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) program: Program,
    pub(crate) horizon: usize,
    /// The questions were about that horizon, and not about every run.
    pub(crate) has_horizon: bool,
    /// The models on which the properties were judged.
    pub(crate) semantics: Semantics,
    pub(crate) max_int: u32,
    pub(crate) per_node: bool,
    pub(crate) faults: Network,
    pub(crate) consistent: Verdict,
    pub(crate) tolerant: Verdict,
    pub(crate) causal: Outputs,
    pub(crate) sz: Outputs,
    /// Two causal lassos if `consistent` is no; a causal and an SZ one if `tolerant` is no.
    pub(crate) counterexample: Option<[Witnessed; 2]>,
    /// In the program's order.
    pub(crate) properties: Vec<PropertyVerdict>,
    /// Only if it is required.
    pub(crate) confluence: Option<Confluence>,
    pub(crate) questions: Questions,
    /// The search for failures of arithmetic has ended. Until then even a witness gives no pass.
    pub(crate) is_sound: bool,
    /// The verdicts, other than unknown, that a larger horizon could change.
    pub(crate) bounded: Vec<Subject>,
    pub(crate) notes: Vec<Note>,
    /// The limit that ended the work, if one did.
    pub(crate) stopped: Option<Stop>,
    pub(crate) stats: Stats,
    /// With no horizon: the note on a value past `max_int`, and the step of its node that makes it.
    pub(crate) growth: Option<(Note, usize)>,
    pub(crate) certificate: Option<Certificate>,
}

/// What is known of confluence (thesis, 4.5). Its runs are causal prefixes, and have been replayed.
#[derive(Clone, Debug)]
pub(crate) enum Confluence {
    Confluent(Argument),
    Diffluent(Box<Diffluence>),
    /// The run has an output fact at one step of a node, and not at the next.
    Withdrawn(Box<Holding>),
    Open,
}

/// Why a program is confluent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    /// Any run can be repeated after any other.
    Monotone,
    /// Every state was visited.
    States,
    /// All fair runs give each node the same output.
    Consistent,
}

/// A run in which a node holds a fact.
#[derive(Clone, Debug)]
pub(crate) struct Holding {
    pub(crate) node: NodeId,
    pub(crate) fact: Fact,
    pub(crate) run: Trace,
}

#[derive(Clone, Debug)]
pub(crate) struct Diffluence {
    pub(crate) holding: Holding,
    /// After this run, the node can never hold the fact.
    pub(crate) stuck: Trace,
}

impl Confluence {
    pub(crate) fn verdict(&self) -> Verdict {
        match self {
            Self::Confluent(_) => Verdict::Yes,
            Self::Diffluent(_) => Verdict::No,
            Self::Withdrawn(_) => Verdict::NotApplicable,
            Self::Open => Verdict::Unknown,
        }
    }

    /// The fact that fails it, with the run that has that fact.
    pub(crate) fn holding(&self) -> Option<&Holding> {
        match self {
            Self::Diffluent(found) => Some(&found.holding),
            Self::Withdrawn(holding) => Some(holding),
            Self::Confluent(_) | Self::Open => None,
        }
    }

    /// That run, and then the one after which the fact cannot come.
    pub(crate) fn runs(&self) -> impl Iterator<Item = &Trace> {
        let stuck = if let Self::Diffluent(found) = self { Some(&found.stuck) } else { None };
        self.holding().map(|it| &it.run).into_iter().chain(stuck)
    }
}

/// The outputs under one semantics, in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outputs {
    /// False if there are more, or may be.
    pub(crate) complete: bool,
    /// More were found than `max_outputs` allows to list.
    pub(crate) truncated: bool,
    pub(crate) listed: Vec<Witnessed>,
}

/// An output, and a lasso that has it.
#[derive(Clone, Debug)]
pub(crate) struct Witnessed {
    pub(crate) output: Output,
    pub(crate) witness: Trace,
}

#[derive(Clone, Debug)]
pub(crate) struct PropertyVerdict {
    pub(crate) property: PropertyId,
    pub(crate) holds: Verdict,
    /// A window or lasso that satisfies the body. It is causal if a causal one was found.
    pub(crate) witness: Option<Trace>,
}

impl Report {
    /// The horizon that was given. With none, the one at which tolerance was judged if it has no
    /// proof, and otherwise at least that of the longest witness.
    pub fn horizon(&self) -> usize {
        self.horizon
    }

    /// Whether every causal run has the same output.
    pub fn consistent(&self) -> Verdict {
        self.consistent
    }

    /// Whether the program is consistent, and every SZ-model has its output too.
    pub fn tolerant(&self) -> Verdict {
        self.tolerant
    }

    /// Whether each output fact that some run gives a node can still be reached there after any other run. It is
    /// asked only if `#require` or [`Options::only`](crate::Options::only) names `confluent`, and is about every run.
    ///
    /// ```
    /// use dedalus_sm::{Options, Program, Verdict, check};
    ///
    /// let rules = "A() | x <- Id(x). B() | x <- Id(x). T() <- A(), B(). #persist T. #output T.";
    /// let report = check(&Program::parse(&format!("{rules} #require confluent."))?, &Options::default())?;
    /// assert_eq!((report.consistent(), report.confluent()), (Verdict::No, Verdict::Yes));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn confluent(&self) -> Verdict {
        self.confluence.as_ref().map_or(Verdict::Unknown, Confluence::verdict)
    }

    /// The outputs that were listed, each with a lasso that has it.
    ///
    /// ```
    /// use dedalus_sm::{Argument, Options, Program, Semantics, check};
    ///
    /// let program = Program::parse(r#"T(x + 1, "b") <- R(x). R(1). #node a."#)?;
    /// let mut options = Options::default();
    /// options.per_node = true;
    /// let report = check(&program, &options)?;
    /// assert!(report.lists_all_outputs(Semantics::Causal));
    ///
    /// let (output, witness) = report.outputs(Semantics::Causal).next().unwrap();
    /// let (node, fact) = output.facts_with_nodes().next().unwrap();
    /// assert_eq!((node, fact.relation()), (Some("a"), "T"));
    /// assert!(fact.arguments().eq([Argument::Int(2), Argument::Str("b")]));
    /// assert!(witness.to_json().contains("dedalus-trace/1"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn outputs(&self, semantics: Semantics) -> impl Iterator<Item = (&Output, &Trace)> {
        self.under(semantics).listed.iter().map(|found| (&found.output, &found.witness))
    }

    /// Whether [`Self::outputs`] has every output up to the horizon. A limit or
    /// [`Options::max_outputs`](crate::Options::max_outputs) may cut the list short.
    pub fn lists_all_outputs(&self, semantics: Semantics) -> bool {
        self.under(semantics).complete
    }

    fn under(&self, semantics: Semantics) -> &Outputs {
        match semantics {
            Semantics::Causal => &self.causal,
            Semantics::Sz => &self.sz,
        }
    }

    /// The limit that ended the work, if one did.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use dedalus_sm::{Options, Program, Stop, Verdict, check};
    ///
    /// let mut options = Options::default();
    /// options.limits.timeout = Some(Duration::ZERO);
    /// let report = check(&Program::parse("T(x) <- Id(x).")?, &options)?;
    /// assert_eq!((report.stopped(), report.outcome()), (Some(Stop::Timeout), Verdict::Unknown));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn stopped(&self) -> Option<Stop> {
        self.stopped
    }

    /// Each property's name and verdict, with a trace that satisfies its body if there is one.
    ///
    /// ```
    /// use dedalus_sm::{Options, Program, Verdict, check};
    ///
    /// let program = Program::parse(
    ///     r#"token() | y <- Start(), Node(y). #node a, b.
    ///        #never "two holders": token()@x, token()@y, x != y."#,
    /// )?;
    /// let report = check(&program, &Options::default())?;
    /// let (name, holds, witness) = report.properties().next().unwrap();
    /// assert_eq!((name, holds), ("two holders", Verdict::No));
    /// assert!(witness.is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn properties(&self) -> impl Iterator<Item = (&str, Verdict, Option<&Trace>)> {
        self.properties.iter().map(|judged| {
            let name = self.program.properties()[judged.property].name.as_str();
            (name, judged.holds, judged.witness.as_ref())
        })
    }

    /// The required verdicts as one: `No` if any fails, else `Unknown` if any is, else `Yes`. It is
    /// `Unknown` too if a limit came before a failure of arithmetic was ruled out.
    pub fn outcome(&self) -> Verdict {
        let verdicts = self.required().map(|subject| self.verdict(subject));
        let start = if self.is_sound { Verdict::Yes } else { Verdict::Unknown };
        verdicts.fold(start, |outcome, verdict| match (outcome, verdict) {
            (Verdict::No, _) | (_, Verdict::No | Verdict::NotApplicable) => Verdict::No,
            (Verdict::Unknown, _) | (_, Verdict::Unknown) => Verdict::Unknown,
            _ => Verdict::Yes,
        })
    }

    /// The questions that decide the outcome.
    pub(crate) fn required(&self) -> impl Iterator<Item = Subject> {
        Subject::all(&self.program)
            .chain([Subject::Confluent])
            .filter(|subject| self.questions.is_required(*subject))
    }

    pub(crate) fn verdict(&self, subject: Subject) -> Verdict {
        match subject {
            Subject::Consistent => self.consistent,
            Subject::Tolerant => self.tolerant,
            Subject::Confluent => self.confluent(),
            Subject::Property(id) => self.properties[id.index()].holds,
        }
    }

    /// Whether the verdict is known to be the same at every larger horizon.
    pub(crate) fn is_unbounded(&self, subject: Subject) -> bool {
        self.verdict(subject) != Verdict::Unknown && !self.bounded.contains(&subject)
    }

    /// Makes unknown each verdict that a larger horizon could change.
    pub(super) fn withhold(&mut self) {
        for subject in std::mem::take(&mut self.bounded) {
            match subject {
                Subject::Consistent => self.consistent = Verdict::Unknown,
                Subject::Confluent => self.confluence = Some(Confluence::Open),
                Subject::Tolerant => {
                    (self.tolerant, self.counterexample) = (Verdict::Unknown, None)
                }
                Subject::Property(id) => self.properties[id.index()].holds = Verdict::Unknown,
            }
        }
    }

    pub(super) fn longest_witness(&self) -> usize {
        let outputs = [&self.causal.listed[..], &self.sz.listed]
            .into_iter()
            .chain(self.counterexample.as_ref().map(|it| &it[..]));
        let lassos = outputs.flatten().map(|found| &found.witness);
        lassos
            .chain(self.properties.iter().flat_map(|it| &it.witness))
            .chain(self.confluence.iter().flat_map(Confluence::runs))
            .map(Trace::horizon)
            .max()
            .unwrap_or(0)
    }

    pub(super) fn has_required_counterexample(&self) -> bool {
        self.required().any(|subject| self.is_refuted(subject))
    }

    /// Whether a witness shows that the verdict fails, which no larger horizon undoes.
    pub(crate) fn is_refuted(&self, subject: Subject) -> bool {
        match subject {
            Subject::Consistent => self.consistent == Verdict::No,
            Subject::Tolerant => self.counterexample.is_some(),
            Subject::Confluent => self.confluent() == Verdict::No,
            Subject::Property(id) => {
                self.properties[id.index()].witness.is_some()
                    && self.program.properties()[id].claim == Claim::Never
            }
        }
    }
}
