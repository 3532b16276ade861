import unittest

from settings import parse_settings


class ParseSettingsTest(unittest.TestCase):
    def test_plain_value(self):
        self.assertEqual(parse_settings("port = 80"), {"port": "80"})

    def test_value_with_equals_sign(self):
        self.assertEqual(parse_settings("url = /search?q=tea"), {"url": "/search?q=tea"})
