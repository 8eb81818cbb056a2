//! Enumerator and its relatives, which are written in Ruby.

mod yielding;

use boule_vm::class;

class!(Enumerator < Object);
class!(Enumerator::Yielder < Object);
class!(Enumerator::Generator < Object);
class!(Enumerator::Producer < Object);
class!(Enumerator::Lazy < Enumerator);
class!(Enumerator::Chain < Enumerator);
class!(Enumerator::Product < Enumerator);
class!(Enumerator::ArithmeticSequence < Enumerator);
