//! Methods and allocators that are an extension's functions. To sites and compiled code they are natives like any other.

use super::symbol::named;
use crate::boundary::{Words, call_in, call_with_words, enter};
use crate::prelude::*;
use boule_vm::Outcome;
use boule_vm::class::{
    Allocator, Body, Borrows, Definition, ForeignAllocator, Intrinsic, Method, NativeCall, NativeMethod, Placement,
    Visibility,
};
use boule_vm::operation::DefaultVisibility;
use rustc_hash::FxHashMap;
use std::num::NonZeroUsize;

const MOST_PARAMETERS: i32 = 15;

#[repr(C)]
struct ForeignMethod {
    native: NativeMethod,
    function: Function,
}

/// Nothing here is freed, so there is one for each function, however often it is defined.
#[derive(Default, Trace)]
struct Made {
    #[plain]
    methods: FxHashMap<(Function, i32), &'static NativeMethod>,
    #[plain]
    allocators: FxHashMap<Function, &'static ForeignAllocator>,
}
record!(mut Made as "functions of extensions");
state!(Made, Process);

#[inline(always)]
fn begin(call: NativeCall) -> (&'static ForeignMethod, Scope) {
    let entry = call.entry();
    let Some(Body::Native(native)) = entry.as_ref().and_then(|entry| entry.method.as_ref()).map(|method| &method.body)
    else {
        unreachable!("a native's frame has its entry")
    };
    // SAFETY: only `native_for` gives a method these entries, and it is the start of one of these.
    let method = unsafe { &*std::ptr::with_exposed_provenance::<ForeignMethod>(std::ptr::from_ref(*native).addr()) };
    let has_keywords = !call.keywords().is_empty();
    (method, Scope { receiver: call.receiver(), entry, block: call.block(), has_keywords, ..Scope::NONE })
}

/// For `VALUE (*)(VALUE self, ...)`.
extern "C" fn enter_fixed(vm: &mut Vm, call: NativeCall) -> Outcome {
    let (method, scope) = begin(call);
    let count = method.native.arity as usize;
    let checked = call.expect_without_keywords(vm, count, count);
    let result = checked.and_then(|()| call_with_words(vm, scope, method.function, Words::of_call(call, 1 + count)));
    result.map(Function::value_of).into()
}

/// For `VALUE (*)(int count, VALUE *values, VALUE self)`.
extern "C" fn enter_counted(vm: &mut Vm, call: NativeCall) -> Outcome {
    let (method, scope) = begin(call);
    let result = call.expect_without_keywords(vm, 0, usize::MAX).and_then(|()| {
        let words = [call.rest(0).len() as u64, call.window().wrapping_add(1) as u64, scope.receiver.bits()];
        call_in(vm, scope, method.function, words)
    });
    result.map(Function::value_of).into()
}

/// For `VALUE (*)(VALUE self, VALUE arguments)`.
extern "C" fn enter_listed(vm: &mut Vm, call: NativeCall) -> Outcome {
    let (method, scope) = begin(call);
    let list = call.arguments_from(0).to_array(vm);
    let result =
        list.and_then(|list| call_in(vm, scope, method.function, [scope.receiver.bits(), list.value().bits()]));
    result.map(Function::value_of).into()
}

fn native_for(vm: &Vm, function: Function, arity: i32) -> Result<&'static NativeMethod> {
    let entry = match arity {
        0..=MOST_PARAMETERS => enter_fixed,
        -1 => enter_counted,
        -2 => enter_listed,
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
    Ok(vm.state::<Made>().edit(vm).methods.entry((function, arity)).or_insert_with(|| {
        let method = &*Box::leak(Box::new(ForeignMethod { native, function }));
        std::ptr::from_ref(method).expose_provenance();
        &method.native
    }))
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
    let function = Function(NonZeroUsize::MIN.saturating_add(function - 1));
    call_in(vm, Scope { receiver: class.into(), ..Scope::NONE }, function, [class.value().bits()])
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
