//! Random programs of the shapes that one engine or another reasons about.

mod flags;
mod machines;
mod races;

pub(crate) use self::flags::random_protocol;
pub(crate) use self::machines::random_machine;
pub(crate) use self::races::random_race;
