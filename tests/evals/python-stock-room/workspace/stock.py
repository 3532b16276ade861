class Stock:
    def __init__(self) -> None:
        self.counts: dict[str, int] = {}

    def receive(self, item: str, quantity: int) -> None:
        if quantity <= 0:
            raise ValueError("quantity must be positive")
        self.counts[item] = quantity

    def ship(self, item: str, quantity: int) -> None:
        if quantity > self.available(item):
            raise ValueError(f"not enough {item}")
        self.counts[item] -= quantity

    def available(self, item: str) -> int:
        return self.counts.get(item, 0)
