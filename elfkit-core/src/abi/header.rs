//! Constants of the file header.

open_type! {
    /// `e_type`: what kind of file this is.
    FileType(u16)
}

constants! {
    FileType, file_type_name:
    ET_NONE = 0, ET_REL = 1, ET_EXEC = 2, ET_DYN = 3, ET_CORE = 4,
}

impl FileType {
    /// The name of the constant, if it has one.
    pub fn name(self) -> Option<&'static str> {
        file_type_name(self)
    }
}

open_type! {
    /// `e_machine`: the processor that the code is for.
    Machine(u16)
}

constants! {
    Machine, machine_name:
    EM_NONE = 0, EM_SPARC = 2, EM_386 = 3, EM_68K = 4, EM_MIPS = 8, EM_PARISC = 15,
    EM_SPARC32PLUS = 18, EM_PPC = 20, EM_PPC64 = 21, EM_S390 = 22, EM_ARM = 40, EM_SH = 42,
    EM_SPARCV9 = 43, EM_IA_64 = 50, EM_X86_64 = 62, EM_AVR = 83, EM_OPENRISC = 92, EM_XTENSA = 94,
    EM_MSP430 = 105, EM_HEXAGON = 164, EM_AARCH64 = 183, EM_MICROBLAZE = 189, EM_CUDA = 190,
    EM_INTELGT = 205, EM_AMDGPU = 224, EM_RISCV = 243, EM_LANAI = 244, EM_BPF = 247, EM_VE = 251,
    EM_CSKY = 252, EM_LOONGARCH = 258, EM_ALPHA = 0x9026,
}

impl Machine {
    /// The name of the constant, if it has one.
    pub fn name(self) -> Option<&'static str> {
        machine_name(self)
    }
}

open_type! {
    /// `EI_OSABI`: the operating system or runtime that the file is for.
    OsAbi(u8)
}

constants! {
    OsAbi, common_os_abi_name:
    ELFOSABI_NONE = 0, ELFOSABI_HPUX = 1, ELFOSABI_NETBSD = 2, ELFOSABI_GNU = 3,
    ELFOSABI_SOLARIS = 6, ELFOSABI_AIX = 7, ELFOSABI_IRIX = 8, ELFOSABI_FREEBSD = 9,
    ELFOSABI_TRU64 = 10, ELFOSABI_OPENBSD = 12, ELFOSABI_STANDALONE = 255,
}

constants! {
    OsAbi, amdgpu_os_abi_name:
    ELFOSABI_AMDGPU_HSA = 64, ELFOSABI_AMDGPU_PAL = 65, ELFOSABI_AMDGPU_MESA3D = 66,
}

constants! {
    OsAbi, arm_os_abi_name:
    ELFOSABI_ARM_AEABI = 64, ELFOSABI_ARM = 97,
}

impl OsAbi {
    /// The name of the constant on `machine`, if it has one.
    pub fn name(self, machine: Machine) -> Option<&'static str> {
        common_os_abi_name(self).or_else(|| match machine {
            EM_AMDGPU => amdgpu_os_abi_name(self),
            EM_ARM => arm_os_abi_name(self),
            _ => None,
        })
    }
}
