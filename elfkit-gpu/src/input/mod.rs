//! Opening a file by its content.

mod archive;
mod foreign;

pub use archive::{Archive, Member, Members};
pub(crate) use foreign::BITCODE_MAGIC;

use std::fmt;

use elfkit_amdgpu::capture::{Capture, Rdf};
use elfkit_core::{Elf, Limits, Result};
use elfkit_gen_debug::BinaryKind;
use elfkit_llvm::offload::Containers;

/// What an [`Input`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InputKind {
    /// An ELF file, for a host or a device.
    Elf,
    /// An `ar` archive.
    Archive,
    /// Offload bundles, compressed or not, and `OffloadBinary`s.
    Offload,
    /// A Radeon GPU Profiler capture.
    RgpCapture,
    /// The RDF container of AMD's newer tools.
    Rdf,
    /// Intel's program debug data.
    ProgramDebugData,
    /// Intel's raw vISA debug info.
    VisaDebug,
}

impl fmt::Display for InputKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Elf => "ELF file",
            Self::Archive => "archive",
            Self::Offload => "offload container",
            Self::RgpCapture => "RGP capture",
            Self::Rdf => "RDF container",
            Self::ProgramDebugData => "Intel program debug data",
            Self::VisaDebug => "Intel vISA debug info",
        })
    }
}

/// Any file that elfkit reads, in memory, at any alignment.
///
/// Opening reads the first header alone.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    data: &'a [u8],
    kind: InputKind,
    limits: Limits,
}

impl<'a> Input<'a> {
    /// Recognises `data` by its content.
    ///
    /// Anything unknown is [`WrongFormat`](elfkit_core::ErrorKind::WrongFormat), with a message
    /// that says what it looks like.
    ///
    /// ```
    /// let error = elfkit_gpu::Input::parse(b"GROUP ( libc.so.6 )\n").unwrap_err();
    /// assert!(error.to_string().contains("linker script"));
    /// ```
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let kind = kind_of(data).ok_or_else(|| foreign::refusal(data))?;
        match kind {
            InputKind::Elf => drop(Elf::parse(data)?),
            InputKind::Archive => drop(Archive::parse(data)?),
            _ => {}
        }
        Ok(Self { data, kind, limits: Limits::default() })
    }

    /// Sets the limit on the size of inflated data.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// What it is.
    pub fn kind(&self) -> InputKind {
        self.kind
    }

    /// The whole file.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// The file as ELF, if it is one.
    pub fn elf(&self) -> Option<Elf<'a>> {
        Elf::parse(self.data).ok()
    }

    /// The file as an archive, if it is one.
    pub fn archive(&self) -> Option<Archive<'a>> {
        Archive::parse(self.data).ok()
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("kind", &self.kind).field("size", &self.data.len()).finish()
    }
}

/// What the first bytes of `data` say that it is.
pub(crate) fn kind_of(data: &[u8]) -> Option<InputKind> {
    Some(match BinaryKind::of(data) {
        _ if data.starts_with(&Elf::MAGIC) => InputKind::Elf,
        _ if Archive::matches(data) => InputKind::Archive,
        _ if Containers::matches(data) => InputKind::Offload,
        _ if Capture::matches(data) => InputKind::RgpCapture,
        _ if Rdf::matches(data) => InputKind::Rdf,
        Some(BinaryKind::ProgramDebugData) => InputKind::ProgramDebugData,
        Some(BinaryKind::VisaDebug) => InputKind::VisaDebug,
        _ => return None,
    })
}
