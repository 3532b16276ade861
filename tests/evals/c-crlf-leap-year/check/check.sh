set -e
cc -I. calendar.c "$CHECK/check.c" -o check
./check
# Every line still ends in CRLF.
! grep -v "$(printf '\r')$" calendar.c
