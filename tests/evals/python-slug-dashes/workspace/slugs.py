import re


def slugify(title: str) -> str:
    return re.sub(r"[^a-z0-9]", "-", title.lower())


def unique_slug(title: str, taken: set[str]) -> str:
    slug = slugify(title)
    candidate, number = slug, 1
    while candidate in taken:
        number += 1
        candidate = f"{slug}-{number}"
    return candidate
