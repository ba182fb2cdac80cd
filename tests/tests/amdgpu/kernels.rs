//! Expected values are those of the fixtures' sources.

use elfkit_amdgpu::hsa::{CodeObject, Kernel, Resource};
use elfkit_amdgpu::msgpack::Document;
use elfkit_core::ErrorKind;

use crate::support::{kernel, kernels, sample, with_notes};

fn names(kernels: &[Kernel<'_>]) -> Vec<String> {
    kernels.iter().map(|kernel| kernel.name().to_string()).collect()
}

#[test]
fn every_version_gives_the_same_kernels() {
    for name in [
        "v2-gfx803.co",
        "v2-gfx900-xnack.co",
        "v3-gfx908-llvm11.co",
        "v4-gfx1030.co",
        "v5-gfx940.co",
        "v6-gfx1250.co",
        "v6-gfx950-rel.o",
        "no-sections.co",
    ] {
        let data = sample(name);
        let all = kernels(&data);
        assert_eq!(names(&all), ["axpy", "capped", "empty", "mixed", "regs", "stack", "tile"]);
        assert!(all.iter().all(|kernel| kernel.openmp() == Ok(None)));

        let tile = kernel(&data, "tile");
        assert_eq!(
            (tile.lds_size(), tile.descriptor().unwrap().unwrap().lds_size()),
            (Some(20000), 20000)
        );
        assert_eq!(tile.required_workgroup_size(), Some([64, 1, 1]));
        assert_eq!(kernel(&data, "regs").vgpr_count(), Some(100), "{name}");

        let mixed = kernel(&data, "mixed");
        let own = mixed.arguments().unwrap().iter().filter(|arg| !arg.is_hidden());
        let layout: Vec<_> = own.map(|arg| (arg.offset(), arg.size())).collect();
        assert_eq!(layout, [(0, 1), (8, 24), (32, 4), (48, 16), (64, 2), (72, 8)], "{name}");
        let [_, _, local, _, _, out, ..] = mixed.arguments().unwrap() else {
            panic!("six arguments")
        };
        assert_eq!(local.kind(), "dynamic_shared_pointer");
        assert_eq!(
            (local.address_space().unwrap(), local.pointee_align()),
            ("local".into(), Some(4))
        );
        assert!(out.is_volatile() && !out.is_const());
    }
}

#[test]
fn a_descriptor_points_at_the_code() {
    for name in ["v2-gfx803.co", "v4-gfx90a.co"] {
        for kernel in kernels(&sample(name)) {
            let offset = kernel.descriptor().unwrap().unwrap().entry_offset();
            assert_eq!(
                kernel.descriptor_address().unwrap().checked_add_signed(offset),
                kernel.address()
            );
        }
    }
}

#[test]
fn a_kernel_without_metadata_has_its_descriptor() {
    let data = sample("no-metadata.co");
    let kernel = kernel(&data, "handmade");
    let sizes = [kernel.lds_size(), kernel.scratch_size(), kernel.kernarg_size()];
    assert_eq!(sizes, [1024, 48, 24].map(Some));
    assert_eq!((kernel.vgpr_count(), kernel.occupancy(), kernel.arguments()), (None, None, None));
}

#[test]
fn occupancy_names_the_scarcest_resource() {
    let data = sample("v3-gfx906.co");
    let occupancy = |name, size, lds| {
        let occupancy = kernel(&data, name).occupancy_at(size, lds).unwrap();
        (occupancy.waves(), occupancy.limit())
    };
    assert_eq!(occupancy("axpy", 256, 0), (10, None));
    assert_eq!(occupancy("axpy", 256, 32 << 10), (2, Some(Resource::Lds)));
    assert_eq!(occupancy("regs", 128, 0), (2, Some(Resource::Vgprs)));
    assert_eq!(occupancy("tile", 64, 0), (1, Some(Resource::Lds)));
    assert_eq!(occupancy("empty", 1024, 0), (8, Some(Resource::WorkgroupSize)));
    assert_eq!(occupancy("empty", u64::MAX, u64::MAX).0, 1);
}

#[test]
fn the_notes_of_linked_units_are_merged() {
    let data = sample("two-notes.co");
    let object = CodeObject::parse(&data).unwrap();
    let all = object.kernels().unwrap();
    assert!(all.len() > 7 && all.iter().all(|kernel| kernel.metadata().is_some()));
    let document = object.document().unwrap().unwrap();
    assert_eq!(document.get("amdhsa.kernels").unwrap().as_array().unwrap().len(), all.len());
}

#[test]
fn repeats_are_dropped_and_unknown_keys_kept() {
    let unit = |printf: [&'static str; 2]| {
        let kernel = Document::map([(".name", "renamed"), (".symbol", "acc.kd"), (".new", "x")]);
        Document::map([
            ("amdhsa.kernels", Document::array([kernel])),
            ("amdhsa.printf", Document::array(printf)),
        ])
    };
    let data = with_notes(&sample("v5-gfx908-agpr.co"), &[unit(["a", "b"]), unit(["b", "c"])]);
    let object = CodeObject::parse(&data).unwrap();
    assert_eq!(names(&object.kernels().unwrap()), ["calls_out", "renamed"]);
    assert_eq!(kernel(&data, "renamed").kernarg_size(), Some(16));
    assert_eq!(object.metadata().unwrap().unwrap().printf(), ["a", "b", "c"]);
    let document = object.document().unwrap().unwrap();
    assert_eq!(document.get("amdhsa.printf"), Some(&Document::array(["a", "b", "c"])));
    let first = &document.get("amdhsa.kernels").unwrap().as_array().unwrap()[0];
    assert_eq!(first.get(".new"), Some(&"x".into()));
}

#[test]
fn an_unknown_processor_still_has_kernels() {
    let mut data = sample("v3-gfx906.co");
    data[48] = 0x7e;
    assert_eq!(CodeObject::parse(&data).unwrap().target(), Ok(None));
    let regs = kernel(&data, "regs");
    assert_eq!((regs.vgpr_count(), regs.occupancy()), (Some(100), None));
}

#[test]
fn a_host_file_is_no_code_object() {
    assert_eq!(
        CodeObject::parse(&sample("host-only.o")).unwrap_err().kind(),
        ErrorKind::WrongFormat
    );
}
