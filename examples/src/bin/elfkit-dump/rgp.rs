//! Radeon GPU Profiler.

use crate::flags::Flags;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Radeon GPU Profiler")]
pub(crate) struct RgpFlags {}

impl Flags for RgpFlags {}
