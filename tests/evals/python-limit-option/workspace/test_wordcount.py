import subprocess
import sys
import unittest


def run(*arguments):
    done = subprocess.run([sys.executable, "-m", "wordcount", *arguments], input="x y x z x y", capture_output=True, text=True)
    return done.stdout + done.stderr


class LimitTest(unittest.TestCase):
    def test_limit(self):
        self.assertEqual(run("--limit", "1"), "3 x\n")

    def test_no_limit(self):
        self.assertEqual(run(), "3 x\n2 y\n1 z\n")


unittest.main()
