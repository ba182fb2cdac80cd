//! Reading and writing captures. The values are those that Mesa's writer was given.

use elfkit_amdgpu::capture::*;
use elfkit_core::{ErrorKind, Result};

use crate::{all, sample};

pub(crate) fn writer() -> CaptureWriter<Vec<u8>> {
    CaptureWriter::new(Vec::new(), &FileHeader::default()).unwrap()
}

#[test]
fn system_info() {
    let bytes = sample("capture-gfx1100.rgp");
    let capture = Capture::parse(&bytes).unwrap();
    assert_eq!(capture.header().created.to_string(), "2025-12-31T23:59:01");

    let cpu = capture.cpu().unwrap().unwrap();
    assert_eq!((cpu.vendor, cpu.brand), ("GenuineIntel".into(), "Example CPU @ 2.40GHz".into()));
    assert_eq!(
        (cpu.clock_mhz, cpu.logical_cores, cpu.physical_cores, cpu.ram_mib),
        (2400, 8, 4, 16000)
    );

    let mut asic = capture.asic().unwrap().unwrap();
    assert_eq!((asic.gpu_name, asic.device_id), (Some("NAVI31".into()), Some(0x744c)));
    assert_eq!(
        (asic.memory_type_name(), asic.memory_bandwidth()),
        (Some("GDDR6"), Some(960_000_000_000))
    );
    assert_eq!(asic.mall_cache_size, Some(96 << 20));
    asic.max_memory_clock = Some(u64::MAX);
    assert_eq!(asic.memory_bandwidth(), None);
    assert_eq!(capture.api(), Ok(Some(ApiInfo::default())));

    let bytes = sample("capture-no-pipelines.rgp");
    let older = Capture::parse(&bytes).unwrap().asic().unwrap().unwrap();
    assert_eq!((older.memory_type_name(), older.mall_cache_size), (Some("DDR4"), None));
}

#[test]
fn tables() {
    let bytes = sample("capture-gfx1100.rgp");
    let capture = Capture::parse(&bytes).unwrap();
    let objects = all(capture.code_objects());
    let places = objects.iter().map(|object| (object.offset(), object.data().len()));
    assert_eq!(Vec::from_iter(places), [(1532, 1188), (2724, 1352), (4080, 1604)]);
    assert_eq!(objects[2].pipeline_hash(), Ok(Some([0x7007, 0x7008])));
    let unload = LoaderEvent::new(EVENT_UNLOAD, 0x8000_0001_0000, [0xc001_d00d_5eed_0001; 2], 300);
    assert_eq!(all(capture.loader_events())[2], unload);
    assert_eq!(
        all(capture.pso_correlations())[0],
        PsoCorrelation::new(0x333, [0x7007, 0x7008], "sky box")
    );
}

fn objects_of<'a>(capture: &Capture<'a>) -> Vec<&'a [u8]> {
    all(capture.code_objects()).iter().map(CodeObject::data).collect()
}

fn rewrite(capture: &Capture<'_>) -> Result<Vec<u8>> {
    let mut out = CaptureWriter::new(Vec::new(), &capture.header())?;
    for chunk in all(capture.chunks()) {
        match chunk.chunk_type() {
            CHUNK_CPU_INFO => out.write_cpu(&capture.cpu()?.unwrap()),
            CHUNK_ASIC_INFO => out.write_asic(&capture.asic()?.unwrap()),
            CHUNK_API_INFO => out.write_api(&capture.api()?.unwrap()),
            CHUNK_CODE_OBJECTS => out.write_code_objects(&objects_of(capture)),
            CHUNK_LOADER_EVENTS => out.write_loader_events(&all(capture.loader_events())),
            CHUNK_PSO_CORRELATIONS => out.write_pso_correlations(&all(capture.pso_correlations())),
            CHUNK_TRACE_DATA => out.write_trace_data(chunk.index(), &chunk.body()[8..]),
            other => out.write_chunk(other, chunk.index(), chunk.version(), chunk.body()),
        }?;
    }
    out.finish()
}

#[test]
fn mesa_captures_are_written_again_from_their_values() {
    for name in ["capture-gfx1030.rgp", "capture-gfx1100.rgp", "capture-no-pipelines.rgp"] {
        let bytes = sample(name);
        let old = Capture::parse(&bytes).unwrap();
        let written = rewrite(&old).unwrap();
        let new = Capture::parse(&written).unwrap();
        let layout = |capture: &Capture<'_>| {
            let chunks = all(capture.chunks()).into_iter();
            Vec::from_iter(chunks.map(|it| (it.chunk_type(), it.index(), it.version(), it.size())))
        };
        assert_eq!((new.header(), layout(&new)), (old.header(), layout(&old)));
        assert_eq!((new.cpu(), new.asic(), new.api()), (old.cpu(), old.asic(), old.api()));
        assert_eq!(all(new.loader_events()), all(old.loader_events()));
        assert_eq!(all(new.pso_correlations()), all(old.pso_correlations()));
        assert!(objects_of(&new) == objects_of(&old));

        // Mesa leaves a newline on the CPU's names, and some bytes uninitialised.
        let mut changed = bytes.iter().zip(&written).filter(|(old, new)| old != new);
        assert!(changed.all(|change| matches!(change, (b'\n' | 0xc1 | 0xaa, 0))), "{name}");
    }
}

#[test]
fn passed_through_trace_data_points_at_its_new_place() {
    let bytes = sample("capture-gfx1030.rgp");
    let chunks = all(Capture::parse(&bytes).unwrap().chunks());
    let trace = chunks.iter().find(|chunk| chunk.chunk_type() == CHUNK_TRACE_DATA).unwrap();
    let mut out = writer();
    out.write_chunk(CHUNK_TRACE_DATA, 0, trace.version(), trace.body()).unwrap();
    assert_eq!(out.finish().unwrap()[56 + 16..][..8], [56 + 24, 0, 0, 0, 64, 0, 0, 0]);
}

#[test]
fn longer_records_repeated_tables_and_unknown_chunks() {
    let event = LoaderEvent::new(EVENT_LOAD, 1, [2, 3], 4);
    let longer = [0, 48 | 2 << 32, 0, 1, 2, 3, 4, u64::MAX, 0, 1, 2, 3, 4, u64::MAX];
    let mut out = writer();
    out.write_loader_events(&[event]).unwrap();
    out.write_chunk(ChunkType(200), 0, [9, 9], b"odd").unwrap();
    out.write_chunk(CHUNK_LOADER_EVENTS, 1, [1, 1], longer.map(u64::to_le_bytes).as_flattened())
        .unwrap();
    out.write_code_objects(&[b"12345"]).unwrap();
    let bytes = out.finish().unwrap();
    let capture = Capture::parse(&bytes).unwrap();
    assert_eq!(all(capture.loader_events()), [event; 3]);
    assert_eq!(objects_of(&capture), [b"12345\0\0\0"]);
    assert_eq!((capture.cpu(), capture.asic(), capture.api()), (Ok(None), Ok(None), Ok(None)));
}

#[test]
fn a_refused_chunk_writes_nothing() {
    let (mut out, longest, too_long) = (writer(), "n".repeat(64), "n".repeat(65));
    for name in [&too_long, "a\0b"] {
        let error =
            out.write_pso_correlations(&[PsoCorrelation::new(1, [2, 3], name)]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidRequest);
    }
    let error = out.write_code_objects(&[&vec![0; 1 << 20]; 2048]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);

    let fits = PsoCorrelation::new(1, [2, 3], &*longest);
    out.write_pso_correlations(&[fits]).unwrap();
    assert_eq!(all(Capture::parse(&out.finish().unwrap()).unwrap().pso_correlations()), [fits]);
}

#[test]
fn cpuinfo_of_two_sockets() {
    let processor = |n: u32| {
        format!(
            "processor\t: {n}\nvendor_id\t: AuthenticAMD\nmodel\t\t: 17\nmodel name\t: AMD EPYC 9: {}\n\
             cpu MHz\t\t: {}.5\nphysical id\t: {}\nsiblings\t: 4\ncpu cores\t: 2\n\n",
            "é".repeat(30),
            2000 + n % 2 * 1000,
            n / 4
        )
    };
    let text: String = (0..8).map(processor).collect();
    let cpu = CpuInfo::from_cpuinfo(&text).unwrap();
    assert_eq!((cpu.logical_cores, cpu.physical_cores, cpu.clock_mhz), (8, 4, 2500));
    assert_eq!((cpu.vendor, cpu.brand.to_str().map(str::len)), ("AuthenticAMD".into(), Some(48)));
    assert_eq!(CpuInfo::from_cpuinfo(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), Ok(cpu));

    let arm =
        CpuInfo::from_cpuinfo("processor\t: 0\nBogoMIPS\t: 50.00\n\nprocessor\t: 1\n").unwrap();
    assert_eq!((arm.logical_cores, arm.physical_cores, arm.clock_mhz), (2, 2, 0));
    assert_eq!(CpuInfo::from_cpuinfo("MemTotal: 1 kB").unwrap_err().kind(), ErrorKind::WrongFormat);
}
