//! Bytecode and profiles to SSA, by abstract interpretation.
//!
//! The optimisations happen as the graph is built. The abstract [`State`] mirrors the interpreter's value
//! stack, so inlining a call is interpreting the callee in its window. It holds constants, unboxed floats
//! and objects that have not been allocated, and [`Facts`] about classes, layouts and memory that make
//! guards and loads redundant. What a loop changes is guessed, and the build repeats until the guesses hold.

mod activation;
mod arguments;
mod arithmetic;
mod call;
mod call_out;
mod collection;
mod control;
mod emit;
mod exit;
mod explain;
mod field;
mod guard;
mod hash;
mod held;
mod instruction;
mod intrinsic;
mod invoke;
mod lend;
mod loops;
mod merge;
mod object;
mod operation;
mod state;
mod string;
mod switch;
mod tables;
mod variable;

use crate::ir::{BlockId, Function, Id, Op};
use activation::Activation;
use boule_bytecode::Liveness;
use boule_vm::code::{Compiled, Exit, ExitWriter, InlineSite, Parts};
use boule_vm::compiled::runtime::GenericCall;
use boule_vm::{Gc, Value, Vm};
use loops::LoopHints;
use rustc_hash::{FxHashMap, FxHashSet};
use state::{Edge, State};
use std::any::Any;
use std::rc::Rc;
use tables::Table;

/// Builds beyond this many mean that the guesses are not settling.
const MOST_PASSES: usize = 24;
/// Bytecode instructions in one function, inlined ones included, before it is left to the interpreter.
const MOST_INSTRUCTIONS: usize = 12_000;

/// The current path has ended: it has jumped, returned or exited.
struct Ended;
type Flow<T = ()> = Result<T, Ended>;

/// What lasts from one pass to the next.
#[derive(Default)]
struct Learned {
    liveness: FxHashMap<Value, Rc<Liveness>>,
    loops: FxHashMap<u64, LoopHints>,
}

struct Builder<'a> {
    vm: &'a Vm,
    compiled: Gc<Compiled>,
    learned: &'a mut Learned,
    /// A guess about a loop was wrong, so this pass's graph is not to be used.
    must_repeat: bool,

    function: Function,
    constants: FxHashMap<u64, Id>,
    exits: ExitWriter,
    /// The latest, for its room.
    spare_exit: Exit,
    roots: FxHashSet<Value>,
    /// Those of the roots that nothing else refers to.
    owned: Vec<Value>,
    resources: Vec<Box<dyn Any>>,
    inline_sites: Table<InlineSite>,
    generic_calls: Table<GenericCall>,

    block: BlockId,
    state: State,
    /// The real frame, then the inlined ones.
    activations: Vec<Activation>,
    /// While there is another way to do the current instruction, the paths on which this way has failed.
    fallback: Option<Vec<Edge>>,

    vm_pointer: Id,
    frame: Id,
    /// The real frame's registers.
    regs: Id,
    /// How many scopes lie around the real frame.
    outer_scopes: usize,
    instructions: usize,
    saved_words: usize,
    loops_opened: usize,
    objects_made: u32,
    /// Those that some path has allocated.
    objects_allocated: FxHashSet<u32>,
    object_notes: FxHashMap<u32, object::Notes>,
    keeps_allocations: bool,
    explanations: explain::Explanations,
    /// The most registers and frames in use at once, which the prologue checks for.
    most_registers: usize,
    most_frames: usize,
    calls_out: bool,
}

/// Builds the function for the VM's top frame, and records its exits and roots in `compiled`.
pub fn build(vm: &Vm, compiled: Gc<Compiled>, keeps_allocations: bool) -> Option<Function> {
    let mut learned = Learned::default();
    for _ in 0..MOST_PASSES {
        let mut builder = Builder::new(vm, compiled, &mut learned);
        builder.keeps_allocations = keeps_allocations;
        builder.build_root();
        if builder.instructions > MOST_INSTRUCTIONS {
            return None;
        }
        if !builder.must_repeat {
            builder.finish_tables();
            let (exits, resources, owned) = (builder.exits.finish(), builder.resources.into(), builder.owned.into());
            compiled.set_parts(vm, Parts { exits, roots: builder.roots.into_iter().collect(), owned, resources });
            builder.function.removed_allocations =
                (1..=builder.objects_made).filter(|key| !builder.objects_allocated.contains(key)).count();
            vm.note_decisions(compiled.id, builder.explanations.into_decisions());
            return Some(builder.function);
        }
    }
    None
}

impl<'a> Builder<'a> {
    /// Its ops, and the words that its exits save: the time to compile it, and the code's size, follow this.
    fn weight(&self) -> usize {
        self.function.ops.len() + self.saved_words
    }

    fn new(vm: &'a Vm, compiled: Gc<Compiled>, learned: &'a mut Learned) -> Self {
        let unit = &compiled.code.unit;
        let line = compiled.loop_head.map_or(unit.first_line, |head| unit.line_at(head));
        let part = match (compiled.loop_head, compiled.code.block_depth.get()) {
            (Some(_), _) => "loop in ",
            (None, 0) => "",
            (None, _) => "block in ",
        };
        let mut function = Function {
            name: format!("{part}{} at {}:{line}", unit.label(), unit.file()),
            ops: vec![Op::Vm, Op::Frame],
            blocks: vec![Default::default()],
            ..Function::default()
        };
        function.ops.reserve(256);
        function.blocks.reserve(32);
        Self {
            vm,
            compiled,
            learned,
            must_repeat: false,
            function,
            constants: FxHashMap::with_capacity_and_hasher(56, Default::default()),
            exits: ExitWriter::default(),
            spare_exit: Exit::default(),
            roots: FxHashSet::with_capacity_and_hasher(28, Default::default()),
            owned: Vec::new(),
            resources: Vec::new(),
            inline_sites: Table::default(),
            generic_calls: Table::default(),
            block: BlockId(0),
            state: State::default(),
            activations: Vec::new(),
            fallback: None,
            vm_pointer: Id(0),
            frame: Id(1),
            regs: Id(1),
            outer_scopes: vm.current_frame().scopes().count() - 1,
            instructions: 0,
            saved_words: 0,
            loops_opened: 0,
            objects_made: 0,
            objects_allocated: FxHashSet::default(),
            object_notes: FxHashMap::default(),
            keeps_allocations: false,
            explanations: Default::default(),
            most_registers: 0,
            most_frames: 0,
            calls_out: false,
        }
    }
}
