function toFahrenheit(celsius) {
  return (celsius * 9) / 5 + 32;
}

function toInches(millimetres) {
  return millimetres / 25.4;
}

module.exports = { toFahrenheit, toInches };
