const BASE_CENTS = 400;
const CENTS_PER_KILO = 150;

/** @param {number} kilos @returns {number} */
exports.shippingCost = (kilos) => BASE_CENTS + Math.ceil(kilos) * CENTS_PER_KILO;
