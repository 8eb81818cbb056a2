//! A native method's view of its call. The values stay on the value stack, which keeps them alive.

use super::FromValue;
use crate::class::{Entry, NativeCall};
use crate::code::CallShape;
use crate::{Block, Gc, Hash, Result, Symbol, Value, Vm};
use std::ops::Deref;

/// Positional values and then keywords, as a call passes them.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub(crate) values: &'a [Value],
    pub(crate) shape: CallShape,
}

impl<'a> Arguments<'a> {
    pub fn positional(values: &'a [Value]) -> Self {
        Self { values, shape: CallShape::positional(values.len()) }
    }

    /// Passes the last value as `**keywords` if it is a Hash.
    pub fn with_keyword_hash(values: &'a [Value]) -> Self {
        match values.last().and_then(|last| last.as_hash()) {
            Some(hash) if hash.is_empty() => Self::positional(&values[..values.len() - 1]),
            Some(_) => Self { values, shape: CallShape::with_hash(values.len() - 1) },
            None => Self::positional(values),
        }
    }

    /// The positional values.
    pub fn values(self) -> &'a [Value] {
        &self.values[..self.shape.positional_count()]
    }

    pub fn keywords(self) -> Keywords<'a> {
        Keywords(self.skip(self.shape.positional_count()))
    }

    /// Without the first `count` positional values, which must be there.
    pub fn skip(self, count: usize) -> Self {
        Self { values: &self.values[count..], shape: self.shape.without_leading(count) }
    }

    /// The values as a `*rest` parameter would see them: with any keywords as a last, new Hash.
    pub fn to_array(self, vm: &mut Vm) -> Result<crate::Array> {
        let array = vm.array_of_arguments(self.values())?;
        if let Some(hash) = self.keywords().to_hash(vm)? {
            array.push(vm, hash.into())?;
        }
        Ok(array)
    }
}

/// The remaining positional arguments.
#[derive(Clone, Copy)]
pub struct Rest<'a>(pub &'a [Value]);

impl Deref for Rest<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.0
    }
}

/// The keyword arguments, which are not in a Hash unless the caller had them in one.
#[derive(Clone, Copy)]
pub struct Keywords<'a>(Arguments<'a>);

impl Keywords<'_> {
    pub fn is_empty(self) -> bool {
        self.0.values.is_empty()
    }

    pub fn len(self) -> usize {
        self.hash().map_or(self.0.values.len(), Hash::len)
    }

    fn hash(self) -> Option<Hash> {
        self.0.shape.has_hash().then(|| self.0.values[0].as_hash())?
    }

    pub fn get(self, vm: &Vm, name: Symbol) -> Option<Value> {
        match self.hash() {
            Some(hash) => hash.get_immediate(name),
            None => Some(self.0.values[vm.keyword_names(self.0.shape).iter().position(|&given| given == name)?]),
        }
    }

    pub fn pairs(self, vm: &Vm) -> Vec<(Value, Value)> {
        match self.hash() {
            Some(hash) => hash.iter().collect(),
            None => vm
                .keyword_names(self.0.shape)
                .iter()
                .map(|&name| name.into())
                .zip(self.0.values.iter().copied())
                .collect(),
        }
    }

    /// The values of these keywords. Any other keyword raises `ArgumentError`.
    pub fn take<const N: usize>(self, vm: &mut Vm, names: [Symbol; N]) -> Result<[Option<Value>; N]> {
        let found = names.map(|name| self.get(vm, name));
        if found.iter().flatten().count() == self.len() {
            return Ok(found);
        }
        let is_unknown = |key: &Value| key.as_symbol().is_none_or(|name| !names.contains(&name));
        let unknown: Vec<Value> = self.pairs(vm).into_iter().map(|(key, _)| key).filter(is_unknown).collect();
        Err(vm.keyword_error("unknown", &unknown))
    }

    /// A new Hash of the keywords, if there are any.
    pub fn to_hash(self, vm: &mut Vm) -> Result<Option<Hash>> {
        if self.is_empty() { Ok(None) } else { vm.keywords_to_hash(self.0.shape, self.0.values).map(Some) }
    }
}

impl NativeCall {
    #[inline]
    fn arguments<'a>(self) -> Arguments<'a> {
        // SAFETY: a native frame's window has the arguments that its shape counts.
        Arguments { values: unsafe { self.0.regs.slice(1usize, self.0.shape.count()) }, shape: self.0.shape }
    }

    #[inline]
    pub fn receiver(self) -> Value {
        self.0.receiver()
    }

    #[inline]
    pub fn entry(self) -> Option<Gc<Entry>> {
        self.0.entry
    }

    /// The receiver, which the arguments follow in memory.
    #[inline]
    pub fn window(self) -> *mut Value {
        self.0.regs.0
    }

    #[inline]
    pub fn block(self) -> Block {
        self.0.block
    }

    #[inline]
    pub fn expect_positional(self, vm: &Vm, least: usize, most: usize) -> Result<()> {
        vm.check_arity(self.0.shape.positional_count(), least, most)
    }

    #[inline]
    pub fn expect_without_keywords(self, vm: &mut Vm, least: usize, most: usize) -> Result<()> {
        if self.0.shape.has_keywords() {
            self.make_keywords_positional(vm)?;
        }
        vm.check_arity(self.0.shape.count(), least, most)
    }

    /// Keywords stay as they are unless they have to serve as the last required argument.
    #[inline]
    pub fn expect_leading(self, vm: &mut Vm, least: usize) -> Result<()> {
        if self.0.shape.positional_count() < least {
            self.expect_without_keywords(vm, least, usize::MAX)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn make_keywords_positional(mut self, vm: &mut Vm) -> Result<()> {
        let positional = self.0.shape.positional_count();
        let hash = vm.keywords_to_hash(self.0.shape, &self.arguments().values[positional..])?;
        // SAFETY: that register has the first keyword.
        unsafe { self.0.regs.set(1 + positional, hash.into()) };
        self.0.shape = CallShape::positional(positional + 1);
        Ok(())
    }

    #[inline]
    pub fn required<T: FromValue>(self, vm: &mut Vm, index: usize) -> Result<T> {
        T::from_value(vm, self.arguments().values[index])
    }

    #[inline]
    pub fn optional<T: FromValue>(self, vm: &mut Vm, index: usize) -> Result<Option<T>> {
        self.arguments().values().get(index).map(|&value| T::from_value(vm, value)).transpose()
    }

    #[inline]
    pub fn rest<'a>(self, index: usize) -> Rest<'a> {
        Rest(self.arguments().values().get(index..).unwrap_or_default())
    }

    #[inline]
    pub fn keywords<'a>(self) -> Keywords<'a> {
        self.arguments().keywords()
    }

    #[inline]
    pub fn arguments_from<'a>(self, index: usize) -> Arguments<'a> {
        self.arguments().skip(index)
    }
}
