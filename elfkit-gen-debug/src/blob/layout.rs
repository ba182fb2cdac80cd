//! The four ways in which compilers have laid out a blob.

pub(crate) const MAGIC: u32 = 0xdead_d010;

/// The generation of a blob. It is not stored, so reading finds the one that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Before IGC 1.0.5884: names of up to 255 bytes.
    V1 = 1,
    /// IGC 1.0.5884 to 1.0.17537: longer names.
    V2 = 2,
    /// IGC 1.0.17791 to 2.1: more caller saves.
    V3 = 3,
    /// IGC 2.2 and later: the channel-enable save.
    V4 = 4,
}

/// The size of a stored count or bound.
#[derive(Clone, Copy)]
pub(super) enum Width {
    U8,
    U16,
    U32,
}

impl Layout {
    pub(super) const NEWEST_FIRST: [Self; 4] = [Self::V4, Self::V3, Self::V2, Self::V1];

    /// Its number, from 1.
    pub fn number(self) -> u8 {
        self as u8
    }

    pub(super) fn name_length(self) -> Width {
        if self >= Self::V2 { Width::U16 } else { Width::U8 }
    }

    pub(super) fn caller_save_count(self) -> Width {
        if self >= Self::V3 { Width::U32 } else { Width::U16 }
    }

    pub(super) fn has_channel_enable(self) -> bool {
        self >= Self::V4
    }
}
