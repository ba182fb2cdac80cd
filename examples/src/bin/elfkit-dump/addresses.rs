//! Addresses.

use crate::flags::Flags;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Addresses")]
pub(crate) struct AddressFlags {}

impl Flags for AddressFlags {}
