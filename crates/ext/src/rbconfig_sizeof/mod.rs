//! `RbConfig::SIZEOF` and `RbConfig::LIMITS`: the sizes and ranges of C's types.

library!("rbconfig/sizeof.so", needs "rbconfig");
