//! Counting the steps of a Float sequence ahead, so that rounding errors neither add up nor drop the last one.

use boule_vm::{Value, Vm, method};

/// How many values lie from `first` to `last`, `stride` apart. The answer is a Float, as it may be infinite.
#[method(Numeric, "__count_float_steps")]
fn count_float_steps(_: &Vm, first: f64, last: f64, stride: f64, exclusive: Value) -> f64 {
    if stride == 0.0 {
        return f64::INFINITY;
    }
    if stride.is_infinite() {
        return f64::from(u8::from(if stride > 0.0 { first <= last } else { first >= last }));
    }
    let span = (last - first) / stride;
    let slack = ((first.abs() + last.abs() + (last - first).abs()) / stride.abs() * f64::EPSILON).min(0.5);
    let overshoot = |steps: f64| (steps * stride + first - last) * stride.signum();
    match exclusive.is_truthy() {
        _ if span.is_nan() || span < 0.0 => 0.0,
        true if span == 0.0 => 0.0,
        true => {
            let count = (span - slack).floor().max(0.0) + 1.0;
            if overshoot(count) < 0.0 { count + 1.0 } else { count }
        }
        false => {
            let count = (span + slack).floor() + 1.0;
            if overshoot(count) <= 0.0 { count + 1.0 } else { count }
        }
    }
}
