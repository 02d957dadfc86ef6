//! Gets through a long causal log a few steps at a time.
//!
//! The solver fills in the next steps of each node, and the first half of them is kept for good. A
//! guess may turn out wrong, so this can lead to a witness, but never to a rejection.

use itertools::Itertools;

use super::reconstruction::Reconstruction;
use super::soft_constraints;
use super::solving::{CONFLICTS, Rest, SHORT};
use crate::data::{NodeId, PerNode};
use crate::encode::observed::{Form, Inputs, StepAtoms};
use crate::query::Error;
use crate::solver::Answer;

/// How many steps of each node the solver sees at once. More make better guesses, and slower ones.
const LOOKAHEAD: usize = 16;

/// Goes on until the rest of the log is short, or nothing more can be served.
pub(super) fn advance(mut run: Reconstruction<'_>) -> Result<Reconstruction<'_>, Error> {
    while run.unserved() > SHORT {
        let receipts = guess(&run)?;
        if !(keep(&mut run, &receipts, 2)? || keep(&mut run, &receipts, 1)?) {
            break;
        }
        run.follow()?;
    }
    Ok(run)
}

/// The receipts of as many next steps of the log as can be taken, with no more steps past its end and
/// no more receipts than those need.
fn guess(run: &Reconstruction<'_>) -> Result<PerNode<Vec<Inputs>>, Error> {
    let rest = Rest::new(run);
    let end = |node: NodeId| run.problem.most_steps(node).min(rest.start(node) + LOOKAHEAD);
    let (encoding, mut solver) = rest.encode(&rest.excerpt(Form::Tentative, end), "guessing")?;
    let Answer::Model(model) = solver.solve(&[], Some(CONFLICTS))? else {
        return Ok(run.nodes().map(|_| Vec::new()).collect());
    };
    let is_logged = |step: &&StepAtoms| step.at.time < run.problem.log.length(step.at.node);
    let lasts = encoding.steps.iter().filter_map(|steps| steps.iter().rfind(is_logged));
    let in_turn =
        (0..LOOKAHEAD).flat_map(|at| encoding.steps.iter().filter_map(move |all| all.get(at)));
    let unreceived =
        in_turn.clone().flat_map(|step| &step.receipts).map(|receipt| !receipt.received);
    let (logged, further): (Vec<_>, Vec<_>) = in_turn.partition(is_logged);
    let done = lasts.chain(logged).map(|step| step.done);
    let soft = done.chain(further.iter().map(|step| !step.done)).chain(unreceived);
    let model = soft_constraints::satisfy(&mut solver, Vec::new(), model, soft)?;
    let taken = |node: NodeId| {
        let done = encoding.steps[node].iter().filter(|step| model[step.done]).count();
        encoding.inputs(node, |lit| model[lit]).into_iter().take(done).collect_vec()
    };
    Ok(run.nodes().map(taken).collect())
}

/// Takes one in `share` of the guessed steps, keeps those that can be served, and says whether any is.
fn keep(
    run: &mut Reconstruction<'_>,
    receipts: &PerNode<Vec<Inputs>>,
    share: usize,
) -> Result<bool, Error> {
    let before = run.nodes().map(|node| (run.delivery.next(node), run.end(node))).collect_vec();
    for (&(next, _), receipts) in before.iter().zip(receipts) {
        run.fill(next.node, next.time.index(), receipts[..receipts.len() / share].to_vec())?;
    }
    run.serve();
    before.iter().for_each(|&(_, end)| run.rewind(end.max(run.delivery.next(end.node))));
    Ok(before.iter().any(|&(next, _)| run.delivery.has_served(next)))
}
