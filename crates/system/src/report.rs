//! The text that describes an exception: `detailed_message`, `full_message`, and the report of an uncaught one.

use crate::feature::advice;
use boule_core::objects::exception::{asked_backtrace, causes};
use boule_core::protocol::names::readable_text;
use boule_vm::{
    Arguments, Block, Builtin, Class, FALSE, Hash, Keywords, NIL, Result, Rooted, TRUE, Trace, Value, Vm, method,
    state, sym,
};
use std::io::{IsTerminal, Write};

const BOLD: &str = "\x1b[1m";
const UNDERLINED: &str = "\x1b[1;4m";
const PLAIN: &str = "\x1b[m";
/// How much of a stack overflow's backtrace is shown, from its top and its bottom.
const OVERFLOW_LINES: (usize, usize) = (8, 4);

/// `--backtrace-limit`
#[derive(Default, Trace)]
pub struct BacktraceLimit(pub Option<usize>);
boule_vm::record!(mut BacktraceLimit as "backtrace limit");
state!(BacktraceLimit, Process);

#[method(Thread::Backtrace, "limit", singleton)]
fn backtrace_limit(vm: &Vm, _: Value) -> i64 {
    vm.state::<BacktraceLimit>().view(vm).0.map_or(-1, |limit| limit as i64)
}

pub fn write_error(vm: &mut Vm, text: &str) -> Result<()> {
    let stream = vm.global(sym!("$stderr"))?;
    vm.send(stream, sym!("write"), &[vm.value(text)]).map(drop)
}

/// Prints an exception that nothing rescued, whatever state its methods and `$stderr` are in.
pub fn report(vm: &mut Vm, exception: Value) {
    let style = Style { highlight: is_terminal(vm), bottom_first: false, options: Hash::new(vm) };
    let text = describe(vm, exception, &style).unwrap_or_else(|_| vm.class_name_of(exception) + "\n");
    if write_error(vm, &text).is_err() {
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
}

#[method(Exception, "to_tty?", singleton)]
fn to_tty(vm: &mut Vm, _: Value) -> bool {
    is_terminal(vm)
}

fn is_terminal(vm: &Vm) -> bool {
    let original = vm.class(Builtin::Object).own_constant(sym!("STDERR")).and_then(|constant| constant.value);
    let stream = vm.global_variable(sym!("$stderr")).view(vm).value;
    (original == Some(stream) || vm.is_confined() && vm.real_class_of(stream) == vm.class(boule_vm::known_class!(IO)))
        && std::io::stderr().is_terminal()
}

fn highlight_option(vm: &mut Vm, keywords: Keywords<'_>) -> Result<Option<bool>> {
    match keywords.get(vm, sym!("highlight")) {
        None | Some(NIL) => Ok(None),
        Some(highlight @ (TRUE | FALSE)) => Ok(Some(highlight.is_truthy())),
        Some(other) => {
            let shown = vm.inspect_text(other)?;
            Err(vm.error(Builtin::ArgumentError, format!("expected true or false as highlight: {shown}")))
        }
    }
}

#[method(Exception, "detailed_message")]
fn detailed_message(vm: &mut Vm, exception: Value, keywords: Keywords<'_>) -> Result<Value> {
    let ancestors = vm.class_of(exception).ancestors().collect::<Vec<_>>();
    advice::load_for(vm, exception)?;
    if let Some(adviser) = vm.class_of(exception).ancestors().find(|module| !ancestors.contains(module)) {
        return with_advice(vm, adviser, exception, keywords);
    }
    let highlight = highlight_option(vm, keywords)?.unwrap_or(false);
    let message = vm.send(exception, sym!("message"), &[])?;
    let message =
        vm.try_to_string(message)?.map(|message| readable_text(message.bytes(vm), message.encoding()).into_owned());
    Ok(vm.value(decorate(vm, exception, &message.unwrap_or_default(), highlight)))
}

/// Calls the `detailed_message` that the call in progress would have passed through, had it been loaded in time.
fn with_advice(vm: &mut Vm, adviser: Class, exception: Value, keywords: Keywords<'_>) -> Result<Value> {
    let name = sym!("detailed_message").into();
    let method = vm.send(adviser.into(), sym!("instance_method"), &[name])?;
    let options = keywords.to_hash(vm)?.unwrap_or_else(|| Hash::new(vm));
    vm.send_with(method, sym!("bind_call"), Arguments::with_keyword_hash(&[exception, options.into()]), Block::NONE)
}

/// Puts the class after the first line of the message.
fn decorate(vm: &Vm, exception: Value, message: &str, highlight: bool) -> String {
    let (bold, underlined, plain) = if highlight { (BOLD, UNDERLINED, PLAIN) } else { ("", "", "") };
    let class = vm.real_class_of(exception);
    if message.is_empty() {
        let name = if class == vm.class(Builtin::RuntimeError) {
            "unhandled exception".into()
        } else {
            class.display_name(vm)
        };
        return format!("{underlined}{name}{plain}");
    }
    let name = class.permanent_name().map(|name| format!(" ({underlined}{name}{plain}{bold})"));
    let mut lines = message.strip_suffix('\n').filter(|line| !line.contains('\n')).unwrap_or(message).split('\n');
    let first = format!("{bold}{}{}{plain}", lines.next().unwrap_or_default(), name.unwrap_or_default());
    lines.fold(first, |text, line| if line.is_empty() { text + "\n" } else { format!("{text}\n{bold}{line}{plain}") })
}

struct Style {
    highlight: bool,
    bottom_first: bool,
    /// For `detailed_message`.
    options: Hash,
}

#[method(Exception, "full_message")]
fn full_message(vm: &mut Vm, exception: Value, keywords: Keywords<'_>) -> Result<String> {
    let highlight = highlight_option(vm, keywords)?.unwrap_or_else(|| is_terminal(vm));
    let bottom_first = match keywords.get(vm, sym!("order")).and_then(Value::non_nil) {
        Some(order) if order == sym!("bottom").into() => true,
        Some(order) if order != sym!("top").into() => {
            let shown = vm.inspect_text(order)?;
            return Err(vm.error(Builtin::ArgumentError, format!("expected :top or :bottom as order: {shown}")));
        }
        _ => false,
    };
    let options = keywords.to_hash(vm)?.unwrap_or_else(|| Hash::new(vm));
    describe(vm, exception, &Style { highlight, bottom_first, options })
}

fn describe(vm: &mut Vm, exception: Value, style: &Style) -> Result<String> {
    style.options.insert(vm, sym!("highlight").into(), style.highlight.into())?;
    let causes = causes(vm, exception).into_iter().take_while(|&cause| cause != exception);
    let chain = Rooted::new(vm, [exception].into_iter().chain(causes));
    let mut lines = Vec::new();
    for exception in chain.iter() {
        lines.extend(describe_one(vm, exception, style)?);
    }
    if style.bottom_first {
        lines.push(if style.highlight {
            format!("{BOLD}Traceback{PLAIN} (most recent call last):")
        } else {
            "Traceback (most recent call last):".into()
        });
        lines.reverse();
    }

    Ok(lines.iter().map(|line| format!("{line}\n")).collect())
}

/// The message, then a line for each caller.
fn describe_one(vm: &mut Vm, exception: Value, style: &Style) -> Result<Vec<String>> {
    let backtrace = asked_backtrace(vm, exception)?.as_array();
    let trace: Vec<String> = backtrace
        .iter()
        .flat_map(|lines| lines.iter())
        .filter_map(|line| Some(line.as_string()?.text(vm).into_owned()))
        .collect();
    let place = match trace.first() {
        Some(first) => first.clone(),
        None if let Some(here) = vm.backtrace().0.first() => {
            format!("{}:{}:in '{}'", here.file(), here.line(), here.base_label())
        }
        None => vm.global(sym!("$0"))?.as_string().map_or("boule".into(), |name| name.text(vm).into_owned()),
    };
    advice::load_for(vm, exception)?;
    let detailed = vm.send_with(
        exception,
        sym!("detailed_message"),
        Arguments::with_keyword_hash(&[style.options.into()]),
        Block::NONE,
    );
    let message = detailed.and_then(|message| vm.try_to_string(message)).ok().flatten();
    let message = message.map(|message| message.text(vm).into_owned()).unwrap_or_else(|| {
        let name = vm.class_name_of(exception);
        if style.highlight { format!("{UNDERLINED}{name}{PLAIN}") } else { name }
    });
    let mut lines = vec![format!("{place}: {message}")];

    let width = trace.len().to_string().len();
    lines.extend(trace.iter().enumerate().skip(1).map(|(depth, line)| {
        if style.bottom_first { format!("\t{depth:width$}: from {line}") } else { format!("\tfrom {line}") }
    }));
    let (top, bottom) = OVERFLOW_LINES;
    let skipped = match vm.state::<BacktraceLimit>().view(vm).0 {
        Some(limit) if lines.len() > limit.saturating_add(2) => limit + 1..lines.len(),
        _ if vm.is_a(exception, vm.class(Builtin::SystemStackError)) && lines.len() > 2 * (top + 1) => {
            top + 1..lines.len() - bottom
        }
        _ => 0..0,
    };
    if !skipped.is_empty() {
        lines.splice(skipped.clone(), [format!("\t ... {} levels...", skipped.len())]);
    }
    Ok(lines)
}
