//! The barrier for Arrays and Hashes with large buffers. Such an object stays old, so that each store marks its
//! card, and a minor collection reads only the marked ones.

use crate::value::{Header, Object};
use crate::{Value, Visitor, Vm};
use boule_heap::{Address, LARGEST_SLOT};
use std::ops::Range;

/// It is on the collector's list of objects with dirty cards.
const CARDED: u64 = 1 << (Header::SHAPE_SHIFT + 2);

impl Object {
    fn set_carded(self, on: bool) {
        // SAFETY: it is an Array or a Hash, in which this bit describes nothing of the slot.
        unsafe { self.set_header(self.header().with(CARDED, on)) }
    }

    /// Notes that part of this old object's contents, which take at least `all_bytes`, may now refer to anything.
    #[inline(never)]
    pub(super) fn remember_part(self, vm: &Vm, part: Range<Address>, all_bytes: usize) {
        if all_bytes <= LARGEST_SLOT {
            return vm.remember(self);
        }
        vm.heap_mut().dirty_cards(part);
        if !self.header().has(CARDED) {
            self.set_carded(true);
            vm.realm.written.carded.write().push(self);
        }
    }

    /// [`Object::remember_part`] for one word.
    #[inline]
    pub(super) fn remember_word(self, vm: &Vm, word: Address, all_bytes: usize) {
        if all_bytes > LARGEST_SLOT && self.header().has(CARDED) {
            return vm.heap_mut().dirty_card(word);
        }
        self.remember_part(vm, word..word + 1, all_bytes);
    }

    /// The header is left unwritten if it is right already, so that a forked child keeps sharing the page.
    #[inline]
    pub(super) fn forget_cards(self) {
        if self.header().has(CARDED) {
            self.set_carded(false);
        }
    }

    pub(crate) fn trace_cards(self, visitor: &mut Visitor<'_, '_>) {
        self.forget_cards();
        // Otherwise it has left that buffer, or shares it now, and is traced in full.
        if self.header().has(Header::OLD) && self.header().has(Header::SPILLED) {
            Value::from(self).as_array().inspect(|array| array.trace_cards(visitor));
            Value::from(self).as_hash().inspect(|hash| hash.trace_cards(visitor));
        }
    }
}
