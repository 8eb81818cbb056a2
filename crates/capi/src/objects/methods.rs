//! Methods and allocators that are an extension's functions. To sites they are natives like any other.

use super::symbol::named;
use crate::boundary::{call_in, enter, finish};
use crate::prelude::*;
use boule_system::ractor::expect_main;
use boule_vm::Outcome;
use boule_vm::class::{
    Allocator, Body, Borrows, Definition, ForeignAllocator, Intrinsic, Method, NativeCall, NativeMethod, Placement,
    Visibility,
};
use boule_vm::native::foreign::{ForeignMethod, MOST_IN_REGISTERS, Parameters};
use boule_vm::operation::DefaultVisibility;
use rustc_hash::FxHashMap;

const MOST_PARAMETERS: i32 = 15;

/// Nothing here is freed, so there is one for each function, however often it is defined.
#[derive(Default, Trace)]
struct Made {
    #[plain]
    methods: FxHashMap<(Function, i32, bool), &'static NativeMethod>,
    #[plain]
    allocators: FxHashMap<Function, &'static ForeignAllocator>,
}
record!(mut Made as "functions of extensions");
state!(Made, Main);

#[inline(always)]
fn begin(vm: &Vm, call: NativeCall) -> (Function, i32, Result<Scope>) {
    let scope = Scope::of(call);
    let body = scope.entry.as_ref().and_then(|entry| entry.method.as_ref()).map(|method| &method.body);
    let method = if let Some(Body::Native(native)) = body { ForeignMethod::of(native) } else { None };
    let method = method.expect("only `native_for` gives a method these entries");
    let checked = if vm.is_confined() && !method.is_ractor_safe { expect_main(vm, NIL) } else { Ok(()) };
    (Function(method.function), method.native.arity, checked.map(|()| scope))
}

/// For `VALUE (*)(VALUE self, ...)`.
extern "C" fn enter_fixed(vm: &mut Vm, call: NativeCall) -> Outcome {
    let (function, arity, scope) = begin(vm, call);
    let result = scope.and_then(|scope| {
        call.expect_without_keywords(vm, arity as usize, arity as usize)?;
        if (arity as usize) < MOST_IN_REGISTERS {
            // SAFETY: a window has more than sixteen words after it.
            call_in(vm, scope, function, unsafe { call.window().cast::<[u64; MOST_IN_REGISTERS]>().read() })
        } else {
            let spread = Function::at(call_with_sixteen as *const () as usize);
            call_in(vm, scope, spread, [function.0.get() as u64, call.window() as u64])
        }
    });
    result.map(Function::value_of).into()
}

/// A function ignores the words that it does not take.
#[rustfmt::skip]
extern "C" fn call_with_sixteen(
    function: extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> u64,
    &[a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]: &[u64; 1 + MOST_PARAMETERS as usize],
) -> u64 {
    function(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
}

/// For `VALUE (*)(int count, VALUE *values, VALUE self)`.
extern "C" fn enter_counted(vm: &mut Vm, call: NativeCall) -> Outcome {
    let (function, _, scope) = begin(vm, call);
    let result = scope.and_then(|scope| {
        call.expect_without_keywords(vm, 0, usize::MAX)?;
        let words = [call.rest(0).len() as u64, call.window().wrapping_add(1) as u64, scope.receiver.bits()];
        call_in(vm, scope, function, words)
    });
    result.map(Function::value_of).into()
}

/// For `VALUE (*)(VALUE self, VALUE arguments)`.
extern "C" fn enter_listed(vm: &mut Vm, call: NativeCall) -> Outcome {
    let (function, _, scope) = begin(vm, call);
    let result = scope.and_then(|scope| {
        let list = call.arguments_from(0).to_array(vm)?;
        call_in(vm, scope, function, [scope.receiver.bits(), list.value().bits()])
    });
    result.map(Function::value_of).into()
}

fn native_for(vm: &Vm, function: Function, arity: i32) -> Result<&'static NativeMethod> {
    let (entry, parameters): (extern "C" fn(&mut Vm, NativeCall) -> Outcome, _) = match arity {
        0..=MOST_PARAMETERS => (enter_fixed, Parameters::Fixed(arity as usize)),
        -1 => (enter_counted, Parameters::Counted),
        -2 => (enter_listed, Parameters::Listed),
        _ => {
            return Err(
                vm.error(Builtin::ArgumentError, format!("arity out of range: {arity} for -2..{MOST_PARAMETERS}"))
            );
        }
    };
    let native = NativeMethod {
        module: NativeMethod::FOREIGN,
        owner: "",
        names: &[],
        placement: Placement::Public,
        arity: arity.max(-1),
        intrinsic: Intrinsic::None,
        reads_frame: crate::load::may_read_frame(vm, function),
        borrows: Borrows::NOTHING,
        entry,
    };
    let is_ractor_safe = crate::load::is_ractor_safe(vm);
    let make = || ForeignMethod { native, function: function.0, parameters, is_ractor_safe, finish }.leak();
    Ok(vm.state::<Made>().edit(vm).methods.entry((function, arity, is_ractor_safe)).or_insert_with(make))
}

fn define(
    vm: &mut Vm,
    owner: Class,
    name: Symbol,
    function: Function,
    arity: i32,
    visibility: Visibility,
) -> Result<()> {
    let method = Method::new(name, owner, Body::Native(native_for(vm, function, arity)?));
    vm.add_method(owner, name, method, DefaultVisibility { visibility, module_function: false })
}

#[api]
fn rb_define_method_id(vm: &mut Vm, owner: Class, name: Symbol, function: Function, arity: i32) -> Result<()> {
    define(vm, owner, name, function, arity, Visibility::Public)
}

#[api]
fn rb_define_method(vm: &mut Vm, owner: Class, name: &CStr, function: Function, arity: i32) -> Result<()> {
    define(vm, owner, named(name), function, arity, Visibility::Public)
}

#[api]
fn rb_define_protected_method(vm: &mut Vm, owner: Class, name: &CStr, function: Function, arity: i32) -> Result<()> {
    define(vm, owner, named(name), function, arity, Visibility::Protected)
}

#[api]
fn rb_define_private_method(vm: &mut Vm, owner: Class, name: &CStr, function: Function, arity: i32) -> Result<()> {
    define(vm, owner, named(name), function, arity, Visibility::Private)
}

#[api]
fn rb_define_singleton_method(vm: &mut Vm, object: Value, name: &CStr, function: Function, arity: i32) -> Result<()> {
    rb_define_method(vm, vm.singleton_class(object)?, name, function, arity)
}

#[api]
fn rb_define_module_function(vm: &mut Vm, module: Class, name: &CStr, function: Function, arity: i32) -> Result<()> {
    rb_define_private_method(vm, module, name, function, arity)?;
    rb_define_singleton_method(vm, module.into(), name, function, arity)
}

#[api]
fn rb_define_global_function(vm: &mut Vm, name: &CStr, function: Function, arity: i32) -> Result<()> {
    rb_define_module_function(vm, vm.class(Builtin::Kernel), name, function, arity)
}

#[api(rb_attr)]
fn boule_define_accessors(vm: &mut Vm, owner: Class, name: Symbol, reads: bool, writes: bool) -> Result<()> {
    let spelled = |parts: [&[u8]; 2]| Symbol::from_bytes(&parts.concat(), name.encoding());
    let field = spelled([b"@", name.bytes()]);
    let accessors = [(reads, name, Body::Reader(field)), (writes, spelled([name.bytes(), b"="]), Body::Writer(field))];
    for (_, name, body) in accessors.into_iter().filter(|&(is_wanted, ..)| is_wanted) {
        vm.add_method(owner, name, Method::new(name, owner, body), DefaultVisibility::default())?;
    }
    Ok(())
}

#[api]
fn rb_define_attr(vm: &mut Vm, owner: Class, name: &CStr, reads: bool, writes: bool) -> Result<()> {
    boule_define_accessors(vm, owner, named(name), reads, writes)
}

#[api]
fn rb_alias(vm: &mut Vm, owner: Class, new: Symbol, old: Symbol) -> Result<()> {
    vm.alias_method(owner, new, old)
}

#[api]
fn rb_define_alias(vm: &mut Vm, owner: Class, new: &CStr, old: &CStr) -> Result<()> {
    vm.alias_method(owner, named(new), named(old))
}

#[api]
fn rb_undef(vm: &mut Vm, owner: Value, name: Symbol) -> Result<()> {
    let owner = owner.as_class().ok_or_else(|| vm.error(Builtin::TypeError, "no class to undef method"))?;
    vm.undefine_method(owner, name)
}

/// Unlike `undef`, it needs no such method, and runs no hook.
#[api]
fn rb_undef_method(vm: &Vm, owner: Class, name: &CStr) -> Result<()> {
    vm.check_modifiable(owner).map(|()| vm.set_definition(owner, named(name), Some(Definition::Undefined)))
}

#[api]
fn rb_remove_method_id(vm: &mut Vm, owner: Class, name: Symbol) -> Result<()> {
    vm.remove_method(owner, name)
}

#[api]
fn rb_remove_method(vm: &mut Vm, owner: Class, name: &CStr) -> Result<()> {
    vm.remove_method(owner, named(name))
}

#[api]
fn rb_method_boundp(vm: &Vm, class: Class, name: Symbol, flags: i32) -> bool {
    let entry = vm.find_instance_method(class, name);
    entry.method.is_some() && !(flags & 1 != 0 && entry.visibility == Visibility::Private)
}

#[api]
fn rb_method_basic_definition_p(vm: &Vm, class: Class, name: Symbol) -> bool {
    vm.find_instance_method(class, name).method.is_some_and(|method| vm.core_entry(class, name).method == Some(method))
}

#[api]
fn rb_obj_method_arity(vm: &mut Vm, object: Value, name: Symbol) -> Result<i32> {
    rb_mod_method_arity(vm, vm.class_of(object), name)
}

#[api(rb_notimplement)]
fn rb_f_notimplement(vm: &Vm) -> Unwind {
    let name = scope(vm).entry.and_then(|entry| entry.method).map(|method| method.name.to_string());
    vm.error(
        Builtin::NotImplementedError,
        format!("{}() function is unimplemented on this machine", name.unwrap_or_default()),
    )
}

fn allocate_by(vm: &mut Vm, function: usize, class: Class) -> Result<Value> {
    call_in(vm, Scope { receiver: class.into(), ..Scope::NONE }, Function::at(function), [class.value().bits()])
        .map(Function::value_of)
}

#[api]
pub fn rb_define_alloc_func(vm: &Vm, class: Class, function: Option<Function>) -> Result<()> {
    if class.is_module() {
        return Err(vm.wrong_type(class.into(), "Class"));
    }
    let allocator = function.map_or(Allocator::None, |function| {
        let make = || &*Box::leak(Box::new(ForeignAllocator { function: function.0.get(), call: allocate_by }));
        Allocator::Foreign(vm.state::<Made>().edit(vm).allocators.entry(function).or_insert_with(make))
    });
    vm.change_allocator(class, allocator);
    Ok(())
}

#[api]
fn rb_undef_alloc_func(vm: &Vm, class: Class) -> Result<()> {
    rb_define_alloc_func(vm, class, None)
}

/// What C is given for any allocator of Boule's own: it does as the nearest class that has one.
extern "C" fn allocate_as_built_in(class: Value) -> Value {
    enter(|vm| {
        let class: Class = vm.convert(class)?;
        let own = class.lineage().find_map(|ancestor| match ancestor.allocator.get() {
            Allocator::Custom(allocate) => Some(allocate(vm, class)),
            _ => None,
        });
        Ok(own.unwrap_or_else(|| vm.new_instance(class)))
    })
}

#[api]
fn rb_get_alloc_func(_: &Vm, class: Class) -> usize {
    match class.allocator.get() {
        Allocator::None => 0,
        Allocator::Foreign(allocator) => allocator.function,
        Allocator::Instance | Allocator::Custom(_) => allocate_as_built_in as *const () as usize,
    }
}

forward! {
    rb_mod_method_arity(module: Class, name: Symbol) -> i32;
}
