from collections import Counter


def count(text: str, keep_case: bool) -> list[tuple[str, int]]:
    words = text.split() if keep_case else text.lower().split()
    return Counter(words).most_common()
