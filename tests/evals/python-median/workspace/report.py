from stats import mean, median


def daily_report(waits: list[float]) -> str:
    if not waits:
        return "no readings"
    return f"typical wait {median(waits):.1f} min, average {mean(waits):.1f} min"
