const { formatDuration } = require("./time");

function trackLine(track) {
  return `${track.title} (${formatDuration(track.seconds)})`;
}

function totalSeconds(tracks) {
  return tracks.reduce((sum, track) => sum + track.seconds, 0);
}

module.exports = { trackLine, totalSeconds };
