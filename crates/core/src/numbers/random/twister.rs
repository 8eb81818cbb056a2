//! MT19937, written here because Marshal needs its state, which the crates for it keep private.

pub const WORDS: usize = 624;
const LAG: usize = 397;

#[derive(Clone, PartialEq)]
pub struct Twister {
    pub state: [u32; WORDS],
    /// The word that gives the next number, or `WORDS` when all are used.
    pub next: usize,
}

fn spread(previous: u32, multiplier: u32) -> u32 {
    (previous ^ previous >> 30).wrapping_mul(multiplier)
}

impl Twister {
    pub fn new(seed: u32) -> Self {
        let mut state = [seed; WORDS];
        for index in 1..WORDS {
            state[index] = spread(state[index - 1], 1_812_433_253).wrapping_add(index as u32);
        }
        Self { state, next: WORDS }
    }

    pub fn with_key(key: &[u32]) -> Self {
        let mut state = Self::new(19_650_218).state;
        let mut positions = (1..WORDS).cycle();
        let mut stir = |multiplier: u32, offset: &dyn Fn(u32) -> u32| {
            let at = positions.next().unwrap_or_default();
            state[at] = (state[at] ^ spread(state[at - 1], multiplier)).wrapping_add(offset(at as u32));
            if at == WORDS - 1 {
                state[0] = state[at];
            }
        };
        for (index, word) in (0..).zip(key).cycle().take(WORDS.max(key.len())) {
            stir(1_664_525, &|_| word.wrapping_add(index));
        }
        (1..WORDS).for_each(|_| stir(1_566_083_941, &u32::wrapping_neg));
        state[0] = 1 << 31;
        Self { state, next: WORDS }
    }

    #[inline(never)]
    fn twist(&mut self) {
        let mut step = |index: usize, next: usize, lagged: usize| {
            let joined = self.state[index] & 1 << 31 | self.state[next] & u32::MAX >> 1;
            self.state[index] = self.state[lagged] ^ joined >> 1 ^ ((joined & 1) * 0x9908_b0df);
        };
        (0..WORDS - LAG).for_each(|index| step(index, index + 1, index + LAG));
        (WORDS - LAG..WORDS - 1).for_each(|index| step(index, index + 1, index + LAG - WORDS));
        step(WORDS - 1, 0, LAG - 1);
        self.next = 0;
    }

    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.next >= WORDS {
            self.twist();
        }
        let mut word = self.state[self.next];
        self.next += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }

    pub fn fill_bytes(&mut self, buffer: &mut [u8]) {
        for chunk in buffer.chunks_mut(4) {
            chunk.copy_from_slice(&self.next_u32().to_le_bytes()[..chunk.len()]);
        }
    }
}
