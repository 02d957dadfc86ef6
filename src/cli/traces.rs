//! Reads, prints and saves traces, for every command that has some.

use std::cell::LazyCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::console::{self, Console};
use super::flags::{Flags, Format};
use super::folder::{Folder, Results};
use super::pictures;
use super::status::Failure;
use crate::data::NodeId;
use crate::judge::try_replay;
use crate::limits::LOG_SIZE;
use crate::load::JsonFile;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{StepId, Trace, wire};
use crate::program::Program;
use crate::query::Options;
use crate::render::diagram::Panel;
use crate::render::page::Page;
use crate::render::timeline::{self, Room};
use crate::render::{layout, outputs};

/// How many traces are drawn after a limit was reached. More would delay the end.
const DRAWN_AFTER_STOP: usize = 16;

#[derive(Debug, clap::Args)]
pub(crate) struct Saving {
    /// Save each trace in DIR, as a JSON file, in place of this command's earlier ones
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Saving {
    pub(crate) fn folder(&self, results: Results) -> Result<Option<Folder>, Failure> {
        self.out.as_deref().map(|path| Folder::create_for(path, results)).transpose()
    }
}

/// Whether `diff` takes this file for a saved trace, and not for a part of the program.
pub(crate) fn is_trace(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| ["json", "jsonl"].iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// A saved trace. If there is a program, the trace has its nodes in order and passes its replay,
/// with any faults unless `--lose`, `--crash` or `--restart` is given.
pub(crate) fn read(
    json: &JsonFile,
    file: &str,
    program: Option<&Program>,
    options: &Options,
    flags: &Flags,
) -> Result<Trace, Failure> {
    let wire: wire::Trace = json.value()?;
    let trace = Trace::try_from(wire)
        .map_err(|cause| Failure::input(format!("{file} is no trace: {cause}")))?;
    let Some(program) = program else { return Ok(trace) };
    let foreign = |cause: &dyn Display| {
        Failure::input(format!(
            "{file} is no trace of this program: {cause}\n\
             Give the files and the flags, such as `--const`, that the trace was made with."
        ))
    };
    let names = program.nodes().iter().map(|node| node.name);
    let mut trace = trace.with_nodes(names).ok_or_else(|| foreign(&"it has other nodes"))?;
    let options = Options { horizon: options.horizon.max(trace.horizon()), ..options.clone() };
    let most = |flag, count| if flags.given.has(flag) { count } else { usize::MAX };
    let faults = Network {
        lose: most("lose", options.lose),
        crash: most("crash", options.crash),
        restart: most("restart", options.restart),
    };
    let interpreter = Interpreter::new(program, options.max_int(program));
    interpreter.complete(&mut trace);
    try_replay(&interpreter, &trace, faults, &flags.cancel)?
        .map_err(|violation| foreign(&violation))?;
    Ok(trace)
}

pub(crate) fn save(folder: &mut Folder, title: &str, trace: &Trace) -> Result<(), Failure> {
    folder.save(title, "json", trace.to_json() + "\n").map(drop)
}

/// Prints the traces, and saves each under its title if there is a folder. `result` heads the page.
pub(crate) fn deliver(
    program: &Program,
    options: &Options,
    flags: &Flags,
    console: &Console,
    folder: Option<Folder>,
    traces: &[(String, Trace)],
    result: &str,
) -> Result<(), Failure> {
    let mut printer = Printer::new(program, options, flags, console, folder);
    for (title, trace) in traces {
        printer.add(title, trace)?;
    }
    printer.finish(result)
}

/// Prints and saves traces one at a time, and draws them at the end.
pub(crate) struct Printer<'a> {
    program: &'a Program,
    options: &'a Options,
    flags: &'a Flags,
    console: &'a Console,
    folder: Option<Folder>,
    /// The traces to draw, with their titles.
    kept: Vec<(String, Trace)>,
    has_begun: bool,
    has_lasso: bool,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(
        program: &'a Program,
        options: &'a Options,
        flags: &'a Flags,
        console: &'a Console,
        folder: Option<Folder>,
    ) -> Self {
        let (kept, has_begun, has_lasso) = Default::default();
        Self { program, options, flags, console, folder, kept, has_begun, has_lasso }
    }

    /// Prints a trace as a table under its title, or as one line of JSON. The result is false if
    /// no further trace would reach anyone.
    pub(crate) fn add(&mut self, title: &str, trace: &Trace) -> Result<bool, Failure> {
        let gap = if std::mem::replace(&mut self.has_begun, true) { "\n" } else { "" };
        let json = LazyCell::new(|| {
            let json = trace.to_json() + "\n";
            if json.len() > LOG_SIZE.max {
                self.console.remark(format!(
                    "This trace is past {LOG_SIZE}, so no command can read it. Take fewer steps."
                ));
            }
            json
        });
        match self.flags.display.format {
            Format::Json => console::print_data(&*json)?,
            Format::Svg | Format::Dot | Format::Mermaid | Format::Aiger | Format::Dedalus => {}
            Format::Text => {
                let table = table(self.program, self.options, title, trace);
                console::print(format_args!("{gap}{table}"))?;
            }
        }
        self.has_lasso |= trace.is_lasso();
        let draws = self.flags.display.draws();
        self.kept.extend(draws.then(|| (title.to_owned(), trace.clone())));
        if let Some(folder) = &mut self.folder {
            folder.save(title, "json", &*json)?;
        }
        Ok(draws || self.folder.is_some() || !console::is_closed())
    }

    /// `result` heads the page.
    pub(crate) fn finish(self, result: &str) -> Result<(), Failure> {
        let Self { program, options, flags, console, folder, mut kept, has_lasso, .. } = self;
        let legend = has_lasso.then(timeline::legend);
        if let Some(legend) = legend.as_ref().filter(|_| flags.display.format == Format::Text) {
            console::print(format_args!("\n{legend}\n"))?;
        }
        if flags.cancel.stopped().is_some() && kept.len() > DRAWN_AFTER_STOP {
            kept.truncate(DRAWN_AFTER_STOP);
            console
                .remark(format!("A limit was reached, so only {} traces are drawn.", kept.len()));
        }
        pictures::show(flags, console, || {
            let panels = kept.iter().map(|(title, trace)| {
                let last = |node| StepId { node, time: trace.node_traces[node].steps.last_idx() };
                let flags =
                    cut_short(options, trace).map(|node| (last(node), "then crashes".into()));
                Panel::new(title, program, trace).flagged(flags)
            });
            let tables = kept.iter().map(|(title, trace)| table(program, options, title, trace));
            let text = flags
                .display
                .html
                .as_ref()
                .map(|_| layout::sections(tables.chain(legend.map(Into::into))));
            Page::new("traces of", program)
                .result(result)
                .figure("Traces", panels)
                .text(text.unwrap_or_default())
        })?;
        if let Some(folder) = folder {
            console.mention(folder.finish()?);
        }
        Ok(())
    }
}

fn table(program: &Program, options: &Options, title: &str, trace: &Trace) -> layout::Document {
    timeline::single(program, title, trace, Room::ALL)
        + &timeline::crashes(trace, cut_short(options, trace))
        + &output(program, options, trace)
}

/// The nodes that crash in a random run. It has no loops, so they only stop short of the horizon.
fn cut_short(options: &Options, trace: &Trace) -> impl Iterator<Item = NodeId> {
    let horizon = if trace.is_lasso() { 0 } else { options.horizon };
    trace.node_traces.indices().filter(move |&node| trace.node_traces[node].steps.len() < horizon)
}

/// The line that gives a lasso's output.
fn output(program: &Program, options: &Options, trace: &Trace) -> layout::Document {
    if !trace.is_lasso() {
        return layout::Document::default();
    }
    let output = trace.output(|relation| program.signature(relation).output, options.per_node);
    layout::table(&[["output".to_owned(), outputs::set(&output)]])
}
