//! The vISA debug blob as it is stored.

mod decode;
pub(crate) mod layout;
pub(crate) mod records;
