import units

converters = [function for name, function in vars(units).items() if name.endswith("_to_grams")]
assert len(converters) == 400
for convert in converters:
    assert convert(2) == 2 * int(convert.__doc__.split()[3]), convert.__name__
