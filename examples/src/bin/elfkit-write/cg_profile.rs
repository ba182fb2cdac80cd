//! `elfkit-write cg_profile`.

use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct CgProfile {}

impl CgProfile {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        Err(Failure("not available yet".into()))
    }
}
