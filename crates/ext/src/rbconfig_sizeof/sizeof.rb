module RbConfig
  # Boule runs only on 64-bit Linux, where these are the same but for the signs of `char` and `wchar_t`.
  sizes = {
    1 => %w[_Bool int8_t uint8_t int_least8_t int_fast8_t],
    2 => %w[short int16_t uint16_t int_least16_t],
    4 => %w[int float int32_t uint32_t int_least32_t sig_atomic_t wchar_t wint_t],
    8 => ["long long", "float _Complex"] +
         %w[long off_t void* double time_t clock_t size_t ssize_t ptrdiff_t dev_t int64_t uint64_t intptr_t uintptr_t
            intmax_t int_least64_t int_fast16_t int_fast32_t int_fast64_t wctrans_t wctype_t],
    16 => ["long double", "double _Complex", "__int128", "int128_t", "uint128_t"],
    32 => ["long double _Complex"]
  }
  SIZEOF = sizes.flat_map { |bytes, types| types.product([bytes]) }.to_h.freeze

  bits = { "SHRT" => 16, "INT" => 32, "LONG" => 64, "LLONG" => 64, "INTMAX" => 64, "INTPTR" => 64 }
  [8, 16, 32, 64].each do |width|
    bits.update("INT#{width}" => width, "INT_LEAST#{width}" => width, "INT_FAST#{width}" => width == 8 ? 8 : 64)
  end
  signed = bits.merge("FIXNUM" => 63, "SCHAR" => 8, "PTRDIFF" => 64)
  unsigned = bits.transform_keys { |name| "U#{name}" }.merge("UCHAR" => 8, "SIZE" => 64)

  limits = {}
  plain = { "CHAR" => 8, "WCHAR" => 32 }
  if RUBY_PLATFORM.start_with?("aarch64")
    unsigned.update(plain)
    plain.each_key { |name| limits["#{name}_MIN"] = 0 }
  else
    signed.update(plain)
  end
  signed.each { |name, width| limits.update("#{name}_MAX" => (1 << width - 1) - 1, "#{name}_MIN" => -(1 << width - 1)) }
  unsigned.each { |name, width| limits["#{name}_MAX"] = (1 << width) - 1 }
  %w[MANT_DIG DIG MIN_EXP MAX_EXP MIN_10_EXP MAX_10_EXP MAX MIN EPSILON].zip(
    [24, 6, -125, 128, -37, 38, (2 - 2.0**-23) * 2.0**127, 2.0**-126, 2.0**-23]
  ) { |name, single| limits.update("FLT_#{name}" => single, "DBL_#{name}" => Float.const_get(name)) }
  LIMITS = limits.update("FLT_RADIX" => Float::RADIX).freeze
end
