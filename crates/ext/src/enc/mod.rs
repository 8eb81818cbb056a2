//! The files of single encodings and conversions, which packagers require by name. The core has all that they define.

library! {
    "enc/big5.so" | "enc/cesu_8.so" | "enc/cp949.so" | "enc/emacs_mule.so" | "enc/euc_jp.so" | "enc/euc_kr.so"
    | "enc/euc_tw.so" | "enc/gb18030.so" | "enc/gb2312.so" | "enc/gbk.so" | "enc/iso_8859_1.so"
    | "enc/iso_8859_10.so" | "enc/iso_8859_11.so" | "enc/iso_8859_13.so" | "enc/iso_8859_14.so"
    | "enc/iso_8859_15.so" | "enc/iso_8859_16.so" | "enc/iso_8859_2.so" | "enc/iso_8859_3.so" | "enc/iso_8859_4.so"
    | "enc/iso_8859_5.so" | "enc/iso_8859_6.so" | "enc/iso_8859_7.so" | "enc/iso_8859_8.so" | "enc/iso_8859_9.so"
    | "enc/koi8_r.so" | "enc/koi8_u.so" | "enc/shift_jis.so" | "enc/utf_16be.so" | "enc/utf_16le.so"
    | "enc/utf_32be.so" | "enc/utf_32le.so" | "enc/windows_1250.so" | "enc/windows_1251.so" | "enc/windows_1252.so"
    | "enc/windows_1253.so" | "enc/windows_1254.so" | "enc/windows_1257.so" | "enc/windows_31j.so"
    | "enc/trans/big5.so" | "enc/trans/cesu_8.so" | "enc/trans/chinese.so" | "enc/trans/ebcdic.so"
    | "enc/trans/emoji.so" | "enc/trans/emoji_sjis_docomo.so" | "enc/trans/emoji_sjis_kddi.so"
    | "enc/trans/emoji_sjis_softbank.so" | "enc/trans/escape.so" | "enc/trans/gb18030.so" | "enc/trans/gbk.so"
    | "enc/trans/iso2022.so" | "enc/trans/japanese.so" | "enc/trans/japanese_euc.so" | "enc/trans/japanese_sjis.so"
    | "enc/trans/korean.so" | "enc/trans/single_byte.so" | "enc/trans/utf8_mac.so" | "enc/trans/utf_16_32.so"
}
