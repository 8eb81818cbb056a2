//! Set, which is written in Ruby on top of a Hash.

boule_vm::class!(Set < Object);
