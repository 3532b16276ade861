//! Stable sorting for lists that are short, or sorted once. std's sort is compiled anew for each type of item, at about
//! 6 KiB a time, and kodr sorts some twenty types. This sorts the items' positions, so the binary holds one copy.

use std::cmp::Ordering;

/// `key` is called once for each item.
pub fn by_key<T, K: Ord>(items: &mut Vec<T>, key: impl FnMut(&T) -> K) {
    let keys: Vec<K> = items.iter().map(key).collect();
    let order = sorted_positions(keys.len(), &|a, b| keys[a].cmp(&keys[b]));
    rearrange(items, order);
}

pub fn by<T>(items: &mut Vec<T>, compare: impl Fn(&T, &T) -> Ordering) {
    let order = sorted_positions(items.len(), &|a, b| compare(&items[a], &items[b]));
    rearrange(items, order);
}

pub fn ascending<T: Ord>(items: &mut Vec<T>) {
    by(items, T::cmp);
}

fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..count).collect();
    positions.sort_by(|a, b| compare(*a, *b));
    positions
}

fn rearrange<T>(items: &mut Vec<T>, order: Vec<usize>) {
    let mut unplaced: Vec<Option<T>> = items.drain(..).map(Some).collect();
    items.extend(
        order
            .into_iter()
            .filter_map(|position| unplaced[position].take()),
    );
}
