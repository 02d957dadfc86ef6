//! Checked rules and programs as text that reads back as the same.

use std::fmt;

use itertools::Itertools;

use super::{
    Atom, Body, ColumnType, Comparator, Expr, Function, Given, HeadTerm, Node, Operator, Program,
    Rule, RuleKind, RuleOrigin, Term, Var, is_guard,
};
use crate::data::{Ordered, Relation};
use crate::syntax::is_name;

impl Program {
    /// One text that needs no other file or flag, and reads as this program without its properties.
    pub(crate) fn standalone(&self) -> String {
        let inputs = self.relations().iter().filter(|(relation, _)| self.is_input(**relation));
        let inputs = inputs.map(|(&relation, signature)| match self.column_types(relation) {
            Some(types) => ColumnType::declaration(relation, types),
            None => format!("#input {relation}/{}.", signature.arity),
        });
        let outputs = format!("#output {}.", self.output_relations().format(", "));
        let outputs = self.declares_outputs().then_some(outputs);
        let rules = self.rules().iter().filter(|rule| rule.origin != RuleOrigin::Auxiliary);
        let lines =
            inputs.chain(outputs).chain(self.directives()).chain(rules.map(Rule::to_string));
        // A block of rules names nodes, so it comes after the setting, which gives their order.
        let (blocks, lines): (Vec<_>, Vec<_>) =
            lines.map(|line| line + "\n").partition(|line| line.starts_with("#node"));
        lines.concat() + "\n" + &self.setting() + &blocks.concat()
    }

    /// The same, with the properties as they were written, and `#require`.
    pub(crate) fn with_written_properties(&self) -> String {
        let properties = self.properties().iter().filter(|it| self.quote(it.span).starts_with('#'));
        let required = self
            .required()
            .map(|all| format!("#require {}.", all.iter().map(|it| it.word()).format(", ")));
        self.standalone()
            + &properties
                .map(|it| self.quote(it.span))
                .chain(required)
                .map(|line| line + "\n")
                .join("")
    }

    /// The directives on choices, messages and restarts.
    fn directives(&self) -> Vec<String> {
        let list = |word: &str, names: Vec<String>| {
            (!names.is_empty()).then(|| format!("#{word} {}.", names.join(", ")))
        };
        let marked =
            |word, wanted| list(word, self.marked(wanted).map(|it| it.to_string()).collect());
        let queued =
            self.marked(|it| it.queue.is_some()).into_group_map_by(|it| self.marks(*it).queue);
        let queues = queued
            .into_values()
            .ordered()
            .map(|all| list("fifo", all.iter().map(Relation::to_string).collect()));
        let reliable = self.nodes().iter().filter(|node| node.is_reliable);
        let others = [
            marked("serial", |it| it.serial).or(self.is_serial().then(|| "#serial.".to_owned())),
            marked("fair", |it| it.fair),
            marked("lossy", |it| it.lossy && !it.duplicating),
            marked("duplicating", |it| it.duplicating),
            marked("durable", |it| it.durable),
            marked("logged", |it| it.logged),
            marked("detector", |it| it.detector),
            list("reliable", reliable.map(|node| node.value().to_string()).collect()),
        ];
        others.into_iter().chain(queues).flatten().collect()
    }

    /// The constants, the network and its facts, as text.
    pub(crate) fn setting(&self) -> String {
        let is_shared = |given: &Given| {
            !self.is_input(given.1.relation)
                && !self.is_wiring(given.1.relation)
                && self.nodes().iter().all(|node| node.is_given(given))
        };
        let constants = self.0.constants.iter();
        let constants =
            constants.map(|(name, value)| format!("#const {name} = {}.", value.literal()));
        let shared = self.nodes().iter().take(1).flat_map(Node::given).filter(is_shared);
        let lines: String = constants.chain(shared.map(fact)).map(|line| line + "\n").collect();
        lines + &self.blocks(&|given| !is_shared(given))
    }

    /// The facts of the input relations, as one `#node` block to a line, and the edges.
    pub(crate) fn input_blocks(&self) -> String {
        self.blocks(&|(_, fact)| self.is_input(fact.relation))
    }

    fn blocks(&self, keep: &dyn Fn(&Given) -> bool) -> String {
        let keep = |given: &Given| keep(given) && !self.is_wiring(given.1.relation);
        let block = |node: &Node| match node.given().filter(keep).map(fact).join(" ").as_str() {
            "" => format!("#node {}.\n", node.value()),
            facts => format!("#node {} {{ {facts} }}\n", node.value()),
        };
        self.nodes()
            .iter()
            .map(block)
            .chain(self.edge_list().map(|edges| format!("#edge {edges}.\n")))
            .collect()
    }
}

/// Strings are quoted, since a bare one could be taken for a constant or a variable.
fn fact((at, fact): Given) -> String {
    let args = fact.args.iter().map(|value| value.literal());
    let at = at.map_or_else(String::new, |at| format!("@{at}"));
    format!("{}({}){at}.", fact.relation, args.format(", "))
}

/// The rule in the native language, with its literals in the order in which they were written, and
/// with values in place of constants. One with a choice, a deletion, a block or a pattern is as written.
impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { head, body, .. } = self;
        match (&self.text, self.origin) {
            (Some(text), _) => return out.write_str(text),
            (None, RuleOrigin::Persist) => return write!(out, "#persist {}.", head.relation),
            (None, RuleOrigin::Written | RuleOrigin::Generated | RuleOrigin::Auxiliary) => {}
        }
        let args = head.args.iter().map(|arg| match arg {
            HeadTerm::Term(term) => body.term(*term),
            HeadTerm::Aggregate(aggregate) => {
                let over = aggregate.over.iter().map(|var| &body.variables[*var]);
                format!("{}<{}>", aggregate.function, over.format(", "))
            }
        });
        let suffix = match self.kind {
            RuleKind::Deductive => String::new(),
            RuleKind::Inductive => "@next".to_owned(),
            RuleKind::Asynchronous { addressee } => format!(" | {}", body.term(addressee)),
        };
        write!(out, "{}({}){suffix} <- {}.", head.relation, args.format(", "), body.literals())
    }
}

impl Body {
    fn literals(&self) -> String {
        let atom = |sign: &str, atom: &Atom| {
            let args = atom.args.iter().map(|arg| self.term(*arg));
            (atom.span, format!("{sign}{}({})", atom.relation, args.format(", ")))
        };
        let is_written = |it: &&Atom| !is_guard(it.relation);
        let mut literals =
            self.positive.iter().filter(is_written).map(|it| atom("", it)).collect_vec();
        literals.extend(self.negative.iter().filter(is_written).map(|it| atom("not ", it)));
        for binding in self.bindings.iter().filter(|it| !self.is_fresh(it.target)) {
            let (target, value) = (&self.variables[binding.target], self.expr(&binding.value));
            literals.push((binding.span, format!("{target} = {value}")));
        }
        for test in &self.comparisons {
            if !matches!(test.left, Expr::Var(var) if self.is_fresh(var)) {
                let (left, right) = (self.expr(&test.left), self.expr(&test.right));
                literals.push((test.span, format!("{left} {} {right}", test.comparator)));
            }
        }
        literals.into_iter().ordered_by_key(|(span, _)| *span).map(|(_, text)| text).join(", ")
    }

    /// Whether the variable stands for arithmetic that was written as an argument.
    fn is_fresh(&self, var: Var) -> bool {
        !is_name(&self.variables[var])
    }

    fn term(&self, term: Term) -> String {
        match term {
            Term::Var(var) if self.is_fresh(var) => {
                let bound = self.bindings.iter().find(|it| it.target == var).map(|it| &it.value);
                let tested = self.comparisons.iter().find(|it| it.left == Expr::Var(var));
                self.expr(bound.or(tested.map(|it| &it.right)).unwrap_or(&Expr::Var(var)))
            }
            Term::Var(var) => self.variables[var].clone(),
            Term::Const(value) => value.literal(),
            Term::Any => "_".to_owned(),
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let precedence = |operator| !matches!(operator, Operator::Add | Operator::Sub);
        match expr {
            Expr::Var(var) => self.variables[*var].clone(),
            Expr::Const(value) => value.literal(),
            Expr::Apply(operation, operands) => {
                format!("{operation:?}({})", operands.iter().map(|it| self.expr(it)).format(", "))
            }
            Expr::Member(set) => format!("Member({})", self.expr(set)),
            Expr::Binary(left, operator, right) => {
                // Operators of one precedence group to the left.
                let operand = |operand: &Expr, is_right: bool| match *operand {
                    Expr::Binary(_, inner, _)
                        if (precedence(inner), false) < (precedence(*operator), is_right) =>
                    {
                        format!("({})", self.expr(operand))
                    }
                    _ => self.expr(operand),
                };
                format!("{} {operator} {}", operand(left, false), operand(right, true))
            }
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Count => "count",
            Self::Sum => "sum",
            Self::Min => "min",
            Self::Max => "max",
            Self::Set => "set",
        })
    }
}

impl fmt::Display for Comparator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        })
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Mod => "mod",
        })
    }
}
