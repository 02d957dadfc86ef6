//! The report of `conform`, in words and as a page.

use itertools::Itertools;

use super::coverage::{Arrivals, Coverage, RuleCoverage};
use super::execution::Execution;
use super::plan::Plan;
use super::runtime::Breakdown;
use super::session::{Campaign, Findings, Outcome, Session, Status};
use super::shrink::Mismatch;
use crate::generator::Construct;
use crate::model::trace::Semantics;
use crate::program::Program;
use crate::query::Verdict;
use crate::query::check::Note;
use crate::render::diagram::Panel;
use crate::render::difference::{cause, subject};
use crate::render::layout::Document;
use crate::render::page::{Figure, Page};
use crate::render::{layout, notes, style, verdicts};
use crate::syntax::{counted, printable};

/// The most differences that are explained, and the most facts or messages in one cell.
const SHOWN: usize = 5;

/// The most steps of a schedule that are shown.
const STEPS: usize = 20;

/// The most lines of a generated program that are shown.
const LINES: usize = 40;

/// The most lines that are cited in one remark.
const CITED: usize = 8;

/// The most characters that are quoted from a runtime.
const LONGEST_QUOTE: usize = 200;

pub(super) fn text(session: &Session, verdict: Verdict, is_suite: bool) -> Document {
    let body = match session.results.as_slice() {
        _ if let Some(campaign) = &session.campaign => fuzzed(campaign, session.results.first()),
        [findings] if !is_suite => program(findings),
        _ => suite(session),
    };
    let ending = ending(session).map(|text| layout::paragraph(&text));
    layout::sections([
        body,
        ending.unwrap_or_default(),
        (conclusion(verdict).join("  ") + "\n").into(),
    ])
}

/// The verdict, and each failing schedule as the semantics runs it.
pub(super) fn page(session: &Session, verdict: Verdict) -> Page<'_> {
    let page = match session.results.as_slice() {
        [findings] => Page::new("conform", findings.plan.program()),
        _ => Page { title: "conform".to_owned(), ..Page::default() },
    };
    let page = page.result(layout::table(&[conclusion(verdict)]));
    session.results.iter().fold(page, |page, findings| {
        let Some(run) = findings.failing_run() else { return page };
        let last = run.order.last().map(|&at| (at, "the runtime fails here".to_owned()));
        let panel = Panel::new(&findings.name, findings.plan.program(), &run.trace).flagged(last);
        let cause = layout::paragraph(&reason(findings).unwrap_or_default());
        page.with(Figure { cause, ..Figure::new("A failing schedule, as it should go", [panel]) })
    })
}

fn program(findings: &Findings) -> Document {
    let program = findings.plan.program();
    let sizes = [counted(program.nodes().len(), "node"), counted(program.rules().len(), "rule")];
    let header = format!("{}   {}\n", style::heading(&findings.name), sizes.join("   "));
    let reason = reason(findings).map(|text| layout::paragraph(&text));
    let body = match &findings.outcome {
        Outcome::Agrees => vec![coverage(&findings.plan), reason.unwrap_or_default()],
        Outcome::Differs(found) => mismatch(findings, found),
        Outcome::Broke(..) => Vec::from_iter(reason),
    };
    let saved = saved(findings)
        .map(|path| format!("Saved as {path}. To run it again, give that file to `--replay`.\n"));
    let unobserved = unobserved(findings).map(|text| layout::paragraph(&text));
    layout::sections(itertools::chain!([header.into()], body, unobserved, saved.map(Into::into)))
}

/// What was tried, and the program that did not pass.
fn fuzzed(campaign: &Campaign, failed: Option<&Findings>) -> Document {
    let Campaign { seed, passed, steps, declined, constructs, found_with, is_cut_short } = campaign;
    let lacking = Construct::ALL
        .into_iter()
        .filter(|it| !constructs.contains(it) && *steps > 0)
        .map(Construct::name)
        .join(", ");
    let rows = [
        Some([
            "fuzzed".to_owned(),
            format!(
                "seed {seed}: {} passed, in {}",
                counted(*passed, "program"),
                counted(*steps, "step")
            ),
        ]),
        (!lacking.is_empty()).then(|| {
            ["left out".to_owned(), format!("{lacking}, which the runtime does not declare")]
        }),
        (*declined > 0).then(|| {
            [
                "declined".to_owned(),
                format!("{}, which the runtime calls unsupported", counted(*declined, "program")),
            ]
        }),
    ];
    let summary = layout::table(&rows.into_iter().flatten().collect_vec());
    let Some((findings, (rules, steps))) = failed.zip(*found_with) else { return summary };
    let rest = if *is_cut_short {
        format!(
            " The time was up before it was shrunk in full; `--seed {seed} -n {}` goes on.",
            passed + 1
        )
    } else {
        String::new()
    };
    let intro = format!(
        "Program {} fails, with {} and after {}.{rest} The smallest case that was found:",
        passed + 1,
        counted(rules, "rule"),
        counted(steps, "step")
    );
    let source = source(findings.plan.program());
    let lines = source
        .lines()
        .zip(1..)
        .take(LINES)
        .map(|(line, number): (_, usize)| [format!("{number:>3}"), printable(line)]);
    let more = (source.lines().count() > LINES).then(|| [String::new(), "…".to_owned()]);
    let body = match &findings.outcome {
        Outcome::Differs(found) => vec![
            differences(findings, found),
            erratic(found).map(layout::paragraph).unwrap_or_default() + &schedule(&found.execution),
        ],
        _ => Vec::from_iter(reason(findings).map(|text| layout::paragraph(&text))),
    };
    let saved = findings.saved.as_ref().map(|path| {
        let [program, run] = ["ded", "jsonl"]
            .map(|extension| printable(&path.with_extension(extension).to_string_lossy()));
        let again =
            findings.failing_run().map(|_| format!(" To run it again, give `--replay {run}`."));
        layout::paragraph(&format!("Saved as {program}.{}", again.unwrap_or_default()))
    });
    let program = layout::paragraph(&intro) + &layout::table(&lines.chain(more).collect_vec());
    layout::sections(itertools::chain!([summary, program], body, saved))
}

/// The text of a generated program.
pub(super) fn source(program: &Program) -> String {
    program.sources().iter().map(|source| source.text()).collect()
}

fn suite(session: &Session) -> Document {
    let results = session.results.iter().map(|findings| {
        let remark = reason(findings).or_else(|| unobserved(findings));
        (&findings.name, findings.status(), remark.unwrap_or_default())
    });
    let left_out = session.left_out.iter().map(|name| (name, Status::NotRun, String::new()));
    let rows = results.chain(left_out).collect_vec();
    let usual = [Status::Passed, Status::Failed, Status::Unsupported];
    let totals = usual.into_iter().chain([Status::Unknown, Status::NotRun]).filter_map(|status| {
        let count = rows.iter().filter(|row| row.1 == status).count();
        (count > 0 || usual.contains(&status)).then(|| format!("{count} {}", word(status)))
    });
    let mut footer = format!("{}\n", totals.format(", "));
    if let Some(path) = session.results.iter().find_map(saved) {
        footer += &format!("Each failing schedule is saved for `--replay`, as in {path}.\n");
    }
    let rows = rows.into_iter().map(|(name, status, remark)| {
        let status = match status {
            Status::Passed => style::good(word(status)),
            Status::Failed => style::bad(word(status)),
            _ => style::doubtful(word(status)),
        };
        [name.clone(), status, remark]
    });
    layout::sections([layout::table(&rows.collect_vec()), footer.into()])
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Passed => "passed",
        Status::Failed => "failed",
        Status::Unsupported => "unsupported",
        Status::Unknown => "unknown",
        Status::NotRun => "not run",
    }
}

fn conclusion(verdict: Verdict) -> [String; 3] {
    let grounds = match verdict {
        Verdict::Yes => "every step that was tried agrees with the semantics",
        Verdict::No => "a step differs from the semantics",
        _ => "not everything could be checked",
    };
    ["conforms".into(), verdicts::word(verdict), grounds.into()]
}

pub(super) fn saved(findings: &Findings) -> Option<String> {
    Some(printable(&findings.saved.as_ref()?.to_string_lossy()))
}

pub(super) fn ending(session: &Session) -> Option<String> {
    Some(breakdown(
        session.ending.as_ref()?,
        if session.campaign.as_ref().is_some_and(|it| it.steps == 0) { "`init`" } else { "`end`" },
    ))
}

pub(super) fn shrinking_ended(found: &Mismatch) -> Option<String> {
    Some(breakdown(found.breakdown.as_ref()?, "a shorter schedule"))
}

fn unobserved(findings: &Findings) -> Option<String> {
    let names = layout::some_of(&findings.unobserved, ", ", SHOWN);
    let matters = !names.is_empty() && !matches!(findings.outcome, Outcome::Broke(..));
    matters.then(|| format!("Not observed, so not compared: {names}."))
}

fn mismatch(findings: &Findings, found: &Mismatch) -> Vec<Document> {
    let history = layout::paragraph(&history(findings, found));
    vec![differences(findings, found), history + &schedule(&found.execution)]
}

fn differences(findings: &Findings, found: &Mismatch) -> Document {
    let rows = found.differences.iter().take(SHOWN).map(|(difference, why)| {
        [
            style::bad(if difference.missing { "missing" } else { "extra" }),
            subject(difference),
            cause(findings.plan.program(), difference, why),
        ]
    });
    let mut differences =
        Document::from(format!("The runtime gets {} wrong:\n", last_step(&found.execution)));
    differences += &layout::table(&rows.collect_vec());
    if let Some(more @ 1..) = found.differences.len().checked_sub(SHOWN) {
        differences += &format!("and {more} more, which `--format json` lists\n").into();
    }
    differences
}

fn history(findings: &Findings, found: &Mismatch) -> String {
    let length = found.execution.order.len();
    let (number, of) = (findings.passed + 1, findings.plan.schedules.len());
    let mut text =
        format!("Schedule {number} of {of} fails after {}", counted(found.found_at, "step"));
    if length < found.found_at {
        text += &format!(", and shrinks to {length}");
    }
    text += if found.is_shortest { ". No shorter schedule fails." } else { "." };
    [text]
        .into_iter()
        .chain(erratic(found).map(str::to_owned))
        .chain(shrinking_ended(found))
        .join(" ")
}

fn erratic(found: &Mismatch) -> Option<&'static str> {
    found.is_erratic.then_some(
        "The runtime answers differently when a schedule is repeated, so this one may not fail by \
         itself. `init` must reset all state.",
    )
}

/// The last steps of the right run.
fn schedule(execution: &Execution) -> Document {
    let Execution { trace, order, schedule } = execution;
    let rows = order.iter().zip(schedule).tail(STEPS).map(|(&at, made)| {
        let chosen = made.chosen.iter().filter(|fact| !fact.relation.is_hidden()).collect_vec();
        let chosen = (!chosen.is_empty())
            .then(|| format!("(chosen: {})", layout::some_of(&chosen, " ", SHOWN)));
        let sent =
            trace[at].sent.iter().map(|one| format!("{} to {}", one.fact, trace.name(one.to)));
        [
            trace.name(at.node).to_string(),
            format!("{}{}", at.time, if trace[at].is_restarted() { ", restarted" } else { "" }),
            [layout::some_of(&trace[at].received, " ", SHOWN)]
                .into_iter()
                .chain(chosen)
                .join(" ")
                .trim_start()
                .to_owned(),
            layout::some_of(&trace[at].shown().collect_vec(), " ", SHOWN),
            layout::some_of(&sent.collect_vec(), ", ", SHOWN),
        ]
    });
    let titles = ["node", "step", "receives", "should hold", "should send"].map(style::heading);
    let gap = (order.len() > STEPS).then(|| ["…", "", "", "", ""].map(String::from));
    layout::table(&itertools::chain!([titles], gap, rows).collect_vec())
}

/// Why a program did not pass, or `None` if it did.
pub(super) fn reason(findings: &Findings) -> Option<String> {
    match &findings.outcome {
        Outcome::Agrees => past_max_int(&findings.plan),
        Outcome::Broke(cause, execution) => Some(breakdown(cause, &last_step(execution))),
        Outcome::Differs(mismatch) => {
            let (difference, why) = mismatch.differences.first()?;
            let side = if difference.missing { "lacks" } else { "has an extra" };
            let why = cause(findings.plan.program(), difference, why);
            let place = last_step(&mismatch.execution);
            Some(format!("At {place} the runtime {side} {}. {why}", subject(difference)))
        }
    }
}

pub(crate) fn past_max_int(plan: &Plan) -> Option<String> {
    let (rule, max_int) = (plan.cut_by?, plan.interpreter.max_int());
    let note = Note::PastMaxInt { semantics: Semantics::Causal, rule, max_int };
    Some(notes::sentence(plan.program(), 0, &note))
}

fn last_step(execution: &Execution) -> String {
    let last = execution.order.last();
    last.map_or("`init`".into(), |at| {
        format!("step {} of {}", at.time, execution.trace.name(at.node))
    })
}

/// `place` is the request that the runtime was dealing with.
fn breakdown(breakdown: &Breakdown, place: &str) -> String {
    match breakdown {
        Breakdown::Hang(time) => format!(
            "The runtime hangs at {place}: it gave no reply within {} s. It must flush each reply \
             with its line end, and exit after `end`. If it is only slow, raise `--reply-timeout`.",
            time.as_secs_f64()
        ),
        Breakdown::Death(how) => format!("The runtime {how} at {place}."),
        Breakdown::Garbage { line, cause } => format!(
            "At {place} the runtime printed `{}`, which is no valid reply: {}. Standard output is \
             for one reply to each request; write anything else to standard error.",
            quoted(line),
            quoted(cause)
        ),
        Breakdown::Unsupported(what) => format!("The runtime says unsupported: {}.", quoted(what)),
        Breakdown::NothingObserved => {
            "The runtime's `observe` lists no relation that heads a rule, so no fact could be checked."
                .to_owned()
        }
        Breakdown::NothingCompared => {
            "No relation in the runtime's `observe` ever had a fact, and no message was sent, so \
             nothing was compared. Observe a relation that has facts."
                .to_owned()
        }
        Breakdown::Stopped(stop) => notes::stopped_early(*stop),
    }
}

fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

/// What the schedules exercise.
pub(crate) fn coverage(plan: &Plan) -> Document {
    let Coverage { schedules, steps, rules, arrivals } = &plan.coverage;
    let fired = rules.iter().filter(|rule| rule.fired).count();
    let varying = rules.iter().filter(|rule| !rule.constant).collect_vec();
    let blocked = varying.iter().filter(|rule| rule.blocked).count();
    let mut blocked = format!("{blocked} of {}", counted(varying.len(), "rule"));
    if let constant @ 1.. = rules.len() - varying.len() {
        blocked += &format!(", and {constant} more cannot depend on the schedule");
    }
    let arrivals = match arrivals {
        Arrivals { alone: 0, together: 0, .. } => "no message arrives".to_owned(),
        Arrivals { alone, together, late, out_of_order } => format!(
            "steps with messages alone {alone}, together {together}, late {late}, \
             out of order {out_of_order}"
        ),
    };
    let sizes = format!("{}, {}", counted(*schedules, "schedule"), counted(*steps, "step"));
    let mut rows = vec![
        ["coverage".into(), sizes],
        ["fired".into(), format!("{fired} of {}", counted(rules.len(), "rule"))],
        ["blocked".into(), blocked],
        ["arrivals".into(), arrivals],
    ];
    let never = |what: &str, is_missed: fn(&&RuleCoverage) -> bool| {
        let lines = rules.iter().filter(is_missed).map(|rule| plan.program().cite(rule.span));
        let lines = layout::some_of(&lines.dedup().collect_vec(), ", ", CITED);
        (!lines.is_empty()).then(|| [style::doubtful(what), lines])
    };
    rows.extend(never("never fired", |rule| !rule.fired));
    rows.extend(never("never blocked", |rule| !rule.constant && !rule.blocked));
    let mut text = layout::table(&rows);
    if varying.iter().any(|rule| !rule.fired) {
        text += &"A rule that never fired may need more `--steps`, or another input.\n".into();
    }
    text
}
