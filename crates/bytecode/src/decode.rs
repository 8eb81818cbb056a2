//! From an image to units that can run. The bytes are trusted: whoever stores them must check that they are whole.

use crate::encode::UnitHead;
use crate::packed::Packed;
use crate::source::ImageHead;
use crate::table::{Insns, Table};
use crate::{Child, DraftChild, Insn, LazyUnit, Params, Pc, SharedUnit, Source, Unit, UnitKind};
use serde::Deserialize;
use std::borrow::Cow;
use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::Arc;

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    fn read<T: Deserialize<'a>>(&mut self) -> T {
        let value;
        (value, self.0) = postcard::take_from_bytes(self.0).expect("the bytes are this build's");
        value
    }

    fn bytes(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count).expect("the bytes are this build's")
    }
}

impl SharedUnit {
    /// The outermost unit of an image. `script` becomes [`Source::script`].
    pub fn load(image: &[u8], script: Option<Arc<[u8]>>) -> Self {
        load_with(image, script, |kept| kept.to_vec().into())
    }

    /// As [`SharedUnit::load`], without copying the names and the methods.
    pub fn load_static(image: &'static [u8]) -> Self {
        load_with(image, None, Cow::Borrowed)
    }
}

fn load_with<'a>(
    image: &'a [u8],
    script: Option<Arc<[u8]>>,
    keep: impl FnOnce(&'a [u8]) -> Cow<'static, [u8]>,
) -> SharedUnit {
    let mut reader = Reader(image);
    let head: ImageHead<'_> = reader.read();
    let kept = keep(reader.bytes(head.kept_bytes as usize));
    group(&Packed::new(Source::new(&head, kept, script)), reader.0)
}

/// The last unit of the group that `bytes` start with.
pub(crate) fn group(source: &Packed<Source>, bytes: &[u8]) -> SharedUnit {
    let (mut reader, mut finished) = (Reader(bytes), Vec::new());
    loop {
        let unit = unit(source, &mut reader, &mut finished);
        if !matches!(unit.kind, UnitKind::Block | UnitKind::ModuleBody) {
            return unit;
        }
        finished.push(unit);
    }
}

/// The part of a new block that one table is to fill.
struct Room<T>(NonNull<T>, usize);

impl<T> Room<T> {
    #[inline(always)]
    fn fill(&self, mut next: impl FnMut() -> T) {
        // SAFETY: `unit` has set that much of the block aside, and aligned it.
        (0..self.1).for_each(|index| unsafe { self.0.add(index).write(next()) });
    }
}

impl Room<u8> {
    fn copy(&self, reader: &mut Reader<'_>) {
        // SAFETY: as in `fill`.
        unsafe { self.0.as_ptr().copy_from_nonoverlapping(reader.bytes(self.1).as_ptr(), self.1) }
    }
}

/// The size of an element of the table that `field` gives.
const fn element_size<T>(_field: fn(&Unit) -> &Table<T>) -> usize {
    size_of::<T>()
}

/// Its inline children are the last of `finished`.
fn unit(source: &Packed<Source>, reader: &mut Reader<'_>, finished: &mut Vec<SharedUnit>) -> SharedUnit {
    let head: UnitHead = reader.read();
    let (insn_count, mut filled) = (head.insn_count as usize, head.filled_tables);
    let mut size = (size_of::<Unit>() + insn_count * size_of::<Insn>()).next_multiple_of(align_of::<Child>());

    macro_rules! lay_out {
        ($block:ident, $($table:ident),*) => {
            $(
                let $table = (size, if filled & 1 != 0 { reader.read::<usize>() } else { 0 });
                size += $table.1 * element_size(|unit| &unit.$table);
                filled >>= 1;
            )*
            assert_eq!(filled, 0, "the bytes are this build's");
            // SAFETY: the size is not zero.
            let $block = NonNull::new(unsafe { std::alloc::alloc(Unit::layout(size)) });
            let $block = $block.unwrap_or_else(|| std::alloc::handle_alloc_error(Unit::layout(size)));
            $block.expose_provenance();
            // SAFETY: the block starts with room for a `Unit`, and the instructions follow.
            unsafe {
                let insns = $block.add(size_of::<Unit>()).cast();
                $block.cast::<Unit>().write(Unit {
                    source: source.clone(),
                    insns: Insns::new(insns, insn_count),
                    params: head.params.unwrap_or_else(|| Params { required: head.required, ..Params::default() }),
                    owners: 1.into(),
                    label: head.label,
                    first_line: head.first_line,
                    last_line: head.first_line.wrapping_add(head.last_line),
                    columns: head.columns,
                    node_id: head.node_id,
                    block_depth: head.block_depth,
                    registers: head.registers,
                    kind: head.kind,
                    is_core: source.is_core,
                    needs_frame: head.flags & 1 != 0,
                    may_refine: head.flags & 2 != 0,
                    uses_block: head.flags & 4 != 0,
                    lists_reassigned: head.flags & 8 != 0,
                    $($table: Table::at_distance($table.0 - offset_of!(Unit, $table)),)*
                    end: Table::at_distance(size - offset_of!(Unit, end)),
                });
                Room::<Insn>(insns, insn_count).fill(|| reader.read());
            }
            // SAFETY: each table starts within the block, or at its end.
            $(let $table = room_of(|unit| &unit.$table, unsafe { $block.add($table.0) }, $table.1);)*
        };
    }
    lay_out!(
        block,
        children,
        locals,
        lines,
        handlers,
        rescuing,
        calls,
        fields,
        constants,
        operations,
        literals,
        key_lists,
        switches,
        lists,
        splats,
        literal_bytes,
        marks,
        node_ids
    );

    let written: Vec<DraftChild> = (0..children.1).map(|_| reader.read()).collect();
    let inline_count = written.iter().filter(|child| matches!(child, DraftChild::Inline)).count();
    let (mut inline, mut written) = (finished.drain(finished.len() - inline_count..), written.into_iter());
    children.fill(|| match written.next().expect("each was read") {
        DraftChild::Inline => Child::Inline(inline.next().expect("they were counted")),
        DraftChild::Method { start, uses_block } => Child::Method(LazyUnit::new(source.clone(), start, uses_block)),
    });
    locals.fill(|| reader.read());
    lines.fill(|| {
        let (pc, line): (Pc, i32) = reader.read();
        (pc, line.wrapping_add(head.first_line))
    });
    handlers.fill(|| reader.read());
    rescuing.fill(|| reader.read());
    calls.fill(|| reader.read());
    [fields, constants].iter().for_each(|names| names.fill(|| reader.read()));
    operations.fill(|| reader.read());
    [literals, key_lists, switches, lists].iter().for_each(|numbers| numbers.fill(|| reader.read()));
    splats.fill(|| reader.read());
    [literal_bytes, marks, node_ids].iter().for_each(|bytes| bytes.copy(reader));
    SharedUnit(block.cast())
}

fn room_of<T>(_field: fn(&Unit) -> &Table<T>, start: NonNull<u8>, len: usize) -> Room<T> {
    debug_assert!(start.cast::<T>().is_aligned());
    Room(start.cast(), len)
}
