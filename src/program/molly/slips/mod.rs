//! Slips in a well-formed Molly program. Each would have another program checked than the one that
//! was meant, so each is an error.

mod nodes;
mod relations;
mod values;
