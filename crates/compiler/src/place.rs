//! Things that can be read and assigned, with their receivers and indices already evaluated.

use crate::arguments::argument_list;
use crate::call::visibility;
use crate::effects::keeps_locals;
use crate::emit::append;
use crate::registers::Dest;
use crate::scope::{Compiler, Variable};
use boule_bytecode::{CallInfo, CallKind, Insn, NameId, Operand, Operation, Operator, Reg, SpecialVariable};
use ruby_prism::{ConstantId, Node, NodeList};

pub enum Place<'pr> {
    Local(Variable),
    Field(NameId),
    Global(NameId),
    Special(SpecialVariable),
    ClassVariable(NameId),
    Constant {
        scope: Option<Reg>,
        name: NameId,
    },
    Attribute {
        receiver: Reg,
        kind: CallKind,
        reader: &'pr [u8],
        writer: &'pr [u8],
        is_safe: bool,
    },
    Element {
        receiver: Reg,
        kind: CallKind,
        indices: Vec<Reg>,
        splats: Vec<u16>,
    },
    Multiple(Targets<'pr>),
    /// An anonymous `*`.
    Nowhere,
}

/// The left side of a multiple assignment.
pub struct Targets<'pr> {
    pub places: Vec<Place<'pr>>,
    /// The index of the place that has a `*`.
    pub rest: Option<usize>,
}

impl<'pr> Compiler<'pr> {
    pub fn local_place(&mut self, name: ConstantId<'pr>, depth: u32) -> Place<'pr> {
        Place::Local(self.assigned_variable(name.as_slice(), depth))
    }

    /// The variable or constant with this name, which its sigil tells apart.
    pub fn named_place(&mut self, name: ConstantId<'pr>) -> Place<'pr> {
        match name.as_slice() {
            b"$!" => Place::Special(SpecialVariable::Error),
            b"$~" => Place::Special(SpecialVariable::LastMatch),
            b"$_" => Place::Special(SpecialVariable::LastLine),
            b"$&" => Place::Special(SpecialVariable::Group(0)),
            b"$`" => Place::Special(SpecialVariable::PreMatch),
            b"$'" => Place::Special(SpecialVariable::PostMatch),
            b"$+" => Place::Special(SpecialVariable::LastGroup),
            name @ [b'$', ..] => Place::Global(self.name(name)),
            name @ [b'@', b'@', ..] => Place::ClassVariable(self.name(name)),
            name @ [b'@', ..] => Place::Field(self.name(name)),
            name => Place::Constant { scope: None, name: self.name(name) },
        }
    }

    /// Evaluates what is left of `::`.
    pub fn constant_scope(&mut self, parent: Option<Node<'pr>>, spare: Dest) -> Reg {
        let scope = self.scratch(spare);
        match parent {
            Some(parent) => self.expression(&parent, Dest::Reg(scope)),
            None => self.perform(Operation::LoadObjectClass, &[], scope),
        }
        scope
    }

    pub fn scoped_place(
        &mut self,
        parent: Option<Node<'pr>>,
        name: Option<ConstantId<'pr>>,
        spare: Dest,
    ) -> Place<'pr> {
        let scope = Some(self.constant_scope(parent, spare));
        Place::Constant { scope, name: self.name(name.map_or(b"", |name| name.as_slice())) }
    }

    /// Loads `::Name` into a new temporary.
    pub fn push_top_constant(&mut self, name: &[u8]) -> Reg {
        let scope = self.constant_scope(None, Dest::Drop);
        let constant = Place::Constant { scope: Some(scope), name: self.name(name) };
        self.read(&constant, Dest::Reg(scope));
        scope
    }

    /// `locals_stay` says that no local changes between now and the last use of the place.
    pub fn held_receiver(&mut self, receiver: Option<Node<'pr>>, locals_stay: bool) -> (Reg, CallKind) {
        let receiver = receiver.map_or(0, |receiver| self.held_operand(&receiver, locals_stay, Dest::Drop));
        (receiver, visibility(receiver == 0))
    }

    pub fn element_place(
        &mut self,
        receiver: Option<Node<'pr>>,
        indices: &[Node<'pr>],
        locals_stay: bool,
    ) -> Place<'pr> {
        let locals_stay = locals_stay && indices.iter().all(keeps_locals);
        let (receiver, kind) = self.held_receiver(receiver, locals_stay);
        let splats =
            (0..indices.len()).filter(|&at| indices[at].as_splat_node().is_some()).map(|at| at as u16).collect();
        let indices = indices.iter().map(|index| self.held_operand(index, locals_stay, Dest::Drop)).collect();
        Place::Element { receiver, kind, indices, splats }
    }

    /// The place that a node reads, other than a local.
    pub fn read_place(&mut self, node: &Node<'pr>, spare: Dest) -> Option<Place<'pr>> {
        let name = match_node!(node {
            as_instance_variable_read_node(n) => n.name(),
            as_constant_read_node(n) => n.name(),
            as_global_variable_read_node(n) => n.name(),
            as_back_reference_read_node(n) => n.name(),
            as_class_variable_read_node(n) => n.name(),
            as_constant_path_node(n) => return Some(self.scoped_place(n.parent(), n.name(), spare)),
            _ => return None,
        });
        Some(self.named_place(name))
    }

    /// The place named by a target of multiple assignment, `for`, `rescue` or a pattern.
    pub fn target(&mut self, node: &Node<'pr>, locals_stay: bool) -> Place<'pr> {
        if self.must_stop() {
            return Place::Nowhere;
        }
        match_node!(node {
            as_local_variable_target_node(n) => self.local_place(n.name(), n.depth()),
            as_required_parameter_node(n) => self.local_place(n.name(), 0),
            as_instance_variable_target_node(n) => self.named_place(n.name()),
            as_global_variable_target_node(n) => self.named_place(n.name()),
            as_class_variable_target_node(n) => self.named_place(n.name()),
            as_constant_target_node(n) => self.named_place(n.name()),
            as_constant_path_target_node(n) => self.scoped_place(n.parent(), n.name(), Dest::Drop),
            as_index_target_node(n) => {
                self.element_place(Some(n.receiver()), &argument_list(n.arguments()), locals_stay)
            },
            as_call_target_node(n) => {
                let (receiver, kind) = self.held_receiver(Some(n.receiver()), locals_stay);
                let (writer, is_safe) = (n.name().as_slice(), n.is_safe_navigation());
                Place::Attribute { receiver, kind, reader: b"", writer, is_safe }
            },
            as_multi_target_node(n) => Place::Multiple(self.targets(&n.lefts(), n.rest(), &n.rights(), false)),
            as_splat_node(n) => n.expression().map_or(Place::Nowhere, |target| self.target(&target, false)),
            _ => {
                self.fail("unexpected write target");
                Place::Nowhere
            },
        })
    }

    pub fn targets(
        &mut self,
        lefts: &NodeList<'pr>,
        rest: Option<Node<'pr>>,
        rights: &NodeList<'pr>,
        locals_stay: bool,
    ) -> Targets<'pr> {
        let splat = rest.filter(|rest| rest.as_splat_node().is_some());
        let rest = splat.is_some().then_some(lefts.len());
        let places = lefts.iter().chain(splat).chain(rights).map(|node| self.target(&node, locals_stay)).collect();
        Targets { places, rest }
    }

    pub fn read(&mut self, place: &Place<'pr>, dest: Dest) {
        match *place {
            Place::Local(variable) => self.read_variable(variable, dest),
            Place::Field(name) => {
                let site = append(&mut self.scope.unit.fields, name);
                self.produce_pure(dest, |dst| Insn::GetField { dst, site });
            }
            Place::Global(name) => self.produce(dest, |dst| Insn::GetGlobal { quiet: false, dst, name }),
            Place::Special(variable) => self.read_special(variable, dest),
            Place::ClassVariable(name) => self.produce_operation(Operation::GetClassVariable(name), &[], dest),
            Place::Constant { scope, name } => {
                let constants = &mut self.scope.unit.constants;
                let site = match scope {
                    Some(_) => append(constants, name),
                    None => *self.scope.constant_sites.entry(name).or_insert_with(|| append(constants, name)),
                };
                self.produce(dest, |dst| match scope {
                    Some(scope) => Insn::GetScopedConstant { dst, scope, site },
                    None => Insn::GetConstant { dst, site },
                });
            }
            Place::Attribute { receiver, kind, reader, .. } => self.send_as(kind, receiver, reader, &[], dest),
            Place::Element { receiver, kind, ref indices, ref splats } => match indices[..] {
                [index] if splats.is_empty() => {
                    self.operator(kind, receiver, Operator::Index, Operand::Reg(index), dest)
                }
                _ => {
                    let info = CallInfo { splats: splats.clone(), ..self.call_info(b"[]", kind, indices.len()) };
                    self.send_with(info, receiver, indices, dest);
                }
            },
            Place::Multiple(_) | Place::Nowhere => unreachable!("only assigned"),
        }
    }

    /// Assigns `src`, which keeps its value.
    pub fn write(&mut self, place: &Place<'pr>, src: Reg) {
        let top = self.scope.top;
        match *place {
            Place::Local(variable) => self.write_variable(variable, src),
            Place::Field(name) => {
                let site = append(&mut self.scope.unit.fields, name);
                self.emit(Insn::SetField { src, site });
            }
            Place::Global(name) => self.emit(Insn::SetGlobal { src, name }),
            Place::Special(variable) => {
                self.scope.unit.needs_frame |= variable != SpecialVariable::Error;
                self.produce_operation(Operation::SetSpecial(variable), &[src], Dest::Drop);
            }
            Place::ClassVariable(name) => self.produce_operation(Operation::SetClassVariable(name), &[src], Dest::Drop),
            Place::Constant { scope, name } => {
                let operands: Vec<Reg> = [src].into_iter().chain(scope).collect();
                self.produce_operation(Operation::SetConstant { name, scoped: scope.is_some() }, &operands, Dest::Drop);
            }
            Place::Attribute { receiver, kind, writer, is_safe, .. } => {
                self.unless_nil(is_safe.then_some(receiver), Dest::Drop, |this| {
                    this.send_as(kind, receiver, writer, &[src], Dest::Drop);
                });
            }
            Place::Element { receiver, kind, ref indices, ref splats } => match indices[..] {
                [index] if splats.is_empty() => {
                    let site = self.site(b"[]=", kind, 2);
                    self.emit(Insn::SetIndex { receiver, index, value: src, site });
                }
                _ => {
                    let info = CallInfo { splats: splats.clone(), ..self.call_info(b"[]=", kind, indices.len() + 1) };
                    self.send_with(info, receiver, &[indices, &[src][..]].concat(), Dest::Drop);
                }
            },
            Place::Multiple(ref targets) => self.destructure(targets, src),
            Place::Nowhere => {}
        }
        self.scope.top = top;
    }

    pub fn destructure(&mut self, Targets { places, rest }: &Targets<'pr>, src: Reg) {
        let first = self.temporaries(places.len());
        if self.must_stop() {
            return;
        }
        let (before, after) = rest.map_or((places.len(), 0), |rest| (rest, places.len() - rest - 1));
        self.emit(Insn::Destructure { rest: rest.is_some(), first, src, before: before as u16, after: after as u16 });
        for (place, element) in places.iter().zip(first..) {
            self.write(place, element);
        }
    }

    pub fn assign_target(&mut self, node: &Node<'pr>, src: Reg) {
        self.within(node, |this| {
            let place = this.target(node, false);
            this.write(&place, src);
        });
    }
}
