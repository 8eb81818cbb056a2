//! Shapes: which instance variables an instance has, in what order, and how many fit in its slot.
//!
//! Shapes form one tree for each inline capacity, shared by all classes.

use super::{FieldPlace, LARGEST_EMBEDDED};
use crate::guarded::Guarded;
use crate::shared::{Shared, claim, holds_world};
use crate::value::{Header, Kind};
use crate::{Symbol, Vm};
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// The header bits that decide where instance variables are and whether they can be set: frozenness,
/// kind and shape. One comparison of these guards a field access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Layout(pub u32);

impl Layout {
    /// Matches no object.
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub const fn of(header: Header) -> Self {
        Self(header.0 as u32 >> Header::LAYOUT_SHIFT)
    }

    #[inline]
    pub const fn header_bits(self) -> u64 {
        (self.0 as u64) << Header::LAYOUT_SHIFT
    }

    #[inline]
    pub const fn is_frozen(self) -> bool {
        Header(self.header_bits()).is_frozen()
    }

    pub const fn frozen(self) -> Self {
        Self(self.0 | 1)
    }

    /// Whether the instance variables are in the object, rather than in a table elsewhere.
    #[inline]
    pub const fn is_shaped(self) -> bool {
        Header(self.header_bits()).is(Kind::Instance) && self.shape() != 0
    }

    #[inline]
    const fn shape(self) -> usize {
        (self.header_bits() >> Header::SHAPE_SHIFT) as usize
    }

    const fn with_shape(shape: usize) -> Self {
        Self::of(Header((shape as u64) << Header::SHAPE_SHIFT))
    }

    /// The layout of an instance that has fallen back to a table.
    pub(crate) const TABLE: Self = Self::with_shape(0);
}

#[derive(Clone, Copy)]
struct Shape {
    name: Option<Symbol>,
    parent: u32,
    count: u16,
    capacity: u16,
    children: u16,
}

const MOST_SHAPES: usize = 1 << (32 - Header::SHAPE_SHIFT);
/// Past this many, a name that came from data gets no shape, so that the rest are left for those in code.
const MOST_SHAPES_FOR_DATA: usize = 1 << 16;
const MOST_FIELDS: u16 = 512;
/// Roots are where unrelated classes part ways, so only later shapes are limited in their children.
const MOST_CHILDREN: u16 = 512;

pub(crate) struct ShapeTree {
    shapes: Shared<Vec<Shape>>,
    transitions: Shared<FxHashMap<(u32, Symbol), u32>>,
}

/// The shapes of the process, and what one realm has lately asked of them.
pub struct Shapes {
    tree: &'static ShapeTree,
    /// Answers of `filled`, by the empty layout and the number of members.
    filled: Guarded<FxHashMap<(Layout, usize), Option<Layout>>>,
    /// Recent answers of `find`, which never change.
    found: Box<[Cell<Found>; FOUND_KEPT]>,
    /// Recent answers of `known_after` that were a layout.
    followed: Box<[Cell<Followed>; FOLLOWED_KEPT]>,
}

type Found = (u32, Option<Symbol>, Option<FieldPlace>);
const FOUND_KEPT: usize = 1024;
/// A shape, its child, and the field that that adds.
type Followed = (u32, u32, Option<Symbol>);
const FOLLOWED_KEPT: usize = 256;

/// Chooses the entry of a cache.
#[inline]
fn mix(shape: u32, name: Symbol) -> usize {
    ((crate::Value::from(name).bits() ^ u64::from(shape)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}

impl Default for ShapeTree {
    /// Shape 0 means "in a table"; shape `n` up to the largest capacity is the empty shape of capacity `n`.
    fn default() -> Self {
        let root = |capacity| Shape { name: None, parent: 0, count: 0, capacity, children: 0 };
        Self {
            shapes: Shared::new((0..=Shapes::MOST_INLINE as u16).map(root).collect()),
            transitions: Shared::default(),
        }
    }
}

impl Shapes {
    pub const MOST_INLINE: usize = LARGEST_EMBEDDED / 8 - 1;

    pub(crate) fn new(tree: &'static ShapeTree) -> Self {
        Self {
            tree,
            filled: Guarded::default(),
            found: Box::new([const { Cell::new((0, None, None)) }; FOUND_KEPT]),
            followed: Box::new([const { Cell::new((0, 0, None)) }; FOLLOWED_KEPT]),
        }
    }

    pub(crate) fn tree(&self) -> &'static ShapeTree {
        self.tree
    }

    pub(crate) const fn empty(capacity: usize) -> Layout {
        Layout::with_shape(capacity)
    }

    #[inline]
    fn get(&self, index: usize) -> Shape {
        self.tree.shapes.read()[index]
    }

    /// How many instance variables the layout has, and how many words its slot has for them.
    #[inline]
    pub fn count_and_capacity(&self, layout: Layout) -> (usize, usize) {
        let shape = self.get(layout.shape());
        (shape.count.into(), shape.capacity.into())
    }

    /// Where field number `index` is. When the fields outgrow the slot, its last word points to the rest.
    #[inline]
    pub fn place(&self, layout: Layout, index: usize) -> FieldPlace {
        let (count, capacity) = self.count_and_capacity(layout);
        if count <= capacity || index + 1 < capacity {
            FieldPlace::Inline { word: 1 + index as u16 }
        } else {
            FieldPlace::Spilled { word: capacity as u16, index: (index + 1 - capacity) as u16 }
        }
    }

    fn lineage(&self, layout: Layout) -> impl Iterator<Item = (Symbol, usize)> {
        std::iter::successors(Some(self.get(layout.shape())), |shape| Some(self.get(shape.parent as usize)))
            .map_while(|shape| Some((shape.name?, usize::from(shape.count) - 1)))
    }

    #[inline]
    pub fn find(&self, layout: Layout, name: Symbol) -> Option<FieldPlace> {
        // A passing Symbol names no field, and another may take its bits.
        let shape = name.is_lasting().then_some(layout.shape() as u32)?;
        let recent = &self.found[mix(shape, name) % FOUND_KEPT];
        match recent.get() {
            (known, asked, place) if known == shape && asked == Some(name) => place,
            _ => {
                recent.set((shape, Some(name), self.search(layout, name)));
                recent.get().2
            }
        }
    }

    #[inline(never)]
    fn search(&self, layout: Layout, name: Symbol) -> Option<FieldPlace> {
        self.lineage(layout).find(|&(field, _)| field == name).map(|(_, index)| self.place(layout, index))
    }

    pub(crate) fn names(&self, layout: Layout) -> Vec<Symbol> {
        let mut names: Vec<Symbol> = self.lineage(layout).map(|(name, _)| name).collect();
        names.reverse();
        names
    }

    /// The layout after adding a field, if some instance has had it already.
    #[inline]
    pub(crate) fn known_after(&self, layout: Layout, name: Symbol) -> Option<Layout> {
        self.recently_after(layout, name).or_else(|| {
            let shape = layout.shape() as u32;
            let child = *self.tree.transitions.read().get(&(shape, name))?;
            self.followed[mix(shape, name) % FOLLOWED_KEPT].set((shape, child, Some(name)));
            Some(Layout::with_shape(child as usize))
        })
    }

    /// [`Shapes::known_after`], if that was asked lately. An answer shows that the layout itself lacks the field.
    #[inline(always)]
    pub(super) fn recently_after(&self, layout: Layout, name: Symbol) -> Option<Layout> {
        let shape = layout.shape() as u32;
        let (parent, child, added) = self.followed[mix(shape, name) % FOLLOWED_KEPT].get();
        (parent == shape && added == Some(name)).then(|| Layout::with_shape(child as usize))
    }

    /// The layout after adding a field, or `None` if the instance should fall back to a table.
    pub fn add(&self, layout: Layout, name: Symbol) -> Option<Layout> {
        if let Some(known) = self.known_after(layout, name) {
            return Some(known);
        }
        let most = if name.came_from_data() { MOST_SHAPES_FOR_DATA } else { MOST_SHAPES };
        let (parent, next) = (layout.shape(), self.tree.shapes.read().len());
        let Shape { count, capacity, children, .. } = self.get(parent);
        if next >= most || count == MOST_FIELDS || count > 0 && children == MOST_CHILDREN {
            return None;
        }
        if !holds_world() {
            claim();
            return self.add(layout, name);
        }
        let mut shapes = self.tree.shapes.write();
        shapes[parent].children = children.saturating_add(1);
        shapes.push(Shape { name: Some(name), parent: parent as u32, count: count + 1, capacity, children: 0 });
        self.tree.transitions.write().insert((parent as u32, name), next as u32);
        Some(Layout::with_shape(next))
    }

    /// The layout after adding these fields in turn.
    pub(crate) fn add_all(&self, layout: Layout, names: &[Symbol]) -> Option<Layout> {
        names.iter().try_fold(layout, |layout, &name| self.add(layout, name))
    }

    /// The layout of an empty Struct or Data after all its members are set, if they fit inline.
    pub(crate) fn filled(&self, empty: Layout, fields: &[Symbol]) -> Option<Layout> {
        *self.filled.write().entry((empty, fields.len())).or_insert_with(|| {
            let (present, capacity) = empty.is_shaped().then(|| self.count_and_capacity(empty))?;
            (present == 0 && fields.len() <= capacity && !empty.is_frozen()).then(|| self.add_all(empty, fields))?
        })
    }
}

impl Header {
    #[inline]
    pub const fn with_layout(self, layout: Layout) -> Self {
        const LAYOUT_BITS: u64 = 0xffff_ffff >> Header::LAYOUT_SHIFT << Header::LAYOUT_SHIFT;
        Self(self.0 & !LAYOUT_BITS | layout.header_bits())
    }
}

impl Vm {
    #[inline]
    pub fn shapes(&self) -> &Shapes {
        &self.realm.shapes
    }
}
