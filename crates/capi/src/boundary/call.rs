//! Calls into C, and the API's calls back.

use super::jump;
use crate::memory::is_collecting;
use crate::objects::basic::take_back;
use boule_system::thread::foreign::{self, Unblocking};
use boule_vm::class::{Entry, NativeCall};
use boule_vm::native::foreign::{CALL_BYTES, HAS_C_RUN, Landing, MOST_IN_REGISTERS};
use boule_vm::{Block, Gc, NIL, Outcome, Result, UNDEF, Value, Vm};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::num::NonZeroUsize;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

/// The address of an extension's function, whose parameters and result are all integers or pointers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Function(pub NonZeroUsize);

/// What C code can ask about the method or block that it is running as.
#[derive(Clone, Copy)]
pub struct Scope {
    pub receiver: Value,
    pub entry: Option<Gc<Entry>>,
    pub block: Block,
    pub has_keywords: bool,
    /// Inside `rb_iterate`: the block is for the next method that is called.
    pub passes_block: bool,
    /// In a block function: the tag that `rb_iter_break` throws.
    pub iteration: Value,
}

impl Scope {
    pub const NONE: Self = Self {
        receiver: NIL,
        entry: None,
        block: Block::NONE,
        has_keywords: false,
        passes_block: false,
        iteration: NIL,
    };

    #[inline(always)]
    pub fn of(call: NativeCall) -> Self {
        let has_keywords = !call.keywords().is_empty();
        Self { receiver: call.receiver(), entry: call.entry(), block: call.block(), has_keywords, ..Self::NONE }
    }
}

/// One call into C. It is on the machine stack, which keeps its values.
#[repr(C)]
struct Call {
    landing: Landing,
    /// Set unless the landing has a method.
    scope: Cell<MaybeUninit<Scope>>,
}

const _: () = assert!(size_of::<Call>() <= CALL_BYTES);

thread_local! {
    /// While the thread runs C code without the lock: its `Vm`, and that call.
    static UNLOCKED: Cell<Option<(*mut Vm, *const Call)>> = const { Cell::new(None) };
}

/// Whether any C code may have stored a reference since this was last asked.
pub fn has_c_run() -> bool {
    HAS_C_RUN.swap(false, Relaxed)
}

impl Call {
    #[inline(always)]
    fn new(scope: Scope) -> Self {
        Self { landing: Landing::default(), scope: Cell::new(MaybeUninit::new(scope)) }
    }

    #[inline(always)]
    fn innermost(vm: &Vm) -> Option<&Self> {
        // SAFETY: `call_in` and compiled code keep the address there only while their call lasts.
        unsafe { ptr::with_exposed_provenance::<Self>(vm.context().foreign_call.get()).as_ref() }
    }

    #[inline(always)]
    fn scope(&self) -> Scope {
        // SAFETY: the field's invariant.
        self.landing.method.get().map_or_else(|| unsafe { self.scope.get().assume_init() }, Scope::of)
    }

    /// `None` if it has jumped.
    #[inline(always)]
    fn make<const N: usize>(&self, function: Function, words: [u64; N]) -> Option<u64> {
        const { assert!(N <= MOST_IN_REGISTERS) };
        let words = std::array::from_fn(|index| words.get(index).copied().unwrap_or(0));
        // SAFETY: the extension gave the function for a call of this form.
        unsafe { jump::call(&self.landing, function, words) }
    }

    fn fail(&self) -> ! {
        // SAFETY: the call is in progress on this stack, and the frames above it have nothing to drop.
        unsafe { jump::jump(&self.landing) }
    }
}

/// Calls an extension's function, and gives the word that it returns.
#[inline(always)]
pub fn call_in<const N: usize>(vm: &mut Vm, scope: Scope, function: Function, words: [u64; N]) -> Result<u64> {
    vm.use_main_ractor();
    let (call, context) = (Call::new(scope), vm.context());
    let outer = context.foreign_call.replace(ptr::from_ref(&call).expose_provenance());
    vm.lend();
    let result = call.make(function, words);
    context.foreign_call.set(outer);
    come_back(vm, result)
}

#[inline(always)]
fn come_back(vm: &Vm, result: Option<u64>) -> Result<u64> {
    HAS_C_RUN.store(true, Relaxed);
    take_back(vm)?;
    result.ok_or_else(|| vm.unwind(vm.cause()))
}

/// Ends a call that compiled code has made.
pub extern "C" fn finish(vm: &mut Vm, word: u64, has_jumped: bool) -> Outcome {
    come_back(vm, (!has_jumped).then_some(word)).map(Function::value_of).into()
}

/// [`call_in`] the scope of the C code that has called the API.
pub fn call_within<const N: usize>(vm: &mut Vm, function: Function, words: [u64; N]) -> Result<u64> {
    call_in(vm, scope(vm), function, words)
}

impl Function {
    pub fn at(address: usize) -> Self {
        Self(NonZeroUsize::new(address).expect("no function is at zero"))
    }

    /// For the result of a function that returns a `VALUE`.
    #[inline(always)]
    pub fn value_of(word: u64) -> Value {
        // SAFETY: the function's type says that it is one.
        if word == UNDEF.bits() { NIL } else { unsafe { Value::from_bits(word) } }
    }

    /// For the result of one that returns an `int`.
    pub fn int_of(word: u64) -> i32 {
        word as i32
    }
}

pub fn scope(vm: &Vm) -> Scope {
    Call::innermost(vm).map_or(Scope::NONE, Call::scope)
}

/// Where the machine stack was when C was last called, if that call can be failed.
pub(super) fn innermost_stack_pointer(vm: &Vm) -> Option<usize> {
    Call::innermost(vm).filter(|_| !is_collecting()).map(|call| call.landing.stack_pointer.get())
}

pub fn set_scope(vm: &Vm, scope: Scope) {
    if let Some(call) = Call::innermost(vm) {
        call.scope.set(MaybeUninit::new(scope));
        call.landing.method.set(None);
    }
}

/// Calls an extension's function without the lock.
pub fn call_unlocked(vm: &mut Vm, unblocking: Unblocking, function: Function, argument: u64) -> Result<u64> {
    let call = Call::new(scope(vm));
    let (result, error) = foreign::unlocked(vm, unblocking, |vm| {
        let outer = UNLOCKED.replace(Some((vm, &raw const call)));
        let result = call.make(function, [argument]);
        UNLOCKED.set(outer);
        (result, errno())
    });
    set_errno(error);
    // Taking the lock back has restored the cause that was pending before.
    result.ok_or_else(|| vm.rethrow(vm.caught()))
}

fn errno() -> i32 {
    std::io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

fn set_errno(error: i32) {
    // SAFETY: it is the calling thread's own.
    unsafe { *libc::__errno_location() = error };
}

fn abort(problem: &str) -> ! {
    eprintln!("boule: [BUG] a C extension {problem}");
    std::process::abort()
}

/// Runs the body of an API function.
#[inline(always)]
pub fn enter<T: Copy>(body: impl FnOnce(&mut Vm) -> Result<T>) -> T {
    let Some(vm) = Vm::current() else { return enter_unlocked(body) };
    // SAFETY: the thread has the lock, and has lent its `Vm` to the C code that is calling.
    let vm = unsafe { &mut *vm.as_ptr() };
    body(vm).unwrap_or_else(|_| fail(vm))
}

#[cold]
#[inline(never)]
fn fail(vm: &Vm) -> ! {
    match Call::innermost(vm) {
        _ if is_collecting() => abort("raised during garbage collection"),
        Some(call) => call.fail(),
        None => abort("raised from a function that Ruby did not call"),
    }
}

/// CRuby lets much of its API be used without the lock. Here the lock is taken for the one function.
#[cold]
#[inline(never)]
fn enter_unlocked<T: Copy>(body: impl FnOnce(&mut Vm) -> Result<T>) -> T {
    let (mut body, mut result) = (Some(body), None);
    with_lock(&mut |vm| body.take().map_or(Ok(()), |body| body(vm).map(|value| result = Some(value))));
    result.expect("the body has run")
}

pub fn is_unlocked() -> bool {
    UNLOCKED.get().is_some()
}

/// For C code that is running without the lock. A failure jumps out of all that code.
fn with_lock(body: &mut dyn FnMut(&mut Vm) -> Result<()>) {
    let Some((vm, call)) = UNLOCKED.take() else { abort("used Ruby from a thread that is not Ruby's") };
    let error = errno();
    let run = |vm: &mut Vm| {
        set_errno(error);
        let result = body(vm).map_err(|_| vm.set_caught(vm.held_cause()));
        (result, errno())
    };
    // SAFETY: `call_unlocked` has set these, and is still in progress on this thread.
    let ((result, error), outer) = unsafe { (foreign::relocked(vm, run), &*call) };
    UNLOCKED.set(Some((vm, call)));
    set_errno(error);
    if result.is_err() {
        outer.fail();
    }
}

/// What precedes an API function that takes `&mut Vm`: a loop in C must not outrun the collector or the stack.
#[inline]
pub fn safepoint(vm: &mut Vm) -> Result<()> {
    HAS_C_RUN.store(true, Relaxed);
    take_back(vm)?;
    vm.check_machine_stack()?;
    if vm.interrupts().pending.load(Relaxed) == 0 { Ok(()) } else { collect_if_due(vm) }
}

#[cold]
fn collect_if_due(vm: &mut Vm) -> Result<()> {
    let error = errno();
    let result = if is_collecting() { Ok(()) } else { vm.poll_collector() };
    set_errno(error);
    result
}
