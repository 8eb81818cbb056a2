//! `Warning` and `Kernel#warn`.

use boule_vm::warning::Category;
use boule_vm::{
    Array, Builtin, Keywords, NIL, Result, Str, Symbol, Value, Vm, known_class, method, module, setup, sym,
};

module!(Warning);
setup!(|vm| {
    let warning = vm.class(known_class!(Warning));
    vm.singleton_class(warning.into()).map(|singleton| vm.include_module(singleton, warning))
});

fn category_named(vm: &Vm, category: Value) -> Result<Category> {
    let name = category.as_symbol().ok_or_else(|| vm.wrong_type(category, "Symbol"))?;
    Category::find(name.bytes()).ok_or_else(|| vm.error(Builtin::ArgumentError, format!("unknown category: {name}")))
}

#[method(Warning, "[]", singleton)]
fn is_enabled(vm: &Vm, _: Value, category: Value) -> Result<bool> {
    Ok(vm.shows(category_named(vm, category)?))
}

#[method(Warning, "[]=", singleton)]
fn set_enabled(vm: &Vm, _: Value, category: Value, enabled: Value) -> Result<Value> {
    vm.set_shown(category_named(vm, category)?, enabled.is_truthy());
    Ok(enabled)
}

#[method(Warning, "categories", singleton)]
fn categories(_: &Vm, _: Value) -> [Symbol; 4] {
    Category::ALL.map(|category| Symbol::new(category.name()))
}

#[method(Warning, "warn")]
fn write_warning(vm: &mut Vm, _: Value, message: Value, keywords: Keywords<'_>) -> Result<()> {
    let [category] = keywords.take(vm, [sym!("category")])?;
    let encoding = message.as_string().ok_or_else(|| vm.wrong_type(message, "String"))?.encoding();
    if !encoding.is_ascii_compatible() {
        return Err(
            vm.error(Builtin::EncodingCompatibilityError, format!("ASCII incompatible encoding: {}", encoding.name()))
        );
    }
    if category.and_then(Value::non_nil).map_or(Ok(true), |category| is_enabled(vm, NIL, category))? {
        let stream = vm.global(sym!("$stderr"))?;
        vm.send(stream, sym!("write"), &[message])?;
    }
    Ok(())
}

#[method(Kernel, "__warn", singleton)]
fn warn(vm: &mut Vm, _: Value, receiver: Value, messages: Value, uplevel: Value, category: Value) -> Result<()> {
    let [uplevel, category] = [uplevel, category].map(Value::non_nil);
    let messages = vm.send(messages, sym!("flatten"), &[])?;
    let messages: Array = vm.convert(messages)?;
    if messages.is_empty() || vm.global(sym!("$VERBOSE"))?.is_nil() {
        return Ok(());
    }
    let prefix = uplevel.map(|level| place_prefix(vm, level)).transpose()?;
    let text = Str::new(vm, &prefix.unwrap_or_default());
    for message in messages.iter() {
        let line = vm.to_s(message)?;
        text.concat(vm, line)?;
        if !line.bytes(vm).ends_with(b"\n") {
            text.append(vm, b"\n")?;
        }
    }
    let category =
        category.map(|category| vm.convert_by(category, "Symbol", sym!("to_sym"), Value::as_symbol)).transpose()?;
    let category = category.map(|category| category_named(vm, category.into())).transpose()?;
    if category.is_some_and(|category| !vm.shows(category)) {
        return Ok(());
    }

    let warning = vm.class(known_class!(Warning)).value();
    // An overriding `Warning.warn` may call this method, and must not be called back.
    if receiver == warning {
        let stream = vm.global(sym!("$stderr"))?;
        return vm.send(stream, sym!("write"), &[text.into()]).map(drop);
    }
    vm.emit_warning(text, category)
}

fn place_prefix(vm: &mut Vm, level: Value) -> Result<String> {
    let level = usize::try_from(vm.convert::<i64>(level)?)
        .map_err(|_| vm.error(Builtin::ArgumentError, "negative level for uplevel option"))?;
    // The first is `warn` itself.
    let callers = super::backtrace::of_caller(vm, usize::MAX);
    Ok(callers
        .iter()
        .skip(1)
        .filter(|location| !location.file().starts_with("<internal:"))
        .nth(level)
        .map_or("warning: ".into(), |location| format!("{}:{}: warning: ", location.file(), location.line())))
}
