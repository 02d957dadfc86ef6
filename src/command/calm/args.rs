//! `calm`: every input and distribution within a scope.

use std::path::PathBuf;

use clap::ValueHint;

use super::api::CalmOptions;
use super::notion::Notion;
use super::part::merge::merge;
use super::part::{Part, Shard};
use super::report;
use super::scope::Scope;
use super::scope::args::Ranges;
use super::scope::extent::Extent;
use super::scope::policy::Policy;
use super::verdicts::Findings;
use super::verdicts::coverage::judge;
use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::folder::{Folder, Results};
use crate::cli::input::Paths;
use crate::cli::pictures;
use crate::cli::status::{Failure, Status};
use crate::load::{JsonFile, Loader, Origin};
use crate::program::Program;
use crate::query::Options;
use crate::render::json;

const EXAMPLES: &str = "\
Verdicts, for --require:
  consistent, tolerant, distribution-independent, network-independent, sound, coordination-free,
  monotone, distinct-monotone, disjoint-monotone, computes, and confluent if it is named
  By default consistent, distribution-independent and, with --spec, computes decide the exit status.

Examples:
  dedalus-sm calm program.ded --values 3 --nodes 2 --spec query.dl
  dedalus-sm calm program.ded --nodes 2 --require coordination-free --out witnesses
  dedalus-sm calm program.ded --nodes 4 --topology connected --require network-independent
  dedalus-sm calm program.ded --policy domain-guided --spec game.dl --well-founded
  dedalus-sm calm program.ded --format dot | dot -Tsvg > relations.svg
  dedalus-sm calm program.ded --nodes 3 --shard 1/8 > part-1.json
  dedalus-sm calm --merge part-*.json";

/// Judge a program on every input, distribution and network within a scope
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Paths,
    #[command(flatten)]
    ranges: Ranges,
    /// Take only the distributions that a policy of this kind gives, and build in `policy_R` for each input R
    #[arg(long, value_name = "KIND")]
    policy: Option<Policy>,
    /// The stratified Datalog query that the program should compute
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    spec: Option<PathBuf>,
    /// Let the query recurse through negation, and take its true facts under the well-founded semantics
    #[arg(long, requires = "spec")]
    well_founded: bool,
    /// Save each witness in DIR, as a program on which `check` shows the same
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
    /// Search only part I of N, and print it as JSON for `--merge`. Exit 0 means that it is whole
    #[arg(long, value_name = "I/N", conflicts_with_all = ["out", "merge"])]
    shard: Option<Shard>,
    /// Read the files as the parts that `--shard` printed, and give the verdicts of the whole
    #[arg(long, conflicts_with_all = ["spec", "constants", "facts"])]
    merge: bool,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let Ranges { values, nodes, topology, max_facts } = self.ranges;
        let asked = CalmOptions {
            values,
            nodes,
            topology,
            max_facts,
            policy: self.policy,
            spec: self.spec.as_ref().map(|path| Loader::new().file(path)),
            well_founded: self.well_founded,
            require: Vec::new(),
        };
        let interpretation = asked.interpretation();
        if flags.display.format == Format::Dot {
            let program = self.files.load_under(interpretation, &flags.reading)?;
            return console::print_data(report::graph(&program)).map(|()| Status::Holds);
        }
        if self.merge {
            return self.merge(flags, console);
        }
        let program = self.files.load_under(interpretation, &flags.reading)?;
        refuse_tables_of_input(&program, flags)?;
        let cancel = &flags.cancel;
        let (spec, folder) = (asked.query(&program, cancel)?, self.folder()?);
        let (required, options) = (flags.required()?, flags.options_without_require()?);
        let is_default = !flags.given.has("horizon");
        let mut scope =
            asked.scope(&program, spec.as_ref(), required, &options, is_default, cancel)?;
        console.remark(report::size(&scope));
        if let Some(discarded) = report::discarded(&scope) {
            console.remark(format_args!("warning: {discarded}"));
        }
        let options = Options { progress: console.log(), ..options };
        let with_progress = |options: &Options| {
            scope.options.progress = options.progress.clone();
            scope.deepened(cancel)
        };
        if let Some(shard) = self.shard {
            let search = |options: &_| Part::search(&with_progress(options)?, shard, cancel);
            let part = console.working(&options, search)?;
            return console::print_data(json::line(&part) + "\n").map(|()| Status::Holds);
        }
        let findings = console.working(&options, |one| judge(with_progress(one)?, cancel))?;
        deliver(&findings, folder, flags, console)
    }

    fn merge(&self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let mut parts = Vec::new();
        for path in self.files.paths() {
            let file = JsonFile::read(&Origin::argument(path))?;
            parts.push((file.source().name().to_owned(), file.value()?));
        }
        let (folder, required) = (self.folder()?, flags.required()?);
        let options = flags.options_without_require()?;
        let findings =
            console.working(&options, |one| merge(parts, required, one, &flags.cancel))?;
        self.require_agreement(flags, &options, &findings.scope)?;
        console.remark(report::size(&findings.scope));
        deliver(&findings, folder, flags, console)
    }

    /// A merge may repeat the flags of its parts, but it cannot change their question.
    fn require_agreement(&self, flags: &Flags, ours: &Options, of: &Scope) -> Result<(), Failure> {
        let (Extent { values, nodes, max_facts, topology, policy }, theirs, given) =
            (of.extent, &of.options, &self.ranges);
        let agreeing = [
            ("--values", given.values.is_none_or(|ours| ours.get() == values)),
            ("--nodes", given.nodes.is_none_or(|ours| Some(ours.get()) == nodes)),
            ("--max-facts", given.max_facts.is_none() || given.max_facts == max_facts),
            ("--topology", given.topology.is_none_or(|ours| ours == topology && nodes.is_some())),
            ("--policy", self.policy.is_none() || self.policy == policy),
            ("--horizon", !flags.given.has("horizon") || ours.horizon == theirs.horizon),
            ("--max-int", ours.max_int.is_none() || ours.max_int == theirs.max_int),
            ("--lose", !flags.given.has("lose") || ours.lose == theirs.lose),
            ("--crash", !flags.given.has("crash") || ours.crash == theirs.crash),
            ("--encoding", !flags.given.has("encoding") || ours.encoding == theirs.encoding),
        ];
        match agreeing.into_iter().find(|(_, agrees)| !agrees) {
            None => Ok(()),
            Some((flag, _)) => Err(Failure::input(format!(
                "the parts were searched with another `{flag}`; leave it out, or run them again"
            ))),
        }
    }

    fn folder(&self) -> Result<Option<Folder>, Failure> {
        let titles =
            Notion::ALL.map(|one| [format!("{one}"), format!("{one} 1"), format!("{one} 2")]);
        let results = Results::of("calm", "ded")
            .titled(titles.as_flattened())
            .titled([Notion::Confluent.to_string()]);
        self.out.as_deref().map(|path| Folder::create_for(path, results)).transpose()
    }
}

/// `calm` sets the facts of its input relations aside, so a table of one would have no effect.
pub(crate) fn refuse_tables_of_input(program: &Program, flags: &Flags) -> Result<(), Failure> {
    program.tabled_inputs().next().map_or(Ok(()), |name| {
        flags.given.refuse(&["facts"], &format!("the scope varies the facts of `{name}` itself"))
    })
}

fn deliver(
    findings: &Findings,
    folder: Option<Folder>,
    flags: &Flags,
    console: &Console,
) -> Result<Status, Failure> {
    let stats = flags.display.stats;
    let text = || report::styled(findings, stats);
    let json = || report::json(findings, stats);
    pictures::present(flags, console, text, json, || report::page(findings))?;
    if let Some(mut folder) = folder {
        for (title, text) in report::witness_files(findings) {
            folder.save(&title, "ded", text)?;
        }
        console.mention(folder.finish()?);
    }
    Ok(findings.outcome().into())
}
