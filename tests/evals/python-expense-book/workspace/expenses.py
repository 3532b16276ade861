from dataclasses import dataclass


@dataclass
class Expense:
    category: str
    cents: int


def total(expenses: list[Expense]) -> int:
    return sum(expense.cents for expense in expenses)


def largest(expenses: list[Expense]) -> Expense | None:
    return max(expenses, key=lambda expense: expense.cents, default=None)


def format_cents(cents: int) -> str:
    return f"${cents / 100:.2f}"
