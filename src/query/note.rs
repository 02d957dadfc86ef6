//! What a report says beside its verdicts.

use crate::cancel::Stop;
use crate::data::{Fact, NodeId, Relation};
pub(crate) use crate::engine::Extent;
use crate::model::trace::Semantics;
use crate::program::RuleId;
use crate::syntax::Span;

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
    /// Under SZ, the property with this name is unknown: only a loose window or lasso satisfies its body.
    MayBorrow(String),
    /// Values grow without end, so there is no proof. The required verdicts are settled at the
    /// horizon that is `cleared`, if one is known.
    Unfinished { cleared: Option<usize> },
    /// How far some questions got that are still unknown. `cleared` is a horizon, or 0.
    Open { questions: Vec<String>, cleared: usize, extents: Vec<Extent> },
    /// The verdict on a question is yes, but is known to be no at this larger horizon.
    FailsBeyond { question: String, horizon: usize },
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
    /// The same, at any horizon.
    Unused(Vec<RuleId>),
    /// These rules read relations that have no fact on this input, at any horizon.
    Starved(Vec<RuleId>),
    /// In some prefix the last step changes the node's memory in these relations, though its last
    /// `quiet` steps receive nothing.
    Restless { node: NodeId, relations: Vec<Relation>, quiet: usize },
    /// Two outputs differ in this fact, which is not persisted: it is ultimate where the node
    /// receives something at every step of its loop.
    Transient { fact: Fact, node: NodeId },
    /// A loop sends on this `#fifo` relation, which loses nothing. A run in which its queue grows for ever has
    /// no lasso, and some verdict is known only of lassos.
    GrowingQueue(Relation),
    /// A `#never` that is read at a cut holds, and no cut has a step that follows a notice.
    NoCutAfterNotice,
    /// Molly's `pre` is empty in every lasso, so none could fail.
    Vacuous,
    /// `--fail-fast` ended the work at the first required failure.
    FailedFast,
}
