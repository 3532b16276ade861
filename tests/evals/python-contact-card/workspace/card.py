from contact import Contact


def render_card(contact: Contact) -> str:
    lines = [contact.name, f"Email: {contact.email}"]
    return "\n".join(lines)


def render_recipient(contact: Contact) -> str:
    return f"{contact.name} <{contact.email}>"
