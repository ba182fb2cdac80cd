//! Why a command stops.

use std::fmt::Display;
use std::path::Path;

/// The message for standard error.
#[derive(Debug)]
pub(crate) struct Failure(pub(crate) String);

/// Puts the name of a file before an error.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, Failure>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, Failure> {
        self.map_err(|error| Failure(format!("{}: {error}", path.display())))
    }
}
