//! The json library's generator: its entry points, and `to_json` for the core classes.

mod scalar;
mod state;
mod writer;

use boule_system::feature;
use boule_vm::{Class, Gc, Rest, Result, Value, Vm, known_class, method, module, setup, sym};
use state::State;
use writer::Writer;

library!("json/ext/generator.so", needs "json/common");
module!(JSON::Ext::Generator);
module!(JSON::Ext::Generator::GeneratorMethods);
module!(JSON::Ext::Generator::GeneratorMethods::Object);
setup!(|vm| feature::require(vm, "json/ext/generator/state").map(drop));

/// The text, or `io` once the text has been written to it.
fn generate_to(vm: &mut Vm, state: Gc<State>, object: Value, io: Value) -> Result<Value> {
    let io = io.is_truthy().then_some(io);
    let result = Writer::new(vm, state, io).finish(vm, |writer, vm| writer.value(vm, object))?;
    io.map_or(Ok(result), |io| vm.send(io, sym!("flush"), &[]).map(|_| io))
}

#[method(JSON::Ext::Generator::State, "generate")]
fn generate(vm: &mut Vm, state: Gc<State>, object: Value, io: Option<Value>) -> Result<Value> {
    let own =
        if state.value().is_frozen() { Gc::new(vm, vm.real_class_of(state.into()), *state.view(vm)) } else { state };
    generate_to(vm, own, object, io.unwrap_or_default())
}

#[method(JSON::Ext::Generator::State, "generate", singleton)]
fn generate_once(vm: &mut Vm, class: Class, object: Value, options: Value, io: Value) -> Result<Value> {
    let state = Gc::new(vm, class, State::DEFAULT);
    state::configure(vm, state, options)?;
    generate_to(vm, state, object, io)
}

#[method(JSON::Ext::Generator::State, "from_state", singleton)]
fn from_state(vm: &mut Vm, class: Class, options: Value) -> Result<Gc<State>> {
    if let Some(state) = options.as_record().filter(|_| vm.is_a(options, class)) {
        return Ok(state);
    }
    let made = vm.send(class.into(), sym!("new"), options.as_hash().map(Value::from).as_slice())?;
    vm.convert(made)
}

fn state_from(vm: &mut Vm, arguments: &[Value]) -> Result<Gc<State>> {
    vm.check_arity(arguments.len(), 0, 1)?;
    from_state(vm, vm.class(known_class!(JSON::Ext::Generator::State)), arguments.first().copied().unwrap_or_default())
}

macro_rules! generator_methods {
    ($($name:ident)*) => {
        $(module!(JSON::Ext::Generator::GeneratorMethods::$name);)*

        $(#[method(JSON::Ext::Generator::GeneratorMethods::$name, "to_json")])*
        fn to_json(vm: &mut Vm, object: Value, arguments: Rest<'_>) -> Result<Value> {
            let state = state_from(vm, &arguments)?;
            Writer::new(vm, state, None).finish(vm, |writer, vm| writer.built_in(vm, object))
        }
    };
}
generator_methods!(Hash Array String Integer Float TrueClass FalseClass NilClass);

#[method(JSON::Ext::Generator::GeneratorMethods::Object, "to_json")]
fn object_to_json(vm: &mut Vm, object: Value, arguments: Rest<'_>) -> Result<Value> {
    let state = state_from(vm, &arguments)?;
    let text = vm.send(object, sym!("to_s"), &[])?;
    text.as_string().ok_or_else(|| vm.wrong_type(text, "String"))?;
    vm.send(text, sym!("to_json"), &[state.into()])
}
