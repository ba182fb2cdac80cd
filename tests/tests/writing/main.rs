//! The builder, the editor and `.llvm_addrsig`.

mod addrsig;
mod build;
mod edit;
mod meaning;
mod properties;
mod refusals;
mod toolchain;
