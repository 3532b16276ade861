const assert = require("node:assert/strict");
const load = (name) => require(require("node:path").resolve(name));
const { TodoList } = load("todos.js");

const list = new TodoList();
assert.equal(list.clearDone(), 0);
for (const title of ["a", "b", "c", "d", "e"]) list.add(title);
for (const title of ["b", "c", "e", "missing"]) list.finish(title);
assert.deepEqual(list.titles(), ["a", "b", "c", "d", "e"]);
assert.equal(list.clearDone(), 3);
assert.deepEqual(list.titles(), ["a", "d"]);
assert.equal(list.clearDone(), 0);
