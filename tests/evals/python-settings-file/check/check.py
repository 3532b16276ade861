from settings import format_settings, get_flag, parse_settings

text = "# note\n\nfilter = a=1&b=2\npad=YQ==\n name = Ann Lee \nempty="
assert parse_settings(text) == {"filter": "a=1&b=2", "pad": "YQ==", "name": "Ann Lee", "empty": ""}
assert get_flag({"debug": "Yes"}, "debug")
assert not get_flag({}, "debug")
assert format_settings({"b": "2", "a": "1"}) == "a = 1\nb = 2"
