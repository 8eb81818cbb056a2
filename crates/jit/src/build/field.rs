//! Instance variables, through layouts that are known or guarded.

use super::state::{Effects, Place, Val};
use super::{Builder, Flow};
use crate::ir::{Cond, Op, Remember, Width};
use boule_bytecode::{Insn, Reg};
use boule_vm::code::{ExitReason, FieldAccess};
use boule_vm::compiled::runtime;
use boule_vm::object::{FieldPlace, Layout};
use boule_vm::value::Header;
use boule_vm::{NIL, Symbol};

impl Builder<'_> {
    /// The owner must have been found to have `access.layout`.
    fn read_field(&mut self, owner: Val, access: FieldAccess) -> Val {
        let Some(place) = access.place else { return Val::Const(NIL) };
        if let (Some((_, words)), FieldPlace::Inline { word }) = (self.virtual_object(owner), place) {
            return self.state.resolve(words[usize::from(word) - 1]);
        }
        let object = self.tagged(owner);
        match place {
            FieldPlace::Inline { word } => {
                self.remembered(Place::Field(object, word), |builder| builder.load(object, 8 * usize::from(word)))
            }
            FieldPlace::Spilled { word, index } => self.remembered(Place::Field(object, word + index), |builder| {
                let buffer = builder.load(object, 8 * usize::from(word));
                builder.load(buffer, 8 * usize::from(index))
            }),
        }
    }

    fn write_field(&mut self, owner: Val, access: FieldAccess, value: Val) {
        let Some(place) = access.place else { return };
        self.change_layout(owner, access.layout, access.after);
        if let (Some((_, words)), FieldPlace::Inline { word }) = (self.virtual_object_mut(owner), place) {
            words.resize(words.len().max(word.into()), Val::Dead);
            words[usize::from(word) - 1] = value;
            return;
        }
        let (object, stored) = (self.tagged(owner), self.tagged(value));
        let (words, index, key) = match place {
            FieldPlace::Inline { word } => (object, word, word),
            FieldPlace::Spilled { word, index } => (self.load(object, 8 * usize::from(word)), index, word + index),
        };
        self.store(words, 8 * usize::from(index), stored);
        self.barrier(object, value, Remember::Object);
        self.have_effects(Effects::field(key));
        self.state.facts.memory.insert(Place::Field(object, key), self.state.resolve(value));
    }

    pub fn change_layout(&mut self, owner: Val, from: Layout, to: Layout) {
        let difference = from.header_bits() ^ to.header_bits();
        if let Some((header, _)) = self.virtual_object_mut(owner) {
            *header = Header(header.0 ^ difference);
        } else if difference != 0 {
            let object = self.tagged(owner);
            let low = self.emit(Op::Load(Width::Half, object, 0));
            let changed = self.int_with(crate::ir::IntOp::Xor, low, difference as i64);
            self.emit(Op::Store(Width::Half, object, 0, changed));
            self.have_effects(Effects::LAYOUTS);
            self.state.facts.layouts.insert(object, to);
        }
    }

    /// Reads a field, or writes `value` to it, in an owner of this layout. Gives what was read or written.
    pub fn access_field(&mut self, owner: Val, layout: Layout, name: Symbol, value: Option<Val>) -> Flow<Val> {
        let access = layout.is_shaped().then(|| match value {
            Some(_) => self.vm.plan_field_write(layout, name),
            None => Some(self.vm.plan_field_read(layout, name)),
        });
        let Some(access) = access.flatten() else { return self.give_up(ExitReason::Layout) };
        self.require_layout(owner, layout)?;
        Ok(match value {
            Some(value) => {
                self.write_field(owner, access, value);
                value
            }
            None => self.read_field(owner, access),
        })
    }

    /// Whether [`Self::search_field`] is worth trying: it gives up where the running Ractor might be refused.
    pub fn may_search_fields(&self) -> bool {
        !self.vm.has_ractors() || self.failures() < 3
    }

    /// Reads a field of an owner whose layout is not known.
    pub fn search_field(&mut self, owner: Val, name: Symbol) -> Flow<Val> {
        // Only a module has the singleton class of a module, though several may share one.
        let like_owner = self.known_class(owner).and_then(|class_id| self.vm.class_with_id(class_id).attached());
        let like_owner = if let Val::Const(owner) = owner { Some(owner) } else { like_owner };
        let index = like_owner.and_then(|owner| self.vm.class_field_index(owner, name));
        let (owner, name) = (self.tagged(owner), self.constant(name));
        let found = match index.map(|index| self.word(index as u64)) {
            Some(index) => self.call_runtime(runtime::get_class_field as _, &[owner, name, index]),
            None => self.call_runtime(runtime::get_field as _, &[owner, name]),
        };
        if self.vm.has_ractors() {
            self.require_with(Cond::NotEqual, found, boule_vm::UNDEF.bits(), ExitReason::Layout)?;
        }
        Ok(Val::Tagged(found))
    }

    /// `instance_variable_get`. `None` if the name has to be checked.
    pub fn named_field(&mut self, owner: Val, name: Symbol) -> Flow<Option<Val>> {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let is_plain = matches!(name.bytes(), [b'@', rest @ ..] if rest.iter().all(is_word)
            && rest.first().is_some_and(|first| !first.is_ascii_digit()));
        if !is_plain || !self.may_search_fields() {
            return Ok(None);
        }
        match self.known_layout(owner).filter(|layout| layout.is_shaped()) {
            Some(layout) => self.access_field(owner, layout, name, None).map(Some),
            None => self.search_field(owner, name).map(Some),
        }
    }

    /// `GetField` if there is a `dst`, else `SetField`.
    pub fn field_instruction(&mut self, insn: Insn, site: u32, dst: Option<Reg>, value: Option<Val>) -> Flow {
        let (code, owner) = (self.top().code, self.get(0));
        let site = &code.fields[site as usize];
        let known = self.known_layout(owner);
        let layouts: Vec<Layout> =
            known.map_or_else(|| site.seen().iter().map(|access| access.layout).collect(), |layout| vec![layout]);
        let cannot_write =
            value.is_some() && layouts.iter().all(|&layout| self.vm.plan_field_write(layout, site.name).is_none());
        if layouts.is_empty() && !site.is_irregular() && self.may_skip_unreached() {
            return self.give_up(ExitReason::Unreached);
        }
        let needs_generic = layouts.is_empty() || cannot_write || site.is_irregular() || self.failures() > 1;
        self.first_that_works(layouts.len() + usize::from(needs_generic), |builder, way| {
            let Some(&layout) = layouts.get(way) else {
                let Some(dst) = dst.filter(|_| builder.may_search_fields()) else { return builder.execute(insn) };
                let found = builder.search_field(owner, site.name)?;
                builder.set(dst, found);
                return Ok(());
            };
            let result = builder.access_field(owner, layout, site.name, value)?;
            dst.inspect(|&dst| builder.set(dst, result));
            Ok(())
        })
    }
}
