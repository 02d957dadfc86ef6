mod cause;
mod distance;
mod pairing;

pub(crate) use self::cause::{Cause, Condition, Firing, Obstacle, Parting};
pub(crate) use self::distance::{distance, first_difference};
pub(crate) use self::pairing::plainer;
