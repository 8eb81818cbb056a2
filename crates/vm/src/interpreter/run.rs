//! The dispatch loop: the fast form of each instruction, and entering and leaving frames.
//!
//! The loop's body is a series of labelled blocks that stand in for `goto`: breaking out of one runs
//! the code after it. From the inside out they make a call, take its result, enter a frame, leave a
//! frame, and unwind. An instruction that needs none of these continues the loop directly.

use super::operators::{ARRAY, EVERYWHERE, fixnum_operator};
use super::unwind::Landing;
use crate::call::{BlockUse, Step, bind_forwarding};
use crate::code::{Action, CallShape, CallSite, Code, Target};
use crate::compiled::LoopExit;
use crate::context::stack_pointer;
use crate::frame::{Frame, FramePtr, Regs};
use crate::object::FieldPlace;
use crate::value::Object;
use crate::{Array, Block, Builtin, Gc, NIL, Result, UNDEF, Unwind, Value, Vm};
use boule_bytecode::{BlockArg, Insn, Operator, Reg, Then};

/// Where the top frame is when the interpreter takes it over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// At its first instruction, with only its parameters set.
    Fresh,
    Resume,
    /// Its current instruction has failed.
    Unwind,
}

/// The current instruction.
#[derive(Clone, Copy)]
struct Cursor(*const Insn);

impl Cursor {
    /// A copy, since tracing may replace it while it runs.
    #[inline(always)]
    fn insn(self) -> Insn {
        // SAFETY: validated bytecode never leaves its unit, which the frame's code keeps alive.
        unsafe { *self.0 }
    }

    #[inline(always)]
    fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }

    /// The `dst` of an instruction that can push a frame.
    #[inline(always)]
    fn destination(self) -> Reg {
        // SAFETY: `Insn` is `repr(u8)`, so a variant's first `u16` is at offset 2.
        unsafe { *self.0.cast::<Reg>().add(1) }
    }

    /// The `target` of a conditional jump.
    #[inline(always)]
    fn jump_target(self) -> u32 {
        // SAFETY: as above, a `u32` after one `u16` is at offset 4.
        unsafe { *self.0.cast::<u32>().add(1) }
    }
}

/// An element of one of a `Code`'s tables.
///
/// # Safety
/// The index is from that code's bytecode.
#[inline(always)]
unsafe fn element<T>(table: &[T], index: u32) -> &T {
    debug_assert!((index as usize) < table.len());
    // SAFETY: validated bytecode's indices are in range.
    unsafe { table.get_unchecked(index as usize) }
}

/// # Safety
/// It is not an immediate.
#[inline(always)]
unsafe fn object(value: Value) -> Object {
    Object::at(value.bits() as usize)
}

/// Makes the arguments in `window` the parameters; see [`Action::Permute`].
#[inline(always)]
unsafe fn permute(window: Regs, sources: [u8; 7], count: usize) {
    let scratch = window.offset(1 + count);
    for index in 0..count {
        let source = usize::from(sources[index / 2] >> (4 * (index % 2)) & 15);
        scratch.set(index, if source == 0 { UNDEF } else { window.get(source) });
    }
    window.write(1, scratch.slice(0usize, count));
}

/// Pads, drops or spreads the arguments in `window`, if the block has a few required parameters alone and nothing needs converting.
#[inline(never)]
unsafe fn fit_to_block(body: &Code, window: Regs, shape: CallShape) -> bool {
    /// So many fit in the slack above any window.
    const MOST: usize = 8;
    let (wanted, given) = (body.exact_arguments as usize, shape.count());
    if wanted > MOST || given > MOST || shape.has_keywords() {
        return false;
    }
    if given == 1 && body.unit.params.spreads {
        let Some(array) = window.get(1usize).as_array() else { return false };
        (0..wanted).for_each(|index| window.set(1 + index, array.at(index as i64)));
    } else {
        window.fill(1 + given..1 + wanted, NIL);
    }
    true
}

impl Vm {
    /// Runs the top frame, and then its callers, until `base` returns. `base` stays on the stack.
    ///
    /// # Safety
    /// The frames from the top one to `base` are all Ruby frames, and the top one is as `start` says.
    #[inline]
    pub(crate) unsafe fn interpret(&mut self, base: FramePtr, mut start: Start) -> Result<Value> {
        loop {
            if let Some(value) = self.run(base, start)? {
                return Ok(value);
            }
            crate::context::wipe_dead_machine_stack();
            start = Start::Resume;
        }
    }

    /// Gives `None` to have its own machine frame wiped: once compiled code does the work, nothing else
    /// overwrites the objects that it last handled.
    ///
    /// # Safety
    /// As for [`Vm::interpret`]. What it reads unchecked comes from validated bytecode, or from a site whose guard it
    /// has just passed.
    #[inline(never)]
    unsafe fn run(&mut self, base: FramePtr, start: Start) -> Result<Option<Value>> {
        let mut frame = self.frame;
        let (mut code, mut regs) = (frame.code_unchecked(), frame.regs);
        let mut pc = Cursor(frame.pc as *const Insn);
        let mut failed = start == Start::Unwind;
        if start == Start::Fresh {
            (pc, frame.pc) = (Cursor(code.address_of(0)), code.address_of(0) as usize);
            regs.fill(code.params_end.into()..code.locals_end.into(), NIL);
            failed = self.poll().is_err();
        }

        // Takes up the frame on top of the stack, at its current instruction.
        macro_rules! switch_to {
            ($frame:expr) => {{
                frame = $frame;
                self.frame = frame;
                (code, regs, pc) = (frame.code_unchecked(), frame.regs, Cursor(frame.pc as *const Insn));
            }};
        }

        loop {
            while failed {
                match self.land(frame) {
                    Landing::Handler(target) => pc = Cursor(code.address_of(target)),
                    Landing::AfterCall(value) => {
                        regs.set(pc.destination(), value);
                        pc = pc.next();
                    }
                    landing => {
                        let (left, receiver) = (frame, frame.receiver());
                        if left.is(Frame::HAS_ENV) {
                            self.close_env(left);
                        }
                        let value = if let Landing::Return(value) = landing { Some(value) } else { None };
                        if left == base {
                            return value.map(Some).ok_or(Unwind(()));
                        }
                        switch_to!(left.caller());
                        let Some(value) = value else { continue };
                        if !left.is(Frame::DISCARD) {
                            regs.set(pc.destination(), if left.is(Frame::CONSTRUCT) { receiver } else { value });
                        }
                        pc = pc.next();
                    }
                }
                failed = false;
            }
            failed = true;

            'dispatch: loop {
                macro_rules! attempt {
                    ($result:expr) => {
                        match $result {
                            Ok(value) => value,
                            Err(Unwind(())) => break 'dispatch,
                        }
                    };
                }
                macro_rules! save_pc {
                    () => {
                        frame.pc = pc.0 as usize
                    };
                }
                macro_rules! next {
                    () => {{
                        pc = pc.next();
                        continue 'dispatch;
                    }};
                    ($dst:expr, $value:expr) => {{
                        regs.set($dst, $value);
                        next!()
                    }};
                }
                macro_rules! jump_if {
                    ($condition:expr, $target:expr) => {{
                        if $condition {
                            pc = Cursor(code.address_of($target));
                            continue 'dispatch;
                        }
                        next!()
                    }};
                }
                macro_rules! test_result {
                    ($then:expr, $dst:expr, $value:expr) => {{
                        let value: Value = $value;
                        regs.set($dst, value);
                        if $then != Then::Continue {
                            pc = pc.next();
                            jump_if!(value.is_truthy() == ($then == Then::JumpIf), pc.jump_target())
                        }
                        next!()
                    }};
                }
                macro_rules! execute {
                    () => {{
                        save_pc!();
                        attempt!(self.execute(code, regs, pc.insn()));
                        next!()
                    }};
                }

                let mut result = 'leave: {
                    let callee: Gc<Code> = 'enter: {
                        // Starts a frame for `callee`, whose parameters are in `window`.
                        macro_rules! enter {
                            ($callee:expr, $window:expr, $flags:expr, $block:expr, $field:ident = $value:expr) => {{
                                let (callee, window, mut top): (Gc<Code>, Regs, _) = ($callee, $window, frame.callee());
                                if !top.has_room(window, callee.registers.into()) {
                                    self.stack_overflow();
                                    break 'dispatch;
                                }
                                (top.regs, top.flags, top.code, top.block, top.$field) =
                                    (window, $flags, Some(callee), $block, $value);
                                (frame, regs) = (top, window);
                                break 'enter callee;
                            }};
                        }

                        let (step, flags, receiver) = 'step: {
                            type Call<'a> = (&'a CallSite, Gc<Target>, Regs, Block, u64);
                            macro_rules! target_of {
                                ($site:expr, $receiver:expr, $shape:expr) => {
                                    match $site.lone_target($receiver.class_id().into(), $shape) {
                                        Some(target) => target,
                                        None => self.send_target(code, $site, $receiver, $shape),
                                    }
                                };
                            }
                            let (mut site, mut target, window, block, mut flags): Call<'_> = 'call: {
                                // Calls the method behind an operator, in a window above the frame.
                                macro_rules! call_operator {
                                    ($site:expr, $flags:expr, $($operand:expr),+) => {{
                                        let (site, window) = (element(&code.sites, $site), regs.offset(code.registers));
                                        let operands = [$($operand),+];
                                        for (index, &operand) in operands.iter().enumerate() {
                                            window.set(index, operand);
                                        }
                                        save_pc!();
                                        let target = target_of!(site, operands[0], CallShape::positional(operands.len() - 1));
                                        break 'call (site, target, window, Block::NONE, $flags);
                                    }};
                                }
                                macro_rules! operate {
                                    (
                                        $operator:ident, $finish:ident!($($before:expr),+),
                                        $left:expr, $right:expr, $site:expr
                                    ) => {{
                                        let (left, right): (Value, Value) = (regs.get($left), $right);
                                        let is_intact = u64::from(self.intact(Operator::$operator));
                                        if left.bits() & right.bits() & is_intact & 1 != 0 {
                                            if let Some(value) = fixnum_operator(Operator::$operator, left, right) {
                                                $finish!($($before),+, value)
                                            }
                                        } else {
                                            // These may allocate, and a profiler asks where.
                                            save_pc!();
                                            let (operator, site) = (Operator::$operator, element(&code.sites, $site));
                                            if let Some(value) = self.other_operands(operator, left, right, site) {
                                                $finish!($($before),+, value)
                                            }
                                        }
                                        call_operator!($site, 0, left, right)
                                    }};
                                }
                                macro_rules! block_of {
                                    ($site:expr) => {
                                        match $site.block() {
                                            BlockArg::None => Block::NONE,
                                            BlockArg::Literal(child) => Block::literal(frame, code.block(self, child)),
                                            BlockArg::Value(reg) => attempt!(self.to_block(regs.get(reg))),
                                            BlockArg::Refined(reg) => attempt!(self.refined_block(code, regs.get(reg))),
                                            BlockArg::Given(depth) => frame.scope_at(depth).block,
                                            BlockArg::Inherited => frame.outermost().block,
                                        }
                                    };
                                }
                                // Readies a call's window, and gives its site, window, block and shape.
                                macro_rules! prepare {
                                    ($site:expr, $base:expr, $receiver:expr, $forwards:expr) => {{
                                        let (site, window) = (element(&code.sites, $site), regs.offset($base));
                                        window.set(0usize, $receiver);
                                        save_pc!();
                                        let block = if !site.has_block() {
                                            Block::NONE
                                        } else if let (BlockArg::Value(reg), false) = (site.block(), site.is_static) {
                                            let (info, value) = (&code.unit.call($site), regs.get(reg));
                                            attempt!(self.block_after_splats(info, window, site.shape, value))
                                        } else {
                                            block_of!(site)
                                        };
                                        let mut shape = site.shape;
                                        if !site.is_static {
                                            shape = attempt!(self.spread_arguments(
                                                &code.unit.call($site),
                                                window,
                                                shape,
                                                !$forwards
                                            ));
                                        }
                                        if $forwards {
                                            shape = attempt!(self.append_forwarded(window, shape));
                                        }
                                        (site, window, block, shape)
                                    }};
                                }
                                macro_rules! send {
                                    ($site:expr, $base:expr, $receiver:expr, $forwards:expr) => {{
                                        let receiver = regs.get($receiver);
                                        let (site, window, block, shape) = prepare!($site, $base, receiver, $forwards);
                                        break 'call (site, target_of!(site, receiver, shape), window, block, 0);
                                    }};
                                }
                                macro_rules! invoke_super {
                                    ($site:expr, $base:expr, $forwards:expr) => {{
                                        let receiver = regs.get(0usize);
                                        let (site, window, block, shape) = prepare!($site, $base, receiver, $forwards);
                                        let from = attempt!(self.super_origin(frame, site.kind));
                                        let target = match site.lone_target(from.value().bits(), shape) {
                                            Some(target) => target,
                                            None => self.super_target(code, site, from, receiver, shape),
                                        };
                                        break 'call (site, target, window, block, 0);
                                    }};
                                }
                                // The arms for operators are made from these two lists; the rest follow.
                                macro_rules! instructions {
                                    (
                                        [$($sum:ident $sum_int:ident),*] [$($test:ident $test_int:ident),*]
                                        $($others:tt)*
                                    ) => {
                                        // Matching in place, not on a copy, reads only the operands that an arm needs.
                                        match *pc.0 {
                                            $(Insn::$sum { dst, left, right, site, .. } => {
                                                operate!($sum, next!(dst), left, regs.get(right), site)
                                            })*
                                            $(Insn::$sum_int { dst, left, right, site, .. } => {
                                                let right = Value::small(right.into());
                                                operate!($sum, next!(dst), left, right, site)
                                            })*
                                            $(Insn::$test { then, dst, left, right, site } => {
                                                operate!($test, test_result!(then, dst), left, regs.get(right), site)
                                            })*
                                            $(Insn::$test_int { then, dst, left, right, site } => {
                                                let right = Value::small(right.into());
                                                operate!($test, test_result!(then, dst), left, right, site)
                                            })*
                                            $($others)*
                                        }
                                    };
                                }

                                instructions! {
                                    [Add AddInt, Sub SubInt, Mul MulInt, Div DivInt, Mod ModInt,
                                        BitAnd BitAndInt, BitOr BitOrInt, BitXor BitXorInt,
                                        ShiftLeft ShiftLeftInt, ShiftRight ShiftRightInt, Index IndexInt]
                                    [Equal EqualInt, NotEqual NotEqualInt, Less LessInt, LessEqual LessEqualInt,
                                        Greater GreaterInt, GreaterEqual GreaterEqualInt]

                                    Insn::SetIndex { receiver, index, value, site } => {
                                        let (receiver, index) = (regs.get(receiver), regs.get(index));
                                        let value = regs.get(value);
                                        if receiver.is_exactly(Builtin::Array)
                                            && !receiver.may_refuse_change()
                                            && self.intact(Operator::SetIndex) & ARRAY != 0
                                            && let Some(index) = index.as_fixnum()
                                            && (index as usize) < Array::unchecked(object(receiver)).len()
                                        {
                                            element(&code.sites, site).note_operands(CallSite::ARRAY);
                                            Array::unchecked(object(receiver)).overwrite(self, index as usize, value);
                                            next!()
                                        }
                                        call_operator!(site, Frame::DISCARD, receiver, index, value)
                                    }
                                    Insn::Not { then, dst, src, site } => {
                                        if self.intact(Operator::Not) & EVERYWHERE != 0 {
                                            test_result!(then, dst, (!regs.get(src).is_truthy()).into())
                                        }
                                        call_operator!(site, 0, regs.get(src))
                                    }
                                    Insn::IsNil { then, dst, src, site } => {
                                        let value = regs.get(src);
                                        if self.intact(Operator::IsNil) & EVERYWHERE != 0 {
                                            test_result!(then, dst, value.is_nil().into())
                                        }
                                        call_operator!(site, 0, value)
                                    }

                                    Insn::Move { dst, src } => next!(dst, regs.get(src)),
                                    Insn::LoadNil { dst } => next!(dst, NIL),
                                    Insn::LoadBool { value, dst } => next!(dst, value.into()),
                                    Insn::LoadInt { dst, value } => next!(dst, value.into()),
                                    Insn::LoadLiteral { dst, literal } => match element(&code.values, literal).get() {
                                        UNDEF => execute!(),
                                        value => next!(dst, value),
                                    },
                                    Insn::GetOuter { dst, reg, depth } => {
                                        next!(dst, frame.scope_at(depth).regs.get(reg))
                                    }
                                    Insn::SetOuter { src, reg, depth } => {
                                        let scope = frame.scope_at(depth);
                                        scope.regs.set(reg, regs.get(src));
                                        scope.note_write(self);
                                        next!()
                                    }
                                    Insn::GetField { dst, site } => {
                                        let site = element(&code.fields, site);
                                        match regs.get(0usize).as_object() {
                                            Some(owner) if owner.layout() == site.layout.get() => {
                                                next!(dst, owner.read_field(FieldPlace::Inline { word: site.word.get() }))
                                            }
                                            Some(owner) if owner.layout() == site.spilled_layout.get() => {
                                                next!(dst, owner.read_field(site.spilled_place()))
                                            }
                                            _ if self.is_confined() => execute!(),
                                            _ => next!(dst, self.get_field_at(site, regs.get(0usize))),
                                        }
                                    }
                                    Insn::SetField { src, site } => {
                                        let (site, value) = (element(&code.fields, site), regs.get(src));
                                        match regs.get(0usize).as_object() {
                                            Some(owner) if owner.layout() == site.layout.get() => {
                                                owner.set_layout(site.after.get());
                                                owner.write_field(self, FieldPlace::Inline { word: site.word.get() }, value);
                                            }
                                            Some(owner) if owner.layout() == site.spilled_layout.get() => {
                                                owner.write_field(self, site.spilled_place(), value)
                                            }
                                            _ => execute!(),
                                        }
                                        next!()
                                    }
                                    Insn::GetConstant { dst, site } => match element(&code.constants, site).found() {
                                        site if site.holds() => next!(dst, site.value),
                                        _ => execute!(),
                                    },
                                    Insn::GetScopedConstant { dst, scope, site } => match element(&code.constants, site).found() {
                                        site if site.scope == regs.get(scope) && site.holds() => {
                                            next!(dst, site.value)
                                        }
                                        _ => execute!(),
                                    },
                                    Insn::NewArray { dst, first, count } => {
                                        save_pc!();
                                        next!(dst, Array::from_slice(self, regs.slice(first, count.into())).into())
                                    }
                                    Insn::ToString { dst, src } if self.interpolates_directly(regs.get(src)) => {
                                        next!(dst, regs.get(src))
                                    }
                                    Insn::HasBlock { dst } => next!(dst, frame.outermost().block.is_given().into()),

                                    Insn::Jump { target } => jump_if!(true, target),
                                    Insn::JumpIf { src, target } => jump_if!(regs.get(src).is_truthy(), target),
                                    Insn::JumpUnless { src, target } => jump_if!(!regs.get(src).is_truthy(), target),
                                    Insn::JumpIfNil { src, target } => jump_if!(regs.get(src).is_nil(), target),
                                    Insn::JumpIfGiven { param, target } => {
                                        let is_given = regs.get(param) != UNDEF;
                                        if !is_given {
                                            regs.set(param, NIL);
                                        }
                                        jump_if!(is_given, target)
                                    }
                                    Insn::Switch { src, table } => {
                                        let switch = element(&code.switches, table);
                                        match switch.target(regs.get(src)) {
                                            Some(target) => jump_if!(switch.applies(self), target),
                                            None => next!(),
                                        }
                                    }
                                    Insn::Loop { target } => {
                                        if code.loops_until_check.update(|left| left.wrapping_sub(1)) < 0 || self.interrupts.any() {
                                            save_pc!();
                                            attempt!(self.poll());
                                            if self.claim_stack_wipe(stack_pointer()) {
                                                return Ok(None);
                                            }
                                            let (exit, top) = (self.enter_hot_loop(frame, target), self.frame);
                                            match exit {
                                                LoopExit::NotEntered => {}
                                                LoopExit::Returned(value) => break 'leave value,
                                                LoopExit::Resume => { switch_to!(top); continue 'dispatch }
                                                LoopExit::Unwind => { switch_to!(top); break 'dispatch }
                                            }
                                        }
                                        jump_if!(true, target)
                                    }

                                    Insn::Send { base, receiver, site, .. }
                                    | Insn::OptNew { base, receiver, site, .. } => {
                                        let plain = element(&code.sites, site);
                                        if !plain.is_static || plain.has_block() {
                                            send!(site, base, receiver, false)
                                        }
                                        let (receiver, window) = (regs.get(receiver), regs.offset(base));
                                        window.set(0usize, receiver);
                                        save_pc!();
                                        let target = target_of!(plain, receiver, plain.shape);
                                        if let Action::Enter(callee) = target.action {
                                            enter!(callee, window, 0, Block::NONE, entry = Some(target.entry))
                                        }
                                        break 'call (plain, target, window, Block::NONE, 0);
                                    }
                                    Insn::SendForward { base, receiver, site, .. } => send!(site, base, receiver, true),
                                    Insn::InvokeSuper { base, site, .. } => invoke_super!(site, base, false),
                                    Insn::InvokeSuperForward { base, site, .. } => invoke_super!(site, base, true),
                                    Insn::Yield { base, site, .. } => {
                                        let (_, window, _, shape): (_, Regs, _, CallShape) =
                                            prepare!(site, base, NIL, false);
                                        let block = frame.outermost().block;
                                        if let Some((body, owner)) = block.as_literal()
                                            && (shape.0 == u64::from(body.exact_arguments) || fit_to_block(&body, window, shape))
                                        {
                                            window.set(0usize, owner.receiver());
                                            enter!(body, window, Frame::BLOCK, Block::NONE, outer = Some(owner))
                                        }
                                        let usage = BlockUse::default();
                                        let step = attempt!(self.enter_block(block, window, shape, Block::NONE, usage));
                                        break 'step (step, 0, NIL);
                                    }

                                    Insn::Trace { detour, .. } => {
                                        save_pc!();
                                        pc = Cursor(attempt!(self.report_instruction(frame, detour)));
                                        continue 'dispatch
                                    }

                                    Insn::Return { src } => break 'leave regs.get(src),
                                    Insn::ReturnFromBlock { src } => {
                                        save_pc!();
                                        self.start_return(frame, regs.get(src));
                                        break 'dispatch
                                    }
                                    Insn::Break { src } => {
                                        save_pc!();
                                        self.start_break(frame, regs.get(src));
                                        break 'dispatch
                                    }
                                    Insn::Rethrow { src } => {
                                        save_pc!();
                                        self.rethrow(regs.get(src));
                                        break 'dispatch
                                    }

                                    Insn::NewString { .. } | Insn::GetGlobal { .. } | Insn::SetGlobal { .. }
                                    | Insn::LoadBlock { .. } | Insn::NewLambda { .. } | Insn::ArrayPush { .. }
                                    | Insn::ArraySplat { .. } | Insn::Splat { .. } | Insn::Destructure { .. }
                                    | Insn::NewHash { .. } | Insn::NewSymbolHash { .. } | Insn::HashInsert { .. }
                                    | Insn::HashSplat { .. } | Insn::NewRange { .. } | Insn::ToString { .. }
                                    | Insn::Interpolate { .. } | Insn::Perform { .. } => execute!(),
                                }
                            };

                            // The target is right for the receiver's class and the arguments' shape.
                            let mut receiver = window.get(0usize);
                            let value =
                                loop {
                                    match target.action {
                                        Action::Enter(callee) => {
                                            enter!(callee, window, flags, block, entry = Some(target.entry))
                                        }
                                        Action::Permute { sources, code: callee } => {
                                            permute(window, sources, usize::from(callee.params_end) - 1);
                                            enter!(callee, window, flags, block, entry = Some(target.entry))
                                        }
                                        Action::Forward(callee) => {
                                            attempt!(self.check_room(
                                                window,
                                                target.shape.count() + usize::from(callee.registers)
                                            ));
                                            let own = bind_forwarding(&callee.unit.params, window, target.shape);
                                            enter!(callee, own, flags, block, entry = Some(target.entry))
                                        }
                                        Action::New => {
                                            let (instance, shape) = attempt!(self.begin_new(
                                                Gc::unchecked(object(receiver)),
                                                window,
                                                target.shape
                                            ));
                                            // SAFETY: only a site with its `initialize` site after it has this action.
                                            site = unsafe { code.site_after(site) };
                                            (receiver, flags) = (instance, Frame::CONSTRUCT);
                                            target = target_of!(site, instance, shape);
                                        }
                                        Action::Read(_) | Action::Write(_)
                                            if object(receiver).layout() != target.layout =>
                                        {
                                            target = self.attribute_target(code, site, &target, receiver);
                                        }
                                        Action::Read(place) => break object(receiver).read_field(place),
                                        Action::Write(place) => {
                                            object(receiver).write_field(self, place, window.get(1usize));
                                            break window.get(1usize);
                                        }
                                        Action::EmptyInitialize => break NIL,
                                        Action::ArrayLength => {
                                            break Value::small(Array::unchecked(object(receiver)).len() as i64);
                                        }
                                        Action::ArrayAt if window.get(1usize).is_fixnum() => {
                                            break Array::unchecked(object(receiver))
                                                .at(window.get(1usize).bits() as i64 >> 1);
                                        }
                                        Action::Native(native) => {
                                            break attempt!(self.call_native(
                                                native,
                                                Some(target.entry),
                                                window,
                                                target.shape,
                                                block
                                            ));
                                        }
                                        Action::ArrayAt | Action::Dispatch => {
                                            break 'step (
                                                attempt!(self.dispatch_target(
                                                    &target,
                                                    site.kind,
                                                    window,
                                                    block,
                                                    regs.get(0usize)
                                                )),
                                                flags,
                                                receiver,
                                            );
                                        }
                                    }
                                };
                            if flags == 0 {
                                next!(pc.destination(), value)
                            }
                            (Step::Done(value), flags, receiver)
                        };

                        match step {
                            Step::Done(_) if flags & Frame::DISCARD != 0 => next!(),
                            Step::Done(value) => {
                                next!(pc.destination(), if flags & Frame::CONSTRUCT != 0 { receiver } else { value })
                            }
                            Step::Enter => {
                                frame = self.frame;
                                frame.flags |= flags;
                                regs = frame.regs;
                                frame.code_unchecked()
                            }
                        }
                    };

                    // `frame` and `regs` are the callee's, which has not begun.
                    self.frame = frame;
                    (code, pc) = (callee, Cursor(callee.address_of(0)));
                    if code.count_call() && self.has_compiled_entry(frame) {
                        let outcome = code.entry.get()(self, frame);
                        self.frame = frame;
                        match outcome.result() {
                            Ok(value)
                                if !frame.is(Frame::CONSTRUCT | Frame::DISCARD)
                                    && self.claim_stack_wipe(stack_pointer()) =>
                            {
                                self.frame = frame.caller();
                                let call = Cursor(self.frame.pc as *const Insn);
                                self.frame.regs.set(call.destination(), value);
                                self.frame.pc = call.next().0 as usize;
                                return Ok(None);
                            }
                            Ok(value) => break 'leave value,
                            Err(Unwind(())) => {
                                switch_to!(frame.caller());
                                break 'dispatch;
                            }
                        }
                    }
                    regs.fill(code.params_end.into()..code.locals_end.into(), NIL);
                    if self.interrupts.any() {
                        save_pc!();
                        attempt!(self.serve_interrupts());
                    }
                    continue 'dispatch;
                };

                // `frame` returns `result`.
                let flags = frame.flags;
                if flags & (Frame::CONSTRUCT | Frame::HAS_ENV | Frame::DISCARD) == 0 && frame != base {
                    switch_to!(frame.caller());
                    next!(pc.destination(), result)
                }
                if flags & Frame::CONSTRUCT != 0 {
                    result = regs.get(0usize);
                }
                if flags & Frame::HAS_ENV != 0 {
                    self.close_env(frame);
                }
                if frame == base {
                    return Ok(Some(result));
                }
                switch_to!(frame.caller());
                if flags & Frame::DISCARD != 0 {
                    next!()
                }
                next!(pc.destination(), result)
            }
        }
    }
}
