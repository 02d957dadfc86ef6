//! From the arguments to a checked program.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use itertools::Itertools;

use super::status::Failure;
use crate::cancel::CancelToken;
use crate::load::{Disk, Loader, Origin, Table};
use crate::program::{Interpretation, Lockstep, Program};
use crate::query::Error;
use crate::syntax::{Diagnostics, Dialect, Findings, printable};

#[derive(Debug, Args)]
pub(crate) struct Files {
    #[command(flatten)]
    paths: Paths,
    /// The nodes of a Molly program, such as a,b,c
    #[arg(short = 'N', long, value_name = "LIST", value_delimiter = ',')]
    nodes: Vec<String>,
}

#[derive(Debug, Args)]
pub(crate) struct Paths {
    /// The program, its network and its input, read as one text. `-` is standard input
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// The language of the files [default: native]
    #[arg(long)]
    dialect: Option<Dialect>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Input")]
pub(crate) struct Reading {
    /// Override a `#const`
    #[arg(long = "const", global = true, value_name = "NAME=VALUE", value_parser = assignment)]
    constants: Vec<(String, String)>,
    /// Give every node a fact for each row of a CSV, TSV or Soufflé table. With `RELATION@=FILE`,
    /// the first column names the node
    #[arg(long, global = true, value_name = "RELATION=FILE", value_parser = Table::argument)]
    facts: Vec<Table>,
    /// What separates the cells of tables: a character, or `tab` [default: whichever of comma,
    /// semicolon and tab gives the relation's arity]
    #[arg(long, global = true, value_name = "CHAR", value_parser = separator)]
    separator: Option<char>,
    /// Skip a table's first row. With several tables, name the relations of those that have a
    /// header, as in `--header=R,S`
    #[arg(long, global = true, value_name = "NAMES", num_args = 0..=1, require_equals = true)]
    #[arg(value_delimiter = ',', default_missing_value = UNNAMED)]
    header: Vec<String>,
    /// Read a table's first row as a fact, even if it could be a header
    #[arg(long, global = true)]
    no_header: bool,
    /// Stops the reading.
    #[arg(skip)]
    pub(crate) cancel: CancelToken,
}

/// What a bare `--header` gives in place of a relation's name.
const UNNAMED: &str = "";

impl Reading {
    pub(crate) fn load<T>(
        &self,
        load: impl FnOnce(Findings) -> Result<T, Diagnostics>,
    ) -> Result<T, Failure> {
        load(Findings::until(&self.cancel)).map_err(|errors| Error::from(errors).into())
    }

    pub(crate) fn finish(&self, loader: &Loader) -> Result<Program, Failure> {
        self.load(|errors| loader.load_from(&Disk, errors))
    }

    /// Reads several programs, each with those of the constants that it declares.
    pub(crate) fn finish_each<const N: usize>(
        &self,
        loaders: [Loader; N],
    ) -> Result<[Program; N], Failure> {
        let (mut programs, mut unused) = (Vec::new(), self.constants.iter().collect_vec());
        for loader in loaders {
            let program = self.finish(&loader)?;
            unused.retain(|(name, _)| !program.has_constant(name));
            let own =
                self.constants.iter().filter(|(name, _)| program.has_constant(name)).collect_vec();
            programs.push(match own.is_empty() {
                true => program,
                false => self.finish(
                    &own.into_iter()
                        .fold(loader, |loader, (name, value)| loader.constant(name, value)),
                )?,
            });
        }
        match unused.first() {
            Some((name, _)) => Err(Failure::input(format!(
                "`--const` sets `{}`, which no `#const` declares",
                printable(name)
            ))),
            None => Ok(std::array::from_fn(|at| programs[at].clone())),
        }
    }

    fn with_constants(&self, loader: Loader) -> Loader {
        self.constants.iter().fold(loader, |loader, (name, value)| loader.constant(name, value))
    }

    pub(crate) fn with_tables(&self, loader: Loader) -> Result<Loader, Failure> {
        Ok(self.tables()?.fold(loader, Loader::table))
    }

    /// The tables, with what the other flags say of them.
    fn tables(&self) -> Result<impl Iterator<Item = Table>, Failure> {
        let relations = || self.facts.iter().map(Table::relation).unique();
        for name in &self.header {
            let refusal = match name.as_str() {
                UNNAMED if self.no_header => {
                    "give `--header` or `--no-header`, not both".to_owned()
                }
                UNNAMED if self.facts.len() > 1 => format!(
                    "with several tables, `--header` takes the relations of those that have one, \
                     as in `--header={}`",
                    relations().format(",")
                ),
                UNNAMED => continue,
                _ if relations().all(|it| it != name) => {
                    format!("`--header` names `{}`, but no `--facts` gives it", printable(name))
                }
                _ if self.no_header
                    && relations().all(|it| self.header.iter().any(|name| name == it)) =>
                {
                    "`--header` names every table, so leave out `--no-header`".to_owned()
                }
                _ => continue,
            };
            return Err(Failure::input(refusal));
        }
        let is_settled = self.no_header || !self.header.is_empty();
        Ok(self.facts.iter().map(move |table| {
            let has_header =
                self.header.iter().any(|name| name == UNNAMED || name == table.relation());
            let table = table.clone().separator(self.separator);
            if is_settled { table.header(has_header) } else { table }
        }))
    }
}

impl From<Vec<PathBuf>> for Files {
    fn from(files: Vec<PathBuf>) -> Self {
        Self { paths: Paths::new(files, None), nodes: Vec::new() }
    }
}

impl Paths {
    pub(crate) fn new(files: Vec<PathBuf>, dialect: Option<Dialect>) -> Self {
        Self { files, dialect }
    }

    pub(crate) fn paths(&self) -> &[PathBuf] {
        &self.files
    }

    /// Reads a native program or a transducer.
    pub(crate) fn load(&self, reading: &Reading) -> Result<Program, Failure> {
        self.load_under(Interpretation::default(), reading)
    }

    /// The same, for a command that gives some of the text another meaning.
    pub(crate) fn load_under(
        &self,
        interpretation: Interpretation,
        reading: &Reading,
    ) -> Result<Program, Failure> {
        reading.finish(&under(self.loader(reading)?, self.dialect, interpretation)?)
    }

    fn loader(&self, reading: &Reading) -> Result<Loader, Failure> {
        reading.with_tables(reading.with_constants(
            self.files.iter().map(|path| Origin::argument(path)).fold(Loader::new(), Loader::part),
        ))
    }
}

impl Files {
    pub(crate) fn paths(&self) -> &[PathBuf] {
        self.paths.paths()
    }

    /// Takes out the files that are no part of the program.
    pub(crate) fn extract(&mut self, is_other: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.paths.files.extract_if(.., |path| is_other(path)).collect()
    }

    /// Reads the program.
    pub(crate) fn load(&self, reading: &Reading) -> Result<Program, Failure> {
        if self.paths.dialect == Some(Dialect::Molly) {
            return reading.finish(&self.molly(reading)?);
        }
        let program = self.paths.load(reading)?;
        if !self.nodes.is_empty() {
            return Err(Failure::input("`--nodes` goes with `--dialect molly`; here, use `#node`"));
        }
        Ok(program)
    }

    /// Reads a program for Molly's synchronous model.
    pub(crate) fn load_lockstep(&self, reading: &Reading) -> Result<Lockstep, Failure> {
        if self.paths.dialect.is_some_and(|it| it != Dialect::Molly) {
            return Err(Failure::input("`faults` reads only Molly's dialect"));
        }
        let loader = self.molly(reading)?;
        reading.load(|errors| loader.lockstep_from(&Disk, errors))
    }

    fn molly(&self, reading: &Reading) -> Result<Loader, Failure> {
        let names = self.nodes.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
        Ok(self.paths.loader(reading)?.molly(names))
    }
}

/// The loader for a native program or a transducer.
pub(crate) fn under(
    loader: Loader,
    dialect: Option<Dialect>,
    interpretation: Interpretation,
) -> Result<Loader, Failure> {
    if dialect == Some(Dialect::Molly) {
        return Err(Failure::input("this command does not read Molly's dialect"));
    }
    Ok(loader.under(Interpretation {
        transducer: dialect == Some(Dialect::Transducer),
        ..interpretation
    }))
}

fn separator(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "comma" => Ok(','),
        "semicolon" => Ok(';'),
        _ => text.parse().or(Err("give one character, such as ';', or `tab`")),
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    parts.map(|(name, value)| (name.into(), value.into())).ok_or("a name and `=` must come first")
}
