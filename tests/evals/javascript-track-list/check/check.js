const assert = require("node:assert/strict");
const load = (name) => require(require("node:path").resolve(name));
const { trackLine, totalSeconds } = load("playlist.js");
const { parseDuration } = load("time.js");

for (const [seconds, text] of [[7, "0:07"], [120, "2:00"], [70, "1:10"], [779, "12:59"]]) {
  assert.equal(trackLine({ title: "Song", seconds }), `Song (${text})`);
  assert.equal(parseDuration(text), seconds);
}
assert.equal(totalSeconds([{ seconds: 4 }, { seconds: 61 }]), 65);
