//! One view of every vendor's kernels.

mod argument;
mod describe;
mod list;
mod view;

pub use argument::Argument;
pub use view::{Kernel, Vendor};
