//! An incremental SAT solver on the gates of an [`Aig`]. It is given each gate when first asked of it.

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};

use super::{Aig, Bit};
use crate::cancel::{CancelToken, Stop};

/// The solver asks this between its decisions whether to stop.
struct Interrupt {
    cancel: CancelToken,
    conflicts: usize,
    /// The count of conflicts at which it stops the token.
    last: usize,
}

impl Callbacks for Interrupt {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.conflicts += usize::from(matches!(kind, ClauseKind::Learnt));
        if self.conflicts >= self.last {
            self.cancel.cancel(Stop::Cancelled);
        }
    }

    fn stop(&self) -> bool {
        self.cancel.stopped().is_some()
    }
}

pub(crate) struct Sat {
    solver: Solver<Interrupt>,
    /// For each node that the solver has been given.
    literals: Vec<Option<Lit>>,
    conflict_limit: usize,
}

impl Sat {
    pub(crate) fn new(cancel: &CancelToken) -> Self {
        Self::with_conflict_limit(cancel, usize::MAX)
    }

    /// A call that meets `conflict_limit` conflicts stops the token.
    pub(crate) fn with_conflict_limit(cancel: &CancelToken, conflict_limit: usize) -> Self {
        let interrupt = Interrupt { cancel: cancel.clone(), conflicts: 0, last: usize::MAX };
        let mut solver = Solver::new(SolverOpts::default(), interrupt);
        let truth = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![truth]);
        Self { solver, literals: vec![Some(truth)], conflict_limit }
    }

    /// From now on, one of `bits` must hold.
    pub(crate) fn require(&mut self, aig: &Aig, bits: impl IntoIterator<Item = Bit>) {
        let mut clause = bits.into_iter().map(|bit| self.load(aig, bit)).collect();
        self.solver.add_clause_reuse(&mut clause);
    }

    /// Whether all that is `assumed` can hold together.
    pub(crate) fn solve(&mut self, aig: &Aig, assumed: &[Bit]) -> Result<bool, Stop> {
        let assumed: Vec<_> = assumed.iter().map(|bit| self.load(aig, *bit)).collect();
        self.solver.cb_mut().last = self.conflicts().saturating_add(self.conflict_limit);
        let answer = self.solver.solve_limited(&assumed);
        self.solver.cb().cancel.check()?;
        assert!(answer != lbool::UNDEF, "only the token stops a search that has no limit");
        Ok(answer == lbool::TRUE)
    }

    /// After a yes: the value of `bit` in the model. A node that it was never given is false.
    pub(crate) fn holds(&self, bit: Bit) -> bool {
        let value = |literal| self.solver.value_lit(literal) == lbool::TRUE;
        self.literal(bit).map_or(bit.is_negated(), value)
    }

    /// After a no: whether the refutation used the assumption `bit`.
    pub(crate) fn needed(&self, bit: Bit) -> bool {
        self.literal(bit).is_some_and(|literal| self.solver.unsat_core_contains_lit(!literal))
    }

    pub(crate) fn propagations(&self) -> usize {
        self.solver.num_propagations() as usize
    }

    pub(crate) fn conflicts(&self) -> usize {
        self.solver.cb().conflicts
    }

    /// The nodes that it has been given.
    pub(crate) fn size(&self) -> usize {
        self.solver.num_vars() as usize
    }

    fn literal(&self, bit: Bit) -> Option<Lit> {
        Some((*self.literals.get(bit.node())?)? ^ bit.is_negated())
    }

    fn load(&mut self, aig: &Aig, bit: Bit) -> Lit {
        self.literals.resize(aig.len().max(self.literals.len()), None);
        let mut open = Vec::new();
        loop {
            if let Some(literal) = self.literal(bit) {
                return literal;
            }
            let node = open.pop().unwrap_or(bit.node());
            let operands = aig.operands(node);
            if let Some(missing) = operands.iter().flatten().find(|it| self.literal(**it).is_none())
            {
                open.extend([node, missing.node()]);
                continue;
            }
            let gate = Lit::new(self.solver.new_var_default(), true);
            self.literals[node] = Some(gate);
            if let Some([Some(left), Some(right)]) =
                operands.map(|all| all.map(|it| self.literal(it)))
            {
                for mut clause in [vec![!gate, left], vec![!gate, right], vec![gate, !left, !right]]
                {
                    self.solver.add_clause_reuse(&mut clause);
                }
            }
        }
    }
}
