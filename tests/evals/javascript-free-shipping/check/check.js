const { equal } = require("assert");
const { summary } = require(`${process.cwd()}/summary`);

equal(summary([{ cents: 3000, kilos: 1 }, { cents: 2000, kilos: 1 }]), "goods: 5000, shipping: free, total: 5000");
equal(summary([{ cents: 4999, kilos: 1 }]), "goods: 4999, shipping: 550, total: 5549");
