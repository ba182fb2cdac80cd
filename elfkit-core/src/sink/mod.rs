//! One description of a value, printed as text for people or as JSON for programs.
//!
//! ```
//! use elfkit_core::sink::{JsonSink, Sink, TextSink, Value};
//!
//! fn describe(out: &mut dyn Sink) -> elfkit_core::Result<()> {
//!     out.map("", |out| {
//!         out.field("name", "main");
//!         out.field("address", Value::Hex(0x1000));
//!         Ok(())
//!     })
//! }
//!
//! let mut text = TextSink::new(Vec::new());
//! describe(&mut text)?;
//! assert_eq!(text.finish()?, b"name     main\naddress  0x1000\n");
//!
//! let mut json = JsonSink::new(Vec::new());
//! describe(&mut json)?;
//! assert_eq!(json.finish()?, b"{\"name\":\"main\",\"address\":4096}\n");
//! # Ok::<(), elfkit_core::Error>(())
//! ```

#[cfg(feature = "std")]
#[expect(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::indexing_slicing,
    reason = "printers compute with the lengths of their own buffers, not with file values"
)]
mod print;
mod value;
mod visitor;

#[cfg(feature = "std")]
pub use print::{JsonSink, TextSink};
pub use value::{Key, Value};
pub use visitor::{Describe, Shape, Sink};
