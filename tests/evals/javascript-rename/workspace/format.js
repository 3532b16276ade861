/** @param {number} cents @returns {string} */
function fmt(cents) {
  return "$" + (cents / 100).toFixed(2);
}

/** @param {Date} date @returns {string} */
function fmtDate(date) {
  return date.toISOString().slice(0, 10);
}

module.exports = { fmt, fmtDate };
