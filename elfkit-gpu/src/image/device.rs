//! A GPU, and whether an image runs on it.

use std::fmt;

use elfkit_amdgpu::target::{Mismatch, TargetId};
use elfkit_core::{Name, Result};

/// The GPU that images are chosen for.
///
/// ```
/// use elfkit_gpu::{Device, Fit};
///
/// let device = Device::parse("gfx906:xnack-")?;
/// assert!(device.fit("gfx9-generic").is_compatible());
/// assert_eq!(device.fit("gfx906:xnack+").to_string(), "needs xnack+, but the device has xnack-");
/// # Ok::<(), elfkit_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device(String);

impl Device {
    /// Parses a target ID, such as `gfx90a:sramecc+:xnack-` or `sm_80`.
    ///
    /// The name that `rocminfo` prints, with its triple, will do. An unknown processor is no error.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self> {
        Ok(Self(TargetId::parse(&text)?.to_string()))
    }

    /// Whether code built for `target` runs on it. The answer is never [`Fit::Selected`].
    pub fn fit(&self, target: impl AsRef<[u8]>) -> Fit {
        match (TargetId::parse(&target), TargetId::parse(&self.0)) {
            (Ok(target), Ok(device)) => {
                target.mismatch(&device).map_or(Fit::Compatible, Fit::Differs)
            }
            _ => Fit::UnknownTarget,
        }
    }
}

/// Among targets that fit one device, the highest fits best.
pub(super) fn rank(target: Option<Name<'_>>) -> Option<u32> {
    TargetId::parse(target?.as_bytes()).ok().map(|id| id.specificity())
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// How an image fits a [`Device`]. Displays as a phrase whose subject is the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fit {
    /// It runs on the device, and nothing in its bundle fits better.
    Selected,
    /// It runs on the device.
    Compatible,
    /// Its processor or one of its features is not the device's.
    Differs(Mismatch),
    /// It has no target ID, or a malformed one.
    UnknownTarget,
}

impl Fit {
    /// Whether the image runs on the device.
    pub fn is_compatible(self) -> bool {
        matches!(self, Self::Selected | Self::Compatible)
    }

    /// Whether a runtime should load the image.
    pub fn is_selected(self) -> bool {
        self == Self::Selected
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Selected => f.write_str("is selected"),
            Self::Compatible => f.write_str("is compatible"),
            Self::Differs(mismatch) => mismatch.fmt(f),
            Self::UnknownTarget => f.write_str("has no valid target ID"),
        }
    }
}
