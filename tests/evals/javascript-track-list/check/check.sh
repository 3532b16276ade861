set -e
node "$CHECK/check.js"
