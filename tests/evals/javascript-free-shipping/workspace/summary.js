const { price } = require("./order");

/** @param {{cents: number, kilos: number}[]} items @returns {string} */
exports.summary = (items) => {
  const { goods, shipping } = price(items);
  return `goods: ${goods}, shipping: ${shipping}, total: ${goods + shipping}`;
};
