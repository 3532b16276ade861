set -e
PYTHONPATH=. python3 -B "$CHECK/check.py"
