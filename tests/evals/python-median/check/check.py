from report import daily_report

assert daily_report([9, 1, 2, 4]) == "typical wait 3.0 min, average 4.0 min"
assert daily_report([9, 1, 2]) == "typical wait 2.0 min, average 4.0 min"
assert daily_report([]) == "no readings"
