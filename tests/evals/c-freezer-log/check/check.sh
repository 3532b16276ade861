set -e
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
cc -I. -o "$out/check" "$CHECK/check.c" readings.c -lm
"$out/check"
