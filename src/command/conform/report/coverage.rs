//! What the schedules exercise, for a reader.

use itertools::Itertools;

use crate::command::conform::{Coverage, Delivery, RuleCoverage, Trial};
use crate::render::{layout, style};
use crate::syntax::counted;

/// The most lines that are cited in one remark.
const CITED: usize = 8;

pub(crate) fn coverage(trial: &Trial) -> String {
    let Coverage { schedules, steps, rules, deliveries } = &trial.plan.coverage;
    let program = trial.program();
    let fired = rules.iter().filter(|rule| rule.fired).count();
    let (constant, varying): (Vec<&RuleCoverage>, Vec<_>) =
        rules.iter().partition(|rule| rule.constant);
    let blocked = varying.iter().filter(|rule| rule.blocked).count();
    let mut blocked = format!("{blocked} of {}", counted(varying.len(), "rule"));
    if !constant.is_empty() {
        blocked += &format!(", and {} more cannot depend on the schedule", constant.len());
    }
    let ways =
        Delivery::ALL.iter().zip(deliveries).map(|(way, steps)| format!("{} {steps}", name(*way)));
    let arrivals = match deliveries.iter().all(|&steps| steps == 0) {
        true => "no message arrives".to_owned(),
        false => format!("steps with messages {}", ways.format(", ")),
    };
    let never = |what: &str, missed: Vec<&RuleCoverage>| {
        let lines = missed.iter().map(|missed| program.cite(missed.rule)).dedup().collect_vec();
        (!lines.is_empty()).then(|| [style::doubtful(what), layout::some_of(&lines, ", ", CITED)])
    };
    let rows = [
        Some([
            "coverage".into(),
            format!("{}, {}", counted(*schedules, "schedule"), counted(*steps, "step")),
        ]),
        Some(["fired".into(), format!("{fired} of {}", counted(rules.len(), "rule"))]),
        Some(["blocked".into(), blocked]),
        Some(["arrivals".into(), arrivals]),
        never("never fired", rules.iter().filter(|rule| !rule.fired).collect()),
        never("never blocked", varying.iter().copied().filter(|rule| !rule.blocked).collect()),
    ];
    let mut text = layout::table(&rows.into_iter().flatten().collect_vec());
    if varying.iter().any(|rule| !rule.fired) {
        text += "A rule that never fired may need more `--steps`, or another input.\n";
    }
    text
}

fn name(way: Delivery) -> &'static str {
    match way {
        Delivery::Alone => "alone",
        Delivery::Together => "together",
        Delivery::Late => "late",
        Delivery::OutOfOrder => "out of order",
    }
}
