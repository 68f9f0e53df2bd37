PROFILE = """
kind = "bookings"
date_order = "month-first"
person_id = "Inmate"
booked_at = "Booked"
age = "Age"
level = "Degree"
category = "Charge"
levels = { Felony = 1, Misdemeanour = 2 }
"""
HEADER = "Inmate,Booked,Age,Degree,Charge,Race\n"
ROWS = [
    "7.0,02/01/2024,30,FELONY,theft,White\n",
    "7,02/01/2024,30,felony,theft,White\n",
    "7,02/01/2024,30,Misdemeanour,drug,White\n",
    "8,01/15/2024,999,Felony,arson,White\n",
    "9,01/15/2024,20,Civil,debt,White\n",
    ",01/15/2024,20,Felony,arson,White\n",
]


def test_charges_become_bookings_in_order_of_time(run):
    imported = run(HEADER + "".join(ROWS), PROFILE)
    assert str(imported.summary).startswith("6 rows read: 2 kept, 2 merged, 2 refused.")
    assert [(each.person_id, each.age, each.race, [c.level for c in each.charges]) for each in imported.events] == [
        ("8", None, None, [1]),
        ("7", 30, None, [1, 1, 2]),
    ]
    assert [each["column"] for each in imported.problems("refused")] == ["Degree", "Inmate"]


def test_shuffling_changes_neither_the_bookings_nor_the_ids_made_for_them(run):
    assert run(HEADER + "".join(ROWS), PROFILE).content == run(HEADER + "".join(reversed(ROWS)), PROFILE).content
