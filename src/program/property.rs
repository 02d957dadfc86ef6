//! Checked properties.

use std::sync::Arc;

use super::{Atom, Body, Program, Rule, Term};
use crate::data::Relation;
use crate::syntax::Span;
use crate::syntax::ast::{Claim, Mode};

index_vec::define_index_type! {
    /// A property's position in the program.
    pub(crate) struct PropertyId = u32;
}

/// A query over the *view* of a window: the pairs (node, fact) that its [`Mode`] selects.
///
/// Every atom of the body has its location as an extra first argument, never `_`; the atoms that
/// were written without `@` share one fresh variable there. Each location also stands in some
/// positive atom (`Id(x)@x` is added if need be), so it names a node whose facts are in the view.
#[derive(Clone, Debug)]
pub(crate) struct Property {
    /// The name that was given, or else the property's own text. Unique in a program.
    pub(crate) name: String,
    pub(crate) claim: Claim,
    pub(crate) mode: Mode,
    pub(crate) body: Body,
    /// Molly's `pre` and `post`, which stand in for the body. That is then empty.
    pub(crate) assertion: Option<Arc<Assertion>>,
    /// The property in words, such as "at no step does one node hold vote(c) and vote(d), with c != d".
    pub(crate) reading: String,
    pub(crate) span: Span,
}

/// Molly's claim that in no lasso a tuple is in `pre` and not in `post`.
#[derive(Debug)]
pub(crate) struct Assertion {
    /// The protocol, with all that the judge reads as its output. It has the protocol's runs, and
    /// adds only facts of auxiliary relations.
    pub(crate) observed: Program,
    /// One step of one node, in which column 0 is data. It is given `crash` and the ultimate facts
    /// of `observed`, each with its node.
    pub(crate) judge: Program,
    /// The derived relations that the judge reads at a fixed time, and is given too.
    pub(crate) snapshots: Vec<Frozen>,
}

/// A derived relation that some rule reads at a fixed time. `copy` must be given, at all times,
/// what `original` holds at `time`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frozen {
    pub(crate) original: Relation,
    /// At least 1.
    pub(crate) time: usize,
    pub(crate) copy: Relation,
}

impl Property {
    /// One that the program's text does not have.
    pub(super) fn unnamed(claim: Claim, mode: Mode, body: Body, span: Span) -> Self {
        let (name, reading, assertion) = Default::default();
        Self { name, claim, mode, body, assertion, reading, span }
    }

    /// `#sometimes` of the rule's body, which holds exactly if the rule can fire.
    pub(crate) fn firing(rule: &Rule) -> Self {
        let (mut body, span) = (rule.body.clone(), rule.span);
        let here = Term::Var(body.variables.push("this node".into()));
        body.positive.push(Atom { relation: Relation::id(), args: vec![here], span });
        for atom in body.positive.iter_mut().chain(&mut body.negative) {
            atom.args.insert(0, here);
        }
        Self::unnamed(Claim::Sometimes, Mode::Now, body, span)
    }
}

impl Mode {
    /// Whether the property is judged on lassos, and not on prefixes.
    pub(crate) fn on_lassos(self) -> bool {
        matches!(self, Self::Finally | Self::Recurring)
    }
}
