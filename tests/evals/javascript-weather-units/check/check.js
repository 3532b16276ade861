const assert = require("node:assert/strict");
const load = (name) => require(require("node:path").resolve(name));
const { temperatureLabel, windLabel } = load("forecast.js");
const { toFahrenheit, toInches, toMph } = load("units.js");

assert.ok(Math.abs(toMph(100) - 62.15) < 0.02);
assert.equal(windLabel(50, "imperial"), "31 mph");
assert.equal(windLabel(30, "imperial"), "19 mph");
assert.equal(windLabel(22.6, "metric"), "23 km/h");
assert.equal(temperatureLabel(21, "imperial"), "70 F");
assert.equal(temperatureLabel(21, "metric"), "21 C");
assert.equal(toFahrenheit(100), 212);
assert.equal(toInches(50.8), 2);
