//! Copying an object for another Ractor. No Ruby code runs, so nothing of the sender's can keep hold of the copy.

use crate::object::plain_string;
use crate::value::Kind;
use crate::{Array, Hash, Result, Str, Value, Vm};

impl Vm {
    /// An unfrozen copy of its real class, with the same parts. `None` unless it is an instance, String, Array or Hash.
    pub fn plain_copy(&self, value: Value) -> Result<Option<Value>> {
        let (class, Some(object)) = (self.real_class_of(value), value.as_object()) else { return Ok(None) };
        let copy: Value = match (value.as_string(), value.as_array(), value.as_hash()) {
            (Some(string), ..) => Str::duplicate(string, self).into(),
            (_, Some(array), _) => Array::try_from_slice(self, array.as_slice(self))?.into(),
            (.., Some(hash)) => {
                let copy = Hash::duplicate(hash, self)?;
                copy.set_default(self, hash.default(), hash.has_default_proc());
                copy.set_ruby2_keywords(hash.is_ruby2_keywords());
                copy.into()
            }
            _ if object.header().is(Kind::Instance) => self.new_instance(class),
            _ => return Ok(None),
        };
        copy.as_object().filter(|_| copy.class_id() != class.id).inspect(|copy| copy.set_class_id(self, class.id));
        self.copy_fields(value, copy);
        Ok(Some(copy))
    }

    /// Gives a new copy what `replace` makes of each of its parts. True if it is a Hash that must then be rehashed.
    pub fn replace_parts(&self, copy: Value, mut replace: impl FnMut(Value) -> Result<Value>) -> Result<bool> {
        let mut replace = |part: Value| if part.is_known_shareable() { Ok(part) } else { replace(part) };
        for (name, value) in self.may_have_fields(copy).then(|| self.fields(copy)).into_iter().flatten() {
            if let Some(new) = Some(replace(value)?).filter(|&new| new != value) {
                self.force_field(copy, name, new);
            }
        }
        if let Some(array) = copy.as_array() {
            array.iter().enumerate().try_for_each(|(index, element)| array.set(self, index, replace(element)?))?;
        }
        let (Some(hash), mut is_stale) = (copy.as_hash(), false) else { return Ok(false) };
        hash.set_default(self, replace(hash.default())?, hash.has_default_proc());
        for (position, (key, value)) in hash.positions().filter_map(|at| Some((at, hash.entry(at)?))) {
            let new_key = replace(key)?;
            is_stale |= new_key != key && (hash.is_by_identity() || plain_string(key).is_none());
            hash.overwrite_entry(self, position, new_key, replace(value)?);
        }
        Ok(is_stale)
    }
}
