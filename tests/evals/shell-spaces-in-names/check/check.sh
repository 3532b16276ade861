set -e
mkdir "my notes"
echo one > "my notes/a  b.txt"
echo two > "my notes/c.txt"
sh backup.sh "my notes" "old notes"
test "$(cat "old notes/a  b.txt.bak" "old notes/c.txt.bak" | tr -d '\n')" = onetwo
