//! `String#unpack`.

use super::{Count, Directive, Kind, Layout, digit_place, parse};
use boule_text::printable;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Array, Block, Encoding, Keywords, NIL, Result, Str, Value, Vm, method, sym};
use dashu_int::UBig;

struct Unpacker<'a> {
    vm: &'a Vm,
    packed: Str,
    bytes: &'a [u8],
    position: usize,
    values: Array,
    /// How many values are wanted.
    most: usize,
    /// Numbers that the String is too short for become nils.
    pads: bool,
}

fn number(vm: &Vm, bytes: &[u8], layout: Layout) -> Value {
    let add = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    let bits = if layout.is_big_endian { bytes.iter().fold(0, add) } else { bytes.iter().rev().fold(0, add) };
    let unused = 64 - 8 * layout.size;
    match layout.kind {
        Kind::Unsigned => vm.integer(bits),
        Kind::Signed => vm.integer((bits << unused) as i64 >> unused),
        Kind::Float if layout.size == 4 => vm.float(f32::from_bits(bits as u32).into()),
        Kind::Float => vm.float(f64::from_bits(bits)),
    }
}

impl<'a> Unpacker<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken = &self.rest()[..count.min(self.rest().len())];
        self.position += taken.len();
        taken
    }

    fn give(&self, bytes: &[u8], encoding: Encoding) -> Result<()> {
        self.values.push(self.vm, Str::try_from_bytes(self.vm, bytes, encoding)?.into())
    }

    fn fail<T>(&self, message: impl AsRef<str>) -> Result<T> {
        Err(self.vm.error(ArgumentError, message))
    }

    fn character(&mut self) -> Result<Value> {
        let lead = self.rest()[0];
        let bytes = match lead.leading_ones() as usize {
            0 => return Ok(Value::small(self.take(1)[0].into())),
            len @ 2..=6 if len > self.rest().len() => {
                return self.fail(format!(
                    "malformed UTF-8 character (expected {len} bytes, given {} bytes)",
                    self.rest().len()
                ));
            }
            len @ 2..=6 if self.rest()[1..len].iter().all(|byte| byte & 0xc0 == 0x80) => self.take(len),
            _ => return self.fail("malformed UTF-8 character"),
        };
        let code = bytes[1..]
            .iter()
            .fold(i64::from(lead & 0x7f >> bytes.len()), |code, byte| code << 6 | i64::from(byte & 0x3f));
        if code < 0x80 || (code.ilog2() as usize).div_ceil(5) < bytes.len() {
            self.fail("redundant UTF-8 sequence")
        } else {
            Ok(Value::small(code))
        }
    }

    fn compressed(&mut self) -> Result<Option<Value>> {
        let len = self.rest().iter().position(u8::is_ascii).map(|last| last + 1);
        let groups = self.take(len.unwrap_or(usize::MAX));
        self.vm.check_native_room(4 * groups.len())?;
        // Eight groups of seven bits make seven bytes.
        let seven_bytes = |eight: &[u8]| {
            let bits = eight.iter().fold(0, |bits: u64, group| bits << 7 | u64::from(group & 0x7f));
            bits.to_le_bytes().into_iter().take(7)
        };
        let number = || UBig::from_le_bytes(&groups.rchunks(8).flat_map(seven_bytes).collect::<Vec<_>>());
        len.map(|_| self.vm.try_big_integer(&number().into())).transpose()
    }

    fn string(&mut self, letter: u8, count: Count) -> Result<()> {
        let ends_at_null = letter == b'Z' && matches!(count, Count::All);
        let through_null =
            ends_at_null.then(|| memchr::memchr(0, self.rest())).flatten().map_or(usize::MAX, |null| null + 1);
        let field = self.take(count.or(1, through_null));
        let len = match letter {
            b'A' => field.iter().rposition(|byte| !b" \0".contains(byte)).map_or(0, |last| last + 1),
            b'Z' => memchr::memchr(0, field).unwrap_or(field.len()),
            _ => field.len(),
        };
        self.give(&field[..len], Encoding::BINARY)
    }

    /// Gives so many of the bytes pointed to, or else those before a null byte.
    fn pointer(&mut self, most: Option<usize>) -> Result<()> {
        match self.take(size_of::<usize>()).try_into().map(usize::from_ne_bytes) {
            Err(_) => Ok(()),
            Ok(0) => self.values.push(self.vm, NIL),
            Ok(address) => {
                let bytes = super::pointers::follow(self.vm, self.packed, address)?;
                let len = most.or_else(|| memchr::memchr(0, bytes)).unwrap_or(usize::MAX);
                self.give(&bytes[..len.min(bytes.len())], Encoding::BINARY)
            }
        }
    }

    fn move_to(&mut self, letter: u8, position: Option<usize>) -> Result<()> {
        let Some(position) = position.filter(|&position| position <= self.bytes.len()) else {
            return self.fail(format!("{} outside of string", letter as char));
        };
        self.position = position;
        Ok(())
    }

    fn run(&mut self, Directive { letter, count, number: layout }: Directive) -> Result<()> {
        let (vm, left, wanted) = (self.vm, self.rest().len(), self.most - self.values.len());
        if let Some(layout) = layout {
            let count = count.or(1, left / layout.size).min(wanted);
            let present = count.min(left / layout.size);
            self.take(present * layout.size)
                .chunks(layout.size)
                .try_for_each(|bytes| self.values.push(vm, number(vm, bytes, layout)))?;
            return self.values.resize(vm, self.values.len() + if self.pads { count - present } else { 0 });
        }
        if b"mMu".contains(&letter) {
            vm.check_native_room(4 * left)?;
        }
        match letter {
            b'a' | b'A' | b'Z' => self.string(letter, count),
            b'b' | b'B' | b'h' | b'H' => {
                let bits = digit_place(letter, 0).0;
                let count = count.or(1, usize::MAX).min(left * 8 / bits);
                vm.check_native_room(count)?;
                let bytes = self.take((count * bits).div_ceil(8));
                let digit = |index: usize| {
                    b"0123456789abcdef"
                        [usize::from(bytes[index * bits / 8] >> digit_place(letter, index).1) & ((1 << bits) - 1)]
                };
                self.give(&(0..count).map(digit).collect::<Vec<_>>(), Encoding::US_ASCII)
            }
            b'm' => match printable::from_base64(self.take(left), count == Count::Given(0)) {
                Some(bytes) => self.give(&bytes, Encoding::BINARY),
                None => self.fail("invalid base64"),
            },
            b'M' => {
                let bytes = printable::from_quoted(self.take(left));
                self.give(&bytes, Encoding::BINARY)
            }
            b'u' => {
                let bytes = printable::from_uuencoded(self.take(left));
                self.give(&bytes, Encoding::BINARY)
            }
            b'p' => {
                (0..count.or(1, left).min(left / size_of::<usize>()).min(wanted)).try_for_each(|_| self.pointer(None))
            }
            b'P' => self.pointer(Some(count.or(1, left))),
            b'x' => self.move_to(letter, self.position.checked_add(count.or(1, left))),
            b'X' => self.move_to(letter, self.position.checked_sub(count.or(1, left))),
            b'@' => self.move_to(letter, Some(count.or(0, left))),
            _ => {
                for _ in 0..count.or(1, left).min(wanted) {
                    let value = if letter == b'U' && !self.rest().is_empty() {
                        Some(self.character()?)
                    } else {
                        self.compressed()?
                    };
                    let Some(value) = value else { break };
                    self.values.push(vm, value)?;
                }
                Ok(())
            }
        }
    }
}

fn decode(vm: &mut Vm, string: Str, template: Str, keywords: Keywords<'_>, most: usize, pads: bool) -> Result<Array> {
    let offset = keywords.take(vm, [sym!("offset")])?[0].map_or(Ok(0), |offset| vm.convert::<i64>(offset))?;
    let position = usize::try_from(offset).map_err(|_| vm.error(ArgumentError, "offset can't be negative"))?;
    if position > string.len() {
        return Err(vm.error(ArgumentError, "offset outside of string"));
    }
    let mut unpacker =
        Unpacker { vm, packed: string, bytes: string.bytes(vm), position, values: Array::new(vm), most, pads };
    for directive in parse(vm, template, "unpack")? {
        if unpacker.values.len() < most {
            unpacker.run(directive)?;
        }
    }
    Ok(unpacker.values)
}

#[method(String, "unpack", borrows(strings, receiver))]
fn unpack(vm: &mut Vm, string: Str, template: Str, keywords: Keywords<'_>, block: Block) -> Result<Value> {
    let values = decode(vm, string, template, keywords, usize::MAX, !block.is_given())?;
    if !block.is_given() {
        return Ok(values.into());
    }
    values.iter().try_for_each(|value| vm.call_block(block, &[value]).and_then(|_| vm.poll())).map(|()| NIL)
}

#[method(String, "unpack1", borrows(strings, receiver))]
fn unpack_first(vm: &mut Vm, string: Str, template: Str, keywords: Keywords<'_>) -> Result<Value> {
    Ok(decode(vm, string, template, keywords, 1, false)?.at(0))
}
