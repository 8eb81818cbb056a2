//! Machine integers as digits.

#[inline]
pub fn small_digits(number: i64, radix: u64, buffer: &mut [u8; 65]) -> &[u8] {
    let (mut rest, mut start) = (number.unsigned_abs(), buffer.len());
    while rest != 0 || start == buffer.len() {
        start -= 1;
        buffer[start] = b"0123456789abcdefghijklmnopqrstuvwxyz"[(rest % radix) as usize];
        rest /= radix;
    }
    buffer[start - 1] = b'-';
    &buffer[start - usize::from(number < 0)..]
}
