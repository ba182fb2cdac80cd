//! The two sinks that print.

mod grid;
mod json;
mod output;
mod scalar;
mod text;

pub use json::JsonSink;
pub use text::TextSink;
