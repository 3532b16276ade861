from expenses import Expense, format_cents, largest, total, totals_by_category

month = [Expense("books", 30), Expense("rent", 9000), Expense("books", 45), Expense("books", 5)]
assert totals_by_category(month) == {"books": 80, "rent": 9000}
assert totals_by_category([]) == {}
assert total(month) == 9080
assert largest(month) == Expense("rent", 9000)
assert largest([]) is None
assert format_cents(1205) == "$12.05"
