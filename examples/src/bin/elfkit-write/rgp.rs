//! `elfkit-write rgp`.

use std::path::PathBuf;
use std::str::FromStr;

use elfkit_amdgpu::rgp::{Record, Shader};
use elfkit_core::Name;
use elfkit_tools::{read_text, write_file};
use serde_json::Value;

use crate::failure::{Failure, InFile};
use crate::hex;

#[derive(Debug, clap::Args)]
pub(crate) struct Rgp {
    /// The record, as `elfkit-dump --rgp --json` prints it; `-` is standard input
    #[arg(value_name = "RECORD.json")]
    record: PathBuf,
    /// The code object to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Rgp {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        let path = &self.record;
        let text = read_text(path).in_file(path)?;
        let json = serde_json::from_str(&text).map_err(|error| format!("not valid JSON: {error}"));
        let json = json.in_file(path)?;
        let mut codes = Vec::new();
        let record = read_record(&json, &mut codes).in_file(path)?;
        for warning in record.check().in_file(path)? {
            let path = Name::new(path.as_os_str().as_encoded_bytes());
            eprintln!("elfkit-write: {path}: warning: {warning}");
        }
        write_file(&self.output, None, |out| record.write_to(out).map(drop)).in_file(&self.output)
    }
}

/// Users store records, so what this accepts can only grow. Unknown keys are ignored.
fn read_record<'a>(json: &'a Value, codes: &'a mut Vec<Vec<u8>>) -> Result<Record<'a>, String> {
    let is_whole_dump = json.get("shaders").is_none();
    let json = json.get("rgp").filter(|_| is_whole_dump).unwrap_or(json);
    let object = Object::new(json, "RGP record".into())?;
    let shaders = object.required("shaders", "a list", Value::as_array)?;
    let flags = object.required("flags", "a whole number of at most 32 bits", |flags| {
        flags.as_u64()?.try_into().ok()
    })?;
    let hash =
        object.required("pipeline_hash", "two whole numbers of at most 64 bits", |hash| {
            let [first, second] = hash.as_array()?.as_slice() else { return None };
            Some([first.as_u64()?, second.as_u64()?])
        })?;
    let mut record = Record::new(flags, hash);
    record.ray_tracing = object.flag("ray_tracing")?;
    codes.resize(shaders.len(), Vec::new());
    for (position, (shader, code)) in shaders.iter().zip(codes).enumerate() {
        record.shaders.push(read_shader(shader, position, record.ray_tracing, code)?);
    }
    Ok(record)
}

fn read_shader<'a>(
    json: &'a Value,
    position: usize,
    ray_tracing: bool,
    code: &'a mut Vec<u8>,
) -> Result<Shader<'a>, String> {
    let mut object = Object::new(json, format!("RGP record: shader {position}"))?;
    let mut shader = Shader::default();
    shader.stage = object.parsed("stage")?;
    if let Some(stage) = shader.stage {
        object.name = format!("RGP record: {stage} shader");
    }
    shader.hw_stage = object.parsed("hw_stage")?;
    shader.hash = object.integer("hash")?;
    shader.is_combined = object.flag("is_combined")?;
    shader.is_traversal = object.flag("is_traversal")?;
    if shader.is_combined {
        return Ok(shader);
    }
    shader.base_address = object.integer("base_address")?;
    shader.sgpr_count = object.integer("sgpr_count")?;
    shader.vgpr_count = object.integer("vgpr_count")?;
    shader.scratch_memory_size = object.integer("scratch_memory_size")?;
    shader.wavefront_size = object.integer("wavefront_size")?;
    shader.lds_size = object.integer("lds_size")?;
    if ray_tracing {
        shader.symbol = object.optional("symbol", "a string", Value::as_str)?.map(Name::from);
        shader.stack_size = object.integer("stack_size")?;
    }
    if let Some(bytes) =
        object.optional("code", "pairs of hex digits", |text| hex::parse(text.as_str()?))?
    {
        *code = bytes;
        shader.code = Some(code);
    }
    Ok(shader)
}

/// A JSON object, and what messages call it. A null counts as absent.
struct Object<'a> {
    json: &'a Value,
    name: String,
}

impl<'a> Object<'a> {
    fn new(json: &'a Value, name: String) -> Result<Self, String> {
        if json.is_object() {
            Ok(Self { json, name })
        } else {
            Err(format!("{name}: not a JSON object"))
        }
    }

    fn optional<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let Some(value) = self.json.get(key).filter(|value| !value.is_null()) else {
            return Ok(None);
        };
        let wrong =
            || format!("{}: {key} must be {expected}, not {:.48}", self.name, value.to_string());
        convert(value).map(Some).ok_or_else(wrong)
    }

    fn required<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T, String> {
        let missing = || format!("{}: a field is missing: {key}", self.name);
        self.optional(key, expected, convert)?.ok_or_else(missing)
    }

    /// A number with a fraction or an exponent has been through a double, so it is refused.
    fn integer(&self, key: &str) -> Result<Option<u64>, String> {
        self.optional(key, "a whole number of at most 64 bits", Value::as_u64)
    }

    fn flag(&self, key: &str) -> Result<bool, String> {
        Ok(self.optional(key, "true or false", Value::as_bool)?.unwrap_or(false))
    }

    fn parsed<T: FromStr<Err = elfkit_core::Error>>(&self, key: &str) -> Result<Option<T>, String> {
        let name = self.optional(key, "a string", Value::as_str)?;
        name.map(str::parse).transpose().map_err(|error| format!("{}: {error}", self.name))
    }
}
