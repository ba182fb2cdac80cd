//! The places in one file that hold images.

use std::borrow::Cow;
use std::sync::Arc;

use elfkit_amdgpu::capture::{Capture, Rdf, RdfChunk};
use elfkit_amdgpu::target::TargetId;
use elfkit_core::abi::{ELFCOMPRESS_ZSTD, EM_AMDGPU, EM_CUDA, ET_DYN, ET_EXEC};
use elfkit_core::{Elf, Error, Limits, Result};
use elfkit_gen_debug::{Binary, BinaryKind};
use elfkit_llvm::offload::{BinaryEntry, BundleEntry, Container, Containers, InflatedBundle};

use super::record::{Bytes, Image, ImageFormat};
use crate::input::{InputKind, kind_of};

/// Images that are found together.
pub(super) struct Group<'a> {
    pub(super) images: Vec<Image<'a>>,
    /// Whether they are alternatives, of which a device needs one.
    pub(super) is_bundle: bool,
}

/// Yields groups, and does the work for each only when it is reached.
pub(super) type Source<'a> = Box<dyn Iterator<Item = Result<Group<'a>>> + Send + Sync + 'a>;

/// The groups of a file that is not an archive. A file of no known kind has none.
pub(super) fn groups<'a>(data: &'a [u8], limits: Limits) -> Result<Source<'a>> {
    Ok(match kind_of(data) {
        Some(InputKind::Elf) => match Elf::parse(data)? {
            elf if is_device_code(&elf) => plain(data),
            elf if lost_its_sections(&elf)? => in_segments(elf, limits)?,
            elf => in_host(elf, limits)?,
        },
        Some(InputKind::Offload) => in_containers(Containers::new(data), limits),
        Some(InputKind::RgpCapture) => {
            Box::new(Capture::parse(data)?.code_objects().map(|object| {
                Ok(alone(unlabelled(ImageFormat::RgpCapture, Bytes::Borrowed(object?.data()))))
            }))
        }
        Some(InputKind::Rdf) => {
            Box::new(Rdf::parse(data)?.with_limits(limits).code_objects().map(rdf_chunk))
        }
        Some(InputKind::ProgramDebugData | InputKind::VisaDebug) => plain(data),
        _ => Box::new(std::iter::empty()),
    })
}

fn is_device_code(elf: &Elf<'_>) -> bool {
    matches!(elf.machine(), EM_AMDGPU | EM_CUDA) || BinaryKind::of(elf.data()).is_some()
}

fn one(group: Result<Group<'_>>) -> Source<'_> {
    Box::new(std::iter::once(group))
}

fn plain(data: &[u8]) -> Source<'_> {
    one(Ok(alone(unlabelled(ImageFormat::Plain, Bytes::Borrowed(data)))))
}

fn alone(image: Image<'_>) -> Group<'_> {
    Group { images: vec![image], is_bundle: false }
}

fn rdf_chunk(chunk: RdfChunk<'_>) -> Result<Group<'_>> {
    let bytes = match chunk.data()? {
        Cow::Borrowed(data) => Bytes::Borrowed(data),
        Cow::Owned(data) => {
            let whole = 0..data.len();
            Bytes::Inflated(Arc::new(data), whole)
        }
    };
    let compression = chunk.is_compressed().then_some(ELFCOMPRESS_ZSTD);
    Ok(alone(Image { compression, ..unlabelled(ImageFormat::Rdf, bytes) }))
}

/// An image whose target comes from its own header. Damage there shows when it is read.
fn unlabelled(format: ImageFormat, bytes: Bytes<'_>) -> Image<'_> {
    let mut image = Image::new(format, bytes);
    let target = match BinaryKind::of(image.data()) {
        Some(BinaryKind::VisaDebug) => Ok(None),
        Some(_) => Binary::parse(image.data())
            .and_then(|binary| Ok(binary.target()?.map(|target| target.to_string()))),
        None => {
            image.elf().and_then(|elf| Ok(elf.decode::<TargetId<'_>>()?.map(|id| id.to_string())))
        }
    };
    image.target = target.ok().flatten().unwrap_or_default().into_bytes().into();
    image
}

fn in_host<'a>(elf: Elf<'a>, limits: Limits) -> Result<Source<'a>> {
    let mut sources = Vec::new();
    let (mut entries, mut entries_place) = (Vec::new(), None);
    let mut room = elf.data().len();
    for section in elf.sections()?.iter() {
        match (Containers::in_section(&section), BundleEntry::in_section(&section)) {
            (Ok(None), Ok(None)) => continue,
            (Ok(Some(containers)), _) => sources.push(in_containers(containers, limits)),
            (_, Ok(Some(entry))) => {
                entries_place.get_or_insert(sources.len());
                entries.push(entry);
            }
            (Err(error), _) => {
                sources.push(one(Err(error)));
                continue;
            }
            (_, Err(error)) => return Err(error),
        }
        // Many headers for the same bytes would make the walk quadratic.
        room = room.checked_sub(section.data()?.len()).ok_or_else(|| {
            Error::malformed("offload section", "overlaps others").in_section(section.index())
        })?;
    }
    if let Some(place) = entries_place {
        sources.insert(place, one(Ok(bundle(ImageFormat::BundleSection, entries))));
    }
    Ok(Box::new(sources.into_iter().flatten()))
}

fn lost_its_sections(elf: &Elf<'_>) -> Result<bool> {
    Ok(matches!(elf.file_type(), ET_DYN | ET_EXEC) && elf.sections()?.len() <= 1)
}

fn in_segments<'a>(elf: Elf<'a>, limits: Limits) -> Result<Source<'a>> {
    let mut sources = Vec::new();
    // Neighbours may share a page, but many headers for the same bytes would be quadratic.
    let mut room = 2 * elf.data().len() as u64;
    for segment in elf.segments()?.iter() {
        match Containers::in_segment(&segment) {
            Ok(None) => {}
            Ok(Some(containers)) => {
                room = room.checked_sub(segment.file_size()).ok_or_else(|| {
                    Error::malformed("loaded segment", "overlaps others").at(segment.offset())
                })?;
                sources.push(in_containers(containers, limits));
            }
            Err(error) => sources.push(one(Err(error))),
        }
    }
    Ok(Box::new(sources.into_iter().flatten()))
}

fn in_containers(containers: Containers<'_>, limits: Limits) -> Source<'_> {
    Box::new(containers.with_limits(limits).map(|container| match container? {
        Container::Bundle(entries) => Ok(bundle(ImageFormat::Bundle, entries)),
        Container::Inflated(inflated) => inflated_bundle(inflated),
        Container::Binary(binary) => {
            Ok(Group { images: binary.iter().map(binary_image).collect(), is_bundle: false })
        }
        _ => Ok(Group { images: Vec::new(), is_bundle: false }),
    }))
}

fn bundle<'a>(
    format: ImageFormat,
    entries: impl IntoIterator<Item = BundleEntry<'a>>,
) -> Group<'a> {
    let images = entries.into_iter().filter(|entry| !entry.id().is_host()).map(|entry| Image {
        kind: entry.id().kind().as_bytes().into(),
        triple: entry.id().triple().as_bytes().into(),
        target: entry.id().target().unwrap_or_default().as_bytes().into(),
        ..Image::new(format, Bytes::Borrowed(entry.data()))
    });
    Group { images: images.collect(), is_bundle: true }
}

fn inflated_bundle(inflated: InflatedBundle) -> Result<Group<'static>> {
    let start = inflated.data().as_ptr().addr();
    let found = bundle(ImageFormat::Bundle, inflated.bundle()?).images.into_iter().map(|image| {
        let offset = image.data().as_ptr().addr() - start;
        let range = offset..offset + image.data().len();
        (
            range,
            [image.kind, image.triple, image.target].map(|label| Cow::Owned(label.into_owned())),
        )
    });
    let found: Vec<_> = found.collect();
    let compression = Some(inflated.method());
    let buffer = Arc::new(inflated.into_data());
    let images = found.into_iter().map(|(range, [kind, triple, target])| Image {
        kind,
        triple,
        target,
        compression,
        ..Image::new(ImageFormat::Bundle, Bytes::Inflated(Arc::clone(&buffer), range))
    });
    Ok(Group { images: images.collect(), is_bundle: true })
}

fn binary_image(entry: BinaryEntry<'_>) -> Image<'_> {
    let kind = entry.offload_kind();
    Image {
        kind: match kind.name() {
            Some(name) => name.as_bytes().into(),
            None => kind.0.to_string().into_bytes().into(),
        },
        triple: entry.triple().as_bytes().into(),
        target: entry.target().unwrap_or_default().as_bytes().into(),
        ..Image::new(ImageFormat::OffloadBinary, Bytes::Borrowed(entry.data()))
    }
}
