//! Walking all images of an input.

use std::iter::FusedIterator;
use std::{fmt, vec};

use elfkit_core::{Error, ErrorKind, Name, Result};

use super::record::{Image, ImageFormat};
use super::sources::{self, Group, Source};
use crate::input::{Input, Members};

impl<'a> Input<'a> {
    /// The images that it contains, in file order. A plain code object contains none.
    ///
    /// Nothing is copied, except that each compressed bundle is inflated, once, when the walk
    /// reaches it. So a loop that drops each image holds one inflated bundle at a time.
    pub fn images(&self) -> Images<'a> {
        Images::new(*self, false)
    }

    /// Like [`images`](Self::images), and also the input or its members if they are device code.
    ///
    /// This treats a fat binary and a plain code object alike.
    pub fn device_code(&self) -> Images<'a> {
        Images::new(*self, true)
    }

    /// The image with this [`index`](Image::index). It walks all that come before.
    ///
    /// If there is none, the error is the first damage in the input, or else
    /// [`ErrorKind::NotFound`]. Otherwise damage elsewhere is no error.
    pub fn image(&self, index: usize) -> Result<Image<'a>> {
        let (mut count, mut damage) = (0, Ok(()));
        for image in self.images() {
            match image {
                Ok(image) if count == index => return Ok(image),
                Ok(_) => count += 1,
                Err(error) => damage = damage.and(Err(error)),
            }
        }
        damage?;
        let error = Error::new(ErrorKind::NotFound, "device image", "no such number");
        Err(match count.checked_sub(1) {
            Some(last) => error.with_detail(format_args!("{index} is not in 0 to {last}")),
            None => error.with_detail("the file contains no images"),
        })
    }
}

/// An iterator over the images of an [`Input`].
///
/// After an error it goes on with the next section, segment or archive member.
pub struct Images<'a> {
    input: Input<'a>,
    with_plain: bool,
    members: Option<Members<'a>>,
    member: Option<Name<'a>>,
    source: Source<'a>,
    ready: vec::IntoIter<Image<'a>>,
    image_count: usize,
    bundle_count: usize,
}

impl<'a> Images<'a> {
    fn new(input: Input<'a>, with_plain: bool) -> Self {
        let mut images = Self {
            input,
            with_plain,
            members: input.archive().map(|archive| archive.members()),
            member: None,
            source: Box::new(std::iter::empty()),
            ready: Vec::new().into_iter(),
            image_count: 0,
            bundle_count: 0,
        };
        images.enter(input.data());
        images
    }

    fn enter(&mut self, file: &'a [u8]) {
        self.source = sources::groups(file, self.input.limits())
            .unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
    }

    /// The images of the next container, numbered and placed in the input.
    pub(super) fn next_group(&mut self) -> Option<Result<Group<'a>>> {
        loop {
            match (self.source.next(), self.member) {
                (Some(Ok(group)), _) => return Some(Ok(self.place(group))),
                (Some(Err(error)), None) => return Some(Err(error)),
                (Some(Err(error)), Some(member)) => {
                    return Some(Err(error.with_detail(format_args!("in member {member}"))));
                }
                (None, _) => {}
            }
            match self.members.as_mut()?.next()? {
                Ok(member) => {
                    self.member = Some(member.name());
                    self.enter(member.data());
                }
                Err(error) => return Some(Err(error)),
            }
        }
    }

    fn place(&mut self, mut group: Group<'a>) -> Group<'a> {
        group.images.retain(|image| self.with_plain || image.format != ImageFormat::Plain);
        let start = self.input.data().as_ptr().addr();
        for image in &mut group.images {
            image.member = self.member;
            image.bundle = group.is_bundle.then_some(self.bundle_count);
            let offset =
                image.borrowed_data().and_then(|data| data.as_ptr().addr().checked_sub(start));
            image.offset = offset.filter(|&at| at <= self.input.data().len()).map(|at| at as u64);
            if image.format != ImageFormat::Plain {
                image.index = Some(self.image_count);
                self.image_count += 1;
            }
        }
        self.bundle_count += usize::from(group.is_bundle);
        group
    }
}

impl<'a> Iterator for Images<'a> {
    type Item = Result<Image<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(image) = self.ready.next() {
                return Some(Ok(image));
            }
            match self.next_group()? {
                Ok(group) => self.ready = group.images.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl FusedIterator for Images<'_> {}

impl fmt::Debug for Images<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Images").field("input", &self.input).finish_non_exhaustive()
    }
}
