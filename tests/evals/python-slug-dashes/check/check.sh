set -e
PYTHONPATH=. python3 "$CHECK/check.py"
