set -e
node "$CHECK/check.js"
! grep -w fmt ./*.js
