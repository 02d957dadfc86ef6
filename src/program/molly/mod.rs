//! Molly's dialect, in which column 0 of every relation is a location and time starts at 1.
//!
//! Its statements are translated to native ones, with their spans, so the one checker and the one
//! interpreter serve both. [`lockstep`] keeps Molly's synchronous model, and [`located`] gives the
//! program an asynchronous network. Both first refuse its [`slips`], and rewrite the [`aggregates`]
//! and [`negation`]s to which Molly gives another meaning than the native language does.

mod aggregates;
mod assertion;
mod build;
mod clauses;
mod escapes;
mod located;
mod lockstep;
mod negation;
mod slips;

pub(crate) use clauses::Clauses;
pub(crate) use escapes::unescaped;
pub(crate) use lockstep::Lockstep;

use super::Frozen;
use crate::data::Relation;
use crate::syntax::Findings;
use crate::syntax::ast::Atom;

// The relations that a translation adds have names that no program can spell.
const NODE: &str = "<node>";
const TIME: &str = "<time>";
const CUT: &str = "<cut>";

const PRE: &str = "pre";
const POST: &str = "post";
const CRASH: &str = "crash";
const CLOCK: &str = "clock";

impl Clauses<'_> {
    /// Refuses slips, and leaves rules that mean in the native language what these do in Molly.
    fn lower(&mut self, errors: &mut Findings) -> Option<()> {
        self.check_relations(errors);
        self.check_locations(errors);
        self.check_values(errors);
        errors.is_empty().then_some(())?;
        self.lower_aggregates(errors);
        self.lower_negations();
        errors.is_empty().then_some(())
    }
}

impl Frozen {
    fn new(read: &Atom, time: i64) -> Self {
        let (original, copy) = (&read.relation.text, &build::frozen(read, time));
        Self { original: Relation::new(original), time: time as usize, copy: Relation::new(copy) }
    }
}

impl Relation {
    pub(crate) fn pre() -> Self {
        Self::new(PRE)
    }

    pub(crate) fn post() -> Self {
        Self::new(POST)
    }

    /// `crash(Observer, Node, Time)`.
    pub(crate) fn crash() -> Self {
        Self::new(CRASH)
    }

    /// `clock(From, To, SendTime)`.
    pub(crate) fn clock() -> Self {
        Self::new(CLOCK)
    }

    /// `<cut>(From, To)`: nothing that is sent on this link now arrives.
    pub(crate) fn cut() -> Self {
        Self::new(CUT)
    }

    /// Whether a translation has added the relation.
    pub(crate) fn is_auxiliary(self) -> bool {
        self.name().contains(['<', '@'])
    }
}
