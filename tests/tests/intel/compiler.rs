//! Fresh kernels from Intel's compiler, against its own decoder and assembly.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use elfkit_gen_debug::{
    Binary, DebugInfo, Interval, KernelMaps, Location, Object, RegisterFile, SavePoint, VisaMap,
};
use elfkit_tests::{fixture_path, run};

// Values of `IGC_FunctionControl`.
const SUBROUTINES: &str = "2";
const STACK_CALLS: &str = "3";

/// Compiles `calls.cl` into `folder`, and returns the program and the path of each blob.
fn compile(folder: &Path, calls: &str, device: &str, format: &str) -> (Vec<u8>, Vec<PathBuf>) {
    for name in ["calls.cl", "util.h"] {
        fs::copy(fixture_path(&format!("gen/src/{name}")), folder.join(name)).unwrap();
    }
    run(Command::new("ocloc")
        .current_dir(folder)
        .env("IGC_FunctionControl", calls)
        .env("IGC_ShaderDumpEnable", "1")
        .env("IGC_DumpToCustomDir", folder.join("dump"))
        .args(["compile", "-file", "calls.cl", "-options", "-g -I ."])
        .args(["-device", device, "--format", format]));
    let program = fs::read(&with_extension(folder, "bin")[0]).unwrap();
    let blobs = with_extension(&folder.join("dump"), "dbg");
    assert_eq!(blobs.len(), 2);
    (program, blobs)
}

fn with_extension(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// Our fields in the words of `GenX_IR -decodedbg`, which has 32-byte registers in mind.
#[derive(Default)]
struct Dump(Vec<String>);

impl Dump {
    fn add(&mut self, line: impl Into<String>) {
        self.0.push(line.into());
    }

    fn blob(&mut self, info: &DebugInfo<'_>) {
        self.add("=== Start of Debug Dump === Magic: 0xdeadd010");
        self.add(format!("Number of compiled objects: {}", info.objects.len()));
        for (number, object) in info.objects.iter().enumerate() {
            self.add(format!("Current compiled object index: {number}"));
            self.object(object);
            self.frame(object);
        }
        self.add("=== End of Debug Dump ===");
    }

    fn object(&mut self, object: &Object<'_>) {
        self.add(format!("Kernel name: {}", object.name));
        match object.reloc_offset {
            0 => self.add("(kernel)"),
            offset => self.add(format!("(function binary @ gen offset {offset} bytes)")),
        }
        for (title, map) in [("byte offset", &object.offset_map), ("index", &object.index_map)] {
            self.add(format!("CISA {title} -> Gen byte offset mapping"));
            map.iter().for_each(|entry| self.add(format!("{} {}", entry.visa, entry.offset)));
        }
        self.add("Virtual Register -> Physical Register mapping");
        for variable in &object.variables {
            self.intervals(&variable.name.to_string(), &variable.intervals);
        }
        self.add(format!("Number of subroutines: {}", object.subroutines.len()));
        for subroutine in &object.subroutines {
            let (start, end) = (subroutine.start_index, subroutine.end_index);
            self.add(format!("Subroutine name: {}", subroutine.name));
            self.add(format!("Start VISA: {start}, end VISA: {end}"));
            self.intervals("Retval:", &subroutine.retval);
        }
    }

    fn frame(&mut self, Object { frame, .. }: &Object<'_>) {
        self.add(format!("Frame size: {} bytes", frame.size));
        for (intervals, present, absent) in [
            (&frame.be_fp, "BE_FP:", "BE_FP not found"),
            (&frame.caller_be_fp, "Caller BE_FP saved at:", "Caller BE_FP not saved"),
            (&frame.return_address, "Return addr saved at:", "Return addr not stored"),
        ] {
            match intervals {
                Some(intervals) => self.intervals(present, intervals),
                None => self.add(absent),
            }
        }
        self.save_points("Callee save:", &frame.callee_saves);
        self.save_points("Caller save:", &frame.caller_saves);
    }

    fn intervals(&mut self, title: &str, intervals: &[Interval]) {
        self.add(format!("{title} Live intervals:"));
        for Interval { start, end, location, .. } in intervals {
            let place = match location {
                Location::Register { file: RegisterFile::General, .. } => format!("{location}:ub"),
                Location::Frame(offset) => format!("Spilled (offset = {offset} bytes) (off be_fp)"),
                _ => location.to_string(),
            };
            self.add(format!("({start}, {end}) @ {place}"));
        }
    }

    fn save_points(&mut self, title: &str, points: &[SavePoint]) {
        self.add(title);
        for point in points {
            self.add(format!("Gen ISA offset: {}", point.offset));
            for save in &point.saves {
                let Location::Frame(offset) = save.location else { panic!("{save:?}") };
                let (reg, subreg, size) = (save.src_offset / 32, save.src_offset % 32, save.size);
                self.add(format!("r{reg}.{subreg}:ub ({size} bytes) -> BE_FP + {offset} bytes"));
            }
        }
    }
}

#[test]
#[ignore = "needs ocloc and GenX_IR"]
fn every_field_equals_that_of_intels_decoder() {
    for (calls, device, format) in
        [(SUBROUTINES, "dg2", "zebin"), (STACK_CALLS, "tgllp", "patchtokens")]
    {
        let folder = tempfile::tempdir().unwrap();
        let (program, paths) = compile(folder.path(), calls, device, format);
        let blobs: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
        let mut maps = KernelMaps::new(&Binary::parse(&program).unwrap()).unwrap();
        for (path, blob) in paths.iter().zip(&blobs) {
            let map = VisaMap::parse(blob).unwrap();
            assert_eq!(&map.stored().to_bytes().unwrap(), blob);

            let mut ours = Dump::default();
            ours.blob(map.stored());
            let theirs = run(Command::new("GenX_IR")
                .current_dir(folder.path())
                .arg("-decodedbg")
                .arg(path)
                .args(["-platform", "TGLLP"]));
            let theirs: Vec<_> = theirs.split_whitespace().skip_while(|&w| w != "===").collect();
            assert_eq!(ours.0.join(" "), theirs.join(" "));
            maps.attach(map).unwrap();
        }
        let owner = if calls == SUBROUTINES { "hash" } else { "stir" };
        assert_eq!(maps.object_of("stir").unwrap().name(), owner);
    }
}

#[test]
#[ignore = "needs ocloc"]
fn every_instruction_has_the_index_and_subroutine_of_the_assembly() {
    let folder = tempfile::tempdir().unwrap();
    for path in compile(folder.path(), SUBROUTINES, "dg2", "zebin").1 {
        let blob = fs::read(&path).unwrap();
        let map = VisaMap::parse(&blob).unwrap();
        let kernel = map.objects().next().unwrap();
        let (mut offset, mut label) = (0, None);
        for line in fs::read_to_string(path.with_extension("asm")).unwrap().lines() {
            let is_function =
                |name: &&str| ["rounds", "stir", "rot"].iter().any(|f| name.starts_with(f));
            if let Some(name) = line.strip_suffix(':').filter(is_function) {
                label = Some(name.to_owned());
            } else if line.starts_with([' ', '(']) && offset < kernel.extent().end {
                let position = map.locate(offset.into()).unwrap();
                assert_eq!(position.subroutine().map(|s| s.name.to_string()), label, "{line}");
                if let Some(index) =
                    line.split("// $").nth(1).and_then(|rest| rest.split(' ').next())
                {
                    assert_eq!(position.visa_index(), index.parse().ok(), "{offset:#x} {line}");
                }
                offset += if line.contains("Compacted") { 8 } else { 16 };
            }
        }
        assert_eq!(offset, kernel.extent().end);
        assert!(label.is_some());
    }
}

#[test]
#[ignore = "needs ocloc"]
fn a_kernel_has_the_resources_that_its_source_asks_for() {
    const SOURCE: &str = "
        __attribute__((reqd_work_group_size(16, 2, 1), intel_reqd_sub_group_size(16)))
        kernel void tile(global float *o, int n) {
            local float t[128];
            t[get_local_id(0)] = o[n];
            barrier(CLK_LOCAL_MEM_FENCE);
            o[get_global_id(0)] = t[n];
        }";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tile.cl"), SOURCE).unwrap();
    let arguments = "compile -file tile.cl -device tgllp --format zebin".split(' ');
    run(Command::new("ocloc").current_dir(folder.path()).args(arguments));
    let program = fs::read(&with_extension(folder.path(), "bin")[0]).unwrap();
    let tile = &Binary::parse(&program).unwrap().kernels().unwrap()[0];
    assert_eq!((tile.simd_size(), tile.slm_size()), (Some(16), Some(512)));
    assert_eq!(tile.required_workgroup_size(), Some([16, 2, 1]));
}
