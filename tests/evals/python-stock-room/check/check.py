from stock import Stock

stock = Stock()
stock.receive("nut", 7)
stock.receive("washer", 2)
stock.ship("nut", 3)
stock.receive("nut", 20)
stock.receive("nut", 1)
assert [stock.available(item) for item in ("nut", "washer", "pin")] == [25, 2, 0]
for action, quantity in ((stock.receive, 0), (stock.ship, 26)):
    try:
        action("nut", quantity)
    except ValueError:
        continue
    raise AssertionError("expected a ValueError")
assert stock.available("nut") == 25
