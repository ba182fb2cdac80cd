//! Choosing the images for a device.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::FusedIterator;
use std::{fmt, vec};

use elfkit_amdgpu::target::Mismatch;
use elfkit_core::{Name, Result};

use super::device::{Device, Fit, rank};
use super::record::Image;
use super::sources::Group;
use super::walk::Images;
use crate::input::Input;

impl<'a> Input<'a> {
    /// The images that a runtime loads on `device`.
    ///
    /// That is the best compatible image of each bundle, and every compatible image outside of
    /// bundles, a plain code object included. Of a compressed bundle, only that image is kept.
    pub fn select(&self, device: &Device) -> Result<Selection<'a>> {
        let mut candidates = self.device_code().for_device(device);
        let mut images = Vec::new();
        for candidate in &mut candidates {
            let (image, fit) = candidate?;
            if fit.is_selected() {
                images.push(image.detached());
            }
        }
        Ok(Selection { images, shortfall: candidates.shortfall() })
    }
}

/// What [`Input::select`] chose.
#[derive(Clone, Debug)]
pub struct Selection<'a> {
    images: Vec<Image<'a>>,
    shortfall: Option<Shortfall>,
}

impl<'a> Selection<'a> {
    /// The chosen images, in file order.
    pub fn images(&self) -> &[Image<'a>] {
        &self.images
    }

    /// The chosen images, to keep.
    pub fn into_images(self) -> Vec<Image<'a>> {
        self.images
    }

    /// Why nothing fits, or why some bundles have no image. `None` if the device is fully served.
    pub fn shortfall(&self) -> Option<&Shortfall> {
        self.shortfall.as_ref()
    }
}

impl<'a> Images<'a> {
    /// The same walk, with each image's fit to `device`. Call it before taking any image.
    pub fn for_device(self, device: &Device) -> Candidates<'a> {
        Candidates {
            images: self,
            ready: Vec::new().into_iter(),
            any_selected: false,
            rejected_alone: BTreeMap::new(),
            shortfall: Shortfall {
                device: device.clone(),
                is_partial: false,
                bundles: 0,
                unserved_bundles: 0,
                rejected: BTreeMap::new(),
            },
        }
    }
}

/// An iterator over images and their [`Fit`] to a device.
#[derive(Debug)]
pub struct Candidates<'a> {
    images: Images<'a>,
    ready: vec::IntoIter<(Image<'a>, Fit)>,
    any_selected: bool,
    /// Images outside of bundles are missed only if nothing at all fits.
    rejected_alone: BTreeMap<Vec<u8>, Fit>,
    shortfall: Shortfall,
}

impl<'a> Candidates<'a> {
    /// What [`Selection::shortfall`] says, for the images walked so far.
    pub fn shortfall(&self) -> Option<Shortfall> {
        if self.any_selected && self.shortfall.unserved_bundles == 0 {
            return None;
        }
        let mut shortfall = Shortfall { is_partial: self.any_selected, ..self.shortfall.clone() };
        if !self.any_selected {
            shortfall.rejected.extend(self.rejected_alone.clone());
        }
        Some(shortfall)
    }

    fn judge(&mut self, group: Group<'a>) -> Vec<(Image<'a>, Fit)> {
        let mut judged = Vec::from_iter(group.images.into_iter().map(|image| {
            let fit = self.shortfall.device.fit(image.target().unwrap_or_default());
            (image, fit)
        }));
        let fitting = judged.iter_mut().filter(|(_, fit)| fit.is_compatible());
        if group.is_bundle {
            // Of equals, `min_by_key` keeps the first.
            let best = fitting.min_by_key(|(image, _)| Reverse(rank(image.target())));
            best.into_iter().for_each(|(_, fit)| *fit = Fit::Selected);
        } else {
            fitting.for_each(|(_, fit)| *fit = Fit::Selected);
        }

        let is_served = judged.iter().any(|(_, fit)| fit.is_selected());
        self.any_selected |= is_served;
        let mut rejected = &mut self.rejected_alone;
        if group.is_bundle && !judged.is_empty() {
            self.shortfall.bundles += 1;
            self.shortfall.unserved_bundles += usize::from(!is_served);
            rejected = &mut self.shortfall.rejected;
        }
        if !is_served {
            let target = |image: &Image<'_>| image.target().unwrap_or_default().as_bytes().to_vec();
            rejected.extend(judged.iter().map(|(image, fit)| (target(image), *fit)));
        }
        judged
    }
}

impl<'a> Iterator for Candidates<'a> {
    type Item = Result<(Image<'a>, Fit)>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(candidate) = self.ready.next() {
                return Some(Ok(candidate));
            }
            match self.images.next_group()? {
                Ok(group) => self.ready = self.judge(group).into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl FusedIterator for Candidates<'_> {}

/// Why a device gets no image, or none from some of the bundles. Displays as one line.
#[derive(Clone, Debug)]
pub struct Shortfall {
    device: Device,
    is_partial: bool,
    bundles: usize,
    unserved_bundles: usize,
    rejected: BTreeMap<Vec<u8>, Fit>,
}

impl Shortfall {
    /// Whether some images were selected all the same. The other bundles' kernels are missing.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The number of bundles that have images, but none for the device.
    pub fn unserved_bundles(&self) -> usize {
        self.unserved_bundles
    }

    /// Each target that was on offer instead, once, with the reason against it.
    ///
    /// Images without a target count under an empty name.
    pub fn rejected(&self) -> Vec<(Name<'_>, Fit)> {
        self.rejected.iter().map(|(target, fit)| (Name::new(target), *fit)).collect()
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, bundles, unserved_bundles, .. } = self;
        if self.is_partial {
            write!(f, "no image fits {device} in {unserved_bundles} of {bundles} bundles")?;
        } else {
            write!(f, "no image fits {device}")?;
        }
        if self.rejected.is_empty() {
            return f.write_str(": there is no device code");
        }
        let (others, near): (Vec<_>, Vec<_>) = self
            .rejected()
            .into_iter()
            .partition(|(_, fit)| *fit == Fit::Differs(Mismatch::Processor));
        let mut separator = ": ";
        for (target, fit) in &near {
            let subject = if target.is_empty() { Name::from("an image") } else { *target };
            write!(f, "{separator}{subject} {fit}")?;
            separator = "; ";
        }
        for (place, (target, _)) in others.iter().enumerate() {
            match place {
                0 if near.is_empty() => write!(f, ": there is only code for {target}")?,
                0 => write!(f, "; the rest is for {target}")?,
                _ => write!(f, ", {target}")?,
            }
        }
        Ok(())
    }
}

impl std::error::Error for Shortfall {}
