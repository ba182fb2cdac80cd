//! AMD code objects.

use crate::flags::Flags;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "AMD code objects")]
pub(crate) struct AmdgpuFlags {}

impl Flags for AmdgpuFlags {}
