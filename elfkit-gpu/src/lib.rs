//! Find GPU images, list their kernels and symbolize addresses, across vendors.

#![forbid(unsafe_code)]

pub mod symbolize;

mod demangle;
mod image;
mod input;
mod kernel;
mod plugins;

pub use demangle::demangle;
pub use image::{
    Candidates, Content, Device, Fit, Image, ImageFormat, Images, Selection, Shortfall,
};
pub use input::{Archive, Input, InputKind, Member, Members};
pub use kernel::{Argument, Kernel, Vendor};
pub use plugins::plugins;
