//! Making instances: allocators, the slot size that a class learns, and the members of Struct and Data.

use super::{Body, Class, ClassKind, Definition};
use crate::code::CallShape;
use crate::object::Shapes;
use crate::shared::Shared;
use crate::value::{Header, Kind};
use crate::{Array, Builtin, Hash, NIL, Result, Str, Symbol, Value, Vm, sym};
use boule_heap::Pool;
use std::num::NonZeroU16;

#[derive(Clone, Copy)]
pub enum Allocator {
    /// An object of instance variables alone.
    Instance,
    Custom(fn(&Vm, Class) -> Value),
    Foreign(&'static ForeignAllocator),
    None,
}

impl Allocator {
    fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Custom(ours), Self::Custom(theirs)) => std::ptr::fn_addr_eq(ours, theirs),
            (Self::Foreign(ours), Self::Foreign(theirs)) => std::ptr::eq(ours, theirs),
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        }
    }
}

/// A C extension's, which may run Ruby code.
pub struct ForeignAllocator {
    pub function: usize,
    pub call: fn(&mut Vm, usize, Class) -> Result<Value>,
}

/// Everything needed to allocate an empty instance.
#[derive(Clone, Copy, Debug)]
pub struct InstanceForm {
    pub header: Header,
    pub pool: Pool,
    pub slot_bytes: NonZeroU16,
}

/// The members of a Struct or Data class. An instance keeps member `i` in the hidden field `fields[i]`.
#[derive(Clone, Copy, Debug)]
pub struct Members {
    pub names: &'static [Symbol],
    pub fields: &'static [Symbol],
    /// `new` turns positional arguments into keywords.
    pub is_data: bool,
    /// Struct's option of that name.
    pub keyword_init: Option<bool>,
}

/// A `Cell<Option<Members>>` in one word, since few classes have any.
#[derive(Default)]
pub struct MembersCell(Shared<Option<Box<Members>>>);

impl MembersCell {
    #[inline]
    pub fn get(&self) -> Option<Members> {
        self.0.read().as_deref().copied()
    }

    pub fn set(&self, members: Option<Members>) {
        *self.0.write() = members.map(Box::new);
    }
}

impl Class {
    pub(crate) fn set_allocator(self, allocator: Allocator) {
        self.allocator.set(allocator);
        self.instance_form.set(None);
    }

    /// Makes later instances large enough for `count` fields.
    pub fn expect_fields(self, vm: &Vm, count: usize) {
        let form = self.form_for(vm, count);
        let is_larger = self.instance_form.get().is_none_or(|old| old.slot_bytes < form.slot_bytes);
        if is_larger && matches!(self.allocator.get(), Allocator::Instance) {
            self.instance_form.set(Some(form));
        }
    }

    #[inline(never)]
    fn form_for(self, vm: &Vm, count: usize) -> InstanceForm {
        let pool = vm.pool_for((8 + 8 * count.max(1)).min(vm.largest_embedded()));
        let header =
            Header(Header::new(Kind::Instance, self.id).0 | Shapes::empty(pool.slot_bytes() / 8 - 1).header_bits());
        InstanceForm {
            header,
            pool,
            slot_bytes: NonZeroU16::new(pool.slot_bytes() as u16).expect("a slot has a header"),
        }
    }
}

impl Vm {
    /// How to allocate an instance, for a class whose instances are instance variables alone.
    #[inline]
    pub fn instance_form(&self, class: Class) -> Option<InstanceForm> {
        class.instance_form.get().or_else(|| self.estimate_instance_form(class))
    }

    #[inline(never)]
    fn estimate_instance_form(&self, class: Class) -> Option<InstanceForm> {
        if !matches!(class.allocator.get(), Allocator::Instance) {
            return None;
        }
        if !class.inherits(self.class(Builtin::Kernel)) {
            // There is about to be an object without `nil?`.
            self.operator_changed(sym!("nil?"));
        }
        let mut names = Vec::new();
        for module in class.ancestors() {
            if let Some(Definition::Method(method, _)) = module.own_definition(sym!("initialize"))
                && let Body::Ruby { source, .. } = &method.body
            {
                let unit = source.unit();
                names.extend(unit.fields.iter().map(|&name| unit.name(name).bytes.to_vec()));
            }
        }
        names.sort_unstable();
        names.dedup();
        let built_in = if class.inherits(self.class(Builtin::Exception)) {
            3
        } else {
            class.members.get().map_or(0, |members| members.names.len())
        };
        class.expect_fields(self, names.len() + built_in);
        class.instance_form.get()
    }

    /// An object of instance variables alone. The class must be one that has such instances, or had
    /// until a C extension changed its allocator.
    #[inline]
    pub fn new_instance(&self, class: Class) -> Value {
        let form = self.instance_form(class).unwrap_or_else(|| class.form_for(self, 0));
        // SAFETY: `form_for` made the form, whose shape has no fields.
        unsafe { self.allocate_in(form.pool, form.slot_bytes.get().into(), form.header) }.into()
    }

    /// `Class#allocate`
    #[inline]
    pub fn allocate_instance(&mut self, class: Class) -> Result<Value> {
        match class.allocator.get() {
            Allocator::Instance => Ok(self.new_instance(class)),
            Allocator::Custom(allocate) => Ok(allocate(self, class)),
            Allocator::Foreign(allocator) => self.allocate_foreign(allocator, class),
            Allocator::None => Err(self.error(
                Builtin::TypeError,
                match class.kind {
                    ClassKind::Singleton(_) => "can't create instance of singleton class".into(),
                    _ if class.superclass().is_none() => "can't instantiate uninitialized class".into(),
                    _ => format!("allocator undefined for {}", class.display_name(self)),
                },
            )),
        }
    }

    #[inline(never)]
    fn allocate_foreign(&mut self, allocator: &ForeignAllocator, class: Class) -> Result<Value> {
        let instance = (allocator.call)(self, allocator.function, class)?;
        if instance.is_immediate() || self.real_class_of(instance) != class {
            return Err(self.error(Builtin::TypeError, "wrong instance allocation"));
        }
        Ok(instance)
    }

    /// Gives a class another allocator, and with it the subclasses that have inherited its old one.
    pub fn change_allocator(&self, class: Class, allocator: Allocator) {
        let (old, mut pending) = (class.allocator.get(), vec![class]);
        while let Some(class) = pending.pop() {
            if class.instance_form.get().is_some() || matches!(old, Allocator::Custom(_)) {
                // Compiled code may make its instances by itself.
                self.discard_all_compiled();
            }
            class.set_allocator(allocator);
            pending.extend(class.subclasses().into_iter().filter(|subclass| subclass.allocator.get().is(old)));
        }
    }

    /// Makes `class` a Struct or Data class with these members. It defines no method: an accessor is a
    /// [`Body::Reader`] or [`Body::Writer`] of the member's field.
    pub fn set_members(&self, class: Class, names: &[Symbol], is_data: bool, keyword_init: Option<bool>) -> Members {
        let fields: Vec<Symbol> = (0..names.len()).map(|index| Symbol::core(&format!("@__member{index}"))).collect();
        let members = Members {
            names: self.runtime.name_lists.intern(names),
            fields: self.runtime.name_lists.intern(&fields),
            is_data,
            keyword_init,
        };
        class.members.set(Some(members));
        members
    }

    /// Sets every member of a Struct or Data, to nil where `values` ends. It does not check for frozenness.
    pub fn initialize_members(&self, instance: Value, members: Members, values: &[Value]) {
        let shaped = instance.as_object().and_then(|object| object.shaped());
        if !shaped.is_some_and(|shaped| shaped.fill_inline(self, members.fields, values)) {
            let values = values.iter().copied().chain(std::iter::repeat(NIL));
            members.fields.iter().zip(values).for_each(|(&field, value)| self.force_field(instance, field, value));
        }
    }

    /// The arguments of `Data.new` as `initialize` gets them: positional ones become keywords.
    pub fn data_arguments(&self, members: Members, shape: CallShape) -> Result<CallShape> {
        if shape.has_keywords() || shape.count() == 0 {
            return Ok(shape);
        }
        let most = members.names.len();
        self.check_arity(
            shape.count(),
            if shape.count() > most && most > 1 { 0 } else { most.min(shape.count()) },
            most,
        )?;
        Ok(self.shape_with_keywords(0, &members.names[..shape.count()]))
    }

    pub(super) fn set_builtin_allocators(&self) {
        use Builtin::*;
        let set = |builtin, allocator| self.class(builtin).set_allocator(allocator);
        for builtin in [
            NilClass,
            TrueClass,
            FalseClass,
            Integer,
            Float,
            Symbol,
            Encoding,
            MatchData,
            Proc,
            Method,
            UnboundMethod,
            Binding,
        ] {
            set(builtin, Allocator::None);
        }
        set(String, Allocator::Custom(|vm, class| Str::with_class(vm, class).into()));
        set(Array, Allocator::Custom(|vm, class| self::Array::with_class(vm, class).into()));
        set(Hash, Allocator::Custom(|vm, class| self::Hash::with_class(vm, class).into()));
        set(Module, Allocator::Custom(|vm, class| vm.new_module(class).into()));
        set(Class, Allocator::Custom(|vm, _| vm.new_class(None).into()));
    }
}
