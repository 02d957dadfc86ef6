//! What the commands share of the command line: flags, the console, files and exit statuses.

pub(crate) mod arguments;
pub(crate) mod console;
pub(crate) mod files;
pub(crate) mod flags;
pub(crate) mod folder;
pub(crate) mod given;
pub(crate) mod idle;
pub(crate) mod input;
mod manifest;
pub(crate) mod pictures;
pub(crate) mod status;
pub(crate) mod supervisor;
pub(crate) mod traces;
pub(crate) mod watch;
