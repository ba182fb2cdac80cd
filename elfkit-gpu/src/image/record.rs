//! One device image and its label.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use elfkit_core::abi::{CompressionType, ELFCOMPRESS_ZLIB};
use elfkit_core::sink::{Describe, Key, Sink, Value};
use elfkit_core::{Elf, Error, ErrorKind, Name, Result};

use crate::input::BITCODE_MAGIC;

/// What holds an [`Image`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageFormat {
    /// An offload bundle, compressed or not.
    Bundle,
    /// A section of an object built with `-fgpu-rdc`.
    BundleSection,
    /// An `OffloadBinary`.
    OffloadBinary,
    /// An RGP capture.
    RgpCapture,
    /// An RDF container.
    Rdf,
    /// Nothing: the input, or a member of it, is device code itself.
    Plain,
}

impl ImageFormat {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bundle => "bundle",
            Self::BundleSection => "bundle_section",
            Self::OffloadBinary => "offload_binary",
            Self::RgpCapture => "rgp_capture",
            Self::Rdf => "rdf",
            Self::Plain => "plain",
        }
    }
}

/// What an [`Image`] holds, by its first bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Content {
    /// An ELF file.
    Elf,
    /// LLVM bitcode, which has yet to be compiled for the device.
    Bitcode,
    /// Anything else, such as PTX or SPIR-V.
    Other,
}

impl Content {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Elf => "elf",
            Self::Bitcode => "bitcode",
            Self::Other => "other",
        }
    }
}

#[derive(Clone)]
pub(super) enum Bytes<'a> {
    Borrowed(&'a [u8]),
    /// Part of an inflated buffer, which the images of one bundle share.
    Inflated(Arc<Vec<u8>>, Range<usize>),
}

/// The code for one device, with the label that its container gives it.
///
/// It borrows the input, unless it was compressed. Then it shares its inflated bundle with that
/// bundle's other images, and the bundle is freed with the last of them.
#[derive(Clone)]
pub struct Image<'a> {
    pub(super) bytes: Bytes<'a>,
    pub(super) format: ImageFormat,
    pub(super) kind: Cow<'a, [u8]>,
    pub(super) triple: Cow<'a, [u8]>,
    pub(super) target: Cow<'a, [u8]>,
    pub(super) compression: Option<CompressionType>,
    pub(super) index: Option<usize>,
    pub(super) offset: Option<u64>,
    pub(super) bundle: Option<usize>,
    pub(super) member: Option<Name<'a>>,
}

impl<'a> Image<'a> {
    pub(super) fn new(format: ImageFormat, bytes: Bytes<'a>) -> Self {
        Self {
            bytes,
            format,
            kind: Cow::default(),
            triple: Cow::default(),
            target: Cow::default(),
            compression: None,
            index: None,
            offset: None,
            bundle: None,
            member: None,
        }
    }

    /// Its bytes, uncompressed, at any alignment.
    pub fn data(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Borrowed(data) => data,
            Bytes::Inflated(buffer, range) => &buffer[range.clone()],
        }
    }

    /// Its bytes for as long as the input lives, unless they had to be inflated.
    pub fn borrowed_data(&self) -> Option<&'a [u8]> {
        match self.bytes {
            Bytes::Borrowed(data) => Some(data),
            Bytes::Inflated(..) => None,
        }
    }

    /// The same image, which no longer keeps the rest of an inflated bundle in memory.
    #[must_use]
    pub fn detached(mut self) -> Self {
        if matches!(&self.bytes, Bytes::Inflated(buffer, range) if range.len() < buffer.len()) {
            self.bytes = Bytes::Inflated(Arc::new(self.data().to_vec()), 0..self.data().len());
        }
        self
    }

    /// The image as an ELF file. Any other content is [`ErrorKind::WrongFormat`].
    pub fn elf(&self) -> Result<Elf<'_>> {
        let refusal = |problem| Err(Error::new(ErrorKind::WrongFormat, "device image", problem));
        match self.content() {
            Content::Elf => Elf::parse(self.data()),
            Content::Bitcode => refusal("it is LLVM bitcode, not ELF"),
            Content::Other => refusal("it is not ELF"),
        }
        .map_err(|error| self.locate(error))
    }

    /// Its number in [`Input::images`](crate::Input::images). [`ImageFormat::Plain`] has none.
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// What holds it.
    pub fn format(&self) -> ImageFormat {
        self.format
    }

    /// What it holds.
    pub fn content(&self) -> Content {
        match self.data() {
            data if data.starts_with(&Elf::MAGIC) => Content::Elf,
            data if data.starts_with(BITCODE_MAGIC) => Content::Bitcode,
            _ => Content::Other,
        }
    }

    /// The programming model, such as `hip`, `hipv4` or `openmp`.
    pub fn kind(&self) -> Option<Name<'_>> {
        present(&self.kind)
    }

    /// The target triple.
    pub fn triple(&self) -> Option<Name<'_>> {
        present(&self.triple)
    }

    /// The processor and its features, such as `gfx90a:xnack-`.
    ///
    /// This is the container's label. Where there are no labels, it comes from the ELF header.
    pub fn target(&self) -> Option<Name<'_>> {
        present(&self.target)
    }

    /// Where it starts in the input, unless it is compressed.
    pub fn offset(&self) -> Option<u64> {
        self.offset
    }

    /// How it is compressed in the input: `ELFCOMPRESS_ZLIB` or `ELFCOMPRESS_ZSTD`.
    pub fn compression(&self) -> Option<CompressionType> {
        self.compression
    }

    /// The number of its bundle, from 0 across the input. A bundle's images are alternatives.
    pub fn bundle(&self) -> Option<usize> {
        self.bundle
    }

    /// The archive member that holds it.
    pub fn member(&self) -> Option<Name<'a>> {
        self.member
    }

    /// Adds to an error about the image's contents which image is meant.
    pub fn locate(&self, error: Error) -> Error {
        match (self.index, self.member) {
            (Some(index), _) => error.with_detail(format_args!("in image {index}")),
            (None, Some(member)) => error.with_detail(format_args!("in member {member}")),
            (None, None) => error,
        }
    }
}

fn present(label: &[u8]) -> Option<Name<'_>> {
    (!label.is_empty()).then_some(Name::new(label))
}

impl Describe for Image<'_> {
    fn describe(&self, out: &mut dyn Sink) -> Result<()> {
        let method = |method| if method == ELFCOMPRESS_ZLIB { "zlib" } else { "zstd" };
        out.field(Key::titled("index", "#"), self.index);
        out.field("target", self.target());
        if !out.is_brief() || self.target.is_empty() {
            out.field("triple", self.triple());
        }
        out.field("kind", self.kind());
        out.field("content", self.content().name());
        out.field("size", self.data().len());
        out.field("offset", self.offset.map(Value::Hex));
        out.field(Key::titled("compression", "zip"), self.compression.map(method));
        let format = self.format.name();
        match self.bundle {
            Some(bundle) if out.is_brief() => {
                out.field("format", Value::Display(&format_args!("{format} {bundle}")));
            }
            bundle => {
                out.field("format", format);
                out.field("bundle", bundle);
            }
        }
        out.field("member", self.member);
        Ok(())
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("index", &self.index)
            .field("format", &self.format)
            .field("target", &self.target())
            .field("size", &self.data().len())
            .finish_non_exhaustive()
    }
}
