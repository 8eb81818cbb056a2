//! Virtual objects. An object is allocated only on the path where it escapes, complete, with one store a word.

use super::Builder;
use super::explain::Need;
use super::state::{Object, Place, Type, Val};
use crate::ir::{Id, Op, Remember};
use boule_heap::Pool;
use boule_vm::code::Recipe;
use boule_vm::compiled::recipe;
use boule_vm::object::Layout;
use boule_vm::value::{Header, Kind};
use boule_vm::{Array, Builtin, Hash, NIL, Str, Symbol, Value};

/// What is true of an object for as long as it is virtual.
#[derive(Clone, Copy, Default)]
pub struct Notes {
    /// How the runtime makes it from its one word.
    pub recipe: Option<Recipe>,
    /// The frozen String that it is a copy of.
    pub original: Option<Str>,
    /// It stays virtual during calls that it is not passed to. Others are allocated, so that `each_object` finds them.
    pub outlasts_calls: bool,
    /// Its first word is what there is instead, or `UNDEF`: see [`super::held`].
    pub is_optional: bool,
    /// For an optional one, the key of an object that it may be.
    pub made_as: Option<u32>,
}

impl Builder<'_> {
    pub fn new_object(&mut self, pool: Pool, header: Header, words: Vec<Val>) -> Val {
        self.new_noted_object(pool, header, words, Notes::default())
    }

    /// A String that the runtime can make from `source`.
    pub fn new_string_by(&mut self, recipe: Recipe, source: Val) -> Val {
        let chill = if recipe == Recipe::Literal { Header::CHILLED } else { 0 };
        let (pool, header) =
            (self.vm.pool_for(32), Header(Header::new(Kind::String, Builtin::String as u32).0 | chill));
        self.new_noted_object(pool, header, vec![source], Notes { recipe: Some(recipe), ..Notes::default() })
    }

    pub fn notes_on(&self, value: Val) -> Option<Notes> {
        let Val::Virtual(key) = self.state.resolve(value) else { return None };
        self.object_notes.get(&key).copied()
    }

    pub fn note_virtual(&mut self, value: Val, change: impl FnOnce(&mut Notes)) {
        if let Val::Virtual(key) = value {
            change(self.object_notes.entry(key).or_default());
        }
    }

    fn new_noted_object(&mut self, pool: Pool, header: Header, words: Vec<Val>, notes: Notes) -> Val {
        self.root(self.vm.class_with_id(header.class_id()));
        self.objects_made += 1;
        self.object_notes.insert(self.objects_made, notes);
        self.note_origin(self.objects_made, header.class_id());
        self.state.objects.insert(self.objects_made, Object::Virtual { pool, header, words });
        let object = Val::Virtual(self.objects_made);
        if self.keeps_allocations { Val::Tagged(self.tagged(object)) } else { object }
    }

    /// The header and words of an object that is still virtual.
    pub fn virtual_object(&self, value: Val) -> Option<(Header, &[Val])> {
        match value {
            Val::Virtual(key) if let Some(Object::Virtual { header, words, .. }) = self.state.objects.get(&key) => {
                Some((*header, words))
            }
            _ => None,
        }
    }

    pub fn virtual_object_mut(&mut self, value: Val) -> Option<(&mut Header, &mut Vec<Val>)> {
        let Val::Virtual(key) = value else { return None };
        if let Object::Virtual { header, words, .. } = self.state.objects.get_mut(&key)? {
            Some((header, words))
        } else {
            None
        }
    }

    /// The elements of a virtual Array.
    pub fn virtual_elements(&self, value: Val) -> Option<Vec<Val>> {
        self.virtual_object(value).filter(|(header, _)| header.is(Kind::Array)).map(|(_, words)| words[1..].to_vec())
    }

    /// `None` if the elements do not fit in a slot.
    pub fn new_array(&mut self, class_id: u32, elements: &[Val]) -> Option<Val> {
        let (pool, header) = Array::embedded_form(self.vm, class_id, elements.len())?;
        Some(self.new_object(pool, header, [&[Val::Raw(elements.len() as u64)], elements].concat()))
    }

    /// `None` if `capacity` entries do not fit in a slot.
    pub fn new_hash(&mut self, class_id: u32, capacity: usize, keys: &[Symbol], values: &[Val]) -> Option<Val> {
        let (pool, header) = Hash::embedded_form(self.vm, class_id, capacity)?;
        let (count, hints) = (keys.len() as u64, Hash::hints_for(keys.iter().map(|&key| key.into())));
        let mut words = vec![Val::Raw(count << 32 | count), Val::Const(NIL), Val::Raw(hints)];
        words.extend(keys.iter().zip(values).flat_map(|(&key, &value)| [Val::Const(key.into()), value]));
        Some(self.new_object(pool, header, words))
    }

    /// A virtual copy of a small object that refers to nothing, or of a Range with these `words`.
    pub fn new_object_like(&mut self, template: Value, words: Option<Vec<Val>>) -> Option<Val> {
        let (pool, header, raw) = self.vm.slot_contents(template)?;
        Some(self.new_object(pool, header, words.unwrap_or_else(|| raw.into_iter().map(Val::Raw).collect())))
    }

    pub fn allocate_virtual(&mut self, key: u32) -> Id {
        let Some(Object::Virtual { pool, header, mut words }) = self.state.objects.get(&key).cloned() else {
            unreachable!("a resolved value names an object that is still virtual")
        };
        if !self.object_notes[&key].is_optional {
            return self.allocate_as(key, pool, header, words);
        }
        // What is allocated on one side of the branch is forgotten after it.
        words.iter_mut().for_each(|word| *word = self.made_real(*word));
        let word = self.unless_stand_in(words.remove(0), |builder| builder.allocate_as(key, pool, header, words));
        self.state.objects.insert(key, Object::Allocated(word));
        word
    }

    fn allocate_as(&mut self, key: u32, pool: Pool, header: Header, words: Vec<Val>) -> Id {
        let Notes { recipe, made_as, .. } = self.object_notes[&key];
        if recipe == Some(Recipe::Itself) {
            return self.tagged(words[0]);
        }
        self.explanations.nesting += 1;
        let point = self.allocation_point(made_as.unwrap_or(key), pool);
        // The words come after the slot, so that a cycle finds it allocated.
        let object = match recipe {
            Some(recipe) => {
                let arguments = [self.word(recipe as u64), self.tagged(words[0])];
                self.call_allocating(recipe::follow as _, &arguments)
            }
            None => self.emit(Op::Allocate(pool, point)),
        };
        self.objects_allocated.insert(made_as.unwrap_or(key));
        self.state.objects.insert(key, Object::Allocated(object));
        self.typed(object, Type::Class(header.class_id()));
        if recipe.is_none() {
            self.fill_slot(object, header, words);
        }
        self.explanations.nesting -= 1;
        object
    }

    /// The value, allocated now if it is virtual.
    pub fn made_real(&mut self, value: Val) -> Val {
        if let Val::Virtual(_) = value { Val::Tagged(self.tagged(value)) } else { value }
    }

    fn fill_slot(&mut self, object: Id, header: Header, words: Vec<Val>) {
        let bits = self.word(header.0);
        self.store(object, 0, bits);
        for (word, value) in (1..).zip(words) {
            let id = self.tagged(value);
            self.store(object, 8 * usize::from(word), id);
            if header.is(Kind::Instance) {
                self.state.facts.memory.insert(Place::Field(object, word), self.state.resolve(value));
            }
        }
        self.state.facts.memory.insert(Place::Young(object), Val::Dead);
        if header.is(Kind::Instance) {
            self.state.facts.layouts.insert(object, Layout::of(header));
        }
    }

    fn outlasts_calls(&self, value: Val) -> bool {
        let Some((_, words)) = self.virtual_object(value) else { return true };
        self.notes_on(value).is_some_and(|notes| notes.outlasts_calls)
            && words.iter().all(|&word| self.outlasts_calls(word))
    }

    /// Allocates the virtual objects that registers hold, as a call or a loop needs.
    pub fn allocate_all_virtuals(&mut self, need: Need) {
        self.for_need(need, |builder| {
            for index in 0..builder.state.regs.len() {
                let value = builder.state.resolve(builder.state.regs[index]);
                match (need, builder.virtual_object(value)) {
                    (Need::Call, Some(_)) if builder.outlasts_calls(value) => {}
                    (Need::Loop, Some((_, words))) if builder.outline_of(index).is_some() => {
                        let words = words.to_vec();
                        words.into_iter().for_each(|word| _ = builder.made_real(word))
                    }
                    _ => builder.state.regs[index] = builder.made_real(value),
                }
            }
        });
    }

    /// The write barrier for storing `value`, which has been made a word, in `owner`.
    pub fn barrier(&mut self, owner: Id, value: Val, remember: Remember) {
        let known = self.type_of(value);
        let never_dies = known == Type::Fixnum
            || matches!(value, Val::Bool(_))
            || matches!(value, Val::Const(value) if !value.can_die() || value.as_symbol().is_some_and(|it| it.is_lasting()));
        if !never_dies && !self.state.facts.memory.contains_key(&Place::Young(owner)) {
            let value = (!matches!(known, Type::Heap | Type::Class(_))).then(|| self.tagged(value));
            self.emit(Op::Barrier { owner, value, remember });
        }
    }

    /// An uninitialised instance, if the class's are ones that compiled code can make.
    pub fn new_instance(&mut self, class: boule_vm::Class, arguments: &[Val]) -> Option<Val> {
        let inherits = |builtin| class.inherits(self.vm.class(builtin));
        match self.vm.instance_form(class) {
            Some(form) => Some(self.new_object(form.pool, form.header, Vec::new())),
            None if !matches!(class.allocator.get(), boule_vm::class::Allocator::Custom(_)) => None,
            None if let (true, Some(&size)) = (class.id == Builtin::Array as u32, arguments.first()) => {
                let size = self.tagged(size);
                let array = self.call_allocating(boule_vm::compiled::runtime::array_expecting as _, &[size]);
                Some(self.typed(array, Type::Class(class.id)))
            }
            None if inherits(Builtin::Array) => self.new_array(class.id, &[]),
            None if inherits(Builtin::Hash) => self.new_hash(class.id, 4, &[], &[]),
            None => None,
        }
    }
}
