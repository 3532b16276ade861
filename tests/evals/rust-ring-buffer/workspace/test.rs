#[path = "src/ring.rs"]
mod ring;

#[test]
fn oldest_comes_first() {
    let mut ring = ring::Ring::new(4);
    (1..=6).for_each(|item| ring.push(item));
    assert_eq!(ring.to_vec(), [3, 4, 5, 6]);
}
