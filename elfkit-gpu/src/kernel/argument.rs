//! A kernel's arguments.

use elfkit_amdgpu::hsa;
use elfkit_core::Name;

/// One argument of a [`Kernel`](crate::Kernel), and its place in the argument buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument<'a> {
    /// Its name in the source, if the compiler kept it.
    pub name: Option<Name<'a>>,
    /// Its type in the source, if the compiler kept it.
    pub type_name: Option<Name<'a>>,
    /// How it is passed, in the vendor's words, such as `by_value` or `global_buffer`.
    pub kind: Name<'a>,
    /// Where it starts in the buffer.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
    /// What a pointer points into, such as `global` or `local`.
    pub address_space: Option<Name<'a>>,
    /// Whether the runtime fills it in, not the caller.
    pub is_hidden: bool,
}

impl<'a> Argument<'a> {
    pub(super) fn of_hsa(argument: &'a hsa::Argument<'_>) -> Self {
        Self {
            name: argument.name(),
            type_name: argument.type_name(),
            kind: argument.kind(),
            offset: argument.offset(),
            size: argument.size(),
            address_space: argument.address_space(),
            is_hidden: argument.is_hidden(),
        }
    }
}
