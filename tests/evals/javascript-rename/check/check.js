const { equal } = require("assert");
const load = (name) => require(`${process.cwd()}/${name}`);

equal(load("format").formatPrice(150), "$1.50");
equal(load("format").fmtDate(new Date(0)), "1970-01-01");
equal(load("receipt").receipt(new Date(0), 5), "1970-01-01: $0.05");
equal(load("label").label("tea", 200), "tea $2.00");
