//! Random: a Mersenne Twister, drawn on so that a seed gives the numbers that it gives in CRuby.

mod twister;

use super::numeric;
use boule_vm::{
    Array, Builtin, Class, Encoding, Gc, Result, Str, Trace, Value, Vm, class, known_class, method, module, record,
    state,
};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use twister::{Twister, WORDS};

module!(Random::Formatter);
class!(Random < Object, allocator = allocate);

#[derive(Clone, PartialEq, Trace)]
pub(crate) struct Generator {
    #[plain]
    seed: IBig,
    #[plain]
    twister: Box<Twister>,
}
record!(mut Generator as "Random");

/// The generator behind `Kernel#rand` and the class methods of Random, made when first used.
#[derive(Default, Trace)]
struct Shared(Option<Gc<Generator>>);
record!(mut Shared as "shared generator");
state!(Shared, Realm);

impl Generator {
    fn new(seed: IBig) -> Self {
        let magnitude = (&seed).unsigned_abs();
        let halves = magnitude.as_words().iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
        let mut key: Vec<u32> = halves.take(magnitude.bit_len().div_ceil(32)).collect();
        let twister = if key.len() > 1 {
            // A top digit of one only marks the length, so that a key can end in zeros.
            key.pop_if(|top| *top == 1);
            Twister::with_key(&key)
        } else {
            Twister::new(key.first().copied().unwrap_or(0))
        };
        Self { seed, twister: Box::new(twister) }
    }

    /// Fills `digits`, most significant first, with a number no greater than `limit`, whose first digit is not zero.
    fn fill_up_to(&mut self, limit: &[u32], digits: &mut [u32]) {
        let mut filled = 0;
        while filled < limit.len() {
            let mask = if filled == 0 { u32::MAX >> limit[0].leading_zeros() } else { u32::MAX };
            digits[filled] = self.twister.next_u32() & mask;
            filled = if digits[..=filled] > limit[..=filled] { 0 } else { filled + 1 };
        }
    }

    #[inline]
    pub(crate) fn up_to(&mut self, limit: u64) -> u64 {
        let Ok(limit @ 1..) = u32::try_from(limit) else { return self.up_to_wide(limit) };
        loop {
            let drawn = self.twister.next_u32() & u32::MAX >> limit.leading_zeros();
            if drawn <= limit {
                return drawn.into();
            }
        }
    }

    fn up_to_wide(&mut self, limit: u64) -> u64 {
        let (skipped, mut digits) = (limit.leading_zeros() as usize / 32, [0; 2]);
        self.fill_up_to(&[(limit >> 32) as u32, limit as u32][skipped..], &mut digits[skipped..]);
        u64::from(digits[0]) << 32 | u64::from(digits[1])
    }

    fn up_to_big(&mut self, limit: &UBig) -> UBig {
        let halves = limit.as_words().iter().rev().flat_map(|&word| [(word >> 32) as u32, word as u32]);
        let limit: Vec<u32> = halves.skip_while(|&digit| digit == 0).collect();
        let mut digits = vec![0; limit.len()];
        self.fill_up_to(&limit, &mut digits);
        UBig::from_be_bytes(&digits.into_iter().flat_map(u32::to_be_bytes).collect::<Vec<_>>())
    }

    fn fraction(&mut self, includes_one: bool) -> f64 {
        let (high, low) = (u64::from(self.twister.next_u32()), u64::from(self.twister.next_u32()));
        let steps = match includes_one {
            true => ((u128::from(high << 32 | low) * ((1 << 53) + 1)) >> 64) as u64,
            false => (high >> 5) << 26 | low >> 6,
        };
        steps as f64 / (1u64 << 53) as f64
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Generator::new(IBig::ZERO)).into()
}

/// It needs no descriptor.
fn read_entropy(vm: &Vm, mut space: &mut [u8]) -> Result<()> {
    while !space.is_empty() {
        // SAFETY: it writes no more than the space holds.
        match usize::try_from(unsafe { libc::getrandom(space.as_mut_ptr().cast(), space.len(), 0) }) {
            Ok(count) => space = &mut space[count..],
            Err(_) if std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted => {}
            Err(_) => return Err(vm.error(Builtin::RuntimeError, "failed to get urandom")),
        }
    }
    Ok(())
}

fn binary_string(vm: &Vm, len: i64, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Str> {
    let refusal = |_| vm.error(Builtin::ArgumentError, "negative string size (or size too big)");
    let string = Str::from_bytes(vm, b"", Encoding::BINARY);
    string.resize(vm, usize::try_from(len).map_err(refusal)?)?;
    fill(string.bytes_mut(vm)?).map(|()| string)
}

#[method(Random, "urandom", singleton)]
fn urandom(vm: &Vm, _: Value, len: i64) -> Result<Str> {
    binary_string(vm, len, |buffer| read_entropy(vm, buffer))
}

#[method(Random, "new_seed", singleton)]
fn new_seed(vm: &Vm, _: Value) -> Result<IBig> {
    let mut bytes = [0; 16];
    read_entropy(vm, &mut bytes).map(|()| u128::from_le_bytes(bytes).into())
}

#[method(Random, "__shared", singleton)]
pub(crate) fn shared(vm: &Vm, receiver: Value) -> Result<Gc<Generator>> {
    let state = vm.state::<Shared>();
    if let Some(generator) = state.view(vm).0 {
        return Ok(generator);
    }
    let generator = Gc::new(vm, vm.class(known_class!(Random)), Generator::new(new_seed(vm, receiver)?));
    Ok(*state.edit(vm).0.insert(generator))
}

/// A forked child must not draw its parent's numbers.
pub fn forget_seed(vm: &Vm) {
    vm.state::<Shared>().edit(vm).0 = None;
}

#[method(Random, "initialize", private, returns_self, mutates)]
fn initialize(vm: &Vm, generator: Gc<Generator>, seed: Option<IBig>) -> Result<()> {
    *generator.edit(vm) = Generator::new(seed.map_or_else(|| new_seed(vm, generator.into()), Ok)?);
    Ok(())
}

#[method(Random, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, generator: Gc<Generator>, original: Gc<Generator>) -> Gc<Generator> {
    *generator.edit(vm) = original.view(vm).clone();
    generator
}

#[method(Random, "srand", singleton)]
#[method(Kernel, "srand", module_function)]
fn srand(vm: &Vm, receiver: Value, seed: Option<IBig>) -> Result<IBig> {
    let generator = shared(vm, receiver)?;
    let previous = generator.view(vm).seed.clone();
    initialize(vm, generator, seed).map(|()| previous)
}

#[method(Random, "seed")]
fn seed(vm: &Vm, generator: Gc<Generator>) -> IBig {
    generator.view(vm).seed.clone()
}

#[method(Random, "state", private)]
fn state(vm: &Vm, generator: Gc<Generator>) -> IBig {
    UBig::from_le_bytes(generator.view(vm).twister.state.map(u32::to_le_bytes).as_flattened()).into()
}

/// One more than the numbers that the state has yet to give.
#[method(Random, "left", private)]
fn left(vm: &Vm, generator: Gc<Generator>) -> usize {
    WORDS + 1 - generator.view(vm).twister.next
}

#[method(Random, "marshal_dump", private)]
fn marshal_dump(vm: &Vm, generator: Gc<Generator>) -> [IBig; 3] {
    [state(vm, generator), left(vm, generator).into(), seed(vm, generator)]
}

#[method(Random, "marshal_load", private, mutates)]
fn marshal_load(vm: &mut Vm, generator: Gc<Generator>, parts: Array) -> Result<Gc<Generator>> {
    if !(1..=3).contains(&parts.len()) {
        return Err(vm.error(Builtin::ArgumentError, "wrong dump data"));
    }
    let bytes = vm.convert::<IBig>(parts.at(0))?.unsigned_abs().to_le_bytes();
    let left = parts.get(1).map_or(Ok(1), |left| vm.convert::<i64>(left))?;
    let seed = parts.get(2).map_or(Ok(IBig::ZERO), |seed| vm.convert(seed))?;
    if !(1..=WORDS as i64).contains(&left) {
        return Err(vm.error(Builtin::ArgumentError, "wrong value"));
    }
    let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
    let state = std::array::from_fn(|word| u32::from_le_bytes(std::array::from_fn(|at| byte(4 * word + at))));
    *generator.edit(vm) = Generator { seed, twister: Box::new(Twister { state, next: WORDS + 1 - left as usize }) };
    Ok(generator)
}

#[method(Random, "==")]
fn equal(vm: &Vm, generator: Gc<Generator>, other: Value) -> bool {
    vm.real_class_of(generator.into()) == vm.real_class_of(other)
        && other.as_record::<Generator>().is_some_and(|other| other.view(vm) == generator.view(vm))
}

#[method(Random, "bytes")]
fn bytes(vm: &Vm, generator: Gc<Generator>, len: i64) -> Result<Str> {
    binary_string(vm, len, |buffer| {
        generator.edit(vm).twister.fill_bytes(buffer);
        Ok(())
    })
}

/// An Integer from zero to `limit`, which is not negative.
#[method(Random, "__up_to")]
fn up_to(vm: &Vm, generator: Gc<Generator>, limit: Value) -> Value {
    match limit.as_fixnum() {
        Some(limit) => vm.integer(generator.edit(vm).up_to(limit as u64)),
        None => vm.value(IBig::from(generator.edit(vm).up_to_big(&numeric::big(limit).unsigned_abs()))),
    }
}

#[method(Random, "__fraction")]
fn fraction(vm: &Vm, generator: Gc<Generator>, includes_one: bool) -> f64 {
    generator.edit(vm).fraction(includes_one)
}
