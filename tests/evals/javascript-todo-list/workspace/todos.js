class TodoList {
  constructor() {
    this.items = [];
  }

  add(title) {
    this.items.push({ title, done: false });
  }

  finish(title) {
    const item = this.items.find((entry) => entry.title === title);
    if (item) item.done = true;
  }

  titles() {
    return this.items.map((item) => item.title);
  }
}

module.exports = { TodoList };
