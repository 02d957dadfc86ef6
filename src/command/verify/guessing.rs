//! Gets through a long causal log a few steps at a time.
//!
//! The solver fills in the next steps of each node, and the first half of them is kept for good. A
//! guess may turn out wrong, so this can lead to a witness, but never to a rejection.

use itertools::Itertools;

use super::inquiry::Inquiry;
use super::reconstruction::Reconstruction;
use super::solving::{PATIENCE, Rest, SHORT};
use super::wishes;
use crate::data::{Fact, NodeId, PerNode};
use crate::encode::observed::{Form, StepAtoms};
use crate::query::Error;
use crate::solver::Answer;

/// How many steps of each node the solver sees at once.
const SIGHT: usize = 16;

/// Goes on until the rest of the log is short, or nothing more can be served.
pub(super) fn advance(inquiry: Inquiry<'_>, run: &mut Reconstruction<'_>) -> Result<(), Error> {
    while run.unserved() > SHORT {
        let receipts = guess(inquiry, run)?;
        if !(keep(run, &receipts, 2) || keep(run, &receipts, 1)) {
            break;
        }
        run.follow(inquiry.cancel)?;
    }
    Ok(())
}

/// The receipts of as many next steps of the log as can be taken, with no more steps past its end and
/// no more receipts than those need.
fn guess(inquiry: Inquiry<'_>, run: &Reconstruction<'_>) -> Result<PerNode<Vec<Vec<Fact>>>, Error> {
    let rest = Rest::new(inquiry, run);
    let end = |node: NodeId| inquiry.most_steps(node).min(rest.start(node) + SIGHT);
    let (encoding, mut solver) = rest.encode(&rest.excerpt(Form::Tentative, end), "guessing")?;
    let Answer::Model(model) = solver.solve(&[], Some(PATIENCE))? else {
        return Ok(run.nodes().map(|_| Vec::new()).collect());
    };
    let is_logged = |step: &&StepAtoms| step.at.time < inquiry.log.length(step.at.node);
    let lasts = encoding.steps.iter().filter_map(|steps| steps.iter().rfind(is_logged));
    let in_turn =
        (0..SIGHT).flat_map(|at| encoding.steps.iter().filter_map(move |all| all.get(at)));
    let thrift = in_turn.clone().flat_map(|step| &step.receipts).map(|receipt| !receipt.received);
    let (logged, further): (Vec<_>, Vec<_>) = in_turn.partition(is_logged);
    let done = lasts.chain(logged).map(|step| step.done);
    let wishes = done.chain(further.iter().map(|step| !step.done)).chain(thrift);
    let model = wishes::grant(&mut solver, Vec::new(), model, wishes)?;
    let taken = |node: NodeId| {
        let done = encoding.steps[node].iter().filter(|step| model[step.done]).count();
        encoding.receipts(node, |lit| model[lit]).into_iter().take(done).collect_vec()
    };
    Ok(run.nodes().map(taken).collect())
}

/// Takes one in `share` of the guessed steps, keeps those that can be served, and says whether any is.
fn keep(run: &mut Reconstruction<'_>, receipts: &PerNode<Vec<Vec<Fact>>>, share: usize) -> bool {
    let before = run.nodes().map(|node| (run.post.next(node), run.end(node))).collect_vec();
    for (&(next, _), receipts) in before.iter().zip(receipts) {
        run.fill(next.node, next.time.index(), receipts[..receipts.len() / share].to_vec());
    }
    run.serve();
    before.iter().for_each(|&(_, end)| run.rewind(end.max(run.post.next(end.node))));
    before.iter().any(|&(next, _)| run.post.has_served(next))
}
