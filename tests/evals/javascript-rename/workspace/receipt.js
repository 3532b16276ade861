const { fmt, fmtDate } = require("./format");

/** @param {Date} date @param {number} cents @returns {string} */
exports.receipt = (date, cents) => `${fmtDate(date)}: ${fmt(cents)}`;
