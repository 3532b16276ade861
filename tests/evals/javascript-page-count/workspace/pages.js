/** @param {number} total @param {number} size @returns {number} */
function pageCount(total, size) {
  return Math.floor(total / size);
}

/** @param {string[]} items @param {number} page @param {number} size @returns {string[]} */
function pageOf(items, page, size) {
  const start = (page - 1) * size;
  return items.slice(start, start + size);
}

/** @param {string[]} items @param {number} size @returns {string[][]} */
function allPages(items, size) {
  const pages = [];
  for (let page = 1; page <= pageCount(items.length, size); page++) {
    pages.push(pageOf(items, page, size));
  }
  return pages;
}

module.exports = { pageCount, pageOf, allPages };
