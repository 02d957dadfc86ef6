//! Two traces of one program: how far apart they are, and why their outputs differ.

mod cause;
mod distance;
mod pairing;
mod pivot;

pub(crate) use self::cause::{Cause, Condition, Divergence, Firing, Obstacle};
pub(crate) use self::distance::{distance, first_difference};
pub(crate) use self::pairing::plainer;
pub(crate) use self::pivot::{Pivot, Reached};
