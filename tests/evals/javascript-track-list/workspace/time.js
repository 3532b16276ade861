function formatDuration(totalSeconds) {
  const minutes = Math.floor(totalSeconds / 60);
  const seconds = totalSeconds % 60;
  return `${minutes}:${seconds}`;
}

function parseDuration(text) {
  const [minutes, seconds] = text.split(":").map(Number);
  return minutes * 60 + seconds;
}

module.exports = { formatDuration, parseDuration };
