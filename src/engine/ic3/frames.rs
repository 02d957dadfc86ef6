//! IC3 itself (Bradley, 2011), in the form of property-directed reachability.
//!
//! Frame k is a set of clauses that hold in every state within k cycles of the start. A state from
//! which the goal is met is traced back frame by frame, until it reaches the start or a clause
//! excludes it. Once two frames are equal, they are an invariant.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::lifting::{Cube, Lifter, Literal, Schedule};
use crate::cancel::{CancelToken, Stop};
use crate::encode::transition::System;
use crate::logic::{Bit, Logic, Sat};

/// The solver is made anew after this many temporary clauses, each of which leaves it a variable. More
/// rebuilds less often, and slows each call.
const MOST_TEMPORARIES: usize = 500;

/// A call of the solver cannot be suspended, so one that meets more conflicts stops the token of the frames.
/// More proves harder programs, and keeps the other engines waiting longer.
const MOST_CONFLICTS: usize = 5000;

/// A clause is shortened until so many literals in a row cannot be dropped. More gives shorter
/// clauses, each for more work.
const MOST_FAILED_DROPS: usize = 8;

/// A clause with more images gets none, since they would mostly slow the solver. After so many that
/// fail, no more are tried.
const MOST_IMAGES: usize = 1000;
const MOST_FAILURES: usize = 2;

/// What a unit of effort pays for: the solver's propagations, and the nodes that one call visits.
const PROPAGATIONS_PER_UNIT: usize = 30;
const NODES_PER_UNIT: usize = 400;
const UNITS_PER_CONFLICT: usize = 10;

pub(super) enum Progress {
    Going,
    /// The negations of these are an invariant.
    Proved(Vec<Cube>),
    /// The cycles of a path from the start. In the last, the goal is met.
    Reached(Vec<Schedule>),
}

/// States from which `schedule` leads to the `parent` obligation, or else meets the goal.
struct Obligation {
    cube: Cube,
    schedule: Schedule,
    parent: Option<usize>,
}

pub(super) struct Frames {
    pub(super) system: System,
    bad: Bit,
    /// What some renamings of like nodes make of each latch, where it has an image.
    renamings: Vec<Vec<Option<u32>>>,
    cancel: CancelToken,
    sat: Sat,
    lifter: Lifter,
    /// For each frame, the variable that puts it and all later ones in force, and the cubes that it
    /// is the last to exclude. Frame 0 is the start.
    frames: Vec<(Bit, Vec<Cube>)>,
    /// Cubes that are images of one another have the same number.
    families: FxHashMap<Cube, usize>,
    obligations: Vec<Obligation>,
    /// Each with its frame. The earliest frame comes first, and in it the newest.
    queue: BinaryHeap<(Reverse<usize>, usize)>,
    /// How often each latch has been in a clause.
    activity: Vec<usize>,
    temporaries: usize,
    /// The effort of earlier solvers, and of all beside the solvers.
    spent: usize,
}

impl Frames {
    pub(super) fn new(
        mut system: System,
        renamings: Vec<Vec<Option<u32>>>,
        cancel: &CancelToken,
    ) -> Self {
        let bad = system.aig.any(&[&system.goals[..], &[system.error]].concat());
        let mut frames = Self {
            frames: (0..2).map(|_| (system.aig.variable(), Vec::new())).collect(),
            lifter: Lifter::new(&system),
            activity: vec![0; system.latches.len()],
            spent: system.aig.len(),
            sat: Sat::with_conflict_limit(cancel, MOST_CONFLICTS),
            cancel: cancel.clone(),
            families: FxHashMap::default(),
            obligations: Vec::new(),
            queue: BinaryHeap::new(),
            temporaries: 0,
            system,
            bad,
            renamings,
        };
        frames.rebuild_solver();
        frames
    }

    pub(super) fn spent(&self) -> usize {
        self.spent
            + self.sat.propagations() / PROPAGATIONS_PER_UNIT
            + self.sat.conflicts() * UNITS_PER_CONFLICT
    }

    /// The number of the last frame.
    pub(super) fn depth(&self) -> usize {
        self.frames.len() - 1
    }

    /// Deals with one obligation, finds one, or opens a frame.
    pub(super) fn advance(&mut self) -> Result<Progress, Stop> {
        let depth = self.depth();
        let Some((Reverse(frame), at)) = self.queue.pop() else {
            self.obligations.clear();
            if self.solve(depth, vec![self.bad])? {
                return Ok(self.add_obligation(vec![self.bad], depth, None));
            }
            return self.open_frame();
        };
        let cube = self.obligations[at].cube.clone();
        let excluded = match self.last_to_exclude(&cube, frame) {
            Some(last) => last,
            None => match self.inductive_core(&cube, frame)? {
                Some(core) => self.generalise(core, frame)?,
                None => {
                    self.queue.push((Reverse(frame), at));
                    return Ok(self.add_obligation(self.after(&cube), frame - 1, Some(at)));
                }
            },
        };
        self.queue.extend((excluded < depth).then_some((Reverse(excluded + 1), at)));
        Ok(Progress::Going)
    }

    /// Makes an obligation of the solver's model, in which all of `targets` hold.
    fn add_obligation(
        &mut self,
        targets: Vec<Bit>,
        frame: usize,
        parent: Option<usize>,
    ) -> Progress {
        let (cube, schedule) = self.lifter.lift(&self.system, &self.sat, targets);
        let has_start = includes_start(&cube);
        self.obligations.push(Obligation { cube, schedule, parent });
        let newest = self.obligations.len() - 1;
        if has_start {
            let path = std::iter::successors(Some(newest), |at| self.obligations[*at].parent);
            return Progress::Reached(
                path.map(|at| self.obligations[at].schedule.clone()).collect(),
            );
        }
        self.queue.push((Reverse(frame), newest));
        Progress::Going
    }

    /// Adds a frame, and propagates each clause to the last frame in which it holds.
    fn open_frame(&mut self) -> Result<Progress, Stop> {
        let (last, new) = (self.frames[self.depth()].0, self.system.aig.variable());
        self.sat.require(&self.system.aig, [!last, new]);
        self.frames.push((new, Vec::new()));
        for frame in 1..self.depth() {
            // Where some images of a clause do not hold, the others seldom do.
            let mut failures = FxHashMap::<usize, usize>::default();
            for cube in self.frames[frame].1.clone() {
                let failed = self.families.get(&cube).map(|it| failures.entry(*it).or_default());
                if failed.as_deref() >= Some(&MOST_FAILURES)
                    || !self.frames[frame].1.contains(&cube)
                {
                    continue;
                }
                if !self.solve(frame, self.after(&cube))? {
                    self.exclude(cube, frame + 1);
                } else if let Some(failed) = failed {
                    *failed += 1;
                }
            }
            if self.frames[frame].1.is_empty() {
                return Ok(Progress::Proved(
                    self.frames[frame..].iter().flat_map(|it| it.1.clone()).collect(),
                ));
            }
        }
        Ok(Progress::Going)
    }

    /// Excludes a part of `cube`, and its images, from `frame` and as many later ones as it can.
    /// Returns the last of those.
    fn generalise(&mut self, mut cube: Cube, mut frame: usize) -> Result<usize, Stop> {
        let mut failures = 0;
        for literal in
            cube.clone().into_iter().sorted_unstable_by_key(|it| (self.activity[it.latch()], *it))
        {
            let shorter = cube.iter().copied().filter(|other| *other != literal).collect_vec();
            if shorter.len() == cube.len()
                || includes_start(&shorter)
                || failures == MOST_FAILED_DROPS
            {
                continue;
            }
            match self.inductive_core(&shorter, frame)? {
                Some(core) => (cube, failures) = (core, 0),
                None => failures += 1,
            }
        }
        while frame < self.depth()
            && let Some(core) = self.inductive_core(&cube, frame + 1)?
        {
            (cube, frame) = (core, frame + 1);
        }
        cube.iter().for_each(|literal| self.activity[literal.latch()] += 1);
        self.exclude(cube.clone(), frame);
        // The rules may order the names, so each image is proved for itself.
        let (family, mut failures) = (self.families.len(), 0);
        for image in self.images(cube) {
            self.families.entry(image.clone()).or_insert(family);
            if failures < MOST_FAILURES && self.last_to_exclude(&image, frame).is_none() {
                match self.inductive_core(&image, frame)? {
                    Some(core) => self.exclude(core, frame),
                    None => failures += 1,
                }
            }
        }
        Ok(frame)
    }

    /// All that renamings of like nodes make of `cube`, or none if they are too many.
    fn images(&mut self, cube: Cube) -> IndexSet<Cube, FxBuildHasher> {
        let mut images = IndexSet::from_iter([cube]);
        let mut at = 0;
        while images.len() <= MOST_IMAGES {
            let Some(cube) = images.get_index(at).cloned() else { return images };
            at += 1;
            self.spent += self.renamings.len() * cube.len() / 20;
            images.extend(self.renamings.iter().filter_map(|renaming| {
                let image = cube
                    .iter()
                    .map(|it| Some(Literal::new(renaming[it.latch()]? as usize, it.value())));
                let mut image = image.collect::<Option<Cube>>()?;
                image.sort_unstable();
                Some(image)
            }));
        }
        IndexSet::default()
    }

    /// Tests relative induction. Returns some of the literals of `cube` that exclude the start, and whose
    /// states no cycle enters from the frame before. `None` if a cycle enters `cube`, and the solver then
    /// has that model.
    fn inductive_core(&mut self, cube: &Cube, frame: usize) -> Result<Option<Cube>, Stop> {
        if self.temporaries == MOST_TEMPORARIES {
            self.rebuild_solver();
        }
        self.temporaries += 1;
        let (is_outside, after) = (self.system.aig.variable(), self.after(cube));
        let clause = self.clause(is_outside, cube);
        self.sat.require(&self.system.aig, clause);
        let is_entered = self.solve(frame - 1, [&[is_outside], &after[..]].concat())?;
        let core = cube.iter().zip(after).filter(|(_, bit)| !is_entered && self.sat.needed(*bit));
        let mut core = core.map(|(literal, _)| *literal).collect_vec();
        self.sat.require(&self.system.aig, [!is_outside]);
        if includes_start(&core) {
            core.extend(cube.iter().find(|literal| literal.value()));
            core.sort_unstable();
        }
        Ok((!is_entered).then_some(core))
    }

    fn solve(&mut self, frame: usize, assumed: Vec<Bit>) -> Result<bool, Stop> {
        self.spent += 2 + self.sat.size() / NODES_PER_UNIT;
        let earlier = frame.checked_sub(1).map(|before| !self.frames[before].0);
        let assumed = earlier.into_iter().chain([self.frames[frame].0]).chain(assumed);
        self.sat.solve(&self.system.aig, &assumed.collect_vec())
    }

    /// The assumptions that say that the next state is in `cube`.
    fn after(&self, cube: &Cube) -> Vec<Bit> {
        cube.iter()
            .map(|literal| self.system.latches[literal.latch()].next.is(literal.value()))
            .collect()
    }

    /// The clause that says that the state is outside `cube`, if `switch` is on.
    fn clause(&self, switch: Bit, cube: &[Literal]) -> Vec<Bit> {
        let literals = cube
            .iter()
            .map(|literal| self.system.latches[literal.latch()].now.is(!literal.value()));
        literals.chain([!switch]).collect()
    }

    /// The last frame, from `first` on, with a clause that excludes all of `cube`.
    fn last_to_exclude(&mut self, cube: &Cube, first: usize) -> Option<usize> {
        self.spent +=
            self.frames[first..].iter().map(|it| it.1.len()).sum::<usize>() / NODES_PER_UNIT;
        (first..self.frames.len())
            .rfind(|frame| self.frames[*frame].1.iter().any(|known| implies(cube, known)))
    }

    fn exclude(&mut self, cube: Cube, frame: usize) {
        for (_, cubes) in &mut self.frames[..=frame] {
            self.spent += cubes.len() / NODES_PER_UNIT;
            cubes.retain(|known| !implies(known, &cube));
        }
        let clause = self.clause(self.frames[frame].0, &cube);
        self.sat.require(&self.system.aig, clause);
        self.frames[frame].1.push(cube);
    }

    fn rebuild_solver(&mut self) {
        (self.spent, self.temporaries) = (self.spent(), 0);
        self.sat = Sat::with_conflict_limit(&self.cancel, MOST_CONFLICTS);
        let start = (0..self.system.latches.len())
            .map(|latch| self.clause(self.frames[0].0, &[Literal::new(latch, true)]));
        let order =
            self.frames.iter().tuple_windows().map(|(earlier, later)| vec![!earlier.0, later.0]);
        let learnt = self
            .frames
            .iter()
            .flat_map(|(switch, cubes)| cubes.iter().map(|it| self.clause(*switch, it)));
        for clause in start.chain(order).chain(learnt).collect_vec() {
            self.spent += 1;
            self.sat.require(&self.system.aig, clause);
        }
    }
}

/// All latches are false at the start.
fn includes_start(cube: &Cube) -> bool {
    !cube.iter().any(|literal| literal.value())
}

/// Whether `cube` has all the literals of `other`.
fn implies(cube: &Cube, other: &Cube) -> bool {
    let mut literals = cube.iter();
    other.len() <= cube.len() && other.iter().all(|it| literals.find(|own| *own >= it) == Some(it))
}
