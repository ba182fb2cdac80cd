//! From a name to a symbol and its bytes, and from an address to a symbol, without loading.

#[cfg(feature = "alloc")]
mod address_index;
mod batch;
mod definition;
pub(crate) mod hash;
mod query;
#[cfg(feature = "alloc")]
mod radix_sort;
mod scan;
mod table;

#[cfg(feature = "alloc")]
pub use address_index::AddressIndex;
pub use definition::{Definition, Via};
pub use table::{LookupTable, Prefix};
