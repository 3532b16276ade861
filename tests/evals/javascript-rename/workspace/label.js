const format = require("./format");

/** @param {string} name @param {number} cents @returns {string} */
exports.label = (name, cents) => `${name} ${format.fmt(cents)}`;
