//! Intel's formats, in which the code of each kernel starts at 0.

mod kernels;
mod zebin;

pub(super) use kernels::{read, read_kernel_elf};
pub(super) use zebin::read_zebin;
