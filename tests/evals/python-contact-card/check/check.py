from card import render_card, render_recipient
from contact import Contact, search

ann = Contact("Ann", "ann@example.com")
bo = Contact("Bo", "bo@example.com", phone="555-0142")
assert ann.phone == ""
assert render_card(ann) == "Ann\nEmail: ann@example.com"
assert render_card(bo) == "Bo\nEmail: bo@example.com\nPhone: 555-0142"
assert render_recipient(bo) == "Bo <bo@example.com>"
assert search([ann, bo], "AN") == [ann]
