//! When allocation asks for a collection.

use boule_heap::{Cursors, Heap, Pool};

#[test]
fn a_slot_from_every_pool_does_not_spend_the_budget() {
    let (mut heap, cursors) = (Heap::new(None).expect("there is address space"), &Cursors::default());
    for pool in Pool::all() {
        heap.allocate(cursors, pool).expect("there is memory");
    }
    assert!(!heap.budget.is_spent());

    let pool = Pool::all().next().expect("there are pools");
    for _ in 0..(1 << 20) / pool.slot_bytes() {
        heap.allocate(cursors, pool).expect("there is memory");
    }
    assert!(heap.budget.is_spent());
}
