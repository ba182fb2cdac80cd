//! HSA metadata: typed, and as a whole document.

mod msgpack;
pub(crate) mod notes;
mod types;
#[cfg(feature = "yaml")]
mod yaml;

pub use types::{Argument, KernelMetadata, Metadata};
