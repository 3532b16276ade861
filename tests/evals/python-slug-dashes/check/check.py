from slugs import slugify, unique_slug

assert slugify("Tea & cake -- at 4?") == "tea-cake-at-4"
assert slugify("plain") == "plain"
assert unique_slug("My day.", {"my-day", "my-day-2"}) == "my-day-3"
