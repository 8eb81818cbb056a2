//! Floats as digits: the shortest that read back, and the forms of `%f`, `%e`, `%g` and `%a`.

/// The fewest digits that read back as the magnitude of a finite Float other than zero, and how many come before the point.
fn shortest_decimal(float: f64) -> (String, i32) {
    // Unlike the standard formatter, this breaks a tie between two shortest forms to even, as CRuby does.
    let mut buffer = ryu::Buffer::new();
    let text = buffer.format_finite(float.abs());
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_start_matches('0');
    let point = exponent.parse::<i32>().unwrap_or_default() + significant.len() as i32 - fraction.len() as i32;
    (significant.trim_end_matches('0').into(), point)
}

/// What `Float#to_s` says.
pub fn float_text(float: f64) -> String {
    with_float_text(float, str::to_owned)
}

/// Lends what [`float_text`] would give.
#[inline]
pub fn with_float_text<T>(float: f64, read: impl FnOnce(&str) -> T) -> T {
    // In this range the shortest form has a point and no exponent, just as Ruby writes it.
    if float == 0.0 || (1e-4..1e15).contains(&float.abs()) {
        return read(ryu::Buffer::new().format_finite(float));
    }
    read(&extreme_text(float))
}

fn extreme_text(float: f64) -> String {
    let sign = if float.is_sign_negative() { "-" } else { "" };
    if !float.is_finite() {
        return if float.is_nan() { "NaN".into() } else { format!("{sign}Infinity") };
    }
    let (digits, point) = shortest_decimal(float);
    let width = point.unsigned_abs() as usize;
    match point {
        1..=16 if digits.len() > width => format!("{sign}{}.{}", &digits[..width], &digits[width..]),
        _ => format!("{sign}{}.{:0<1}e{:+03}", &digits[..1], &digits[1..], point - 1),
    }
}

/// No Float has a digit other than zero this far after its point.
const EXACT_DIGITS: usize = 1100;

/// CRuby rounds 2.675 as it is written, a tie, and so to the even digit: up to 14 digits, it allows for a few units in the
/// Float's last place. This gives what such a number rounds to, and any other as it is. `digits` is told the exponent.
fn settle_near_tie(number: f64, digits: impl Fn(i64) -> i64) -> f64 {
    if !number.is_normal() {
        return number;
    }
    let exponent = shortest_decimal(number).1 - 1;
    let Ok(digits @ 1..=14) = i32::try_from(digits(exponent.into())) else { return number };
    let scale = 10f64.powi(exponent.abs());
    let leading = if exponent < 0 { number.abs() * scale } else { number.abs() / scale };
    let (kept, rest) = (1..digits).fold((leading as u64, leading.fract()), |(kept, rest), _| {
        (10 * kept + (10.0 * rest) as u64, (10.0 * rest).fract())
    });
    let roundings = f64::from(2 + (exponent.abs() / 16).count_ones());
    if (rest - 0.5).abs() > (roundings * leading + 7.0) * f64::EPSILON * 10f64.powi(digits - 1) {
        return number;
    }
    format!("{}e{}", kept + kept % 2, exponent + 1 - digits).parse().map_or(number, |even: f64| even.copysign(number))
}

pub fn fixed(number: f64, precision: usize) -> String {
    let number = settle_near_tie(number, |exponent| exponent + 1 + precision as i64);
    format!("{number:.*}", precision.min(EXACT_DIGITS)) + &"0".repeat(precision.saturating_sub(EXACT_DIGITS))
}

pub fn scientific(number: f64, precision: usize) -> (String, i64) {
    let number = settle_near_tie(number, |_| precision as i64 + 1);
    let text = format!("{number:.*e}", precision.min(EXACT_DIGITS));
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.to_owned() + &"0".repeat(precision.saturating_sub(EXACT_DIGITS)), exponent.parse().unwrap_or(0))
}

pub fn general(number: f64, precision: usize, keeps_zeros: bool) -> (String, Option<i64>) {
    let (mantissa, exponent) = scientific(number, precision - 1);
    let (digits, exponent) = match usize::try_from(precision as i64 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => (fixed(number, decimals), None),
        _ => (mantissa, Some(exponent)),
    };
    let is_trimmed = digits.contains('.') && !keeps_zeros;
    (if is_trimmed { digits.trim_end_matches('0').trim_end_matches('.').into() } else { digits }, exponent)
}

pub fn hexadecimal(number: f64, precision: Option<usize>) -> (String, i64) {
    // Scaling makes a subnormal number normal.
    let (scaled, shift) = if number.is_subnormal() { (number * 2f64.powi(64), 64) } else { (number, 0) };
    let (mut fraction, mut exponent) =
        (scaled.to_bits() & ((1 << 52) - 1), (scaled.to_bits() >> 52) as i64 - 1023 - shift);
    if let Some(precision @ ..13) = precision {
        let unit = 1_u64 << (52 - 4 * precision);
        fraction = (fraction + unit / 2 - 1 + u64::from((fraction | 1 << 52) & unit != 0)) & !(unit - 1);
        exponent += (fraction >> 52) as i64;
    }
    let mut digits = format!("{:013x}", fraction & ((1 << 52) - 1)).trim_end_matches('0').to_owned();
    digits += &"0".repeat(precision.unwrap_or(0).saturating_sub(digits.len()));
    let point = if digits.is_empty() { "" } else { "." };
    if number == 0.0 { (format!("0{point}{digits}"), 0) } else { (format!("1{point}{digits}"), exponent) }
}
