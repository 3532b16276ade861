set -e
counted() { echo "b a B c b a" | python3 -m wordcount "$@" | tr '\n' ,; }
test "$(counted --limit 2)" = "3 b,2 a,"
test "$(counted)" = "3 b,2 a,1 c,"
test "$(counted --limit 0)" = ""
