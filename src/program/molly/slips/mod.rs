//! Slips in a well-formed Molly program. Each would have another program checked than the one that
//! was meant, so each is an error.

mod columns;
mod nodes;
mod relations;
mod strings;
mod variables;

use self::columns::Columns;
use super::clauses::Clauses;
use crate::syntax::Findings;

impl Clauses<'_> {
    /// `None` if `errors` has any by then.
    pub(super) fn check_slips(&self, errors: &mut Findings) -> Option<()> {
        let columns = Columns::new(self);
        columns.check_types(errors);
        self.check_relations(errors);
        self.check_locations(errors);
        self.check_variables(&columns, errors);
        if errors.is_empty() {
            self.check_strings(&columns, errors);
        }
        errors.is_empty().then_some(())
    }
}
