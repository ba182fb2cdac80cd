//! LLVM's sections.

use crate::flags::Flags;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "LLVM's sections")]
pub(crate) struct LlvmFlags {}

impl Flags for LlvmFlags {}
