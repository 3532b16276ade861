import unittest

from report import daily_report


class ReportTest(unittest.TestCase):
    def test_even_number_of_readings(self):
        self.assertEqual(daily_report([1, 2, 6, 7]), "typical wait 4.0 min, average 4.0 min")


unittest.main()
