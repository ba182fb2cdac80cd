//! The legacy note: pairs of key and value, in which high keys are pseudo-registers.

use super::stage::{ApiStage, HardwareStage};

/// The key of pseudo-register 0. The numbers below count from it.
pub(super) const PSEUDO: u32 = 0x1000_0000;

pub(super) const PIPELINE_HASH: u32 = 0x18;
pub(super) const USER_DATA_LIMIT: u32 = 0x1a;
pub(super) const SPILL_THRESHOLD: u32 = 0x20;

// Each of these begins a run with one value for each of `STAGES`.
pub(super) const USED_VGPRS: u32 = 0x21;
pub(super) const USED_SGPRS: u32 = 0x28;
pub(super) const LDS_SIZE: u32 = 0x3d;
pub(super) const SCRATCH_SIZE: u32 = 0x44;

pub(super) const STAGES: [HardwareStage; 7] = {
    use HardwareStage::{Cs, Es, Gs, Hs, Ls, Ps, Vs};
    [Ls, Hs, Es, Gs, Vs, Ps, Cs]
};

/// Each has a hash of four words, from pseudo-register 0 on.
pub(super) const HASHED_STAGES: [ApiStage; 6] = {
    use ApiStage::{Compute, Domain, Geometry, Hull, Pixel, Vertex};
    [Compute, Vertex, Hull, Domain, Geometry, Pixel]
};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pairs<'a>(pub(super) &'a [[u8; 8]]);

impl Iterator for Pairs<'_> {
    type Item = (u32, u32);

    fn next(&mut self) -> Option<Self::Item> {
        let &[a, b, c, d, e, f, g, h] = self.0.split_off_first()?;
        Some((u32::from_le_bytes([a, b, c, d]), u32::from_le_bytes([e, f, g, h])))
    }
}

impl Pairs<'_> {
    pub(super) fn value(mut self, key: u32) -> Option<u64> {
        self.find(|&(other, _)| other == key).map(|(_, value)| value.into())
    }

    pub(super) fn pseudo(self, number: u32) -> Option<u64> {
        self.value(PSEUDO | number)
    }

    /// The value for `stage` in the run that begins at `first`.
    pub(super) fn of_stage(self, first: u32, stage: HardwareStage) -> Option<u64> {
        (first..).zip(STAGES).find(|&(_, other)| other == stage).and_then(|(n, _)| self.pseudo(n))
    }

    /// The 64 bits in the pseudo-register `low`, which is even, and the next.
    pub(super) fn wide(self, low: u32) -> Option<u64> {
        Some(self.pseudo(low)? | self.pseudo(low | 1).unwrap_or(0) << 32)
    }

    pub(super) fn shader_hash(self, stage: ApiStage) -> Option<[u64; 2]> {
        let (first, _) = (0..).step_by(4).zip(HASHED_STAGES).find(|&(_, other)| other == stage)?;
        Some([self.wide(first)?, self.wide(first | 2).unwrap_or(0)])
    }
}
