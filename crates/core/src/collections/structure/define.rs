//! Making Struct and Data classes.

use crate::protocol::names::is_identifier;
use boule_vm::call::new_method;
use boule_vm::class::{Body, Definition, Visibility};
use boule_vm::{Arguments, Block, Builtin, Class, Keywords, Rest, Result, Symbol, Value, Vm, method, setup, sym};

setup!(forbid_data_new);

fn forbid_data_new(vm: &mut Vm) -> Result<()> {
    let singleton = vm.singleton_class(vm.class(Builtin::Data).into())?;
    vm.set_definition(singleton, sym!("new"), Some(Definition::Undefined));
    Ok(())
}

#[method(Struct, "__members", singleton)]
#[method(Data, "__members", singleton)]
fn members(_: &Vm, class: Class) -> Option<Vec<Symbol>> {
    class.members.get().map(|members| members.names.to_vec())
}

#[method(Struct, "__keyword_init", singleton)]
fn keyword_init(_: &Vm, class: Class) -> Option<bool> {
    class.members.get()?.keyword_init
}

pub fn member_names(vm: &mut Vm, values: &[Value]) -> Result<Vec<Symbol>> {
    let mut names = Vec::new();
    for &value in values {
        let name = vm.convert::<Symbol>(value)?.pinned();
        if names.contains(&name) {
            return Err(vm.error(Builtin::ArgumentError, format!("duplicate member: {name}")));
        }
        names.push(name);
    }
    Ok(names)
}

/// No member may be named as a setter is. `kind` is "struct" or "data".
fn refuse_setters(vm: &Vm, names: &[Symbol], kind: &str) -> Result<()> {
    let is_setter = |name: &&Symbol| match name.bytes() {
        [stem @ .., b'?' | b'!', b'='] | [stem @ .., b'='] => is_identifier(stem),
        _ => false,
    };
    let setter = names.iter().find(is_setter);
    setter.map_or(Ok(()), |setter| Err(vm.error(Builtin::ArgumentError, format!("invalid {kind} member: {setter}"))))
}

fn generate(vm: &Vm, parent: Class, names: &[Symbol], is_data: bool, keyword_init: Option<bool>) -> Result<Class> {
    let class = vm.new_class(Some(parent));
    equip(vm, class, names, is_data, keyword_init).map(|()| class)
}

/// Gives a subclass these members, their accessors, and the class methods that only such a class has.
pub fn equip(vm: &Vm, class: Class, names: &[Symbol], is_data: bool, keyword_init: Option<bool>) -> Result<()> {
    let singleton = vm.singleton_class(class.into())?;
    let define = |owner, name, body| vm.define_method(owner, name, body, Visibility::Public);
    define(singleton, sym!("new"), Body::Native(new_method()));
    define(singleton, sym!("[]"), Body::Native(new_method()));
    define(singleton, sym!("__instantiate"), Body::Native(new_method()));
    let templates = [("members", "__members"), ("inspect", "__inspect"), ("keyword_init?", "__keyword_init")];
    for (name, template) in templates {
        if let Some(method) = vm.find_method(class.into(), Symbol::core(template)).method {
            define(singleton, Symbol::new(name), method.body.clone());
        }
    }
    let members = vm.set_members(class, names, is_data, keyword_init);
    for (&name, &field) in names.iter().zip(members.fields) {
        define(class, name, Body::Reader(field));
        if !is_data {
            define(class, Symbol::from_bytes(&[name.bytes(), b"="].concat(), name.encoding()), Body::Writer(field));
        }
    }
    Ok(())
}

fn complete(vm: &mut Vm, parent: Class, class: Class, block: Block) -> Result<Class> {
    vm.send(parent.into(), sym!("inherited"), &[class.into()])?;
    if block.is_given() {
        vm.send_with(class.into(), sym!("class_eval"), Arguments::positional(&[]), block)?;
    }
    Ok(class)
}

#[method(Struct, "new", singleton)]
fn define_struct(
    vm: &mut Vm,
    parent: Class,
    arguments: Rest<'_>,
    keywords: Keywords<'_>,
    block: Block,
) -> Result<Class> {
    let [keyword_init] = keywords.take(vm, [sym!("keyword_init")])?;
    let constant = arguments.first().copied().filter(|first| !first.is_symbol());
    let names = member_names(vm, &arguments[usize::from(constant.is_some())..])?;
    refuse_setters(vm, &names, "struct")?;
    let class = generate(vm, parent, &names, false, keyword_init.and_then(Value::non_nil).map(Value::is_truthy))?;
    if let Some(constant) = constant.and_then(Value::non_nil) {
        let constant: boule_vm::Str = vm.convert(constant)?;
        vm.send(parent.into(), sym!("__name_struct"), &[constant.into(), class.into()])?;
    }
    complete(vm, parent, class, block)
}

#[method(Data, "define", singleton)]
fn define_data(vm: &mut Vm, parent: Class, arguments: Rest<'_>, block: Block) -> Result<Class> {
    let names = member_names(vm, &arguments)?;
    refuse_setters(vm, &names, "data")?;
    let class = generate(vm, parent, &names, true, None)?;
    vm.set_definition(vm.singleton_class(class.into())?, sym!("define"), Some(Definition::Undefined));
    complete(vm, parent, class, block)
}
