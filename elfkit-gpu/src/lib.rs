//! Find GPU images, list their kernels and symbolize addresses, across vendors.

#![forbid(unsafe_code)]

pub mod symbolize;

mod archive;
mod demangle;
mod plugins;

pub use archive::{Archive, Member, Members};
pub use demangle::demangle;
pub use plugins::plugins;
