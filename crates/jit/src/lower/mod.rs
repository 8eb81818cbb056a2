//! SSA to machine code, through Cranelift. This is the part that runs on the compiler's thread.

mod foreign;
mod function;
mod macro_ops;

use crate::ir::Function;
use boule_vm::code::Effort;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Signature};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

/// For each `Effort`. Good register allocation takes time and memory out of proportion to a function's size.
const HEAVIEST_WELL_ALLOCATED: [usize; 2] = [4000, 20_000];

pub struct Backend {
    /// For each `Effort`, and then for huge functions.
    isas: [OwnedTargetIsa; 3],
    context: cranelift_codegen::Context,
    builder_context: FunctionBuilderContext,
}

fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params.resize(parameters, AbiParam::new(I64));
    signature.returns.resize(results, AbiParam::new(I64));
    signature
}

impl Backend {
    /// `None` on a processor that Cranelift does not support.
    pub fn new(verify: bool) -> Option<Self> {
        let isa = |optimisation, allocator| {
            let mut flags = settings::builder();
            for (name, value) in [
                ("opt_level", optimisation),
                ("regalloc_algorithm", allocator),
                ("enable_verifier", if verify { "true" } else { "false" }),
                ("enable_alias_analysis", "false"),
                ("unwind_info", "false"),
                ("preserve_frame_pointers", "true"),
            ] {
                flags.set(name, value).ok()?;
            }
            cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()
        };
        let (context, builder_context) = (cranelift_codegen::Context::new(), FunctionBuilderContext::new());
        Some(Self {
            isas: [isa("none", "backtracking")?, isa("speed", "backtracking")?, isa("none", "single_pass")?],
            context,
            builder_context,
        })
    }

    fn native_convention(&self) -> CallConv {
        self.isas[0].default_call_conv()
    }

    /// Frees what the largest function so far needed.
    pub fn release_memory(&mut self) {
        (self.context, self.builder_context) = (cranelift_codegen::Context::new(), FunctionBuilderContext::new());
    }

    fn assemble(
        &mut self,
        isa: usize,
        signature: Signature,
        body: impl FnOnce(&mut FunctionBuilder<'_>, CallConv),
    ) -> Result<Vec<u8>, String> {
        let isa = &*self.isas[isa];
        self.context.clear();
        self.context.func = ir::Function::with_name_signature(Default::default(), signature);
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        body(&mut builder, isa.default_call_conv());
        builder.seal_all_blocks();
        builder.finalize(isa.frontend_config());
        let compiled =
            self.context.compile(isa, &mut ControlPlane::default()).map_err(|error| format!("{:?}", error.inner))?;
        if compiled.buffer.relocs().is_empty() {
            Ok(compiled.code_buffer().to_vec())
        } else {
            Err("the code needs relocating".into())
        }
    }

    /// Position-independent code for a function. `trampoline` is the address of [`Self::trampoline`]'s.
    pub fn compile(&mut self, function: &Function, trampoline: usize) -> Result<Vec<u8>, String> {
        let weight = function.ops.len() + function.exits.iter().map(Vec::len).sum::<usize>();
        let is_huge = weight > HEAVIEST_WELL_ALLOCATED[function.effort as usize];
        self.assemble(
            if is_huge { 2 } else { function.effort as usize },
            signature(self.native_convention(), 2, 1),
            |builder, native| function::lower(builder, native, function, trampoline),
        )
    }

    /// Calls its first argument with the other three and keeps every register, so that a slow path costs
    /// the fast one nothing. The saved registers are on the stack, where a collection finds them.
    pub fn trampoline(&mut self) -> Result<Vec<u8>, String> {
        self.assemble(Effort::Quick as usize, signature(CallConv::PreserveAll, 4, 0), |builder, native| {
            let entry = builder.create_block();
            builder.append_block_params_for_function_params(entry);
            builder.switch_to_block(entry);
            let (parameters, callee) =
                (builder.block_params(entry).to_vec(), builder.import_signature(signature(native, 3, 0)));
            builder.ins().call_indirect(callee, parameters[0], &parameters[1..]);
            builder.ins().return_(&[]);
        })
    }
}
