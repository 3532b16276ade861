const assert = require("node:assert/strict");
const { temperatureLabel, windLabel } = require("./forecast");
const { toMph } = require("./units");

assert.equal(temperatureLabel(10, "imperial"), "50 F");
assert.equal(windLabel(16, "metric"), "16 km/h");
assert.equal(windLabel(16, "imperial"), "10 mph");
assert.equal(toMph(1.609), 1);
