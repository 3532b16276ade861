import argparse


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="wordcount")
    parser.add_argument("--keep-case", action="store_true")
    return parser.parse_args(arguments)
