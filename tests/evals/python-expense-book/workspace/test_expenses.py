import expenses
from expenses import Expense

week = [Expense("food", 500), Expense("bus", 250), Expense("food", 125)]

assert expenses.total(week) == 875
assert expenses.totals_by_category(week) == {"food": 625, "bus": 250}
print("ok")
