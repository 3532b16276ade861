set -e
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
cc -I. -o "$out/check" "$CHECK/check.c" size.c -lm
"$out/check"
