const { shippingCost } = require("./shipping");

/** @param {{cents: number, kilos: number}[]} items @returns {{goods: number, shipping: number}} */
exports.price = (items) => {
  const goods = items.reduce((sum, item) => sum + item.cents, 0);
  const kilos = items.reduce((sum, item) => sum + item.kilos, 0);
  return { goods, shipping: shippingCost(kilos) };
};
