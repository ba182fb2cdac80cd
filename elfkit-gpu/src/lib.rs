//! Find GPU images, list their kernels and symbolize addresses, across vendors.

#![forbid(unsafe_code)]

pub mod symbolize;

mod demangle;
mod image;
mod input;
mod plugins;

pub use demangle::demangle;
pub use image::{Content, Image, ImageFormat, Images};
pub use input::{Archive, Input, InputKind, Member, Members};
pub use plugins::plugins;
