//! Calls into C, and the API's calls back.

use crate::memory::is_collecting;
use crate::objects::basic::take_back;
use boule_system::thread::foreign::{self, Unblocking};
use boule_vm::class::{Entry, NativeCall};
use boule_vm::{Block, Gc, NIL, Result, UNDEF, Value, Vm};
use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ptr::{self};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

unsafe extern "C" {
    fn boule_call(landing: *mut *mut c_void, function: Function, count: usize, words: *const u64) -> u64;
    fn boule_jump(landing: *mut c_void) -> !;
}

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
}

/// One call into C. It is on the machine stack, which keeps its values.
struct Call {
    landing: Cell<*mut c_void>,
    has_failed: Cell<bool>,
    scope: Cell<Scope>,
}

thread_local! {
    /// While the thread runs C code without the lock: its `Vm`, and that call.
    static UNLOCKED: Cell<Option<(*mut Vm, *const Call)>> = const { Cell::new(None) };
}

/// Set whenever control comes back from C.
static HAS_C_RUN: AtomicBool = AtomicBool::new(true);

/// Whether any C code may have stored a reference since this was last asked.
pub fn has_c_run() -> bool {
    HAS_C_RUN.swap(false, Relaxed)
}

impl Call {
    #[inline(always)]
    fn new(scope: Scope) -> Self {
        Self { landing: Cell::new(ptr::null_mut()), has_failed: Cell::new(false), scope: Cell::new(scope) }
    }

    #[inline(always)]
    fn innermost(vm: &Vm) -> Option<&Self> {
        // SAFETY: `call_in` keeps the address there only while its call lasts.
        unsafe { ptr::with_exposed_provenance::<Self>(vm.context().foreign_call.get()).as_ref() }
    }

    /// `None` if it has jumped.
    #[inline(always)]
    fn make(&self, function: Function, words: Words<'_>) -> Option<u64> {
        // SAFETY: the extension gave the function for a call of this form, and there are as many words as are read.
        let result = unsafe { boule_call(self.landing.as_ptr(), function, words.count, words.start) };
        (!self.has_failed.get()).then_some(result)
    }

    fn fail(&self) -> ! {
        self.has_failed.set(true);
        // SAFETY: the call is in progress on this stack, and the frames above it have nothing to drop.
        unsafe { boule_jump(self.landing.get()) }
    }
}

/// A function's arguments. So many can be read from `start`: six, or sixteen if there are more than that.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    start: *const u64,
    count: usize,
    owner: PhantomData<&'a [u64]>,
}

impl<'a> Words<'a> {
    #[inline(always)]
    fn of(words: &'a [u64; 6]) -> Self {
        Self { start: words.as_ptr(), count: 6, owner: PhantomData }
    }

    /// The receiver and arguments of a call, where they are. A window has more than sixteen words after it.
    #[inline(always)]
    pub fn of_call(call: NativeCall, count: usize) -> Self {
        Self { start: call.window().cast(), count, owner: PhantomData }
    }
}

#[inline(always)]
fn padded<const N: usize>(words: [u64; N]) -> [u64; 6] {
    const { assert!(N <= 6) };
    std::array::from_fn(|index| words.get(index).copied().unwrap_or(0))
}

/// Calls an extension's function, and gives the word that it returns.
#[inline(always)]
pub fn call_in<const N: usize>(vm: &mut Vm, scope: Scope, function: Function, words: [u64; N]) -> Result<u64> {
    call_with_words(vm, scope, function, Words::of(&padded(words)))
}

#[inline(always)]
pub fn call_with_words(vm: &mut Vm, scope: Scope, function: Function, words: Words<'_>) -> Result<u64> {
    let (call, context) = (Call::new(scope), vm.context());
    let outer = context.foreign_call.replace(ptr::from_ref(&call).expose_provenance());
    vm.lend();
    let result = call.make(function, words);
    context.foreign_call.set(outer);
    HAS_C_RUN.store(true, Relaxed);
    take_back(vm)?;
    result.ok_or_else(|| vm.unwind(vm.cause()))
}

/// [`call_in`] the scope of the C code that has called the API.
pub fn call_within<const N: usize>(vm: &mut Vm, function: Function, words: [u64; N]) -> Result<u64> {
    call_in(vm, scope(vm), function, words)
}

impl Function {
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
    Call::innermost(vm).map_or(Scope::NONE, |call| call.scope.get())
}

pub fn set_scope(vm: &Vm, scope: Scope) {
    Call::innermost(vm).inspect(|call| call.scope.set(scope));
}

/// Calls an extension's function without the lock.
pub fn call_unlocked(vm: &mut Vm, unblocking: Unblocking, function: Function, argument: u64) -> Result<u64> {
    let call = Call::new(scope(vm));
    let (result, error) = foreign::unlocked(vm, unblocking, |vm| {
        let outer = UNLOCKED.replace(Some((vm, &raw const call)));
        let result = call.make(function, Words::of(&padded([argument])));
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
