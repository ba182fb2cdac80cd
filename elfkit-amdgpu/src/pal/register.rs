//! Register settings and their names.

use alloc::format;
use alloc::string::String;
use core::iter::FusedIterator;

use super::legacy::{self, PSEUDO, Pairs};
use super::stage::HardwareStage;
use crate::msgpack::Entries;

/// The number of `PGM_RSRC1`, of `PGM_RSRC3` and of `USER_DATA_0`. `PGM_RSRC2` follows the first.
pub(super) const fn stage_registers(stage: HardwareStage) -> [u32; 3] {
    match stage {
        HardwareStage::Ps => [0x2c0a, 0x2c07, 0x2c0c],
        HardwareStage::Vs => [0x2c4a, 0x2c46, 0x2c4c],
        HardwareStage::Gs => [0x2c8a, 0x2c87, 0x2c8c],
        HardwareStage::Es => [0x2cca, 0x2cc7, 0x2ccc],
        HardwareStage::Hs => [0x2d0a, 0x2d07, 0x2d0c],
        HardwareStage::Ls => [0x2d4a, 0x2d47, 0x2d4c],
        HardwareStage::Cs => [0x2e12, 0x2e28, 0x2e40],
    }
}

const SINGLE_REGISTERS: &[(u32, &str)] = &[
    (0x2e00, "COMPUTE_DISPATCH_INITIATOR"),
    (0x2e07, "COMPUTE_NUM_THREAD_X"),
    (0x2e08, "COMPUTE_NUM_THREAD_Y"),
    (0x2e09, "COMPUTE_NUM_THREAD_Z"),
    (0x2e2a, "COMPUTE_SHADER_CHKSUM"),
    (0xa08f, "CB_SHADER_MASK"),
    (0xa1b1, "SPI_VS_OUT_CONFIG"),
    (0xa1b3, "SPI_PS_INPUT_ENA"),
    (0xa1b4, "SPI_PS_INPUT_ADDR"),
    (0xa1b6, "SPI_PS_IN_CONTROL"),
    (0xa1c3, "SPI_SHADER_POS_FORMAT"),
    (0xa1c4, "SPI_SHADER_Z_FORMAT"),
    (0xa1c5, "SPI_SHADER_COL_FORMAT"),
    (0xa203, "DB_SHADER_CONTROL"),
    (0xa2d5, "VGT_SHADER_STAGES_EN"),
    (PSEUDO | legacy::PIPELINE_HASH, "PIPELINE_HASH_LO"),
    (PSEUDO | legacy::PIPELINE_HASH | 1, "PIPELINE_HASH_HI"),
    (PSEUDO | legacy::USER_DATA_LIMIT, "USER_DATA_LIMIT"),
    (PSEUDO | legacy::SPILL_THRESHOLD, "SPILL_THRESHOLD"),
];

/// One register, or one pseudo-register of a legacy note, and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    number: u32,
    value: u32,
}

impl Register {
    /// Its number. Pseudo-registers begin at 0x10000000.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// Its value.
    pub fn value(&self) -> u32 {
        self.value
    }

    /// Its name, such as `SPI_SHADER_PGM_RSRC1_PS`, if it is one that compilers commonly set.
    pub fn name(&self) -> Option<String> {
        register_name(self.number)
    }
}

/// The position of `number` in the run of `count` registers from `first`.
fn position(number: u32, first: u32, count: u32) -> Option<usize> {
    number.checked_sub(first).filter(|&index| index < count).map(|index| index as usize)
}

pub(super) fn register_name(number: u32) -> Option<String> {
    let single = SINGLE_REGISTERS.iter().find(|&&(other, _)| other == number);
    single
        .map(|&(_, name)| name.into())
        .or_else(|| position(number, 0xa191, 32).map(|n| format!("SPI_PS_INPUT_CNTL_{n}")))
        .or_else(|| HardwareStage::ALL.iter().find_map(|&stage| stage_register_name(number, stage)))
        .or_else(|| pseudo_register_name(number.checked_sub(PSEUDO)?))
        .map(|name| name.to_ascii_uppercase())
}

fn stage_register_name(number: u32, stage: HardwareStage) -> Option<String> {
    let [rsrc1, rsrc3, user_data] = stage_registers(stage);
    let user_data_count =
        if matches!(stage, HardwareStage::Cs | HardwareStage::Ls) { 16 } else { 32 };
    let rsrc = position(number, rsrc1, 2).or((number == rsrc3).then_some(2));
    if let Some(digit) = rsrc.and_then(|index| [1, 2, 3].get(index)) {
        return Some(match stage {
            HardwareStage::Cs => format!("COMPUTE_PGM_RSRC{digit}"),
            _ => format!("SPI_SHADER_PGM_RSRC{digit}_{stage}"),
        });
    }
    let index = position(number, user_data, user_data_count)?;
    Some(match stage {
        HardwareStage::Cs => format!("COMPUTE_USER_DATA_{index}"),
        _ => format!("SPI_SHADER_USER_DATA_{stage}_{index}"),
    })
}

fn pseudo_register_name(number: u32) -> Option<String> {
    if let Some(stage) = legacy::HASHED_STAGES.get(number as usize / 4) {
        return Some(format!("{stage}_HASH_DWORD{}", number % 4));
    }
    let runs = [
        (legacy::USED_VGPRS, "NUM_USED_VGPRS"),
        (legacy::USED_SGPRS, "NUM_USED_SGPRS"),
        (legacy::LDS_SIZE, "LDS_SIZE"),
        (legacy::SCRATCH_SIZE, "SCRATCH_SIZE"),
    ];
    runs.into_iter().find_map(|(first, name)| {
        Some(format!("{}_{name}", legacy::STAGES.get(position(number, first, 7)?)?))
    })
}

/// The register settings of a pipeline, in stored order.
#[derive(Clone, Debug)]
pub struct Registers<'a> {
    pub(super) pairs: Pairs<'a>,
    pub(super) entries: Option<Entries<'a>>,
}

impl Iterator for Registers<'_> {
    type Item = Register;

    fn next(&mut self) -> Option<Register> {
        let (number, value) = self.pairs.next().or_else(|| {
            self.entries.as_mut()?.find_map(|(key, value)| {
                Some((key.as_u64()?.try_into().ok()?, value.as_u64()?.try_into().ok()?))
            })
        })?;
        Some(Register { number, value })
    }
}

impl FusedIterator for Registers<'_> {}
