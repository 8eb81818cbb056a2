//! `parameters`, and the signature that `Method#inspect` shows.

use boule_vm::class::{Body, Method};
use boule_vm::code::Code;
use boule_vm::frame::ProcBody;
use boule_vm::{Gc, IntoValue, Proc, Symbol, Value, Vm};

#[derive(Clone, Copy)]
pub struct Parameter {
    kind: &'static str,
    name: Option<Symbol>,
}

impl IntoValue for Parameter {
    fn into_value(self, vm: &Vm) -> Value {
        vm.value([Symbol::new(self.kind)].into_iter().chain(self.name).collect::<Vec<_>>())
    }
}

impl std::fmt::Display for Parameter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = self.name.map(Symbol::text).filter(|name| !name.starts_with(['*', '&']));
        let (before, unnamed, after) = match self.kind {
            "req" => ("", "_", ""),
            "opt" => ("", "_", "=..."),
            "rest" => ("*", "", ""),
            "keyreq" => ("", "", ":"),
            "key" => ("", "", ": ..."),
            "keyrest" => ("**", "", ""),
            "nokey" => ("**", "nil", ""),
            _ => ("&", "", ""),
        };
        write!(f, "{before}{}{after}", name.as_deref().unwrap_or(unnamed))
    }
}

/// All that is told of a core method.
fn of_arity(arity: i64) -> Vec<Parameter> {
    let required = std::iter::repeat_n("req", if arity < 0 { -arity - 1 } else { arity } as usize);
    required.chain((arity < 0).then_some("rest")).map(|kind| Parameter { kind, name: None }).collect()
}

pub fn of_code(code: Gc<Code>, is_lambda: bool) -> Vec<Parameter> {
    let params = &code.unit.params;
    let mut names = code.unit.locals.iter().map(|&name| code.name(name)).map(|name| match name.bytes() {
        b"*" | b"**" | b"&" => Some(Symbol::new(&name.text())),
        _ => Some(name).filter(|name| !name.is_hidden()),
    });
    let mut take =
        |kind, count: u16| names.by_ref().take(count.into()).map(|name| Parameter { kind, name }).collect::<Vec<_>>();
    let required = if is_lambda { "req" } else { "opt" };
    let groups =
        [(required, params.required), ("opt", params.optional), ("rest", params.rest.into()), (required, params.post)];
    let mut list: Vec<Parameter> = groups.into_iter().flat_map(|(kind, count)| take(kind, count)).collect();
    let mut keywords: Vec<Parameter> =
        params.keywords.iter().flat_map(|keyword| take(if keyword.required { "keyreq" } else { "key" }, 1)).collect();
    keywords.sort_by_key(|keyword| keyword.kind == "key");
    list.extend(keywords);
    list.extend(take("keyrest", params.keyword_rest.into()));
    let implied = [
        (params.forwarding, "rest", Some("*")),
        (params.forwarding || code.ruby2_keywords.get(), "keyrest", Some("**")),
        (params.forwarding, "block", Some("&")),
        (params.refuses_keywords, "nokey", None),
    ];
    list.extend(
        implied
            .into_iter()
            .filter(|&(holds, ..)| holds)
            .map(|(_, kind, name)| Parameter { kind, name: name.map(Symbol::new) }),
    );
    list.extend(take("block", params.block.into()));
    list
}

pub fn of_proc(vm: &Vm, closure: Proc, is_lambda: bool) -> Vec<Parameter> {
    match closure.body() {
        ProcBody::Block { code, .. } if code.unit.is_core => of_arity(code.arity(is_lambda)),
        ProcBody::Block { code, .. } => of_code(code, is_lambda),
        ProcBody::Symbol(_) => of_arity(-2),
        ProcBody::Callable(target) => of_method(vm, super::method::entry_of(target).and_then(|entry| entry.method)),
    }
}

pub fn of_method(vm: &Vm, method: Option<Gc<Method>>) -> Vec<Parameter> {
    match method.map(|method| (method.body.clone(), method.code(vm))) {
        Some((Body::Proc(closure), _)) => of_proc(vm, closure, true),
        // Libraries look for a keyword to learn whether a core method takes it.
        Some((_, Some(code))) if !code.unit.is_core || !code.unit.params.keywords.is_empty() => of_code(code, true),
        // A Struct's setter.
        Some((Body::Writer(field), _)) if field.is_hidden() => {
            vec![Parameter { kind: "req", name: Some(Symbol::new("_")) }]
        }
        _ => of_arity(arity_of(vm, method)),
    }
}

pub fn arity_of(vm: &Vm, method: Option<Gc<Method>>) -> i64 {
    let Some(method) = method else { return -1 };
    match (&method.body, method.code(vm)) {
        (_, Some(code)) if code.unit.is_core => code.arity(true).max(-1),
        (_, Some(code)) => code.arity(true),
        (Body::Native(native), _) => native.arity.into(),
        (Body::Reader(_), _) => 0,
        (Body::Proc(closure), _) => match closure.body() {
            ProcBody::Callable(target) => arity_of(vm, super::method::entry_of(target).and_then(|entry| entry.method)),
            _ => -2,
        },
        _ => 1,
    }
}
