//! The stages of the API and of the hardware.

use core::fmt;
use core::str::FromStr;

use elfkit_core::{Error, ErrorKind, Result};

macro_rules! stages {
    ($(#[$doc:meta])* $type:ident $noun:literal: $($variant:ident $name:literal $about:literal,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`: ", $about, ".")] $variant,)*
        }

        impl $type {
            /// Every stage, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in JSON, which is also what it displays as and is parsed from.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Its name in PAL metadata.
            pub(crate) const fn key(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!(".", $name),)*
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self> {
                let found = Self::ALL.iter().find(|stage| stage.name().eq_ignore_ascii_case(name));
                found.copied().ok_or_else(|| {
                    Error::new(ErrorKind::NotFound, $noun, "unknown")
                        .with_detail(format_args!("\"{name}\" is none of {}", [$($name),*].join(", ")))
                })
            }
        }
    };
}

stages! {
    /// A stage as the application sees it. The order is that of an RGP code object.
    ApiStage "stage":
    Vertex "vertex" "the vertex shader",
    Hull "hull" "tessellation control",
    Domain "domain" "tessellation evaluation",
    Geometry "geometry" "the geometry shader",
    Pixel "pixel" "the fragment shader",
    Compute "compute" "a compute shader, or the prolog of a ray-tracing pipeline",
    Task "task" "the task or amplification shader",
    Mesh "mesh" "the mesh shader",
    RayGeneration "raygen" "ray generation",
    AnyHit "any_hit" "an any-hit shader",
    ClosestHit "closest_hit" "a closest-hit shader",
    Miss "miss" "a miss shader",
    Intersection "intersection" "an intersection shader, or the driver's traversal",
    Callable "callable" "a callable shader",
}

stages! {
    /// A stage of the hardware. From GFX9 on, two API stages can share one.
    HardwareStage "hardware stage":
    Vs "vs" "the vertex stage",
    Ls "ls" "the local stage, before tessellation",
    Hs "hs" "the hull stage",
    Es "es" "the export stage, before geometry",
    Gs "gs" "the geometry stage",
    Ps "ps" "the pixel stage",
    Cs "cs" "the compute stage",
}

impl ApiStage {
    /// Whether it exists only in ray tracing.
    pub(crate) fn is_ray_tracing(self) -> bool {
        self >= Self::RayGeneration
    }
}

impl HardwareStage {
    /// The name of its entry symbol unless the metadata gives another, such as `_amdgpu_ps_main`.
    pub const fn default_symbol(self) -> &'static str {
        match self {
            Self::Vs => "_amdgpu_vs_main",
            Self::Ls => "_amdgpu_ls_main",
            Self::Hs => "_amdgpu_hs_main",
            Self::Es => "_amdgpu_es_main",
            Self::Gs => "_amdgpu_gs_main",
            Self::Ps => "_amdgpu_ps_main",
            Self::Cs => "_amdgpu_cs_main",
        }
    }
}
