function topScores(scores, count) {
  return [...scores].sort().reverse().slice(0, count);
}

function averageScore(scores) {
  if (scores.length === 0) return 0;
  return scores.reduce((sum, score) => sum + score, 0) / scores.length;
}

function isRecord(scores, score) {
  return scores.every((earlier) => score > earlier);
}

module.exports = { topScores, averageScore, isRecord };
