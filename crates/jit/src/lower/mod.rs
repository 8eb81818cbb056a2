//! SSA to machine code, through Cranelift. This is the part that runs on the compiler's thread.

mod function;
mod macro_ops;

use crate::ir::Function;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Signature, types::I64};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

pub struct Backend {
    isa: OwnedTargetIsa,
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
        let mut flags = settings::builder();
        let verify = if verify { "true" } else { "false" };
        for (name, value) in [
            ("opt_level", "speed"),
            ("enable_verifier", verify),
            ("enable_alias_analysis", "false"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).ok()?;
        }
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        Some(Self { isa, context: cranelift_codegen::Context::new(), builder_context: FunctionBuilderContext::new() })
    }

    fn assemble(
        &mut self,
        signature: Signature,
        body: impl FnOnce(&mut FunctionBuilder<'_>, CallConv),
    ) -> Result<Vec<u8>, String> {
        self.context.clear();
        self.context.func = ir::Function::with_name_signature(Default::default(), signature);
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        body(&mut builder, self.isa.default_call_conv());
        builder.seal_all_blocks();
        builder.finalize(self.isa.frontend_config());
        let compiled = self
            .context
            .compile(&*self.isa, &mut ControlPlane::default())
            .map_err(|error| format!("{:?}", error.inner))?;
        if compiled.buffer.relocs().is_empty() {
            Ok(compiled.code_buffer().to_vec())
        } else {
            Err("the code needs relocating".into())
        }
    }

    /// Position-independent code for a function. `trampoline` is the address of [`Self::trampoline`]'s.
    pub fn compile(&mut self, function: &Function, trampoline: usize) -> Result<Vec<u8>, String> {
        self.assemble(signature(self.isa.default_call_conv(), 2, 1), |builder, native| {
            function::lower(builder, native, function, trampoline)
        })
    }

    /// Calls its first argument with the other three and keeps every register, so that a slow path costs
    /// the fast one nothing. The saved registers are on the stack, where a collection finds them.
    pub fn trampoline(&mut self) -> Result<Vec<u8>, String> {
        self.assemble(signature(CallConv::PreserveAll, 4, 0), |builder, native| {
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
