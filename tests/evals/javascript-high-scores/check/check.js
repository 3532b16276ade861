const assert = require("node:assert/strict");
const load = (name) => require(require("node:path").resolve(name));
const { topScores, averageScore, isRecord } = load("scores.js");

const scores = [9, 1000, 80, 200, 80];
assert.deepEqual(topScores(scores, 4), [1000, 200, 80, 80]);
assert.deepEqual(scores, [9, 1000, 80, 200, 80]);
assert.deepEqual(topScores([2, 11], 5), [11, 2]);
assert.equal(averageScore([2, 6]), 4);
assert.equal(averageScore([]), 0);
assert.equal(isRecord(scores, 1001), true);
assert.equal(isRecord(scores, 1000), false);
