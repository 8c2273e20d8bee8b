//! The Cranelift generator: scalar code and vectors of up to 128 bits, for every architecture.
//!
//! Cranelift's own optimizer is off. The legalizer has done its work already, and it would sink constants and
//! invariant addresses back into the loops.

mod coverage;
mod lanes;
mod translate;

use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context, FinalizedMachReloc, FinalizedRelocTarget};
use cranelift_frontend::FunctionBuilderContext;

use crate::legalize::{Coverage, legalize};
use crate::lir::{Function, FunctionId};
use crate::object::{Failure, Limit, Object, Relocation};
use crate::target::{Arch, Cpu, Level};

/// The return address and the saved frame pointer.
const FRAME_RECORD_BYTES: u64 = 16;

const FEATURES: [(Level, &[&str]); 3] = [
    (Level::V2, &["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"]),
    (Level::V3, &["has_avx", "has_avx2", "has_fma", "has_bmi1", "has_bmi2", "has_lzcnt"]),
    (Level::V4, &["has_avx512f", "has_avx512dq", "has_avx512vl"]),
];

/// Cranelift's description of the processor, with the host's calling convention if it has the host's architecture.
pub(crate) fn isa(cpu: Cpu) -> OwnedTargetIsa {
    let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "none"),
        ("enable_verifier", verifies),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let mut builder = match cpu.arch() {
        Arch::X86_64 if cfg!(target_arch = "x86_64") => cranelift_native::builder_with_options(false).ok(),
        Arch::Aarch64 if cfg!(target_arch = "aarch64") => cranelift_native::builder().ok(),
        Arch::X86_64 => isa::lookup_by_name("x86_64-unknown-linux-gnu").ok(),
        Arch::Aarch64 => isa::lookup_by_name("aarch64-unknown-linux-gnu").ok(),
    }
    .expect("Cranelift is built with both architectures");
    for feature in FEATURES.iter().filter(|(level, _)| cpu.has(*level)).flat_map(|(_, features)| *features) {
        builder.enable(feature).expect("Cranelift knows this extension");
    }
    builder.finish(settings::Flags::new(flags)).expect("the settings agree with each other")
}

/// Memory that is reused from one function to the next.
pub(crate) struct Workspace {
    context: Context,
    builder: FunctionBuilderContext,
}

impl Default for Workspace {
    fn default() -> Workspace {
        Workspace { context: Context::new(), builder: FunctionBuilderContext::new() }
    }
}

impl Workspace {
    pub(crate) fn compile(&mut self, cpu: Cpu, isa: &dyn TargetIsa, function: &Function) -> Result<Object, Failure> {
        self.translate(cpu, isa, function)?;
        self.generate(isa)
    }

    pub(crate) fn clif(&mut self, cpu: Cpu, isa: &dyn TargetIsa, function: &Function) -> Result<String, Failure> {
        self.translate(cpu, isa, function)?;
        Ok(self.context.func.display().to_string())
    }

    /// The instructions as Cranelift prints them.
    pub(crate) fn assembly(&mut self, cpu: Cpu, isa: &dyn TargetIsa, function: &Function) -> Result<String, Failure> {
        self.translate(cpu, isa, function)?;
        self.context.set_disasm(true);
        self.generate(isa)?;
        Ok(self.context.take_compiled_code().and_then(|code| code.vcode).unwrap_or_default())
    }

    fn translate(&mut self, cpu: Cpu, isa: &dyn TargetIsa, function: &Function) -> Result<(), Failure> {
        let coverage =
            Coverage { cpu: cpu.with_registers_of(128), has_mask_registers: false, covers: coverage::covers };
        let legal = legalize(function, coverage);
        Limit::OPERATIONS.check(legal.size() as u64)?;
        self.context.clear();
        translate::translate(&legal, cpu, isa, &mut self.context.func, &mut self.builder);
        Ok(())
    }

    fn generate(&mut self, isa: &dyn TargetIsa) -> Result<Object, Failure> {
        let size = self.context.func.dfg.num_insts();
        self.context.compile(isa, &mut Default::default()).map_err(|error| match error.inner {
            CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge => Failure::TooLarge(format!(
                "its {size} machine operations need more than the limit of {} virtual registers",
                Limit::REGISTERS.most
            )),
            other => Failure::Internal(format!("{other:?}")),
        })?;
        let buffer = &self.context.compiled_code().expect("it has just been compiled").buffer;
        let relocate = |&FinalizedMachReloc { offset, kind, ref target, addend }| match *target {
            FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                let target = FunctionId(self.context.func.params.user_named_funcs()[name].index);
                Ok(Relocation { offset, kind, target, addend })
            }
            _ => Err(Failure::Internal(format!("the code needs {}, which is not linked", target.display(None)))),
        };
        let frame = buffer.frame_layout().expect("Cranelift describes every frame");
        Ok(Object {
            bytes: buffer.data().to_vec(),
            alignment: buffer.alignment.max(isa.function_alignment().preferred),
            relocations: buffer.relocs().iter().map(relocate).collect::<Result<_, _>>()?,
            frame_bytes: u64::from(frame.frame_to_fp_offset) + FRAME_RECORD_BYTES,
        })
    }
}
