from stock import Stock

stock = Stock()
stock.receive("bolt", 10)
assert stock.available("bolt") == 10
stock.receive("bolt", 5)
assert stock.available("bolt") == 15, f"expected 15, got {stock.available('bolt')}"
print("ok")
