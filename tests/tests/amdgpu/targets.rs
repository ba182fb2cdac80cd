use elfkit_amdgpu::target::{
    Feature, Mismatch, Processor, TargetId, code_object_version, generic_version,
};
use elfkit_core::Elf;
use elfkit_gpu::Input;

use crate::support::sample;

fn id(text: &str) -> TargetId<'_> {
    TargetId::parse(text).unwrap()
}

#[test]
fn every_spelling_prints_in_one_form() {
    for text in [
        "gfx906:xnack+:sramecc+",
        "\u{feff} GFX906:SramEcc+:XNACK+\r\n",
        "amdgcn-amd-amdhsa--gfx906:sramecc+:xnack+",
        "gfx906+xnack+sram-ecc",
    ] {
        assert_eq!(id(text).to_string(), "gfx906:sramecc+:xnack+", "{text}");
    }
    assert_eq!(format!("{:16}|", id("gfx9999:xnack-")), "gfx9999:xnack-  |");
}

#[test]
fn a_malformed_id_is_refused_and_quoted() {
    let texts = ["", ":xnack+", "gfx90a:", "gfx90a:xnack", "gfx90a:fast+", "gfx90a:xnack+:xnack-"];
    for text in texts.into_iter().chain(["gfx90a-", "gfx90a xnack+", "gfx90a,gfx942"]) {
        let error = TargetId::parse(text).unwrap_err().to_string();
        assert!(error.ends_with(&format!("'{text}'")), "{error}");
    }
}

#[test]
fn compatibility_says_what_differs() {
    let why = |image, device| id(image).mismatch(&id(device));
    assert_eq!(why("gfx90a", "gfx90a:sramecc+:xnack-"), None);
    assert_eq!(why("gfx9-generic:xnack-", "gfx90c:xnack-"), None);
    assert_eq!(why("gfx9999", "gfx9999:xnack+"), None);
    for (image, device) in [
        ("gfx9-generic", "gfx908"),
        ("gfx12-generic", "gfx1250"),
        ("gfx1100", "gfx11-generic"),
        ("gfx9998", "gfx9999"),
    ] {
        assert_eq!(why(image, device), Some(Mismatch::Processor), "{image} on {device}");
    }
    assert!(matches!(
        why("gfx90a:xnack+", "gfx90a"),
        Some(Mismatch::Feature { feature: Feature::Xnack, needed: true, device: None, .. })
    ));
    assert_eq!(
        why("gfx90a:sramecc-", "gfx90a:sramecc+").unwrap().to_string(),
        "needs sramecc-, but the device has sramecc+"
    );
}

#[test]
fn an_exact_processor_outranks_features() {
    let ranked = ["gfx9-generic", "gfx9-generic:xnack-", "gfx906", "gfx906:xnack-"];
    assert!(ranked.map(|text| id(text).specificity()).is_sorted_by(|low, high| low < high));
}

#[test]
fn headers_give_the_target_that_was_compiled_for() {
    for (name, target, version, generic) in [
        ("v2-gfx900-xnack.co", "gfx900:xnack+", 2, None),
        ("v2-no-machine.co", "gfx900:xnack+", 2, None),
        ("v3-gfx906.co", "gfx906:sramecc+:xnack+", 3, None),
        ("v4-gfx90a.co", "gfx90a:sramecc+:xnack-", 4, None),
        ("v5-gfx941.co", "gfx941:xnack+", 5, None),
        ("v6-gfx9-generic.co", "gfx9-generic:xnack-", 6, Some(1)),
        ("unknown-machine.co", "gfx908", 5, None),
    ] {
        let data = sample(name);
        let elf = Elf::parse(&data).unwrap();
        assert_eq!(elf.decode().unwrap(), Some(id(target)), "{name}");
        assert_eq!((code_object_version(&elf), generic_version(&elf)), (Some(version), generic));
    }
    let host = sample("host-only.o");
    assert_eq!(Elf::parse(&host).unwrap().decode::<TargetId>().unwrap(), None);
}

#[test]
fn the_table_has_every_processor_of_llvm_22() {
    let data = sample("all-targets.bin");
    let images: Vec<_> = Input::parse(&data).unwrap().images().map(Result::unwrap).collect();
    assert_eq!(images.len(), 53);
    for image in images {
        let processor = Processor::from_flags(image.elf().unwrap().header().flags()).unwrap();
        assert_eq!(image.target().unwrap(), processor.name());
    }
}
