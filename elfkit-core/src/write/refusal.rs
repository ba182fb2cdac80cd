//! The errors that writing shares.

use crate::error::{Error, ErrorKind};

#[cold]
pub(crate) fn refused(structure: &'static str, problem: &'static str) -> Error {
    Error::new(ErrorKind::InvalidRequest, structure, problem)
}

#[cold]
pub(crate) fn too_large(structure: &'static str, value: u64) -> Error {
    refused(structure, "a value is too large for ELF32").with_value(value)
}
