use elfkit_gen_debug::{Binary, DebugInfo, KernelMaps, VisaMap};

use super::print::Printer;

/// The vISA debug blob: what is read can be written and read again, and answers queries.
pub fn visa(data: &[u8]) {
    let Ok(info) = DebugInfo::parse(data) else { return };
    assert_eq!(DebugInfo::parse(&info.to_bytes().unwrap()).unwrap(), info);
    let Ok(map) = VisaMap::new(info) else { return };
    let printer = Printer::for_input(data);
    for object in map.objects() {
        printer.describe(object);
        _ = (
            map.object_of(object.name()),
            object.subroutine_start(0),
            object.gen_to_size().count(),
        );
        for (index, _) in object.visa_to_gen().take(16) {
            for range in object.ranges(index).take(4) {
                let Some(position) = map.locate(range.start.into()) else { continue };
                let variable = position.object().stored().variables.first();
                _ = (position.subroutine(), variable.map(|it| position.variable(it.name)));
            }
        }
    }
}

/// Zebins, patch-token binaries and program debug data.
pub fn intel(data: &[u8]) {
    let Ok(binary) = Binary::parse(data) else { return };
    Printer::for_input(data).describe(&binary);
    _ = binary.target().map(|target| target.map(|target| target.to_string()));
    _ = KernelMaps::new(&binary).map(|maps| maps.object_of("apply").is_ok());
    binary.kernels().into_iter().flatten().for_each(|kernel| _ = kernel.debug_elf());
}
