const assert = require("node:assert/strict");
const { trackLine } = require("./playlist");

const intro = { title: "Intro", seconds: 90 };
const rain = { title: "Rain", seconds: 185 };

assert.equal(trackLine(intro), "Intro (1:30)");
assert.equal(trackLine(rain), "Rain (3:05)");
