const assert = require("node:assert/strict");
const { TodoList } = require("./todos");

const list = new TodoList();
list.add("shop");
list.add("cook");
list.add("wash");
list.finish("shop");
assert.equal(list.clearDone(), 1);
assert.deepEqual(list.titles(), ["cook", "wash"]);
