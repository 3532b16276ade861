const assert = require("node:assert/strict");
const { topScores, averageScore } = require("./scores");

const scores = [95, 120, 40];

assert.equal(averageScore(scores), 85);
assert.deepEqual(topScores(scores, 2), [120, 95]);
assert.deepEqual(topScores([], 2), []);
