def parse_settings(text: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    for line in text.splitlines():
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        key, value = line.split("=")
        settings[key.strip()] = value.strip()
    return settings


def get_flag(settings: dict[str, str], key: str) -> bool:
    return settings.get(key, "").lower() in ("1", "yes", "true")


def format_settings(settings: dict[str, str]) -> str:
    return "\n".join(f"{key} = {value}" for key, value in sorted(settings.items()))
