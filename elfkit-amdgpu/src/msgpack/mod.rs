//! MessagePack, in which HSA and PAL code objects store their metadata.
//!
//! A [`View`] reads a document in place and needs no allocator. A `Document` is the whole tree,
//! which can be changed, described and encoded.
//!
//! ```
//! use elfkit_amdgpu::msgpack::View;
//!
//! let view = View::parse(b"\x81\xa5.size\x08")?;
//! assert_eq!(view.get(".size").and_then(|size| size.as_u64()), Some(8));
//! # Ok::<(), elfkit_core::Error>(())
//! ```

#[cfg(feature = "alloc")]
mod describe;
#[cfg(feature = "alloc")]
mod document;
pub(crate) mod reader;
mod view;

#[cfg(feature = "alloc")]
pub use document::Document;
pub use reader::MAX_DEPTH;
pub use view::{Entries, Items, View};
