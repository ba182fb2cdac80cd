//! Device images and kernels.

use std::ffi::OsString;
use std::fmt::Display;

use elfkit_amdgpu::target::{Mismatch, TargetId};
use elfkit_core::plugin::Plugin;
use elfkit_core::sink::{Describe, Shape, Sink, Value};
use elfkit_core::{Elf, Error, ErrorKind, Result};
use elfkit_gpu::{Content, Device, Fit, Image, Images, Kernel, Shortfall};
use elfkit_tools::holds_images;

use crate::flags::{Flags, Input, Shared};
use crate::output::Output;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Device images and kernels")]
pub(crate) struct ImageFlags {
    /// The device images in a host file, an archive, an offload container or a capture
    #[arg(long)]
    images: bool,
    /// Apply the other flags to image N, counted from 0
    #[arg(long, value_name = "N")]
    image: Option<usize>,
    /// Choose images for a GPU, such as gfx90a:xnack-; marks --images and -h, and narrows --kernels
    #[arg(long, value_name = "ID")]
    device: Option<OsString>,
    /// The kernels of every image, with registers, memory, occupancy and OpenMP settings
    #[arg(long)]
    kernels: bool,
}

impl Flags for ImageFlags {
    fn reads_input(&self) -> bool {
        self.images || self.kernels
    }

    fn dump_input(&self, input: &Input<'_>, out: &mut Output) {
        let Some(file) = out.check(open(input)) else { return };
        let device = input.shared.device.as_ref();
        // A refusal to inflate shows as well as an image does that there is something to list.
        let probe = file.with_limits(file.limits().with_max_inflated_size(0));
        let has = |mut images: Images<'_>| input.shared.all && images.next().is_some();
        let mut shortfall = None;
        if self.images || has(probe.images()) {
            out.nest("images", Shape::Table, |out| {
                shortfall = each_image(file.images(), device, out, |image, fit, out| {
                    out.part(|out| out.row(|out| describe_image(image, fit, out)));
                });
            });
            // A plain code object has no images to list, and yet it may fit.
            shortfall = shortfall.filter(|why| !why.rejected().is_empty());
        }
        if self.kernels || has(probe.device_code()) {
            if let Some(image) = input.image.filter(|image| image.content() == Content::Elf) {
                return dump_chosen_kernels(image, input.shared, out);
            }
            out.nest("kernels", Shape::Table, |out| {
                shortfall = each_image(file.device_code(), device, out, |image, fit, out| {
                    if fit.is_none_or(Fit::is_selected) {
                        dump_kernels(image, out);
                    }
                });
            });
        }
        dump_shortfall(shortfall, out);
    }
}

impl ImageFlags {
    /// The GPU that `--device` names.
    pub(crate) fn device(&self) -> Result<Option<Device>> {
        self.device.as_ref().map(|id| Device::parse(id.as_encoded_bytes())).transpose()
    }

    /// Calls `dump` with the input, or with the image that `--image` chooses.
    pub(crate) fn with_chosen_image(
        &self,
        input: &Input<'_>,
        out: &mut Output,
        dump: impl FnOnce(&Input<'_>, &mut Output),
    ) {
        if let Err(error) = self.device() {
            return out.fail(format_args!("--device: {error}"));
        }
        let Some(index) = self.image else { return dump(input, out) };
        if let Some(image) =
            out.check(open(input).and_then(|file| file.image(index)).map_err(with_advice))
        {
            let place = format!("{} (image {index})", input.path.display());
            let device = input.shared.device.as_ref();
            let chosen_fit = device.map(|device| device.fit(image.target().unwrap_or_default()));
            let shared = &Shared { chosen_fit, ..input.shared.clone() };
            let chosen = Input { data: image.data(), image: Some(&image), shared, ..*input };
            out.about(place.as_ref(), |out| dump(&chosen, out));
        }
    }
}

/// Why the image of `--image` does not fit. Its container's label decides, as without `--image`.
pub(crate) fn chosen_shortfall(shared: &Shared) -> Option<String> {
    let (device, fit) = (shared.device.as_ref()?, shared.chosen_fit?);
    (!fit.is_compatible()).then(|| format!("the image does not fit {device}: it {fit}"))
}

/// Refuses to let `flag` answer for a host file when `--device` shows that a GPU was meant.
pub(crate) fn check_image_is_chosen(
    flag: &str,
    data: &[u8],
    shared: &Shared,
) -> Result<(), String> {
    if shared.device.is_some() && shared.chosen_fit.is_none() && holds_images(data) {
        return Err(format!("--device chooses no image for {flag}: add --image N (see --images)"));
    }
    Ok(())
}

fn dump_chosen_kernels(image: &Image<'_>, shared: &Shared, out: &mut Output) {
    let shortfall = chosen_shortfall(shared);
    out.nest("kernels", Shape::Table, |out| {
        if shortfall.is_none() {
            dump_kernels(image, out);
        }
    });
    dump_shortfall(shortfall, out);
}

fn dump_kernels(image: &Image<'_>, out: &mut Output) {
    let Some(kernels) = out.check(image.kernels()) else { return };
    out.part(|out| {
        if out.is_brief() {
            let note = match (image.content(), kernels.len()) {
                (Content::Bitcode, _) => "bitcode, not yet compiled".into(),
                (Content::Other, 0) => "not ELF".into(),
                (_, count) => counted(count, "kernel"),
            };
            out.remark(format_args!("{}{note}", heading(image)));
        }
        kernels.iter().try_for_each(|kernel| {
            out.row(|out| {
                if !out.is_brief() {
                    out.field("image", image.index());
                    out.field("target", image.target());
                    out.field("member", image.member());
                }
                kernel.describe(out).map_err(|error| image.locate(error))
            })
        })
    });
    report_damage(image, &kernels, out);
}

pub(crate) fn report_damage(image: &Image<'_>, kernels: &[Kernel<'_>], out: &mut Output) {
    for error in kernels.iter().filter_map(Kernel::error) {
        out.fail(image.locate(error.clone()));
    }
}

pub(crate) fn open<'a>(input: &Input<'a>) -> Result<elfkit_gpu::Input<'a>> {
    Ok(elfkit_gpu::Input::parse(input.data)?.with_limits(input.shared.limits))
}

/// Calls `visit` with each sound image and its fit to `device`, and reports the damaged ones.
pub(crate) fn each_image<'a>(
    images: Images<'a>,
    device: Option<&Device>,
    out: &mut Output,
    mut visit: impl FnMut(&Image<'a>, Option<Fit>, &mut Output),
) -> Option<Shortfall> {
    let mut is_sound = true;
    let mut report =
        |found: Result<(Image<'a>, Option<Fit>)>| match out.check(found.map_err(with_advice)) {
            Some((image, fit)) => visit(&image, fit, out),
            None => is_sound = false,
        };
    let Some(device) = device else {
        images.for_each(|image| report(image.map(|image| (image, None))));
        return None;
    };
    let mut candidates = images.for_device(device);
    candidates.by_ref().for_each(|found| report(found.map(|(image, fit)| (image, Some(fit)))));
    // The image that fits may be among the damaged ones.
    candidates.shortfall().filter(|_| is_sound)
}

/// Names the flag that lifts the limit on inflating.
fn with_advice(error: Error) -> Error {
    if error.kind() == ErrorKind::LimitExceeded && error.structure() == "compressed bundle" {
        return error.with_detail("see --max-inflated-size");
    }
    error
}

pub(crate) fn dump_shortfall(shortfall: Option<impl Display>, out: &mut Output) {
    let Some(why) = shortfall else { return };
    out.part(|out| {
        if out.is_brief() {
            out.remark(format_args!("{why}"));
        } else {
            out.field("shortfall", Value::Display(&why));
        }
        Ok(())
    });
}

fn describe_image(image: &Image<'_>, fit: Option<Fit>, out: &mut dyn Sink) -> Result<()> {
    image.describe(out)?;
    match fit {
        Some(fit) if out.is_brief() => describe_fit(fit, out),
        Some(fit) => {
            out.field("compatible", fit.is_compatible());
            out.field("selected", fit.is_selected());
        }
        None => {}
    }
    Ok(())
}

/// Adds a cell that draws the eye to the images that fit, or nearly do.
pub(crate) fn describe_fit(fit: Fit, out: &mut dyn Sink) {
    let text = match fit {
        Fit::Selected => "selected".into(),
        Fit::Compatible => "compatible".into(),
        Fit::Differs(Mismatch::Feature { feature, needed, .. }) => {
            format!("needs {}{}", feature.name(), if needed { '+' } else { '-' })
        }
        _ => "no".to_owned(),
    };
    out.field("fit", text.as_str());
}

/// Such as `image 3, gfx906, in b.o: `.
pub(crate) fn heading(image: &Image<'_>) -> String {
    let parts = [
        image.index().map(|index| format!("image {index}")),
        image.target().map(|target| target.to_string()),
        image.member().map(|member| format!("in {member}")),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    if parts.is_empty() { String::new() } else { parts.join(", ") + ": " }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Adds `compatible` to the file header.
pub(crate) struct Compatibility<'a> {
    device: &'a Device,
    chosen_fit: Option<Fit>,
}

impl<'a> Compatibility<'a> {
    pub(crate) fn of(shared: &'a Shared) -> Option<Self> {
        Some(Self { device: shared.device.as_ref()?, chosen_fit: shared.chosen_fit })
    }
}

impl Plugin for Compatibility<'_> {
    fn name(&self) -> &'static str {
        "compatible"
    }

    fn is_present(&self, _: &Elf<'_>) -> bool {
        false
    }

    fn describe(&self, _: &Elf<'_>, _: &mut dyn Sink) -> Result<()> {
        Ok(())
    }

    fn describe_header(&self, elf: &Elf<'_>, out: &mut dyn Sink) -> Result<()> {
        let fit = self.chosen_fit.unwrap_or_else(|| {
            // The AMDGPU plugin reports a damaged target.
            let target = elf.decode::<TargetId<'_>>().ok().flatten();
            self.device.fit(target.map(|target| target.to_string()).unwrap_or_default())
        });
        if out.is_brief() && !fit.is_compatible() {
            out.field("compatible", Value::Display(&format_args!("no: it {fit}")));
        } else {
            out.field("compatible", fit.is_compatible());
        }
        Ok(())
    }
}
