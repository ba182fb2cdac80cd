//! Limits that a caller can change.

/// Bounds on the work that an input may cause.
///
/// ```
/// let limits = elfkit_core::Limits::default().with_max_inflated_size(64 << 20);
/// assert_eq!(limits.max_inflated_size(), 64 << 20);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    max_inflated_size: u64,
}

impl Default for Limits {
    fn default() -> Self {
        // ROCm's libraries hold bundles of several GiB.
        Self { max_inflated_size: 8 << 30 }
    }
}

impl Limits {
    /// The most bytes that one compressed stream may expand to. The default is 8 GiB.
    pub fn max_inflated_size(&self) -> u64 {
        self.max_inflated_size
    }

    /// Sets [`max_inflated_size`](Self::max_inflated_size).
    #[must_use]
    pub fn with_max_inflated_size(mut self, bytes: u64) -> Self {
        self.max_inflated_size = bytes;
        self
    }
}
