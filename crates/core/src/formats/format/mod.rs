//! `format`, `sprintf` and `String#%`.

mod float;
mod integer;

use crate::protocol::arguments::to_int;
use crate::strings::encoding;
use crate::strings::string::{self, TextOfString, exception_in};
use boule_text::characters::{Text, encode_char};
use boule_vm::Builtin::{ArgumentError, KeyError, RangeError};
use boule_vm::object::decimal;
use boule_vm::{Array, Encoding, Hash, Rest, Result, Str, Unwind, Value, Vm, method, sym};
use std::ops::Range;

/// The flags, width and precision of one directive.
#[derive(Default)]
struct Field {
    left: bool,
    zeros: bool,
    alternate: bool,
    plus: bool,
    space: bool,
    width: Option<usize>,
    precision: Option<usize>,
}

/// A formatted number. Zeros go between the prefix and the digits.
struct Number {
    prefix: String,
    digits: String,
    takes_zeros: bool,
    least_digits: usize,
}

impl Field {
    /// Whether it asks for no more than a width, and what to fill that with.
    fn is_plain(&self) -> bool {
        !(self.left || self.plus || self.space) && self.precision.is_none()
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        [(is_negative, "-"), (self.plus, "+"), (self.space, " ")].iter().find(|sign| sign.0).map_or("", |sign| sign.1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Addressing {
    Unknown,
    Sequential(usize),
    Numbered,
    Named,
}

struct Formatter {
    template: Str,
    position: usize,
    arguments: Array,
    addressing: Addressing,
    output: Str,
}

fn fail(vm: &Vm, message: impl AsRef<str>) -> Unwind {
    vm.error(ArgumentError, message)
}

impl Formatter {
    fn peek(&self, vm: &Vm) -> Option<u8> {
        self.template.bytes(vm).get(self.position).copied()
    }

    fn skip(&mut self, vm: &Vm, byte: u8) -> bool {
        let is_there = self.peek(vm) == Some(byte);
        self.position += usize::from(is_there);
        is_there
    }

    fn digits(&mut self, vm: &Vm, what: &str) -> Result<usize> {
        let mut number = 0;
        while let Some(digit @ b'0'..=b'9') = self.peek(vm) {
            number = number * 10 + usize::from(digit - b'0');
            self.position += 1;
            if number > i32::MAX as usize {
                return Err(fail(vm, format!("{what} too big")));
            }
        }
        self.peek(vm).map(|_| number).ok_or_else(|| fail(vm, "malformed format string - %*[0-9]"))
    }

    fn argument_at(&self, vm: &Vm, index: usize) -> Result<Value> {
        self.arguments.get(index).ok_or_else(|| fail(vm, "too few arguments"))
    }

    fn next_argument(&mut self, vm: &Vm) -> Result<Value> {
        let used = match self.addressing {
            Addressing::Unknown => 0,
            Addressing::Sequential(used) => used,
            Addressing::Numbered => return Err(fail(vm, "unnumbered(1) mixed with numbered")),
            Addressing::Named => return Err(fail(vm, "unnumbered(1) mixed with named")),
        };
        self.addressing = Addressing::Sequential(used + 1);
        self.argument_at(vm, used)
    }

    fn numbered_argument(&mut self, vm: &Vm, number: usize) -> Result<Value> {
        match std::mem::replace(&mut self.addressing, Addressing::Numbered) {
            Addressing::Sequential(used) => Err(fail(vm, format!("numbered({number}) after unnumbered({used})"))),
            Addressing::Named => Err(fail(vm, format!("numbered({number}) after named"))),
            _ if number == 0 => Err(fail(vm, "invalid index - 0$")),
            _ => self.argument_at(vm, number - 1),
        }
    }

    fn check_all_used(&self, vm: &mut Vm) -> Result<()> {
        const MESSAGE: &str = "too many arguments for format string";
        let used = match self.addressing {
            Addressing::Unknown => 0,
            Addressing::Sequential(used) => used,
            Addressing::Numbered | Addressing::Named => return Ok(()),
        };
        match self.arguments.len() {
            given if used >= given => Ok(()),
            1 if self.arguments.at(0).as_hash().is_some() => Ok(()),
            _ if vm.global(sym!("$DEBUG"))?.is_truthy() => Err(fail(vm, MESSAGE)),
            _ if vm.is_verbose() => vm.warn(MESSAGE),
            _ => Ok(()),
        }
    }

    /// Reads `<name>` or `{name}`. `earlier` is where the directive's previous name stands.
    fn named_argument(&mut self, vm: &mut Vm, closer: u8, earlier: Option<Range<usize>>) -> Result<Value> {
        let (template, encoding, start) = (self.template, self.template.encoding(), self.position);
        let rest = &template.bytes(vm)[start..];
        let end = memchr::memchr(closer, rest).ok_or_else(|| fail(vm, "malformed name - unmatched parenthesis"))?;
        let key = Value::from(vm.passing_symbol(&rest[1..end], encoding)?);
        self.position += end + 1;
        let misplaced = |after: &[u8]| {
            vm.raise(exception_in(vm, ArgumentError, &[b"named", &rest[..=end], b" after ", after], encoding))
        };
        match (std::mem::replace(&mut self.addressing, Addressing::Named), earlier) {
            (_, Some(earlier)) => return Err(misplaced(&template.bytes(vm)[earlier])),
            (Addressing::Sequential(used), _) => return Err(misplaced(format!("unnumbered({used})").as_bytes())),
            (Addressing::Numbered, _) => return Err(misplaced(b"numbered")),
            _ => {}
        }
        let hash = if self.arguments.len() == 1 { vm.try_to_hash(self.arguments.at(0))? } else { None };
        let hash: Hash = hash.ok_or_else(|| fail(vm, "one hash required"))?;
        if let Some(value) = hash.get(vm, key)? {
            return Ok(value);
        }
        vm.send(hash.into(), sym!("default"), &[key])?.non_nil().ok_or_else(|| {
            let name = &template.bytes(vm)[start..self.position];
            let error = exception_in(vm, KeyError, &[b"key", name, b" not found"], encoding);
            vm.force_field(error, sym!("@__receiver"), hash.into());
            vm.force_field(error, sym!("@__key"), key);
            vm.raise(error)
        })
    }

    /// The number that `*` or `*1$` stands for.
    fn star(&mut self, vm: &mut Vm, what: &str) -> Result<i32> {
        let start = self.position;
        let number = self.digits(vm, what)?;
        let value = if self.skip(vm, b'$') {
            self.numbered_argument(vm, number)?
        } else {
            self.position = start;
            self.next_argument(vm)?
        };
        to_int(vm, value)
    }

    fn flag(&mut self, vm: &Vm, field: &mut Field, flag: u8) -> Result<()> {
        match (field.width, field.precision) {
            (_, Some(_)) => return Err(fail(vm, "flag after precision")),
            (Some(_), _) => return Err(fail(vm, "flag after width")),
            _ => self.position += 1,
        }
        *match flag {
            b'-' => &mut field.left,
            b'0' => &mut field.zeros,
            b'#' => &mut field.alternate,
            b'+' => &mut field.plus,
            _ => &mut field.space,
        } = true;
        Ok(())
    }

    /// Reads and carries out what follows a `%`.
    fn directive(&mut self, vm: &mut Vm) -> Result<()> {
        let (mut field, mut value, start) = (Field::default(), None, self.position);
        // A negative precision counts as given, but sets none.
        let (mut name, mut has_precision) = (None, false);
        let set_width = |vm: &Vm, field: &mut Field, width| match (field.width.replace(width), field.precision) {
            (Some(_), _) => Err(fail(vm, "width given twice")),
            (_, Some(_)) => Err(fail(vm, "width after precision")),
            _ => Ok(()),
        };
        loop {
            let unfinished = if self.position == start {
                "incomplete format specifier; use %% (double %) instead"
            } else {
                "malformed format string"
            };
            match self.peek(vm).ok_or_else(|| fail(vm, unfinished))? {
                flag @ (b'-' | b'0' | b'#' | b'+' | b' ') => self.flag(vm, &mut field, flag)?,
                b'1'..=b'9' => match (self.digits(vm, "width")?, self.skip(vm, b'$')) {
                    (number, true) if value.is_some() => {
                        return Err(fail(vm, format!("value given twice - {number}$")));
                    }
                    (number, true) => value = Some(self.numbered_argument(vm, number)?),
                    (width, false) => set_width(vm, &mut field, width)?,
                },
                b'*' => {
                    self.position += 1;
                    let width = self.star(vm, "width")?;
                    if width == i32::MIN {
                        return Err(fail(vm, "width too big"));
                    }
                    field.left |= width < 0;
                    set_width(vm, &mut field, width.unsigned_abs() as usize)?;
                }
                b'.' if has_precision => return Err(fail(vm, "precision given twice")),
                b'.' => {
                    (self.position, has_precision) = (self.position + 1, true);
                    field.precision = if self.skip(vm, b'*') {
                        self.star(vm, "prec")?.try_into().ok()
                    } else {
                        Some(self.digits(vm, "precision")?)
                    };
                }
                b'<' => {
                    let opening = self.position;
                    value = Some(self.named_argument(vm, b'>', name)?);
                    name = Some(opening..self.position);
                }
                b'{' => {
                    return self.named_argument(vm, b'}', name).and_then(|value| self.convert(vm, b's', &field, value));
                }
                b'%' if self.position > start && value.is_none() => {
                    return Err(fail(vm, "invalid format character - %"));
                }
                b'%' => {
                    self.position += 1;
                    return self.output.append(vm, b"%");
                }
                kind @ (b'a'..=b'g' | b'i' | b'o' | b'p' | b's' | b'u' | b'x' | b'A' | b'B' | b'E' | b'G' | b'X') => {
                    self.position += 1;
                    let value = value.map_or_else(|| self.next_argument(vm), Ok)?;
                    return self.convert(vm, kind, &field, value);
                }
                kind @ b' '..=b'~' => return Err(fail(vm, format!("malformed format string - %{}", kind as char))),
                _ => return Err(fail(vm, "malformed format string")),
            }
        }
    }

    fn convert(&self, vm: &mut Vm, kind: u8, field: &Field, value: Value) -> Result<()> {
        let number = match kind {
            b'c' => return self.character(vm, value).and_then(|string| self.put_text(vm, field, string, Some(1))),
            b's' => return vm.to_s(value).and_then(|string| self.put_text(vm, field, string, field.precision)),
            b'p' => {
                return string::inspect_value(vm, value)
                    .and_then(|string| self.put_text(vm, field, string, field.precision));
            }
            b'd' | b'i' | b'u'
                if let Some(small) = value.as_fixnum()
                    && field.is_plain() =>
            {
                return self.put_decimal(vm, field, small);
            }
            b'd' | b'i' | b'u' | b'x' | b'X' | b'o' | b'b' | b'B' => integer::format(vm, kind, field, value)?,
            _ => float::format(vm, kind, field, value)?,
        };
        let room = field.width.unwrap_or(0).saturating_sub(number.prefix.len());
        let least = number.least_digits.max(if number.takes_zeros && field.zeros && !field.left { room } else { 0 });
        let spaces = room.saturating_sub(least.max(number.digits.len()));
        self.fill(vm, b' ', if field.left { 0 } else { spaces })?;
        self.output.append(vm, number.prefix.as_bytes())?;
        let leading = number.digits.bytes().next().filter(|_| number.prefix.ends_with(".."));
        self.fill(vm, leading.unwrap_or(b'0'), least.saturating_sub(number.digits.len()))?;
        self.output.append(vm, number.digits.as_bytes())?;
        self.fill(vm, b' ', if field.left { spaces } else { 0 })
    }

    fn put_decimal(&self, vm: &Vm, field: &Field, number: i64) -> Result<()> {
        let buffer = &mut Default::default();
        let text = decimal(number, buffer);
        let (sign, digits) = text.split_at(usize::from(number < 0 && field.zeros));
        self.output.append(vm, sign)?;
        self.fill(vm, if field.zeros { b'0' } else { b' ' }, field.width.unwrap_or(0).saturating_sub(text.len()))?;
        self.output.append(vm, digits)
    }

    fn character(&self, vm: &mut Vm, value: Value) -> Result<Str> {
        if let Some(string) = vm.try_to_string(value)? {
            return Ok(string);
        }
        let code = u32::try_from(to_int(vm, value)?).map_err(|_| fail(vm, "invalid character"))?;
        let encoding = match (self.output.encoding(), code) {
            (Encoding::US_ASCII, 0x80..) => Encoding::BINARY,
            (encoding, _) => encoding,
        };
        encode_char(code, encoding, &mut [0; 4]).map(|bytes| Str::from_bytes(vm, bytes, encoding)).ok_or_else(|| {
            if encoding.is_single_byte() {
                vm.error(RangeError, format!("{code} out of char range"))
            } else {
                fail(vm, "invalid character")
            }
        })
    }

    fn fill(&self, vm: &Vm, byte: u8, count: usize) -> Result<()> {
        if count > 0 {
            let start = self.output.len();
            self.output.resize(vm, start + count)?;
            self.output.bytes_mut(vm)?[start..].fill(byte);
        }
        Ok(())
    }

    fn put_text(&self, vm: &Vm, field: &Field, string: Str, most: Option<usize>) -> Result<()> {
        let end = most.and_then(|most| Text::of(vm, string).advance(0, most));
        let string = end.map_or(string, |end| string.substring(vm, 0..end));
        let spaces = field.width.map_or(0, |width| width.saturating_sub(Text::of(vm, string).len()));
        self.fill(vm, b' ', if field.left { 0 } else { spaces })?;
        self.output.concat(vm, string)?;
        self.fill(vm, b' ', if field.left { spaces } else { 0 })
    }
}

fn format_with(vm: &mut Vm, template: Str, arguments: Array) -> Result<Str> {
    encoding::require_ascii_compatible(vm, template)?;
    let template = string::snapshot(vm, template);
    let output = Str::with_capacity(vm, template.len() + 16 * arguments.len().clamp(1, 8), template.encoding())?;
    let mut formatter = Formatter { template, position: 0, arguments, addressing: Addressing::Unknown, output };
    loop {
        let rest = &template.bytes(vm)[formatter.position..];
        let Some(len) = rest.iter().position(|&byte| byte == b'%') else {
            output.append(vm, rest)?;
            return formatter.check_all_used(vm).map(|()| output);
        };
        output.append(vm, &rest[..len])?;
        formatter.position += len + 1;
        formatter.directive(vm)?;
    }
}

#[method(Kernel, "format", "sprintf", module_function, borrows(strings))]
pub fn format(vm: &mut Vm, _: Value, arguments: Rest<'_>) -> Result<Str> {
    let (&template, arguments) = arguments.split_first().ok_or_else(|| fail(vm, "too few arguments"))?;
    let template = vm.convert(template)?;
    format_with(vm, template, Array::from_slice(vm, arguments))
}

#[method(String, "%", borrows(receiver))]
fn percent(vm: &mut Vm, template: Str, argument: Value) -> Result<Str> {
    let arguments = vm.try_to_array(argument)?.unwrap_or_else(|| Array::from_slice(vm, &[argument]));
    format_with(vm, template, arguments)
}
