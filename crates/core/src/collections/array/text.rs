//! Arrays as text: `join` and `inspect`.

use crate::protocol::recursion::guard_inspection;
use crate::strings::string::{append_inspected, begin_inspection};
use boule_vm::{Array, Builtin, Encoding, NIL, Result, Str, Value, Vm, method, sym};

struct Joiner {
    output: Str,
    separator: Option<Str>,
    is_first: bool,
}

impl Joiner {
    #[inline(always)]
    fn add_string(&mut self, vm: &Vm, string: Str) -> Result<()> {
        if std::mem::take(&mut self.is_first) && self.output.is_empty() {
            self.output.set_encoding(string.encoding());
        }
        self.output.concat(vm, string)
    }

    #[inline(never)]
    fn add_element(&mut self, vm: &mut Vm, element: Value) -> Result<()> {
        if !element.is_fixnum() {
            if element.as_array().is_none()
                && let Some(string) = vm.try_to_string(element)?
            {
                return self.add_string(vm, string);
            }
            if let Some(inner) = vm.try_to_array(element)? {
                vm.check_machine_stack()?;
                let joined = vm.guard_recursion(sym!("join"), element, NIL, |vm| self.add_all(vm, inner))?;
                return joined.ok_or_else(|| vm.error(Builtin::ArgumentError, "recursive array join"));
            }
        }
        let string = vm.to_s(element)?;
        self.add_string(vm, string)
    }

    fn add_all(&mut self, vm: &mut Vm, array: Array) -> Result<()> {
        for (index, element) in array.iter().enumerate() {
            self.is_first &= index == 0;
            if let Some(separator) = self.separator.filter(|_| index > 0) {
                self.output.concat(vm, separator)?;
            }
            match element.as_string() {
                Some(string) => self.add_string(vm, string)?,
                None => self.add_element(vm, element)?,
            }
            vm.poll_collector()?;
        }
        Ok(())
    }
}

#[method(Array, "join", borrows(strings))]
pub(super) fn join(vm: &mut Vm, array: Array, separator: Option<Value>) -> Result<Str> {
    let given = separator.and_then(Value::non_nil);
    let separator = given.map_or_else(|| vm.global(sym!("$,")), Ok)?;
    if given.is_none() && !separator.is_nil() {
        vm.send(array.into(), sym!("__warn_of_default_separator"), &[])?;
    }
    if array.is_empty() {
        return Ok(Str::from_bytes(vm, b"", Encoding::US_ASCII));
    }
    let separator: Option<Str> = separator.non_nil().map(|separator| vm.convert(separator)).transpose()?;
    let gap = separator.map_or(0, Str::len);
    let expected =
        array.iter().map(|element| gap + element.as_string().map_or(4, Str::len)).fold(0, usize::saturating_add);
    let mut joiner =
        Joiner { output: Str::with_capacity(vm, expected, Encoding::US_ASCII)?, separator, is_first: true };
    joiner.add_all(vm, array)?;
    Ok(joiner.output)
}

#[method(Array, "inspect", "to_s")]
fn inspect(vm: &mut Vm, array: Array) -> Result<Str> {
    let output = begin_inspection(vm, b"[", array.len())?;
    let listed = guard_inspection(vm, array.into(), |vm| {
        array.iter().enumerate().try_for_each(|(index, element)| {
            output.append(vm, if index == 0 { b"" } else { b", " })?;
            append_inspected(vm, output, element, index == 0)
        })
    })?;
    output.append(vm, if listed.is_some() { b"]" } else { b"...]" })?;
    Ok(output)
}
