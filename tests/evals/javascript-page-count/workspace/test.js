const assert = require("assert");
const { allPages } = require("./pages");

assert.deepStrictEqual(allPages(["a", "b", "c"], 2), [["a", "b"], ["c"]]);
