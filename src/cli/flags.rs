//! The flags that commands share. [`idle`](super::idle) refuses those that one has no use for.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, ColorChoice, ValueEnum, ValueHint, builder::PossibleValue};

use super::files;
use super::given::Given;
use super::input::Reading;
use super::status::Failure;
use crate::cancel::{CancelToken, Limits};
use crate::limits::HORIZON;
use crate::model::trace::Semantics;
use crate::program::Requirement;
use crate::query::{Encoding, Options};
use crate::syntax::{Dialect, listed, printable};

/// How long `--horizon auto` and `--sweep` go on without `--timeout`.
const DEEPENING: Duration = Duration::from_secs(10);

#[derive(Debug, Args)]
pub(crate) struct Flags {
    #[command(flatten)]
    question: Question,
    #[command(flatten)]
    pub(crate) reading: Reading,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    pub(crate) display: Presentation,
    #[arg(skip)]
    pub(crate) given: Given,
    /// The command line, with the command as its second word.
    #[arg(skip)]
    pub(crate) words: Vec<OsString>,
    /// Stops at `--timeout`, `--max-memory` and Ctrl-C, from the start of the command.
    #[arg(skip)]
    pub(crate) cancel: CancelToken,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The question")]
struct Question {
    /// The bound on the steps of each node. With none, or `auto`, `check` and `diff` are about every
    /// run [default elsewhere: 10, which `calm` raises while a verdict could change]
    #[arg(long, global = true, value_name = "H|auto", value_parser = horizon)]
    horizon: Option<Horizon>,
    /// The verdicts that decide the exit status: consistent, tolerant, properties, confluent, or those of
    /// `calm` [default: those of `#require`, or else the first three]
    #[arg(long, global = true, value_name = "LIST", value_delimiter = ',')]
    require: Option<Vec<String>>,
    /// Compare outputs node by node, and not as the union of all nodes' facts
    #[arg(long, global = true)]
    per_node: bool,
    /// Let up to K messages between nodes be lost
    #[arg(long, global = true, value_name = "K", default_value_t = 0)]
    lose: usize,
    /// Let up to K nodes crash, though never all
    #[arg(long, global = true, value_name = "K", default_value_t = 0)]
    crash: usize,
    /// Let nodes restart up to K times in all, each time with only their durable memory
    #[arg(long, global = true, value_name = "K", default_value_t = 0)]
    restart: usize,
    /// Bound by N the integers that recursive rules can make [default: nodes × horizon beyond the
    /// largest constant]
    #[arg(long, global = true, value_name = "N")]
    max_int: Option<u32>,
    /// List up to N outputs of each semantics; 0 lists all. It never changes a verdict
    #[arg(long, global = true, value_name = "N", default_value_t = Options::default().max_outputs)]
    max_outputs: usize,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Solving")]
struct Solving {
    /// The ASP encoding: `tuned`, or the thesis's `literal` rewrite. The answers are the same
    #[arg(long, global = true, default_value = "tuned")]
    encoding: Encoding,
    /// Use up to N threads [default: the number of cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Stop after this wall-clock time, reading included, and report what is known [default: none; 30 for `check` with no horizon, and 10 with `--horizon auto`]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop at this much resident memory, such as 200M or 2G, and report what is known
    #[arg(long, global = true, value_name = "SIZE", default_value = "4G", value_parser = size)]
    max_memory: u64,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Display")]
pub(crate) struct Presentation {
    /// The output format. `svg`, `dot` and `mermaid` draw traces as space-time diagrams, and `aiger`
    /// and `dedalus` are for `emit`
    #[arg(long, global = true, default_value = "text")]
    pub(crate) format: Format,
    /// Also save the result as an interactive, self-contained HTML page
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub(crate) html: Option<PathBuf>,
    /// Print timings and solver statistics
    #[arg(long, global = true)]
    pub(crate) stats: bool,
    /// When to use colour. A bare `--color` is `always`; `auto` respects NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub(crate) color: ColorChoice,
    /// Show no progress, warnings or remarks. Results and errors are still shown
    #[arg(short, long, global = true)]
    pub(crate) quiet: bool,
    /// Run again whenever the program, an include or another file that was read changes
    #[arg(long, global = true)]
    pub(crate) watch: bool,
}

impl Presentation {
    /// Whether a page or a diagram is asked for.
    pub(super) fn draws(&self) -> bool {
        self.html.is_some()
            || !matches!(self.format, Format::Text | Format::Json | Format::Aiger | Format::Dedalus)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Svg,
    Dot,
    Mermaid,
    Aiger,
    Dedalus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Horizon {
    Steps(usize),
    Auto,
}

impl Flags {
    /// The options of a command that works at one horizon.
    pub(crate) fn options(&self) -> Result<Options, Failure> {
        Ok(Options { require: self.required()?, ..self.options_without_require()? })
    }

    /// The same, for a command that has verdicts of its own.
    pub(crate) fn options_without_require(&self) -> Result<Options, Failure> {
        if self.question.horizon == Some(Horizon::Auto) {
            return Err(Failure::input("this command needs a horizon; give `--horizon` a number"));
        }
        Ok(self.bounds()?.bounded())
    }

    /// What `--require` names, among the verdicts of one command.
    pub(crate) fn required<T: ValueEnum>(&self) -> Result<Option<Vec<T>>, Failure> {
        let verdict = |word: &String| {
            T::from_str(word, false).map_err(|_| {
                let known = T::value_variants().iter().filter_map(T::to_possible_value);
                let known = listed(known.map(|one| one.get_name().to_owned()), "and");
                Failure::input(format!("`--require` takes {known}, and not `{}`", printable(word)))
            })
        };
        self.question.require.as_ref().map(|words| words.iter().map(verdict).collect()).transpose()
    }

    /// The options of a command that knows `--horizon auto`.
    pub(crate) fn deepening_options(&self) -> Result<Options, Failure> {
        Ok(Options { require: self.required()?, ..self.bounds()? })
    }

    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.solving.timeout
    }

    pub(super) fn limits(&self) -> Limits {
        let deepens = self.question.horizon == Some(Horizon::Auto) || self.given.has("sweep");
        // With no `-n`, the time is the work that `--fuzz` is asked for, and no limit on it.
        let is_budget = self.given.has("fuzz") && !self.given.has("schedules");
        Limits {
            timeout: self.solving.timeout.filter(|_| !is_budget).or(deepens.then_some(DEEPENING)),
            max_memory: Some(self.solving.max_memory),
            ..Limits::default()
        }
    }

    fn bounds(&self) -> Result<Options, Failure> {
        let Self { question, solving, .. } = self;
        let deepen = question.horizon == Some(Horizon::Auto);
        // Commands ask for their options once their input is read, which the page must not replace.
        self.display.html.as_deref().map(|path| files::probe(path, files::PAGE)).transpose()?;
        let defaults = Options::default();
        let threads = solving.threads.or_else(|| thread::available_parallelism().ok());
        Ok(Options {
            horizon: match question.horizon {
                Some(Horizon::Steps(steps)) => steps,
                Some(Horizon::Auto) => HORIZON.max,
                None => defaults.horizon,
            },
            deepen,
            encoding: solving.encoding,
            threads: threads.map_or(1, NonZeroUsize::get),
            max_outputs: question.max_outputs,
            per_node: question.per_node,
            max_int: question.max_int,
            lose: question.lose,
            crash: question.crash,
            restart: question.restart,
            limits: self.limits(),
            ..defaults
        })
    }
}

fn horizon(text: &str) -> Result<Horizon, String> {
    match text.parse() {
        _ if text == "auto" => Ok(Horizon::Auto),
        Ok(steps) if (1..=HORIZON.max).contains(&steps) => Ok(Horizon::Steps(steps)),
        _ => Err(format!("give `auto`, or a number from 1 up to {HORIZON}")),
    }
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("give a number of seconds, such as 30 or 0.5")
}

fn size(text: &str) -> Result<u64, &'static str> {
    text.parse().map(|ByteSize(bytes)| bytes).or(Err("give a size, such as 200M or 2G"))
}

/// Gives the library's enums their spellings here, so that the library need not know clap.
macro_rules! choices {
    ($type:ty { $($variant:ident => $name:literal,)* }) => {
        impl ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant,)*]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(PossibleValue::new(match self {
                    $(Self::$variant => $name,)*
                }))
            }
        }
    };
}

choices!(Dialect { Native => "native", Molly => "molly", Transducer => "transducer", });
choices!(Encoding { Tuned => "tuned", Literal => "literal", });
choices!(Semantics { Causal => "causal", Sz => "sz", });
choices!(Requirement {
    Consistent => "consistent",
    Tolerant => "tolerant",
    Properties => "properties",
    Confluent => "confluent",
});
