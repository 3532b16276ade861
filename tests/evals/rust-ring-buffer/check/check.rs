fn main() {
    for count in 0..9 {
        let mut ring = ring::Ring::new(3);
        (0..count).for_each(|item| ring.push(item));
        assert_eq!(ring.to_vec(), (count.max(3) - 3..count).collect::<Vec<u32>>());
    }
}
