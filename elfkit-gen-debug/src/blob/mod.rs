//! The vISA debug blob as it is stored.

mod decode;
mod encode;
pub(crate) mod layout;
pub(crate) mod records;
