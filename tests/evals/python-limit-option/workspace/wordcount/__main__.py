import sys

from wordcount.counting import count
from wordcount.options import parse

options = parse(sys.argv[1:])
for word, times in count(sys.stdin.read(), options.keep_case):
    print(times, word)
