//! What a StringScanner tells of its last match.

use super::Scanner;
use boule_vm::{Array, Gc, Hash, NIL, Rest, Result, Str, Value, Vm, method};

#[method(StringScanner, "matched?")]
fn has_matched(vm: &Vm, scanner: Gc<Scanner>) -> Result<bool> {
    Ok(scanner.view(vm).last_match(vm)?.is_some())
}

#[method(StringScanner, "matched")]
fn matched(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Str>> {
    scanner.view(vm).string(vm).map(|_| scanner.view(vm).group(vm, 0))
}

#[method(StringScanner, "matched_size")]
fn matched_size(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<usize>> {
    Ok(scanner.view(vm).last_match(vm)?.map(|found| found.whole().len()))
}

#[method(StringScanner, "pre_match")]
fn pre_match(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Str>> {
    Ok(scanner.view(vm).last_match(vm)?.and_then(|found| scanner.view(vm).extract(vm, 0..found.whole().start)))
}

#[method(StringScanner, "post_match")]
fn post_match(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Str>> {
    Ok(scanner.view(vm).last_match(vm)?.and_then(|found| scanner.view(vm).extract(vm, found.whole().end..usize::MAX)))
}

#[method(StringScanner, "size")]
fn size(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<usize>> {
    Ok(scanner.view(vm).last_match(vm)?.map(|found| found.group_count()))
}

#[method(StringScanner, "[]", borrows(strings))]
fn at(vm: &mut Vm, scanner: Gc<Scanner>, group: Value) -> Result<Value> {
    match (scanner.view(vm).found.as_ref(), scanner.view(vm).string, group.as_fixnum()) {
        (Some(found), Some(string), Some(number @ 0..)) if vm.is_result_only_tested() => {
            Ok(found.range(number as usize).is_some_and(|range| range.start <= string.len()).into())
        }
        _ => capture(vm, scanner, group),
    }
}

fn capture(vm: &mut Vm, scanner: Gc<Scanner>, group: Value) -> Result<Value> {
    let Some(&found) = scanner.view(vm).last_match(vm)? else { return Ok(NIL) };
    let number = found.group_number(vm, group)?;
    let number = usize::try_from(if number < 0 { number + found.group_count() as i64 } else { number });
    Ok(vm.value(number.ok().and_then(|number| scanner.view(vm).group(vm, number))))
}

#[method(StringScanner, "captures")]
fn captures(vm: &Vm, scanner: Gc<Scanner>) -> Result<Option<Vec<Option<Str>>>> {
    Ok(size(vm, scanner)?.map(|count| (1..count).map(|group| scanner.view(vm).group(vm, group)).collect()))
}

#[method(StringScanner, "values_at")]
fn values_at(vm: &mut Vm, scanner: Gc<Scanner>, groups: Rest<'_>) -> Result<Option<Array>> {
    if !has_matched(vm, scanner)? {
        return Ok(None);
    }
    let values = Array::with_capacity(vm, groups.len())?;
    groups.iter().try_for_each(|&group| capture(vm, scanner, group).and_then(|value| values.push(vm, value)))?;
    Ok(Some(values))
}

#[method(StringScanner, "named_captures")]
fn named_captures(vm: &mut Vm, scanner: Gc<Scanner>) -> Result<Hash> {
    let names = scanner.view(vm).regexp.map(|regexp| regexp.view(vm).name_strings(vm)).unwrap_or_default();
    let (names, captures): (Array, _) = (vm.convert(vm.value(names))?, Hash::new(vm));
    names.iter().try_for_each(|name| capture(vm, scanner, name).and_then(|value| captures.insert(vm, name, value)))?;
    Ok(captures)
}
