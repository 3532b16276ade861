const assert = require("assert");
const { summary } = require("./summary");

assert.strictEqual(summary([{ cents: 1000, kilos: 2 }]), "goods: 1000, shipping: 700, total: 1700");
assert.strictEqual(summary([{ cents: 6000, kilos: 2 }]), "goods: 6000, shipping: free, total: 6000");
