//! What Boule says that it is.

macro_rules! ruby_version {
    () => {
        "4.0.6"
    };
}

#[cfg(target_arch = "x86_64")]
macro_rules! platform {
    () => {
        "x86_64-linux"
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! platform {
    () => {
        "aarch64-linux"
    };
}

pub const VERSION: &str = ruby_version!();
pub const PLATFORM: &str = platform!();
pub const COPYRIGHT: &str = "boule - Copyright (C) the Boule authors";
pub const RELEASE_DATE: &str = "2026-07-14";
pub const DESCRIPTION: &str =
    concat!("boule ", env!("CARGO_PKG_VERSION"), " (like ruby ", ruby_version!(), ") [", platform!(), "]");
