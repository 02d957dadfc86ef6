//! The library's errors as the exceptions of `dedalus_sm.errors`.

use dedalus_sm::{Diagnostics, Error};
use pyo3::prelude::*;

pub(crate) struct Failure(Error);

impl Failure {
    pub(crate) fn usage(cause: impl ToString) -> Self {
        Self(Error::Option(cause.to_string()))
    }

    pub(crate) fn panic() -> Self {
        Self(Error::Internal("the work ended in a panic".into()))
    }

    pub(crate) fn raised(self, py: Python<'_>) -> PyErr {
        let (class, diagnostics) = match &self.0 {
            Error::Input(diagnostics) => ("InputError", Some(diagnostics)),
            Error::Arithmetic(diagnostics) => ("EvaluationError", Some(diagnostics)),
            Error::Option(_) => ("UsageError", None),
            Error::Stopped(_) => ("LimitError", None),
            _ => ("InternalError", None),
        };
        let exception = || {
            let errors = py.import("dedalus_sm.errors")?;
            let problems = diagnostics.into_iter().flat_map(Diagnostics::iter).map(|it| {
                let place = it.place.map(|place| (place.file, (place.line, place.column)));
                let (file, position) = place.unzip();
                let (line, column) = position.unzip();
                errors.call_method1("Problem", (it.code, it.cause, it.remedy, file, line, column))
            });
            errors
                .call_method1(class, (self.0.to_string(), problems.collect::<PyResult<Vec<_>>>()?))
        };
        exception().map_or_else(|error| error, PyErr::from_value)
    }
}

impl<T: Into<Error>> From<T> for Failure {
    fn from(error: T) -> Self {
        Self(error.into())
    }
}
