//! Questions and commands for any object.

use crate::boundary::lasting_text;
use crate::prelude::*;
use boule_core::objects::kernel;

#[api]
fn rb_obj_class(vm: &Vm, value: Value) -> Value {
    if value.class_id() == 0 { FALSE } else { vm.real_class_of(value).into() }
}

#[api]
fn rb_obj_classname(vm: &Vm, value: Value) -> *const c_char {
    lasting_text(vm.class_name_of(value).as_bytes())
}

fn expect_module(vm: &Vm, value: Value) -> Result<Class> {
    value.as_class().ok_or_else(|| vm.error(Builtin::TypeError, "class or module required"))
}

#[api]
fn rb_obj_is_kind_of(vm: &Vm, value: Value, class: Value) -> Result<Value> {
    expect_module(vm, class).map(|class| (value.class_id() != 0 && vm.is_a(value, class)).into())
}

#[api]
fn rb_obj_is_instance_of(vm: &Vm, value: Value, class: Value) -> Result<Value> {
    expect_module(vm, class).map(|class| (rb_obj_class(vm, value) == class.value()).into())
}

#[api(rb_obj_freeze_inline, rb_ary_freeze, rb_hash_freeze, rb_str_freeze)]
fn rb_obj_freeze(vm: &Vm, value: Value) -> Value {
    if value.class_id() == 0 {
        value.freeze();
        return value;
    }
    kernel::freeze(vm, value)
}

#[api]
fn rb_obj_frozen_p(value: Value) -> Value {
    value.is_frozen().into()
}

#[api(rb_ary_modify)]
fn rb_check_frozen(vm: &mut Vm, value: Value) -> Result<()> {
    vm.prepare_change(value)
}

#[api]
fn rb_check_copyable(vm: &mut Vm, copy: Value, _original: Value) -> Result<()> {
    if copy.is_immediate() { Ok(()) } else { vm.prepare_change(copy) }
}

#[api(rb_memory_id)]
fn rb_obj_id(vm: &mut Vm, value: Value) -> Value {
    vm.object_id(value)
}

#[api]
fn rb_equal(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    vm.equal(left, right).map(Value::from)
}

#[api]
fn rb_eql(vm: &mut Vm, left: Value, right: Value) -> Result<bool> {
    Ok(left == right || vm.send(left, sym!("eql?"), &[right])?.is_truthy())
}

#[api]
fn rb_inspect(vm: &mut Vm, value: Value) -> Result<Str> {
    boule_core::strings::string::inspect_value(vm, value)
}

#[api]
fn rb_obj_as_string(vm: &mut Vm, value: Value) -> Result<Str> {
    vm.to_s(value)
}

#[api]
fn rb_obj_respond_to(vm: &mut Vm, value: Value, name: Symbol, includes_private: bool) -> Result<bool> {
    vm.responds_to(value, name, includes_private)
}

#[api]
fn rb_respond_to(vm: &mut Vm, value: Value, name: Symbol) -> Result<bool> {
    vm.responds_to(value, name, false)
}

#[api(rb_struct_alloc_noinit)]
fn rb_obj_alloc(vm: &mut Vm, class: Class) -> Result<Value> {
    if class.is_module() { Err(vm.wrong_type(class.into(), "Class")) } else { vm.allocate_instance(class) }
}

#[api]
fn rb_obj_call_init_kw(vm: &mut Vm, object: Value, Args(values): Args, keywords: i32) -> Result<()> {
    vm.send_with(object, sym!("initialize"), keywords_in(vm, values, keywords)?, scope(vm).block).map(drop)
}

#[api]
fn rb_obj_call_init(vm: &mut Vm, object: Value, arguments: Args) -> Result<()> {
    rb_obj_call_init_kw(vm, object, arguments, 0)
}

#[api]
fn rb_class_new_instance_kw(vm: &mut Vm, arguments: Args, class: Class, keywords: i32) -> Result<Value> {
    if class.members.get().is_some_and(|members| members.is_data) {
        return vm.send_with(
            class.into(),
            sym!("__instantiate"),
            keywords_in(vm, arguments.0, keywords)?,
            scope(vm).block,
        );
    }
    let object = rb_obj_alloc(vm, class)?;
    rb_obj_call_init_kw(vm, object, arguments, keywords).map(|()| object)
}

#[api]
fn rb_class_new_instance(vm: &mut Vm, arguments: Args, class: Class) -> Result<Value> {
    rb_class_new_instance_kw(vm, arguments, class, 0)
}

#[api]
fn rb_class_new_instance_pass_kw(vm: &mut Vm, arguments: Args, class: Class) -> Result<Value> {
    rb_class_new_instance_kw(vm, arguments, class, scope(vm).has_keywords.into())
}

#[api]
fn rb_cmpint(vm: &mut Vm, answer: Value, left: Value, right: Value) -> Result<i32> {
    boule_core::protocol::order::ordering_of(vm, answer, left, right).map(|ordering| ordering as i32)
}

#[api]
fn rb_cmperr(vm: &mut Vm, left: Value, right: Value) -> Unwind {
    boule_core::protocol::order::comparison_failed(vm, left, right)
}

forward! {
    rb_any_to_s(object) = "Kernel#to_s";
    rb_obj_dup(object) = "Kernel#dup";
    rb_obj_clone(object) = "Kernel#clone";
    rb_obj_init_copy(copy, original) = "Kernel#initialize_copy";
    rb_obj_method(object, name) = "Kernel#method";
    rb_obj_singleton_methods(arguments: Args, object) = "Kernel#singleton_methods";
    rb_hash(object);
    rb_p(object) -> () = "Kernel.p";
    rb_marshal_dump(object, io);
    rb_marshal_load(source) = "Marshal.load";
}
