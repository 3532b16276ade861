import unittest

from slugs import slugify


class SlugTest(unittest.TestCase):
    def test_punctuation(self):
        self.assertEqual(slugify("Hello, world!"), "hello-world")


unittest.main()
