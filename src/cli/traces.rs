//! Reads, prints and saves traces, for every command that has some.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::console::{self, Console};
use super::flags::{Flags, Format};
use super::folder::{Folder, Results};
use super::pictures;
use super::status::Failure;
use crate::cancel::supervise;
use crate::data::NodeId;
use crate::judge::replay;
use crate::load::{JsonFile, Origin};
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{StepId, Trace, wire};
use crate::program::Program;
use crate::query::Options;
use crate::render::diagram::Panel;
use crate::render::page::Page;
use crate::render::timeline::{self, Room};
use crate::render::{layout, outputs};
use crate::syntax::printable;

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

/// A saved trace. If there is a program, the trace has its nodes in order and passes its replay,
/// with any faults unless `--lose` or `--crash` is given.
pub(crate) fn read(
    path: &Path,
    program: Option<&Program>,
    options: &Options,
    flags: &Flags,
) -> Result<Trace, Failure> {
    let file = printable(&path.to_string_lossy());
    let wire: wire::Trace = JsonFile::read(&Origin::argument(path))?.value()?;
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
    let trace = trace.with_nodes(names).ok_or_else(|| foreign(&"it has other nodes"))?;
    let options = Options { horizon: options.horizon.max(trace.horizon()), ..options.clone() };
    let most = |flag, count| if flags.given.has(flag) { count } else { usize::MAX };
    let faults = Network { lose: most("lose", options.lose), crash: most("crash", options.crash) };
    let interpreter = Interpreter::new(program, options.max_int(program));
    let replayed =
        supervise(&options.limits, move |_| replay(&interpreter, &trace, faults).map(|_| trace))?;
    replayed.map_err(|violation| foreign(&violation))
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
    print(program, options, flags.display.format, traces)?;
    pictures::show(flags, console, || {
        let panels = traces.iter().map(|(title, trace)| {
            let last = |node| StepId { node, time: trace.node_traces[node].steps.last_idx() };
            let flags = cut_short(options, trace).map(|node| (last(node), "then crashes".into()));
            Panel::new(title, program, trace).flagged(flags)
        });
        let tables = traces.iter().map(|(title, trace)| table(program, options, title, trace));
        let legend = traces.iter().any(|(_, trace)| trace.is_lasso()).then(timeline::legend);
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
    if let Some(mut folder) = folder {
        traces.iter().try_for_each(|(title, trace)| save(&mut folder, title, trace))?;
        console.mention(folder.finish()?);
    }
    Ok(())
}

/// Prints each trace in full: as a table under its title, or as one line of JSON.
fn print(
    program: &Program,
    options: &Options,
    format: Format,
    traces: &[(String, Trace)],
) -> Result<(), Failure> {
    for (index, (title, trace)) in traces.iter().enumerate() {
        match format {
            Format::Json => console::print_data(trace.to_json() + "\n")?,
            Format::Svg | Format::Dot | Format::Mermaid => {}
            Format::Text => {
                let gap = if index == 0 { "" } else { "\n" };
                console::print(format_args!("{gap}{}", table(program, options, title, trace)))?;
            }
        }
    }
    if format == Format::Text && traces.iter().any(|(_, trace)| trace.is_lasso()) {
        console::print(format_args!("\n{}\n", timeline::legend()))?;
    }
    Ok(())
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
