//! Ordering any two values by `<=>`, for Comparable, sorting, and minima and maxima.

use crate::numbers::numeric::compare_numbers;
use crate::protocol::order::ordering_of;
use crate::strings::string;
use boule_vm::{Result, Value, Vm, method, sym};
use std::cmp::Ordering;

/// Applies `<=>`, without a call where numbers or Strings still have their own.
#[derive(Default)]
pub struct Comparer {
    /// The class that was last found to have it.
    unchanged_class: Option<u32>,
}

impl Comparer {
    /// Whether the value's `<=>` is the core library's.
    #[inline]
    pub fn is_native_for(&mut self, vm: &Vm, value: Value) -> bool {
        let class = Some(value.class_id());
        if self.unchanged_class != class && vm.find_method(value, sym!("<=>")).native().is_some() {
            self.unchanged_class = class;
        }
        self.unchanged_class == class
    }

    /// `left <=> right`
    #[inline]
    pub fn answer(&mut self, vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
        let known = compare_numbers(left, right).flatten().or_else(|| {
            let (ours, theirs) = (left.as_string()?, right.as_string()?);
            Some(string::order(vm, ours, theirs))
        });
        match known {
            Some(ordering) if self.is_native_for(vm, left) => Ok(Value::small(ordering as i64)),
            _ => vm.send(left, sym!("<=>"), &[right]),
        }
    }

    /// `ArgumentError` if they have no order.
    #[inline]
    pub fn compare(&mut self, vm: &mut Vm, left: Value, right: Value) -> Result<Ordering> {
        let answer = self.answer(vm, left, right)?;
        ordering_of(vm, answer, left, right)
    }
}

#[method(Integer, "__has_native_order")]
fn has_native_order(vm: &Vm, integer: Value) -> bool {
    Comparer::default().is_native_for(vm, integer)
}

#[method(Kernel, "__order")]
fn order(vm: &mut Vm, _: Value, left: Value, right: Value) -> Result<Ordering> {
    Comparer::default().compare(vm, left, right)
}

#[method(Kernel, "__sign_of_answer")]
#[method(Comparable, "__sign_of_answer")]
fn sign_of_answer(vm: &mut Vm, _: Value, answer: Value, left: Value, right: Value) -> Result<Ordering> {
    ordering_of(vm, answer, left, right)
}

#[method(Comparable, "==")]
fn equal(vm: &mut Vm, left: Value, right: Value) -> Result<bool> {
    if left == right {
        return Ok(true);
    }
    let answer = vm.guard_recursion(sym!("=="), left, right, |vm| vm.send(left, sym!("<=>"), &[right]))?;
    answer.and_then(Value::non_nil).map_or(Ok(false), |answer| Ok(ordering_of(vm, answer, left, right)?.is_eq()))
}
