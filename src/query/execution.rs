//! A causal run that the caller makes by hand, move by move.

use std::fmt;

use self_cell::self_cell;

use super::{Error, Options};
use crate::cancel::{CancelToken, Limits, Stop};
use crate::data::{Fact, NodeId, Tuple, Value};
use crate::limits::HORIZON;
use crate::model::interpreter::{EvalErrorKind, Interpreter};
use crate::model::trace::{Sent, Trace};
use crate::model::{Executor, StepInput, Stepper};
use crate::pool;
use crate::program::{Program, Rule};
use crate::syntax::{listed, printable};

/// A run in which the caller plays the network and the scheduler.
///
/// A move that the program or the options do not allow is an [`Error::Option`], and changes nothing.
///
/// ```
/// use dedalus_sm::{Execution, Options, Program};
///
/// let program = Program::parse("ping(x) | y <- Start(), Id(x), Node(y), x != y. #node a, b.")?;
/// let mut run = Execution::new(&program, &Options::default());
/// run.step("a", &[])?;
/// let ping = run.in_flight().remove(0);
/// run.deliver(&ping)?;
/// assert_eq!(run.step("b", &[])?, [ping.fact]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Execution {
    run: Run,
    limits: Limits,
}

type Moves<'a> = Executor<'a, Interpreter>;

self_cell!(
    struct Run {
        owner: (Interpreter, CancelToken),
        #[not_covariant]
        dependent: Moves,
    }
);

/// A message that may arrive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// The addressee.
    pub to: String,
    /// What it says.
    pub fact: Fact,
    /// The node and the step that sent it. None for what the network adds: the repeat of a
    /// `#duplicating` message, the replay of a `#logged` one, and the notice of a `#detector`.
    pub from: Option<(String, usize)>,
}

impl Execution {
    /// A run in which no node has taken a step. Of the `options`, the faults and `max_int` bound the
    /// whole run, and the limits bound each step.
    pub fn new(program: &Program, options: &Options) -> Self {
        let max_int = Options { horizon: HORIZON.max, ..options.clone() }.max_int(program);
        let owner = (Interpreter::new(program, max_int), CancelToken::default());
        let run =
            Run::new(owner, |(stepper, token)| Executor::new(stepper, options.faults(), token));
        Self { run, limits: options.limits.clone() }
    }

    /// The run so far.
    pub fn trace(&self) -> &Trace {
        self.run.with_dependent(|_, moves| moves.trace())
    }

    /// The messages that have been neither delivered nor lost, by addressee.
    pub fn in_flight(&self) -> Vec<Message> {
        let nodes = self.program().nodes().indices();
        nodes.flat_map(|node| self.bound_for(node)).map(|(message, _)| message).collect()
    }

    /// Has the message arrive at the next step of its addressee.
    pub fn deliver(&mut self, message: &Message) -> Result<(), Error> {
        let (to, copy) = self.find(message)?;
        if self.must_choose_event(to, &message.fact)? {
            return Err(refusal(
                "under `#serial`, a step that must choose an event receives nothing",
            ));
        }
        let delivered = self.run.with_dependent_mut(|_, moves| match copy {
            Some(_) => moves.deliver(to, &message.fact, copy),
            None => moves.deliver_unsent(to, &message.fact),
        });
        delivered.or_else(|_| {
            self.living(&message.to)?;
            let is_held_up = |copy| self.run.with_dependent(|_, it| it.ahead_of(copy).count() > 0);
            Err(refusal(match copy.is_some_and(is_held_up) {
                true => "under `#fifo`, the messages before this one must arrive first",
                false => "under `#serial`, a step receives at most one message",
            }))
        })
    }

    /// Loses the message.
    pub fn lose(&mut self, message: &Message) -> Result<(), Error> {
        let copy =
            self.find(message)?.1.ok_or(refusal("only a message that was sent can be lost"))?;
        self.run.with_dependent_mut(|_, moves| moves.lose(&message.fact, copy)).or(Err(refusal(
            "unless it is `#lossy`, a message is lost only between two nodes, and up to `lose` times",
        )))
    }

    /// Stops a node for good.
    pub fn crash(&mut self, node: &str) -> Result<(), Error> {
        let node = self.living(node)?;
        self.run.with_dependent_mut(|_, moves| moves.crash(node)).or(Err(refusal(
            "up to `crash` nodes may crash, but never all, and none that is `#reliable`",
        )))
    }

    /// Restarts a node before its next step, with only its durable memory.
    pub fn restart(&mut self, node: &str) -> Result<(), Error> {
        let node = self.living(node)?;
        self.run.with_dependent_mut(|_, moves| moves.restart(node)).or(Err(refusal(
            "a node that is not `#reliable` may restart between two steps, up to `restart` times in all",
        )))
    }

    /// The facts among which the node's next step may choose, if it chooses those in `chosen`. They
    /// come from optional rules and from `choose`.
    pub fn offers(&self, node: &str, chosen: &[Fact]) -> Result<Vec<Fact>, Error> {
        let (node, mut offers) = (self.living(node)?, Vec::new());
        let mut pick = |rule: &Rule, group: &[Tuple]| {
            let facts = group.iter().map(|row| Fact::new(rule.head.relation, row.iter().copied()));
            offers.extend(facts.clone());
            facts.into_iter().position(|fact| chosen.contains(&fact))
        };
        self.run.with_dependent(|(interpreter, _), moves| {
            let (at, memory) = ((node, moves.time(node)), moves.memory(node));
            pool::supervise(&self.limits, |cancel| {
                interpreter.choose(at, memory, moves.input(node), &mut pick, cancel)
            })
        })?;
        Ok(offers)
    }

    /// Takes the node's next step, with all that has been delivered to it and with the `chosen` among
    /// its [offers](Self::offers). Where `choose` must take one and none is chosen, it takes the least.
    ///
    /// The result is what holds at the step, of the relations that head a rule.
    pub fn step(&mut self, node: &str, chosen: &[Fact]) -> Result<Vec<Fact>, Error> {
        let (node, limits) = (self.living(node)?, &self.limits);
        self.run.with_dependent_mut(|(interpreter, _), moves| {
            let (program, StepInput { received, chosen: restart }) =
                (interpreter.program(), moves.input(node));
            let mut all = [restart, chosen].concat();
            all.sort_unstable();
            let (time, memory) = (moves.time(node), moves.memory(node));
            let next = pool::supervise(limits, |cancel| {
                interpreter.try_step(
                    node,
                    time,
                    memory,
                    StepInput { received, chosen: &all },
                    cancel,
                )
            })?;
            if let Some(error) = next.eval_errors.first() {
                return Err(match error.kind {
                    EvalErrorKind::PastMaxInt => refusal(format!(
                        "the rule at {} makes a value past `max_int`; give a larger one",
                        program.cite(error.span)
                    )),
                    _ => Error::arithmetic(program, error),
                });
            }
            let is_taken = |fact: &&Fact| {
                program.is_chosen(fact.relation)
                    && !fact.relation.is_hidden()
                    && next.facts.contains(fact)
            };
            if let Some(fact) = chosen.iter().find(|fact| !is_taken(fact)) {
                return Err(refusal(format!(
                    "this step does not offer {fact} beside its other choices"
                )));
            }
            if program.is_serial() && program.events(received, &next.facts) > 1 {
                return Err(refusal("under `#serial`, a step has at most one message or event"));
            }
            moves.choose(node, all);
            let at = moves.commit(node, next).at;
            Ok(moves.trace()[at].shown().cloned().collect())
        })
    }

    /// Whether the node's next step would have an event of its own if it received `fact`.
    fn must_choose_event(&self, node: NodeId, fact: &Fact) -> Result<bool, Stop> {
        self.run.with_dependent(|_, moves| {
            pool::supervise(&self.limits, |cancel| moves.must_choose_event(node, fact, cancel))
        })
    }

    fn program(&self) -> &Program {
        self.run.borrow_owner().0.program()
    }

    fn node(&self, name: &str) -> Result<NodeId, Error> {
        self.program().node_id(Value::from(name)).ok_or_else(|| {
            let known = listed(self.program().nodes().iter().map(|node| node.value()), "and");
            refusal(format!("there is no node `{}`, only {known}", printable(name)))
        })
    }

    fn living(&self, name: &str) -> Result<NodeId, Error> {
        let node = self.node(name)?;
        match self.run.with_dependent(|_, moves| moves.has_crashed(node)) {
            true => Err(refusal(format!("{} has crashed", Value::from(name)))),
            false => Ok(node),
        }
    }

    /// The messages that may arrive at a node, each with its copy if it was sent.
    fn bound_for(&self, to: NodeId) -> Vec<(Message, Option<Sent>)> {
        let name = |node: NodeId| self.program().nodes()[node].name.to_string();
        self.run.with_dependent(|_, moves| {
            let sent = moves.in_flight().to(to).iter();
            let sent =
                sent.flat_map(|(fact, copies)| copies.iter().map(move |it| (fact, Some(*it))));
            let added =
                moves.unsent(to).iter().chain(moves.repeatable(to)).map(|fact| (fact, None));
            let messages = sent.chain(added).map(|(fact, copy)| {
                let from = copy.map(|copy| (name(copy.from.node), copy.from.time.index()));
                (Message { to: name(to), fact: fact.clone(), from }, copy)
            });
            messages.collect()
        })
    }

    fn find(&self, message: &Message) -> Result<(NodeId, Option<Sent>), Error> {
        let to = self.node(&message.to)?;
        let found = self.bound_for(to).into_iter().find(|(other, _)| other == message);
        found.map(|(_, copy)| (to, copy)).ok_or(refusal("that message is not in flight"))
    }
}

impl fmt::Debug for Execution {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Execution").field("trace", self.trace()).finish_non_exhaustive()
    }
}

fn refusal(cause: impl Into<String>) -> Error {
    Error::Option(cause.into())
}
