//! The native halves of the standard library, one folder each, set up on `require`.
//!
//! A folder's `mod.rs` names its feature with [`library!`]. When a program requires that feature, the libraries
//! that it needs are required, the classes, methods and `setup!` functions declared in the folder are installed
//! (see `boule_vm::native`), and then the folder's `.rb` files run, in path order. They are compiled at build
//! time, as the core library's are. A class that Ruby code defines can be the owner of a native method, or the
//! superclass of a native class, only if a needed library has defined it.

/// `library!("json/ext/parser.so", needs "json/common");`
///
/// A `.so` feature is the half beneath a Ruby file of the standard library, or stands alone. A `.rb` feature
/// takes the place of the standard library's file. More names for the same library follow the first.
macro_rules! library {
    ($($feature:literal)|+ $(, needs $($needed:literal),+)?) => {
        #[boule_vm::linkme::distributed_slice(boule_system::feature::library::LIBRARIES)]
        #[linkme(crate = boule_vm::linkme)]
        static LIBRARY: boule_system::feature::library::Library = boule_system::feature::library::Library {
            features: &[$($feature),+],
            needs: &[$($($needed),+)?],
            module: module_path!(),
            ruby: include_bytes!(concat!(env!("OUT_DIR"), "/", module_path!(), ".units")),
        };
    };
}

/// The names and values of constants of the C library.
macro_rules! c_constants {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name as i64)),*] };
}

mod bigdecimal;
mod bundler;
mod bundler_dsl;
mod bundler_source;
mod cgi_escape;
mod coverage;
mod date;
mod digest;
mod digest_bubblebabble;
mod digest_md5;
mod digest_rmd160;
mod digest_sha1;
mod digest_sha2;
mod enc;
mod erb_escape;
mod etc;
mod fcntl;
mod io_console;
mod io_nonblock;
mod io_wait;
mod json_generator;
mod json_parser;
mod memory;
mod mkmf;
mod monitor;
mod objspace;
mod openssl;
mod prism;
mod psych;
mod pty;
mod rbconfig;
mod rbconfig_sizeof;
mod ripper;
mod rubygems;
mod socket;
mod stringio;
mod strscan;
mod unlocked;
mod zlib;
