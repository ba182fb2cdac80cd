//! One pipeline of the metadata.

use core::iter::FusedIterator;
use core::slice;

use elfkit_core::Name;

use super::fields::Fields;
use super::legacy;
use super::register::{Registers, stage_registers};
use super::shader::{ApiShader, Function, Stage};
use super::stage::{ApiStage, HardwareStage};
use crate::msgpack::{Entries, View};

/// A pipeline, from a document or from legacy pairs.
///
/// Every key is optional. An accessor gives `None` if its key is absent or holds another type.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline<'a>(pub(super) Fields<'a>);

impl<'a> Pipeline<'a> {
    /// Its debug name.
    pub fn name(&self) -> Option<Name<'a>> {
        self.0.text(".name")
    }

    /// The client API, such as `Vulkan`.
    pub fn api(&self) -> Option<Name<'a>> {
        self.0.text(".api")
    }

    /// Its `.type`, such as `VsPs`, `Cs` or `NggTess`.
    pub fn pipeline_type(&self) -> Option<Name<'a>> {
        self.0.text(".type")
    }

    /// The driver's hash of it. Legacy pairs have only the first word, so the second is 0.
    pub fn internal_pipeline_hash(&self) -> Option<[u64; 2]> {
        let legacy = || Some([self.0.pairs.wide(legacy::PIPELINE_HASH)?, 0]);
        self.0.integers(".internal_pipeline_hash").or_else(legacy)
    }

    /// The number of user data entries that it uses.
    pub fn user_data_limit(&self) -> Option<u64> {
        self.0.integer(".user_data_limit").or_else(|| self.0.pairs.pseudo(legacy::USER_DATA_LIMIT))
    }

    /// The first user data entry that is kept in memory instead of a register.
    pub fn spill_threshold(&self) -> Option<u64> {
        self.0.integer(".spill_threshold").or_else(|| self.0.pairs.pseudo(legacy::SPILL_THRESHOLD))
    }

    /// The value under any key, given with its dot, such as `.graphics_registers` of version 3.
    pub fn get(&self, key: &str) -> Option<View<'a>> {
        self.0.get(key)
    }

    /// The fields under `key`, with the legacy pairs.
    fn part(&self, key: &str) -> Fields<'a> {
        Fields { map: self.0.get(key), ..self.0 }
    }

    /// Its API shaders, in the order of [`ApiStage`].
    pub fn shaders(&self) -> ApiShaders<'a> {
        ApiShaders { shaders: self.part(".shaders"), rest: ApiStage::ALL.iter() }
    }

    /// Its hardware stages, in the order of [`HardwareStage`].
    pub fn hardware_stages(&self) -> Stages<'a> {
        Stages { stages: self.part(".hardware_stages"), rest: HardwareStage::ALL.iter() }
    }

    /// Its functions, in stored order.
    pub fn functions(&self) -> Functions<'a> {
        Functions(self.0.get(".shader_functions").and_then(|functions| functions.as_map()))
    }

    /// Its raw register settings. Version 3 has named fields in place of most.
    pub fn registers(&self) -> Registers<'a> {
        let entries = self.0.get(".registers").and_then(|registers| registers.as_map());
        Registers { pairs: self.0.pairs, entries }
    }
}

/// The API shaders of a [`Pipeline`].
#[derive(Clone, Debug)]
pub struct ApiShaders<'a> {
    shaders: Fields<'a>,
    rest: slice::Iter<'static, ApiStage>,
}

impl<'a> Iterator for ApiShaders<'a> {
    type Item = ApiShader<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        self.rest.find_map(|&stage| {
            let fields = Fields { map: self.shaders.get(stage.key()), ..self.shaders };
            let is_present = fields.map.is_some() || fields.pairs.shader_hash(stage).is_some();
            is_present.then_some(ApiShader { stage, fields })
        })
    }
}

impl FusedIterator for ApiShaders<'_> {}

/// The hardware stages of a [`Pipeline`].
#[derive(Clone, Debug)]
pub struct Stages<'a> {
    pub(super) stages: Fields<'a>,
    pub(super) rest: slice::Iter<'static, HardwareStage>,
}

impl<'a> Iterator for Stages<'a> {
    type Item = Stage<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        self.rest.find_map(|&stage| {
            let fields = Fields { map: self.stages.get(stage.key()), ..self.stages };
            let [rsrc1, ..] = stage_registers(stage);
            let is_present = fields.map.is_some()
                || fields.pairs.value(rsrc1).is_some()
                || fields.pairs.of_stage(legacy::USED_VGPRS, stage).is_some();
            is_present.then_some(Stage { stage, fields })
        })
    }
}

impl FusedIterator for Stages<'_> {}

/// The functions of a [`Pipeline`].
#[derive(Clone, Debug)]
pub struct Functions<'a>(Option<Entries<'a>>);

impl<'a> Iterator for Functions<'a> {
    type Item = Function<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.as_mut()?.find_map(|(name, map)| {
            Some(Function { name: name.as_text()?, fields: Fields::of(map) })
        })
    }
}

impl FusedIterator for Functions<'_> {}
