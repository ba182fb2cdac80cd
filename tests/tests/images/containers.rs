use elfkit_core::{ErrorKind, Limits};
use elfkit_gpu::Input;
use elfkit_llvm::offload::{Bundle, EntryId, OffloadBinary};
use elfkit_tests::fixture;

use crate::{bundle, images};

#[test]
fn entry_ids_split_in_every_known_form() {
    for (id, triple, target) in [
        ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "amdgcn-amd-amdhsa", "gfx90a:xnack-"),
        ("hip-amdgcn-amd-amdhsa--gfx10-3-generic", "amdgcn-amd-amdhsa", "gfx10-3-generic"),
        ("hip-amdgcn-amd-amdhsa-gfx906:xnack-", "amdgcn-amd-amdhsa", "gfx906:xnack-"),
        ("hip-spirv64-amd-amdhsa--amdgcnspirv", "spirv64-amd-amdhsa", "amdgcnspirv"),
        ("openmp-nvptx64-nvidia-cuda-sm_80", "nvptx64-nvidia-cuda", "sm_80"),
        ("host-x86_64-unknown-linux", "x86_64-unknown-linux", ""),
        ("host-x86_64-unknown-linux-gnu-", "x86_64-unknown-linux-gnu", ""),
        ("hip-gfx900", "", "gfx900"),
        ("hip", "", ""),
    ] {
        let parts = EntryId::new(id.as_bytes());
        assert_eq!(parts.kind(), id.split('-').next().unwrap());
        assert_eq!(parts.triple(), triple);
        assert_eq!(parts.target().unwrap_or_default(), target);
    }
}

#[test]
fn every_container_gives_back_the_files_that_llvm_packed() {
    let packed = ["v4-gfx90a.co", "v4-gfx1030.co"].map(|name| fixture(&format!("offload/{name}")));
    for name in ["bundle", "ccob-v1", "ccob-v2", "ccob-v3", "ccob-zlib", "ccob-v1-twice"] {
        let data = fixture(&format!("offload/{name}.bin"));
        let found = images(&data).unwrap();
        assert_eq!(found.len(), if name.ends_with("twice") { 4 } else { 2 }, "{name}");
        for image in found {
            let expected = &packed[usize::from(image.target().unwrap() == "gfx1030")];
            assert!(image.data() == expected, "{name}: {image:?}");
        }
    }
    let data = fixture("offload/packaged-llvm15.bin");
    let [hip, openmp] = &images(&data).unwrap()[..] else { panic!("two images") };
    assert_eq!((hip.kind(), openmp.kind()), (Some("hip".into()), Some("openmp".into())));
    assert!(hip.data() == packed[1] && openmp.data() == fixture("offload/omp-llvm15.co"));
}

#[test]
fn damage_gets_a_located_error() {
    for (name, kind) in [
        ("bad-truncated", ErrorKind::Truncated),
        ("bad-count", ErrorKind::Truncated),
        ("bad-ccob-version", ErrorKind::Unsupported),
        ("bad-ccob-size", ErrorKind::LimitExceeded),
        ("bad-offload-size", ErrorKind::Malformed),
    ] {
        let error = images(&fixture(&format!("offload/{name}.bin"))).unwrap_err();
        assert_eq!(error.kind(), kind, "{name}: {error}");
        assert!(error.offset().is_some(), "{name}: {error}");
    }
    let sound = fixture("offload/ccob-v3.bin");
    let error = images(&[&sound[..], b"\0\0junk"].concat()).unwrap_err();
    assert_eq!(error.offset(), Some(sound.len() as u64 + 2));
}

#[test]
fn the_inflated_size_limit_is_exact() {
    let (data, size) = (fixture("offload/ccob-zlib.bin"), fixture("offload/bundle.bin").len());
    let first = |limit: usize| {
        let limits = Limits::default().with_max_inflated_size(limit as u64);
        Input::parse(&data).unwrap().with_limits(limits).image(0)
    };
    assert!(first(size).is_ok());
    assert_eq!(first(size - 1).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn shared_images_and_huge_labels_are_refused() {
    let mut data = bundle(&[("a", &[1; 500]), ("b", &[2; 500])]);
    data.copy_within(32..40, 57);
    assert!(Bundle::parse(&data).unwrap_err().to_string().contains("overlap"));
    assert!(Bundle::parse(&bundle(&[(&"x".repeat(1024), b"")])).is_ok());
    let error = Bundle::parse(&bundle(&[(&"x".repeat(1025), b"")])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
}

#[test]
fn a_version_2_offload_binary_holds_several_images() {
    let words = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let openmp_object = 0x1_0001;
    let data = [
        &b"\x10\xff\x10\xad\x02\0\0\0"[..],
        &words(&[184, 32, 2]),
        &words(&[openmp_object, 112, 1, 178, 3, openmp_object, 136, 1, 181, 3]),
        &words(&[160, 165, 6, 160, 171, 7]),
        b"arch\0gfx906gfx1100onetwo",
    ]
    .concat();
    let found = OffloadBinary::parse(&data).unwrap().iter().map(|one| (one.target(), one.data()));
    let expected = [(Some("gfx906".into()), &b"one"[..]), (Some("gfx1100".into()), b"two")];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}
