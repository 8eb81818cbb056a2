//! Plain, abbreviated and multiple assignment.

use crate::arguments::{argument_list, is_plain};
use crate::effects::keeps_locals;
use crate::emit::Label;
use crate::place::Place;
use crate::registers::Dest;
use crate::scope::{Compiler, Variable};
use boule_bytecode::{CallKind, Definedness, Insn, Reg};
use ruby_prism::{CallNode, MultiWriteNode, Node};

#[derive(Clone, Copy)]
enum Update<'pr> {
    Plain,
    /// `||=` keeps a value that is true, and `&&=` one that is false.
    Unless(bool),
    Operator(&'pr [u8]),
}

/// Prism has a node for each kind of place and each kind of update. The nodes for one place have the same fields.
macro_rules! assignments {
    ($this:ident, $node:ident, $dest:ident, $n:ident,
     $([$($plain:ident)?; $or:ident $and:ident $operator:ident] => $place:expr,)*) => {$(
        $(assignments!(@one $this, $node, $dest, $n, $plain, $place, Update::Plain);)?
        assignments!(@one $this, $node, $dest, $n, $or, $place, Update::Unless(true));
        assignments!(@one $this, $node, $dest, $n, $and, $place, Update::Unless(false));
        assignments!(@one $this, $node, $dest, $n, $operator, $place,
            Update::Operator($n.binary_operator().as_slice()));
    )*};
    (@one $this:ident, $node:ident, $dest:ident, $n:ident, $cast:ident, $place:expr, $update:expr) => {
        if let Some($n) = $node.$cast() {
            let place = $place;
            $this.assign(place, $update, &$n.value(), $dest);
            return true;
        }
    };
}

impl<'pr> Compiler<'pr> {
    pub fn assignment(&mut self, node: &Node<'pr>, dest: Dest) -> bool {
        assignments! { self, node, dest, n,
            [as_local_variable_write_node; as_local_variable_or_write_node as_local_variable_and_write_node
                as_local_variable_operator_write_node] => self.local_place(n.name(), n.depth()),
            [as_instance_variable_write_node; as_instance_variable_or_write_node as_instance_variable_and_write_node
                as_instance_variable_operator_write_node] => self.named_place(n.name()),
            [as_global_variable_write_node; as_global_variable_or_write_node as_global_variable_and_write_node
                as_global_variable_operator_write_node] => self.named_place(n.name()),
            [as_class_variable_write_node; as_class_variable_or_write_node as_class_variable_and_write_node
                as_class_variable_operator_write_node] => self.named_place(n.name()),
            [as_constant_write_node; as_constant_or_write_node as_constant_and_write_node
                as_constant_operator_write_node] => self.named_place(n.name()),
            [as_constant_path_write_node; as_constant_path_or_write_node as_constant_path_and_write_node
                as_constant_path_operator_write_node] => {
                self.scoped_place(n.target().parent(), n.target().name(), Dest::Drop)
            },
            [; as_index_or_write_node as_index_and_write_node as_index_operator_write_node] => {
                self.element_place(n.receiver(), &argument_list(n.arguments()), keeps_locals(&n.value()))
            },
            [; as_call_or_write_node as_call_and_write_node as_call_operator_write_node] => {
                let (receiver, kind) = self.held_receiver(n.receiver(), keeps_locals(&n.value()));
                self.line = n.message_loc().map_or(self.line, |message| message.start_line());
                let (reader, writer) = (n.read_name().as_slice(), n.write_name().as_slice());
                Place::Attribute { receiver, kind, reader, writer, is_safe: n.is_safe_navigation() }
            },
        }
        match_node!(node {
            as_multi_write_node(n) => self.multiple_assignment(&n, dest),
            as_shareable_constant_node(n) => self.shareable_constant(&n, dest),
            _ => return false,
        });
        true
    }

    /// `receiver.name = value` and `receiver[index] = value`, whose result is the value.
    pub fn attribute_assignment(&mut self, call: &CallNode<'pr>, arguments: &[Node<'pr>], dest: Dest) {
        let Some((value, indices)) = arguments.split_last() else { return self.fail("unexpected write target") };
        let place = match call.name().as_slice() {
            b"[]=" => self.element_place(call.receiver(), indices, keeps_locals(value)),
            writer => {
                let (receiver, kind) = self.held_receiver(call.receiver(), keeps_locals(value));
                let choice = call.is_safe_navigation().then(|| self.choice("&.", &call.location())).flatten();
                if choice.is_some() {
                    self.count_nilness(choice, receiver);
                }
                Place::Attribute { receiver, kind, reader: b"", writer, is_safe: call.is_safe_navigation() }
            }
        };
        self.assign(place, Update::Plain, value, dest);
    }

    fn assign(&mut self, mut place: Place<'pr>, update: Update<'pr>, value: &Node<'pr>, dest: Dest) {
        let safe_receiver = match &mut place {
            Place::Attribute { receiver, is_safe, .. } => std::mem::take(is_safe).then_some(*receiver),
            _ => None,
        };
        self.unless_nil(safe_receiver, dest, |this| match place {
            Place::Local(variable @ Variable { reg, depth: 0 }) if !this.is_lazy_block(variable) => {
                this.update_register(reg, update, value);
                this.deliver(reg, dest);
            }
            _ => this.update_place(&place, update, value, dest),
        });
    }

    fn update_register(&mut self, reg: Reg, update: Update<'pr>, value: &Node<'pr>) {
        match update {
            Update::Plain => self.expression(value, Dest::Reg(reg)),
            Update::Unless(kept) => {
                let done = self.label();
                self.jump_when(kept, reg, done);
                self.expression(value, Dest::Reg(reg));
                self.bind(done);
            }
            Update::Operator(name) => {
                let left = if keeps_locals(value) { reg } else { self.copies(&[reg]) };
                self.binary(CallKind::Public, left, name, value, Dest::Reg(reg));
            }
        }
    }

    fn update_place(&mut self, place: &Place<'pr>, update: Update<'pr>, value: &Node<'pr>, dest: Dest) {
        let sharing = self.sharing.take();
        let done = self.label();
        let result = match update {
            Update::Plain if sharing.is_some() => self.push(value),
            Update::Plain => {
                let locals_stay = dest == Dest::Drop || matches!(place, Place::Field(_) | Place::Local(_));
                self.held_operand(value, locals_stay, dest)
            }
            Update::Unless(kept) => {
                let (result, missing) = (self.scratch(dest), self.label());
                if kept && matches!(place, Place::Constant { .. } | Place::ClassVariable(_)) {
                    self.require_place(place, missing);
                }
                match *place {
                    Place::Global(name) => self.emit(Insn::GetGlobal { quiet: kept, dst: result, name }),
                    _ => self.read(place, Dest::Reg(result)),
                }
                self.jump_when(kept, result, done);
                self.bind(missing);
                self.expression(value, Dest::Reg(result));
                result
            }
            Update::Operator(name) => {
                let result = self.scratch(dest);
                self.read(place, Dest::Reg(result));
                self.binary(CallKind::Public, result, name, value, Dest::Reg(result));
                result
            }
        };
        if let Some(sharing) = sharing {
            self.share(sharing, value, result);
        }
        self.write(place, result);
        self.bind(done);
        self.deliver(result, dest);
    }

    /// Jumps to `missing` unless the variable or constant is defined.
    pub fn require_place(&mut self, place: &Place<'pr>, missing: Label) {
        match *place {
            Place::Field(name) => self.require(Definedness::Field(name), &[], missing),
            Place::Global(name) => self.require(Definedness::Global(name), &[], missing),
            Place::ClassVariable(name) => self.require(Definedness::ClassVariable(name), &[], missing),
            Place::Constant { scope: None, name } => self.require(Definedness::Constant(name), &[], missing),
            Place::Constant { scope: Some(scope), name } => {
                self.require(Definedness::ScopedConstant(name), &[scope], missing);
            }
            _ => {}
        }
    }

    fn multiple_assignment(&mut self, node: &MultiWriteNode<'pr>, dest: Dest) {
        let (lefts, value) = (node.lefts(), node.value());
        let only_elements = lefts.iter().all(|target| {
            target.as_index_target_node().is_some_and(|element| {
                keeps_locals(&element.receiver()) && argument_list(element.arguments()).iter().all(keeps_locals)
            })
        });
        let locals_stay = only_elements && node.rest().is_none() && keeps_locals(&value);
        let targets = self.targets(&lefts, node.rest(), &node.rights(), locals_stay);
        let values: Vec<_> = value.as_array_node().iter().flat_map(|array| array.elements().iter()).collect();
        let pairs_up = targets.rest.is_none() && values.len() == targets.places.len() && values.iter().all(is_plain);
        if pairs_up && dest == Dest::Drop {
            return self.parallel_assignment(&targets.places, &values);
        }
        let src = self.held_operand(&value, dest == Dest::Drop, dest);
        self.destructure(&targets, src);
        self.deliver(src, dest);
    }

    fn parallel_assignment(&mut self, places: &[Place<'pr>], values: &[Node<'pr>]) {
        let register = |place: &Place| match *place {
            Place::Local(Variable { reg, depth: 0 }) => Some(reg),
            _ => None,
        };
        // Among different locals the order of the stores cannot be seen, so the last value needs no temporary.
        let direct = places.split_last().and_then(|(last, others)| {
            register(last).filter(|&last| others.iter().all(|other| register(other).is_some_and(|reg| reg != last)))
        });
        let held = values.len() - usize::from(direct.is_some());
        let sources: Vec<Reg> = values[..held].iter().map(|value| self.push(value)).collect();
        if let Some(reg) = direct {
            self.expression(&values[held], Dest::Reg(reg));
        }
        for (place, src) in places.iter().zip(sources) {
            self.write(place, src);
        }
    }
}
