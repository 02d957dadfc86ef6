//! What `check` finds.

use crate::cancel::Stop;
use crate::data::{Fact, NodeId, Relation};
use crate::engine::Stats;
use crate::model::Network;
use crate::model::trace::{Output, Semantics, Trace};
use crate::program::{Program, PropertyId, Requirement, RuleId};
use crate::syntax::Span;

/// The answer to one question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It holds for this input: up to the horizon, or outright if it has a witness.
    Yes,
    /// It does not hold.
    No,
    /// The horizon or a limit was reached first. This is never a pass.
    Unknown,
    /// The question has a premise that fails, as tolerance has for an inconsistent program.
    NotApplicable,
}

/// The outputs and verdicts of one program at one horizon. Every witness in it has been replayed.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) program: Program,
    pub(crate) horizon: usize,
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
    /// The verdicts that decide the outcome. Sorted.
    pub(crate) required: Vec<Requirement>,
    /// The verdicts that have no witness, and no proof for every horizon.
    pub(crate) bounded: Vec<Subject>,
    pub(crate) notes: Vec<Note>,
    /// The limit that ended the work, if one did. When deepening, it ended the next horizon.
    pub(crate) stopped: Option<Stop>,
    pub(crate) stats: Stats,
}

/// What one verdict is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Consistent,
    Tolerant,
    Property(PropertyId),
}

impl Subject {
    pub(super) fn requirement(self) -> Requirement {
        match self {
            Self::Consistent => Requirement::Consistent,
            Self::Tolerant => Requirement::Tolerant,
            Self::Property(_) => Requirement::Properties,
        }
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
    /// A causal window or lasso that satisfies the body.
    pub(crate) witness: Option<Trace>,
}

/// Why a verdict is unknown, or what a reader must know beside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    /// No causal run closes into a loop within the horizon. Memory in the relations named still
    /// changes in a run well past it; if there are none, the horizon is too small, and `closes_at`
    /// is a larger one that is enough, if one was seen.
    NoLasso { growing: Vec<Relation>, closes_at: Option<usize> },
    /// In some window the rule derives an integer past `max_int`.
    PastMaxInt { semantics: Semantics, rule: Span, max_int: u32 },
    /// Arithmetic fails in an SZ window, though in no causal one.
    SzArithmetic { at: Span, cause: String },
    /// Tolerant is unknown: a loose lasso has another output, and needs these message relations to
    /// arrive more often than it sends them. It may stand for an SZ-model that has no lasso.
    NotFree(Vec<Relation>),
    /// Tolerant is unknown: the rules that the output needs have an SZ lasso with another output,
    /// but with the other rules it closes into no loop within the horizon.
    StrayCounter,
    /// Tolerant is unknown: this failure of arithmetic, or value past the bound, is in a loose window.
    Borrowing(Box<Note>),
    /// Deepening ended while more steps could still change a verdict. These relations showed it,
    /// if any did.
    Unfinished(Vec<Relation>),
    /// Tolerant is no and the program is positive, so by Theorem 6.1 it is inconsistent at a
    /// larger horizon.
    InconsistentBeyond,
    /// Deepening finished this horizon, and the limit ended the next.
    Deepest(Stop),
    /// In some lasso one live node ends with this output fact, and another does not. The `exempt`
    /// nodes are not meant to hold its relation.
    NodesDiffer { fact: Fact, has: NodeId, lacks: NodeId, exempt: Vec<NodeId> },
    /// The one output is empty, though this fact of an output relation holds for a time.
    EmptyOutput(Fact),
    /// These rules fire in no causal prefix.
    Dormant(Vec<RuleId>),
    /// The same, where deepening has found no sign that more steps would matter.
    Unused(Vec<RuleId>),
    /// These rules read relations that have no fact on this input, at any horizon.
    Starved(Vec<RuleId>),
    /// In some prefix the last step changes the node's memory in these relations, though its last
    /// `quiet` steps receive nothing.
    Restless { node: NodeId, relations: Vec<Relation>, quiet: usize },
    /// Two outputs differ in this fact, which is not persisted: it is ultimate where the node
    /// receives something at every step of its loop.
    Transient { fact: Fact, node: NodeId },
    /// Molly's `pre` is empty in every lasso, so none could fail.
    Vacuous,
}

impl Report {
    /// The most steps that a node took.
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

    /// The limit that ended the work, if one did. When deepening, it ended the next horizon.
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

    /// The required verdicts as one: `No` if any fails, else `Unknown` if any is, else `Yes`.
    pub fn outcome(&self) -> Verdict {
        let verdicts = self.required.iter().flat_map(|requirement| match requirement {
            Requirement::Consistent => vec![self.consistent],
            Requirement::Tolerant => vec![self.tolerant],
            Requirement::Properties => self.properties.iter().map(|judged| judged.holds).collect(),
        });
        verdicts.fold(Verdict::Yes, |outcome, verdict| match (outcome, verdict) {
            (Verdict::No, _) | (_, Verdict::No | Verdict::NotApplicable) => Verdict::No,
            (Verdict::Unknown, _) | (_, Verdict::Unknown) => Verdict::Unknown,
            _ => Verdict::Yes,
        })
    }
}
