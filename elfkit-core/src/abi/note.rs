//! Types of notes.

open_type! {
    /// `n_type`: what a note holds. Each owner numbers its own.
    NoteType(u32)
}

constants! {
    NoteType, gnu_note_name:
    NT_GNU_ABI_TAG = 1, NT_GNU_HWCAP = 2, NT_GNU_BUILD_ID = 3, NT_GNU_GOLD_VERSION = 4,
    NT_GNU_PROPERTY_TYPE_0 = 5,
}

constants! {
    NoteType, core_note_name:
    NT_PRSTATUS = 1, NT_FPREGSET = 2, NT_PRPSINFO = 3, NT_AUXV = 6, NT_SIGINFO = 0x53494749,
    NT_FILE = 0x46494c45, NT_X86_XSTATE = 514,
}

impl NoteType {
    /// The name of the constant in notes of `owner`, if it has one.
    pub fn name(self, owner: impl AsRef<[u8]>) -> Option<&'static str> {
        match owner.as_ref() {
            b"GNU" => gnu_note_name(self),
            b"CORE" | b"LINUX" => core_note_name(self),
            _ => None,
        }
    }
}
