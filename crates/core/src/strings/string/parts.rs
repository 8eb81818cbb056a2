//! Where the parts of a String go as it is cut up: into an Array, or to a block as soon as each is found.

use boule_vm::{Arguments, Array, Block, Keywords, Result, Str, Symbol, Value, Vm, sym};
use std::ops::Range;

/// `receiver.to_enum(name, ...)`, with those of the arguments that were given.
pub fn enumerator(
    vm: &mut Vm,
    receiver: Value,
    name: Symbol,
    arguments: &[Option<Value>],
    keywords: Option<Keywords<'_>>,
) -> Result<Value> {
    let keywords = keywords.map(|keywords| keywords.to_hash(vm)).transpose()?.flatten().map(Value::from);
    let values: Vec<Value> =
        [Some(name.into())].iter().chain(arguments).chain([&keywords]).flatten().copied().collect();
    let arguments =
        if keywords.is_some() { Arguments::with_keyword_hash(&values) } else { Arguments::positional(&values) };
    vm.send_with(receiver, sym!("to_enum"), arguments, Block::NONE)
}

#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub receiver: Str,
    /// What is being cut, which does not change meanwhile.
    pub source: Str,
    /// `None` if there is a block.
    list: Option<Array>,
    block: Block,
}

impl Parts {
    /// `count` says how many parts to make room for.
    #[inline]
    pub fn new(vm: &Vm, receiver: Str, block: Block, count: impl FnOnce() -> usize) -> Result<Self> {
        let list = (!block.is_given()).then(|| Array::with_capacity(vm, count())).transpose()?;
        let parts = Self { receiver, source: receiver, list, block };
        Ok(Self { source: parts.steady(vm, receiver), ..parts })
    }

    /// The same contents, out of the block's reach.
    #[inline]
    pub fn steady(self, vm: &Vm, string: Str) -> Str {
        if self.list.is_some() { string } else { super::snapshot(vm, string) }
    }

    #[inline]
    pub fn give(self, vm: &mut Vm, part: Value) -> Result<()> {
        match self.list {
            Some(list) => list.push(vm, part).and_then(|()| vm.poll_collector()),
            None => vm.call_block(self.block, &[part]).and_then(|_| vm.poll()),
        }
    }

    #[inline]
    pub fn give_bytes(self, vm: &mut Vm, range: Range<usize>) -> Result<()> {
        self.give(vm, self.source.substring(vm, range).into())
    }

    /// What the method returns.
    pub fn finish(self) -> Value {
        self.list.map_or(self.receiver.into(), Value::from)
    }
}
