//! `Array#pack`.

use super::{Count, Directive, Kind, Layout, digit_place, parse};
use boule_text::printable;
use boule_vm::Builtin::{ArgumentError, RangeError, RuntimeError, TypeError};
use boule_vm::{Array, Encoding, Keywords, Nilable, Result, Str, Value, Vm, method, sym};
use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

struct Packer {
    items: Array,
    used: usize,
    output: Str,
}

impl Packer {
    fn next(&mut self, vm: &Vm) -> Result<Value> {
        self.used += 1;
        self.items.get(self.used - 1).ok_or_else(|| vm.error(ArgumentError, "too few arguments"))
    }

    fn next_string(&mut self, vm: &mut Vm) -> Result<Str> {
        let Nilable::<Str>(string) = self.next(vm).and_then(|item| vm.convert(item))?;
        // The output may be one of the items.
        Ok(string.map_or_else(
            || Str::new(vm, ""),
            |string| if string == self.output { string.duplicate(vm) } else { string },
        ))
    }

    /// Appends exactly `len` bytes: these, cut short or followed by `filler`.
    fn put_field(&self, vm: &Vm, bytes: &[u8], len: usize, filler: u8) -> Result<()> {
        let (start, kept) = (self.output.len(), bytes.len().min(len));
        self.output.resize(vm, start.saturating_add(len))?;
        let (front, back) = self.output.bytes_mut(vm)?[start..].split_at_mut(kept);
        front.copy_from_slice(&bytes[..kept]);
        back.fill(filler);
        Ok(())
    }

    fn number(&self, vm: &mut Vm, item: Value, layout: Layout) -> Result<()> {
        let bits = match (layout.kind, item.as_fixnum()) {
            (Kind::Float, _) if layout.size == 4 => (vm.convert::<f64>(item)? as f32).to_bits().into(),
            (Kind::Float, _) => vm.convert::<f64>(item)?.to_bits(),
            (_, Some(small)) => small as u64,
            (_, None) => vm.convert::<IBig>(item)? & u64::MAX,
        };
        if layout.is_big_endian {
            self.output.append(vm, &bits.to_be_bytes()[8 - layout.size..])
        } else {
            self.output.append(vm, &bits.to_le_bytes()[..layout.size])
        }
    }

    /// UTF-8's scheme, for any number of up to 31 bits.
    fn character(&self, vm: &mut Vm, item: Value) -> Result<()> {
        let code = vm.to_integer(item).and_then(|code| vm.convert::<i64>(code))?;
        let len = match code {
            0..0x80 => return self.output.append(vm, &[code as u8]),
            0x80..0x8000_0000 => code.ilog2().div_ceil(5),
            _ => return Err(vm.error(RangeError, "pack(U): value out of range")),
        };
        let byte = |place| {
            if place == len - 1 {
                !(0xff >> len) | (code >> (6 * place)) as u8
            } else {
                0x80 | (code >> (6 * place)) as u8 & 0x3f
            }
        };
        self.output.append(vm, &(0..len).rev().map(byte).collect::<Vec<_>>())
    }

    fn compressed(&self, vm: &mut Vm, item: Value) -> Result<()> {
        let number = UBig::try_from(vm.convert::<IBig>(item)?)
            .map_err(|_| vm.error(ArgumentError, "can't compress negative numbers"))?;
        let group = |place: usize| {
            (0..7).fold(if place == 0 { 0 } else { 0x80 }, |byte, bit| {
                byte | u8::from(number.bit(7 * place + bit)) << bit
            })
        };
        self.output.append(vm, &(0..number.bit_len().div_ceil(7).max(1)).rev().map(group).collect::<Vec<_>>())
    }

    fn pointer(&mut self, vm: &mut Vm, least: usize) -> Result<()> {
        let Nilable::<Str>(Some(string)) = self.next(vm).and_then(|item| vm.convert(item))? else {
            return self.output.append(vm, &0_usize.to_ne_bytes());
        };
        if string.len() < least {
            return Err(vm.error(ArgumentError, format!("too short buffer for P({} for {least})", string.len())));
        }
        let address = super::pointers::attach(vm, self.output, string)?;
        self.output.append(vm, &address.to_ne_bytes())
    }

    fn digits(&mut self, vm: &mut Vm, letter: u8, count: Count) -> Result<()> {
        let text = self.next_string(vm)?.bytes(vm);
        let (count, bits) = (count.or(1, text.len()), digit_place(letter, 0).0);
        let given = count.min(text.len());
        vm.check_native_room(given)?;
        let mut bytes = vec![0; (given * bits).div_ceil(8)];
        for (index, &digit) in text[..given].iter().enumerate() {
            let value = if bits == 4 && digit.is_ascii_alphabetic() { ((digit & 15) + 9) & 15 } else { digit };
            bytes[index * bits / 8] |= (value & ((1 << bits) - 1)) << digit_place(letter, index).1;
        }
        let len = if bits == 4 { count.div_ceil(2) } else { bytes.len() + (count - given).div_ceil(2) };
        self.put_field(vm, &bytes, len, 0)
    }

    fn run(&mut self, vm: &mut Vm, Directive { letter, count, number }: Directive) -> Result<()> {
        let len = self.output.len();
        match letter {
            b'a' | b'A' | b'Z' => {
                let bytes = self.next_string(vm)?.bytes(vm);
                let len = count.or(1, bytes.len() + usize::from(letter == b'Z'));
                self.put_field(vm, bytes, len, if letter == b'A' { b' ' } else { 0 })
            }
            b'b' | b'B' | b'h' | b'H' => self.digits(vm, letter, count),
            b'm' | b'u' => {
                let string: Str = self.next(vm).and_then(|item| vm.convert(item))?;
                vm.check_native_room(5 * string.len())?;
                let encode = if letter == b'm' { printable::to_base64 } else { printable::to_uuencoded };
                self.output.append(vm, &encode(string.bytes(vm), count.or(1, 1)))
            }
            b'M' => {
                let string = self.next(vm).and_then(|item| vm.to_s(item))?;
                vm.check_native_room(8 * string.len())?;
                self.output.append(vm, &printable::to_quoted(string.bytes(vm), count.or(1, 1)))
            }
            b'p' => (0..count.or(1, self.items.len().saturating_sub(self.used))).try_for_each(|_| self.pointer(vm, 0)),
            b'P' => self.pointer(vm, count.or(1, 0)),
            b'x' => self.put_field(vm, b"", count.or(1, 0), 0),
            b'X' => self.output.resize(
                vm,
                len.checked_sub(count.or(1, 0)).ok_or_else(|| vm.error(ArgumentError, "X outside of string"))?,
            ),
            b'@' => self.output.resize(vm, count.or(1, 0)),
            _ => (0..count.or(1, self.items.len().saturating_sub(self.used))).try_for_each(|_| {
                vm.poll_collector()?;
                let item = self.next(vm)?;
                match number {
                    Some(layout) => self.number(vm, item, layout),
                    None if letter == b'U' => self.character(vm, item),
                    None => self.compressed(vm, item),
                }
            }),
        }
    }
}

#[method(Array, "pack", borrows(strings))]
fn pack(vm: &mut Vm, items: Array, template: Str, keywords: Keywords<'_>) -> Result<Str> {
    let buffer = keywords.take(vm, [sym!("buffer")])?[0].and_then(Value::non_nil);
    let output = match buffer {
        Some(buffer) => buffer
            .as_string()
            .ok_or_else(|| vm.error(TypeError, format!("buffer must be String, not {}", vm.class_name_of(buffer))))?,
        None => Str::from_bytes(vm, b"", Encoding::BINARY),
    };
    vm.check_frozen(output.into())?;
    let (directives, mut packer) = (parse(vm, template, "pack")?, Packer { items, used: 0, output });
    let template_len = template.len();
    for &directive in &directives {
        if template.len() != template_len {
            return Err(vm.error(RuntimeError, "format string modified"));
        }
        packer.run(vm, directive)?;
    }
    match directives.iter().find(|directive| !b"mMu".contains(&directive.letter)) {
        Some(Directive { letter: b'U', .. }) => output.set_encoding(Encoding::UTF_8),
        None if buffer.is_none() => output.set_encoding(Encoding::US_ASCII),
        _ => {}
    }
    Ok(output)
}
