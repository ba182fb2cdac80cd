//! Intel GPU binaries.

use crate::flags::Flags;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Intel GPU binaries")]
pub(crate) struct IntelFlags {}

impl Flags for IntelFlags {}
