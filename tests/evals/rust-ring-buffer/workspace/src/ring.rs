/// Keeps the most recent items.
pub struct Ring {
    items: Vec<u32>,
    capacity: usize,
    next: usize,
}

impl Ring {
    pub fn new(capacity: usize) -> Ring {
        Ring { items: Vec::new(), capacity, next: 0 }
    }

    pub fn push(&mut self, item: u32) {
        if self.items.len() < self.capacity {
            self.items.push(item);
        } else {
            self.items[self.next] = item;
        }
        self.next = (self.next + 1) % self.capacity;
    }

    pub fn to_vec(&self) -> Vec<u32> {
        self.items.clone()
    }
}
