const { toFahrenheit } = require("./units");

function temperatureLabel(celsius, units) {
  if (units === "imperial") return `${Math.round(toFahrenheit(celsius))} F`;
  return `${Math.round(celsius)} C`;
}

function windLabel(kmh, units) {
  return `${Math.round(kmh)} km/h`;
}

module.exports = { temperatureLabel, windLabel };
