from dataclasses import dataclass


@dataclass
class Contact:
    name: str
    email: str


def search(contacts: list[Contact], text: str) -> list[Contact]:
    return [contact for contact in contacts if text.lower() in contact.name.lower()]
