//! Code: a compiled unit brought to life, with its symbols, literals, caches and profiles.
//!
//! One `Code` runs under one lexical nesting, so its constant caches need not check that.

mod call_shape;
mod call_site;
mod compiled;
mod constant_site;
mod detour;
mod exit;
mod exit_table;
mod field_site;
mod literal;
mod on_demand;
mod plan;
mod switch;
mod target;
mod warmth;
mod watch;

pub use call_shape::CallShape;
pub(crate) use call_shape::NameLists;
pub use call_site::CallSite;
pub use compiled::{Compiled, Effort, EntryPoint, InlineFrame, InlineSite, MachineCode, Parts};
pub use constant_site::{ConstantSite, FoundConstant};
pub(crate) use detour::Detours;
pub use exit::{Exit, ExitBlock, ExitFrame, ExitObject, ExitReason, Held, Recipe, Resume};
pub use exit_table::{ExitTable, Writer as ExitWriter};
pub use field_site::{FieldAccess, FieldSite};
pub(crate) use plan::positional_range;
pub use plan::{Source, Strictness};
pub use switch::Switch;
pub use target::{Action, Target};
pub use warmth::Thresholds;
pub(crate) use warmth::{JitState, Warmth, WarmthCell};
pub use watch::Watch;

use crate::class::{Body, Method, Nesting};
use crate::shared::{Loose, SharedCell, claim};
use crate::{Encoding, Gc, Hash, Symbol, Trace, UNDEF, Value, Vm, record, sym};
use boule_bytecode::{Insn, Keyword, Name, NameId, Pc, Reg, SharedUnit, ThinSlice, Unit, UnitKind};
use call_site::Role;
use on_demand::OnDemand;
use rustc_hash::FxHashSet;
use std::cell::OnceCell;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Trace)]
#[repr(C)]
pub struct Code {
    /// Runs a frame that is ready at its first instruction: compiled code, or else the interpreter.
    #[plain]
    pub entry: SharedCell<EntryPoint>,
    pub(crate) calls_until_hot: Loose<i32>,
    pub(crate) loops_until_check: Loose<i32>,
    /// The number of arguments that need no rearranging, even for a proc; `u32::MAX` if there is none.
    pub exact_arguments: u32,
    /// One past the last register that a call fills.
    pub params_end: Reg,
    /// One past the last local variable.
    pub locals_end: Reg,
    pub registers: u16,
    /// How many blocks deep it is in its method.
    pub block_depth: SharedCell<u16>,
    #[plain]
    pub(crate) warmth: WarmthCell,
    pub ruby2_keywords: SharedCell<bool>,
    pub encoding: Encoding,
    pub sites: ThinSlice<CallSite>,
    #[plain]
    pub fields: ThinSlice<FieldSite>,
    pub constants: ThinSlice<ConstantSite>,
    /// Its literals, then the code of its children, last first. Each is `UNDEF` until it is first used.
    pub(crate) values: ThinSlice<SharedCell<Value>>,
    /// These last for good.
    #[plain]
    pub keywords: ThinSlice<Symbol>,
    /// The keys of each symbol-keyed Hash literal, and its `hints` word.
    #[plain]
    pub key_lists: ThinSlice<(&'static [Symbol], u64)>,
    #[plain]
    pub switches: ThinSlice<Switch>,
    /// For a block or evaluated code: the code whose variables it sees.
    outer: SharedCell<Option<Gc<Code>>>,
    #[plain]
    pub unit: SharedUnit,
    nesting: SharedCell<Gc<Nesting>>,
    /// Holds until one of its frames gets an environment. So long, only its own blocks can see its locals.
    pub never_captured: Watch,
    /// Holds until one of its frames reads `$~` or `$_`, which inlined code does not have.
    pub reads_no_special_variable: Watch,
    pub(crate) jit: OnDemand<JitState>,
    /// Made when it is first traced.
    #[plain]
    pub(crate) detours: OnceCell<Box<Detours>>,
}
record!(Code as "code", Always);

fn encoding_named(name: Option<&str>) -> Encoding {
    name.map_or(Encoding::UTF_8, |name| Encoding::find(name).unwrap_or(Encoding::BINARY))
}

fn intern(name: Name<'_>) -> Symbol {
    Symbol::intern(name.bytes, encoding_named(name.encoding), name.hidden)
}

/// The Symbol for one of a unit's names. It is interned once for the whole source, and lasts for good.
#[inline]
pub fn symbol_in(unit: &Unit, name: NameId) -> Symbol {
    symbol_in_source(&unit.source, name)
}

#[inline]
fn symbol_in_source(source: &boule_bytecode::Source, name: NameId) -> Symbol {
    let known = &source.symbols[name as usize];
    // SAFETY: the word is zero, which is an immediate, or else the bits of a Symbol.
    unsafe { Value::from_bits(known.load(Relaxed)) }.as_symbol().unwrap_or_else(|| {
        let symbol = intern(source.name(name));
        known.store(Value::from(symbol).bits(), Relaxed);
        symbol
    })
}

impl Vm {
    /// Each unit that can still run, whether or not it has, once.
    pub fn all_units(&mut self) -> Vec<SharedUnit> {
        self.stop_world();
        let mut pending: Vec<SharedUnit> = Vec::new();
        self.for_each_object(|record| {
            pending.extend(record.as_record::<Code>().map(|code| code.unit.clone()));
            pending.extend(record.as_record::<Method>().and_then(|method| method.unit()));
        });
        let (mut units, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(unit) = pending.pop() {
            if seen.insert(unit.as_ptr()) {
                pending.extend(unit.children.iter().map(|child| child.unit().clone()));
                units.push(unit);
            }
        }
        units
    }

    /// `Symbol.all_symbols`.
    pub fn all_symbols(&mut self) -> Vec<Symbol> {
        self.stop_world();
        self.intern_all_names();
        Symbol::all()
    }

    /// Code interns its names when it first runs. This does it for the code that has not.
    pub(crate) fn intern_all_names(&self) {
        let (mut seen, mut sources) = (FxHashSet::default(), Vec::new());
        self.for_each_object(|record| {
            let (code, method) = (record.as_record::<Code>(), record.as_record::<Method>());
            let source = match (&code, method.as_ref().map(|method| &method.body)) {
                (Some(code), _) => &code.unit.source,
                (_, Some(Body::Ruby { source, .. })) => source.source(),
                _ => return,
            };
            sources.extend(seen.insert(&raw const **source).then(|| source.clone()));
        });
        for source in sources {
            (0..source.name_count()).for_each(|name| _ = symbol_in_source(&source, name));
        }
    }
}

impl Code {
    pub fn new(vm: &Vm, unit: SharedUnit, nesting: Gc<Nesting>) -> Gc<Self> {
        assert_eq!(unit.validate_bounds(), Ok(()), "the interpreter checks no index or register");
        debug_assert_eq!(unit.validate_alone(), Ok(()));
        let symbol = |name: NameId| symbol_in(&unit, name);
        let params = &unit.params;
        let is_plain = params.registers() == usize::from(params.required)
            && !(params.spreads && params.required == 1)
            && !CallShape::positional(params.registers()).is_long();
        let key_list = |ids: &[NameId]| {
            let keys = vm.runtime.name_lists.intern(&ids.iter().map(|&id| symbol(id)).collect::<Vec<_>>());
            (keys, Hash::hints_for(keys.iter().take(Hash::MOST_EMBEDDED).map(|&key| key.into())))
        };
        let sites = ThinSlice::new(unit.calls().map(|info| CallSite::new(vm, info, symbol)));
        for insn in &unit.insns {
            if let Insn::OptNew { site, .. } | Insn::SendForward { site, .. } = *insn
                && sites[site as usize].name == sym!("new")
            {
                sites[site as usize].role.set(Role::New);
                sites[site as usize + 1].role.set(Role::Initialize);
            }
        }
        if nesting.refinements.is_some() {
            sites.iter().for_each(CallSite::honour_refinements);
        }
        let code = Gc::internal(
            vm,
            Self {
                entry: SharedCell::new(Vm::enter_interpreter),
                detours: OnceCell::new(),
                calls_until_hot: Loose::new(vm.thresholds().calls),
                loops_until_check: Loose::new(vm.thresholds().loop_step),
                exact_arguments: if is_plain { params.required.into() } else { u32::MAX },
                params_end: 1 + params.registers() as Reg,
                locals_end: 1 + unit.locals.len() as Reg,
                registers: unit.registers,
                ruby2_keywords: SharedCell::new(false),
                block_depth: SharedCell::new(0),
                warmth: WarmthCell::default(),
                encoding: encoding_named(unit.encoding()),
                sites,
                fields: ThinSlice::new(unit.fields.iter().map(|&name| FieldSite::new(symbol(name)))),
                constants: ThinSlice::new(unit.constants.iter().map(|_| ConstantSite::default())),
                values: ThinSlice::new(std::iter::repeat_n(
                    SharedCell::new(UNDEF),
                    unit.literal_count() + unit.children.len(),
                )),
                keywords: ThinSlice::new(params.keywords.iter().map(|keyword| symbol(keyword.name))),
                key_lists: ThinSlice::new(unit.key_lists().map(key_list)),
                switches: ThinSlice::new(unit.switches().map(|table| Switch::new(&unit, table))),
                outer: SharedCell::new(None),
                never_captured: Watch::default(),
                reads_no_special_variable: Watch::default(),
                jit: OnDemand::default(),
                unit,
                nesting: SharedCell::new(nesting),
            },
        );
        vm.note_outside_bytes(code.table_bytes());
        // An earlier code of this unit may have died while it was traced.
        code.restore_instructions();
        if vm.runtime.tracing.is_on() {
            vm.instrument(&code);
        }
        code
    }

    #[inline]
    pub fn name(&self, name: NameId) -> Symbol {
        symbol_in(&self.unit, name)
    }

    #[inline(always)]
    fn child_cell(&self, child: u32) -> &SharedCell<Value> {
        debug_assert!((child as usize) < self.unit.children.len());
        &self.values[self.values.len() - 1 - child as usize]
    }

    #[inline(always)]
    fn loaded_block(&self, child: u32) -> Option<Gc<Self>> {
        // SAFETY: only `load_block` and `shared_method` fill a child's cell.
        self.child_cell(child).get().as_object().map(|code| unsafe { Gc::unchecked(code) })
    }

    #[inline]
    pub fn nesting(&self) -> Gc<Nesting> {
        self.nesting.get()
    }

    /// # Safety
    /// `site` is one of its own, and not the last.
    #[inline(always)]
    pub(crate) unsafe fn site_after(&self, site: &CallSite) -> &CallSite {
        // SAFETY: the caller's promise.
        unsafe { &*self.sites.as_ptr().with_addr(std::ptr::from_ref(site).addr()).add(1) }
    }

    /// The instruction at an address that a frame has saved.
    #[inline]
    pub(crate) fn position_of(&self, address: usize) -> Pc {
        let detoured = self.detours.get().and_then(|detours| detours.position_of(address));
        detoured.unwrap_or_else(|| ((address - self.address_of(0) as usize) / size_of::<Insn>()) as Pc)
    }

    #[inline]
    pub fn address_of(&self, pc: Pc) -> *const Insn {
        self.unit.running().wrapping_add(pc as usize)
    }

    /// The memory that its unit and its caches take outside its slot.
    pub fn table_bytes(&self) -> usize {
        let caches = size_of_val(&*self.sites) + size_of_val(&*self.fields) + size_of_val(&*self.constants);
        self.unit.bytes() + caches + size_of_val(&*self.values)
    }

    pub(crate) fn lazy_block_register(&self) -> Option<Reg> {
        (self.unit.params.block && self.unit.params.lazy_block).then_some(self.params_end)
    }

    /// `Method#arity` or `Proc#arity`.
    pub fn arity(&self, is_lambda: bool) -> i64 {
        let params = &self.unit.params;
        if params.packs {
            return -1;
        }
        let needs_keyword = params.keywords.iter().any(|keyword: &Keyword| keyword.required);
        let required = i64::from(params.required + params.post);
        let least = required + i64::from(needs_keyword);
        let has_optional = params.optional > 0 || params.takes_keywords() && !needs_keyword;
        if params.rest || params.forwarding || is_lambda && has_optional { -least - 1 } else { least }
    }
}

impl Gc<Code> {
    /// The code of a block or lambda inside this one.
    #[inline]
    pub fn block(self, vm: &Vm, child: u32) -> Self {
        self.loaded_block(child).unwrap_or_else(|| self.load_block(vm, child))
    }

    #[inline(never)]
    fn load_block(self, vm: &Vm, child: u32) -> Self {
        claim();
        if let Some(loaded) = self.loaded_block(child) {
            return loaded;
        }
        let code = Code::new(vm, self.unit.children[child as usize].unit().clone(), self.nesting());
        code.block_depth.set(if self.unit.kind == UnitKind::Block { self.block_depth.get() + 1 } else { 1 });
        code.set_outer(vm, self);
        self.for_writing(vm).child_cell(child).set(code.value());
        code
    }

    /// The code of a `def` inside this one, for all the objects that it gives a method of their own.
    pub(crate) fn shared_method(self, vm: &Vm, child: u32) -> Self {
        self.loaded_block(child).filter(|known| known.nesting() == self.nesting()).unwrap_or_else(|| {
            let code = Code::new(vm, self.unit.children[child as usize].unit().clone(), self.nesting());
            self.for_writing(vm).child_cell(child).set(code.value());
            code
        })
    }

    pub(crate) fn set_outer(self, vm: &Vm, outer: Self) {
        self.for_writing(vm).outer.set(Some(outer));
    }

    /// This code and that around it, as far as variables are shared.
    pub fn scopes(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |code| code.outer.get())
    }

    /// The same block with caches of its own.
    pub fn copy_in(self, vm: &Vm, nesting: Gc<Nesting>) -> Self {
        let copy = Code::new(vm, self.unit.clone(), nesting);
        copy.block_depth.set(self.block_depth.get());
        copy.outer.set(self.outer.get());
        copy.ruby2_keywords.set(self.ruby2_keywords.get());
        copy
    }

    /// Gives it and its blocks a nesting that differs only in its refinements.
    pub(crate) fn move_to(self, vm: &Vm, nesting: Gc<Nesting>) {
        claim();
        self.for_writing(vm).nesting.set(nesting);
        let children = || {
            (0..self.unit.children.len() as u32)
                .filter_map(|child| self.loaded_block(child))
                .filter(|child| child.unit.kind != UnitKind::Method)
        };
        if self.jit.read().has_been_compiled() || children().next().is_some() {
            vm.discard_all_compiled();
        }
        for site in &self.sites {
            site.forget();
            site.honour_refinements();
        }
        children().for_each(|child| child.move_to(vm, nesting));
    }
}
