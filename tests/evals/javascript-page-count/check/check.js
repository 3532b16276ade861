const { deepStrictEqual } = require("assert");
const { allPages, pageOf } = require(`${process.cwd()}/pages`);

deepStrictEqual(allPages([..."abcd"], 3), [["a", "b", "c"], ["d"]]);
deepStrictEqual(allPages([..."abcd"], 2), [["a", "b"], ["c", "d"]]);
deepStrictEqual(allPages([], 2), []);
deepStrictEqual(pageOf([..."abcd"], 2, 3), ["d"]);
