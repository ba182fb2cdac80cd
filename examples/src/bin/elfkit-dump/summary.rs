//! What is printed without flags: one screen about any input.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use elfkit_amdgpu::capture::Capture;
use elfkit_amdgpu::target::code_object_version;
use elfkit_core::abi::{DT_NEEDED, DT_SONAME, ET_CORE, ET_DYN, ET_EXEC, ET_REL, PT_INTERP};
use elfkit_core::plugin::{BuildId, BuildIdPlugin, Plugin};
use elfkit_core::sink::{Describe, Key, Shape, Sink, Value};
use elfkit_core::{Elf, Error, ErrorKind, Name, Result};
use elfkit_gen_debug::BinaryKind;
use elfkit_gpu::{Content, Fit, Image, InputKind, Kernel};

use crate::flags::Input;
use crate::images::{
    chosen_shortfall, counted, describe_fit, dump_shortfall, each_image, heading, open,
    report_damage,
};
use crate::output::Output;

const MOST_TARGETS: usize = 12;
const MOST_KERNELS: usize = 8;
const MOST_IMAGE_NUMBERS: usize = 4;
const MOST_LIBRARIES: usize = 6;

pub(crate) fn dump(input: &Input<'_>, out: &mut Output) {
    // The label of a chosen image overrules its header.
    let chosen = input.image.filter(|image| image.content() == Content::Elf);
    let device = input.shared.device.as_ref().filter(|_| chosen.is_none());
    let misfit = chosen.and_then(|_| chosen_shortfall(input.shared));
    let Some(file) = out.check(open(input)) else { return };
    let mut survey = Survey::default();
    let shortfall = each_image(file.device_code(), device, out, |image, fit, out| {
        let kernels = out.check(image.kernels()).unwrap_or_default();
        report_damage(image, &kernels, out);
        survey.add(image, &kernels, fit);
    });
    survey.add_extensions(file);
    survey.sample.take_if(|_| misfit.is_some());
    if let Some(label) = chosen.and_then(Image::target) {
        survey.own_target = Some(label.to_string());
    }
    let print = |out: &mut Output| {
        out.part(|out| describe_file(file, survey.own_target.as_deref(), out));
        if let Some(elf) = file.elf() {
            dump_tables(&elf, out);
        }
        out.part(|out| survey.describe(out));
    };
    if out.is_json() {
        out.nest("summary", Shape::Map, print)
    } else {
        print(out)
    }
    dump_shortfall(misfit.or(shortfall.map(|why| why.to_string())), out);
}

/// Whether `data` is of a kind that elfkit reads.
pub(crate) fn is_known(data: &[u8]) -> bool {
    elfkit_gpu::Input::parse(data).is_ok()
}

/// The error for an ELF flag on other input, which says what `data` looks like.
pub(crate) fn not_elf(data: &[u8]) -> Error {
    elfkit_gpu::Input::parse(data).map_or_else(std::convert::identity, |file| {
        let advice = match file.kind() {
            InputKind::Offload | InputKind::RgpCapture | InputKind::Rdf => {
                "; see --images, and choose one with --image N"
            }
            InputKind::ProgramDebugData | InputKind::VisaDebug => "; see --gen-debug",
            _ => "",
        };
        Error::new(ErrorKind::WrongFormat, "input", "not an ELF file")
            .with_detail(format_args!("{}{advice}", file.kind()))
    })
}

fn describe_file(
    file: elfkit_gpu::Input<'_>,
    target: Option<&str>,
    out: &mut dyn Sink,
) -> Result<()> {
    let Some(elf) = file.elf() else {
        out.field("type", Value::Display(&file.kind()));
        out.field("size", file.data().len());
        known(out, "target", target);
        let members = file.archive().map(|archive| archive.members().flatten().count());
        known(out, Key::titled("member_count", "members"), members);
        if file.kind() == InputKind::RgpCapture {
            let name = Capture::parse(file.data())?.asic()?.and_then(|asic| asic.gpu_name);
            known(out, "gpu", name.filter(|name| !name.is_empty()));
        }
        return Ok(());
    };
    let (bits, order) = (elf.format().is_64(), elf.format().is_big_endian());
    let (bits, order) = (if bits { 64 } else { 32 }, if order { " big-endian" } else { "" });
    let intel = BinaryKind::of(file.data()).map(|kind| format!(" ({kind})")).unwrap_or_default();
    out.field("type", Value::Display(&format_args!("ELF{bits}{order} {}{intel}", role(&elf))));
    let machine = elf.machine().name().map(|name| name.trim_start_matches("EM_"));
    out.field("machine", Value::Named(elf.machine().0.into(), machine));
    out.field("size", file.data().len());
    known(out, "target", target);
    known(out, Key::titled("code_object_version", "version"), code_object_version(&elf));
    Ok(())
}

/// Each table by itself, since a file that lost its section headers still has the others.
fn dump_tables(elf: &Elf<'_>, out: &mut Output) {
    out.part(|out| {
        out.field(Key::titled("section_count", "sections"), elf.sections()?.len());
        Ok(())
    });
    out.part(|out| {
        known(out, "soname", soname(elf)?);
        let needed = elf.dynamic()?.iter().filter(|entry| entry.tag() == DT_NEEDED);
        let needed: Vec<_> = needed.collect();
        let shown = if out.is_brief() { MOST_LIBRARIES } else { usize::MAX };
        let names = needed.iter().take(shown).filter_map(|entry| entry.string().transpose());
        let names = names.collect::<Result<Vec<_>>>()?;
        if !out.is_brief() {
            out.items("needed", names);
        } else if !names.is_empty() {
            out.field("needed", listed(&names, needed.len()).as_str());
        }
        Ok(())
    });
    out.part(|out| {
        let id = elf.decode::<BuildId<'_>>()?;
        known(out, Key::titled("build_id", "build ID"), id.as_ref().map(|id| Value::Display(id)));
        Ok(())
    });
}

/// Such as `0, 2, 4 and 9 more`, from the `first` of `total` items.
fn listed(first: &[impl ToString], total: usize) -> String {
    let text = Vec::from_iter(first.iter().map(ToString::to_string)).join(", ");
    match total - first.len() {
        0 => text,
        more => format!("{text} and {more} more"),
    }
}

/// Adds a field, unless there is nothing to say.
fn known<'a>(out: &mut dyn Sink, key: impl Into<Key<'a>>, value: Option<impl Into<Value<'a>>>) {
    if let Some(value) = value {
        out.field(key, value);
    }
}

fn role(elf: &Elf<'_>) -> &'static str {
    let is_program = || {
        let segments = elf.segments().into_iter().flatten();
        segments.into_iter().any(|segment| segment.segment_type() == PT_INTERP)
            && !soname(elf).is_ok_and(|name| name.is_some())
    };
    match elf.file_type() {
        ET_REL => "relocatable object",
        ET_EXEC => "executable",
        ET_DYN if is_program() => "position-independent executable",
        ET_DYN => "shared object",
        ET_CORE => "core dump",
        _ => "file",
    }
}

fn soname<'a>(elf: &Elf<'a>) -> Result<Option<Name<'a>>> {
    let entry = elf.dynamic()?.iter().find(|entry| entry.tag() == DT_SONAME);
    entry.map_or(Ok(None), |entry| entry.string())
}

/// What people call the extension with this JSON name.
fn title(name: &str) -> &str {
    match name {
        "addrsig" => "address-significant symbols",
        "amdgpu_metadata" => "AMD metadata",
        "bb_addr_map" => "basic blocks",
        "cg_profile" => "call-graph profile",
        "dependent_libraries" => "libraries to link",
        "elf_tables" => "ELF tables",
        "gen_debug" => "Intel debug data",
        "images" => "device images",
        "linker_options" => "linker options",
        "rgp" => "profiler data",
        "stack_sizes" => "stack sizes",
        _ => name,
    }
}

/// All images of one target.
#[derive(Default)]
struct Target {
    numbers: Vec<usize>,
    size: usize,
    kernels: Option<usize>,
    spilling: Option<usize>,
    fit: Option<Fit>,
}

/// What one walk over the input finds.
#[derive(Default)]
struct Survey<'a> {
    targets: BTreeMap<(Vec<u8>, &'static str), Target>,
    /// The target of the input, if that is device code itself.
    own_target: Option<String>,
    image_count: usize,
    kernel_count: usize,
    /// The first image that has kernels and is not ruled out by `--device`.
    sample: Option<Image<'a>>,
    /// Each thing found, and the flag that shows it.
    extensions: BTreeSet<(&'static str, String)>,
}

impl<'a> Survey<'a> {
    fn add(&mut self, image: &Image<'a>, found: &[Kernel<'_>], fit: Option<Fit>) {
        let is_readable = image.content() == Content::Elf;
        self.kernel_count += found.len();
        if self.sample.is_none() && !found.is_empty() && fit.is_none_or(Fit::is_selected) {
            self.sample = Some(image.clone().detached());
        }
        if let Some(index) = image.index() {
            self.image_count += 1;
            let name = image.target().or(image.triple()).unwrap_or_default().as_bytes().to_vec();
            let target = self.targets.entry((name, image.content().name())).or_default();
            target.numbers.push(index);
            target.size += image.data().len();
            target.kernels = is_readable.then(|| target.kernels.unwrap_or(0) + found.len());
            for spills in found.iter().filter_map(Kernel::spills) {
                *target.spilling.get_or_insert(0) += usize::from(spills);
            }
            target.fit = target.fit.filter(|fit| fit.is_selected()).or(fit);
            if let Ok(elf) = image.elf() {
                self.add_plugins(&elf, "--image N ");
            }
        } else if image.member().is_none() {
            self.own_target = image.target().map(|target| target.to_string());
        }
    }

    fn add_plugins(&mut self, elf: &Elf<'_>, prefix: &str) {
        for plugin in elfkit_gpu::plugins().iter().filter(|plugin| plugin.is_present(elf)) {
            // The build ID has no flag, and is shown by its value.
            if plugin.name() != BuildIdPlugin.name() {
                let flag = format!("{prefix}--{}", plugin.name().replace('_', "-"));
                self.extensions.insert((plugin.name(), flag));
            }
        }
    }

    fn add_extensions(&mut self, file: elfkit_gpu::Input<'_>) {
        let members = file.archive().into_iter().flat_map(|archive| archive.members().flatten());
        for elf in members.filter_map(|member| Elf::parse(member.data()).ok()).chain(file.elf()) {
            self.add_plugins(&elf, "");
        }
        let own = match file.kind() {
            InputKind::RgpCapture | InputKind::Rdf => Some(("rgp", "--rgp")),
            InputKind::ProgramDebugData | InputKind::VisaDebug => {
                Some(("gen_debug", "--gen-debug"))
            }
            _ => None,
        };
        let tables = matches!(file.kind(), InputKind::Elf | InputKind::Archive);
        let found = [
            own,
            tables.then_some(("elf_tables", "-a, or readelf's flags")),
            (self.image_count > 0).then_some(("images", "--images [--device ID]")),
            (self.kernel_count > 0).then_some(("kernels", "--kernels [-C] [--device ID]")),
        ];
        self.extensions.extend(found.into_iter().flatten().map(|(name, flag)| (name, flag.into())));
    }

    fn describe_targets(&self, out: &mut dyn Sink) -> Result<()> {
        let shown = if out.is_brief() { MOST_TARGETS } else { usize::MAX };
        let mut targets: Vec<_> = self.targets.iter().collect();
        targets.sort_by_key(|(_, target)| {
            (!target.fit.is_some_and(Fit::is_selected), target.numbers[0])
        });
        for ((name, content), target) in targets.iter().take(shown) {
            out.row(|out| {
                out.field("target", Name::new(name));
                out.field("content", *content);
                out.field("size", target.size);
                out.field(Key::titled("kernel_count", "kernels"), target.kernels);
                out.field(Key::titled("spilling_count", "spilling"), target.spilling);
                if !out.is_brief() {
                    out.items("images", target.numbers.iter().copied());
                    return Ok(());
                }
                target.fit.into_iter().for_each(|fit| describe_fit(fit, out));
                let first = &target.numbers[..target.numbers.len().min(MOST_IMAGE_NUMBERS)];
                out.field("images", listed(first, target.numbers.len()).as_str());
                Ok(())
            })?;
        }
        if let Some(more @ 1..) = targets.len().checked_sub(shown) {
            out.remark(format_args!("and {} (--images)", counted(more, "more target")));
        }
        Ok(())
    }
}

impl Describe for Survey<'_> {
    fn describe(&self, out: &mut dyn Sink) -> Result<()> {
        let is_brief = out.is_brief();
        let unless_none = |count: usize| Some(count).filter(|&count| count > 0 || !is_brief);
        known(out, Key::titled("image_count", "images"), unless_none(self.image_count));
        known(out, Key::titled("kernel_count", "kernels"), unless_none(self.kernel_count));
        if !is_brief || !self.targets.is_empty() {
            out.table("targets", |out| self.describe_targets(out))?;
        }
        if let Some(image) = self.sample.as_ref().filter(|_| is_brief) {
            let mut kernels = image.kernels()?;
            let mut title = counted(kernels.len(), "kernel");
            if kernels.len() > MOST_KERNELS {
                kernels.sort_by_key(|kernel| Reverse((kernel.spills(), kernel.vector_registers())));
                title = format!("the {MOST_KERNELS} of {title} that need the most registers");
            }
            if image.index().is_some() || image.member().is_some() {
                title = heading(image) + &title;
            }
            out.rows(title.as_str(), kernels.iter().take(MOST_KERNELS))?;
        }
        out.table(Key::titled("extensions", "more to see"), |out| {
            self.extensions.iter().try_for_each(|(name, flag)| {
                out.row(|out| {
                    out.field(
                        Key::titled("name", "what"),
                        if is_brief { title(name) } else { name },
                    );
                    out.field("flag", flag.as_str());
                    Ok(())
                })
            })
        })
    }
}
