//! Which values can meet.
//!
//! Columns and variables are in one *domain* if a rule or a property copies, joins or compares their
//! values. With `won(c) <- vote(_, c), not Banned(c).`, the columns of `won` and `Banned` and the
//! second of `vote` are one. Direction is ignored, so that the work is linear. A domain may
//! therefore have strings that some of its columns never hold, but it lacks none.

use std::cell::OnceCell;

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Column;
use super::given::{Given, Strings};
use super::occurrences::{Occurrence, Place, Shares, Slot, occurrences};
use crate::data::{Text, Value, appearance};
use crate::program::check::Scope;
use crate::program::check::constants::Constants;
use crate::syntax::Span;
use crate::syntax::ast::{ExprKind, Statement};

#[derive(Default)]
pub(in crate::program) struct Domain {
    /// The strings that facts, tables and heads put in it.
    pub(in crate::program) supplied: Strings,
    /// The strings that bodies look for in it.
    pub(in crate::program) tested: Strings,
    /// The first integer, arithmetic, `count` or `sum` in it.
    pub(in crate::program) integer: Option<Span>,
    /// In Molly's dialect, the first place where it must name a node.
    pub(in crate::program) node: Option<Span>,
    /// It has a column of an input whose facts are not known yet.
    pub(super) open: bool,
}

#[derive(Default)]
pub(in crate::program) struct Domains {
    slots: IndexSet<Slot, FxBuildHasher>,
    sets: UnionFind<usize>,
    /// By the slot that represents each. Those of which nothing is known are left out.
    domains: IndexMap<usize, Domain, FxBuildHasher>,
    unknown: Domain,
    /// The domains that are supplied with each string.
    suppliers: OnceCell<FxHashMap<Text, Vec<usize>>>,
}

impl Domains {
    /// `bindings` has the span of each `=` that binds, and so supplies its value.
    pub(super) fn native(
        scope: &Scope<'_>,
        statements: &[Statement],
        given: &Given,
        bindings: &FxHashSet<Span>,
    ) -> Self {
        let mut this = Self::default();
        this.add(statements, given, &scope.constants, bindings, &[Shares::Value]);
        for (&relation, usage) in scope.schema.relations.iter().filter(|(_, it)| it.is_open()) {
            (0..usage.arity).for_each(|at| this.at_mut(Slot::Column((relation, at))).open = true);
        }
        this
    }

    /// As in Molly, all that must have one type is one domain. So is each pair of `alike`.
    pub(in crate::program) fn molly(statements: &[Statement], alike: &[[Column; 2]]) -> Self {
        let (mut this, mut given, constants) =
            (Self::default(), Given::default(), Constants::default());
        alike.iter().for_each(|pair| this.join(pair.map(Slot::Column)));
        given.add_facts(&constants, statements);
        this.add(
            statements,
            &given,
            &constants,
            &Default::default(),
            &[Shares::Value, Shares::Type],
        );
        this
    }

    /// An occurrence belongs to the domain of its slot if it shares one of `joining` with it.
    fn add(
        &mut self,
        statements: &[Statement],
        given: &Given,
        constants: &Constants,
        bindings: &FxHashSet<Span>,
        joining: &[Shares],
    ) {
        let mut values = Vec::new();
        for statement in statements {
            for it in occurrences(statement).into_iter().filter(|it| joining.contains(&it.shares)) {
                match it.expr.name() {
                    Some(name) => self.join([it.slot, Slot::Variable(statement.span, name)]),
                    None => values.push(it),
                }
            }
        }
        for (&column, contents) in &given.columns {
            let domain = self.at_mut(Slot::Column(column));
            domain.integer = domain.integer.or(contents.integer);
            for (&text, &span) in &contents.strings {
                domain.supplied.entry(text).or_insert(span);
            }
        }
        for Occurrence { expr, place, slot, .. } in values {
            let supplies = matches!(place, Place::Head | Place::Addressee)
                || matches!(slot, Slot::Comparison(span) if bindings.contains(&span));
            let domain = self.at_mut(slot);
            let strings = if supplies { &mut domain.supplied } else { &mut domain.tested };
            match &expr.kind {
                ExprKind::Any | ExprKind::Tuple(_) | ExprKind::Set(_) => {}
                ExprKind::Aggregate(name, _) if name.text != "count" && name.text != "sum" => {}
                _ => match constants.value(expr) {
                    Ok(Value::Str(text)) => _ = strings.entry(text).or_insert(expr.span),
                    Ok(value) if value.depth() > 0 => {
                        value
                            .leaves()
                            .filter_map(Value::as_text)
                            .for_each(|text| _ = strings.entry(text).or_insert(expr.span));
                    }
                    _ => _ = domain.integer.get_or_insert(expr.span),
                },
            }
        }
    }

    fn index(&mut self, slot: Slot) -> usize {
        let (index, is_new) = self.slots.insert_full(slot);
        if is_new { self.sets.new_set() } else { index }
    }

    fn join(&mut self, slots: [Slot; 2]) {
        let [one, other] = slots.map(|slot| self.index(slot));
        self.sets.union(one, other);
    }

    /// A number that the slots of one domain share. None for a slot that nothing mentions.
    pub(super) fn id(&self, slot: Slot) -> Option<usize> {
        self.slots.get_index_of(&slot).map(|index| self.sets.find(index))
    }

    pub(in crate::program) fn at(&self, slot: Slot) -> &Domain {
        self.id(slot).and_then(|id| self.domains.get(&id)).unwrap_or(&self.unknown)
    }

    pub(in crate::program) fn at_mut(&mut self, slot: Slot) -> &mut Domain {
        let index = self.index(slot);
        self.domains.entry(self.sets.find_mut(index)).or_default()
    }

    pub(super) fn supplied_with(&self, text: Text) -> impl Iterator<Item = &Domain> {
        let suppliers = self.suppliers.get_or_init(|| {
            let mut suppliers = FxHashMap::<_, Vec<_>>::default();
            for (id, domain) in self.iter() {
                domain.supplied.keys().for_each(|it| suppliers.entry(*it).or_default().push(id));
            }
            suppliers
        });
        suppliers.get(&text).into_iter().flatten().map(|id| &self.domains[id])
    }

    /// Each domain, with its [`Self::id`].
    pub(in crate::program) fn iter(&self) -> impl Iterator<Item = (usize, &Domain)> {
        self.domains.iter().map(|(&id, domain)| (id, domain))
    }
}

impl Domain {
    /// The strings that are supplied, and then those that are tested.
    pub(in crate::program) fn strings(&self) -> impl Iterator<Item = (Text, Span)> {
        self.supplied.iter().chain(&self.tested).map(|(&text, &span)| (text, span))
    }
}

/// The groups of `strings` that differ only in how their accents or spaces are encoded. The plainest
/// of a group comes last.
pub(in crate::program) fn look_alikes(strings: &Strings) -> Vec<Vec<(Text, Span)>> {
    let mut groups = IndexMap::<String, Vec<_>>::new();
    for (&text, &span) in strings.iter().filter(|(text, _)| !text.is_ascii()) {
        let plain = appearance(&text);
        if plain != *text {
            groups.entry(plain).or_default().push((text, span));
        }
    }
    for (plain, group) in &mut groups {
        group.extend(Text::from_existing(plain).and_then(|it| Some((it, *strings.get(&it)?))));
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}
