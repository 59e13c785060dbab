"""The tiny model files pizza and soup under food, and waiter and staff under service."""

import json
import tomllib

import pytest

from server.support import analysed, client, upload

FILE = "review\n" + "\n".join(
    [
        "the pizza was great. our waiter was bad.",
        "the soup was bad.",
        "n/a",
        "the staff was lovely. the pizza was awful.",
    ]
)


@pytest.fixture(scope="module")
def service():
    with client() as opened:
        yield opened


def counts(overview):
    piles = overview["categories"]
    return {pile["name"]: (pile["negative"], pile["positive"]) for pile in piles}


def quote(service, job, **query):
    [found] = service.get(f"{job}/quotes", params=query).json()["quotes"]
    return found


def change(service, job, action, **keys):
    answer = service.post(f"{job}/changes", json={"action": action, **keys})
    assert answer.is_success, answer.text
    return answer.json()


def table(service, job):
    lines = service.get(f"{job}/table", params={"format": "jsonl"}).text.splitlines()
    found = (opinion for line in lines for opinion in json.loads(line)["opinions"])
    return [(o["topic"] or o["aspect"]["text"], o["category"], o["polarity"]) for o in found]


def test_an_opinion_is_moved_flipped_and_dismissed_and_all_is_undone(service):
    job = analysed(service, FILE)
    first, before = service.get(f"{job}/review").json(), table(service, job)
    assert counts(first) == {"food": (2, 1), "service": (1, 1)}
    soup = quote(service, job, category="food", topic="soup")
    assert (soup["row"], soup["text"]) == (2, "the soup was bad.")
    moved = change(service, job, "move", opinion=soup["id"], category="Starters")
    assert counts(moved) == {"food": (1, 1), "service": (1, 1), "Starters": (1, 0)}
    flipped = change(service, job, "flip", opinion=soup["id"], polarity="positive")
    assert counts(flipped)["Starters"] == (0, 1)
    waiter = quote(service, job, category="service", feeling="negative")
    assert counts(change(service, job, "dismiss", opinion=waiter["id"]))["service"] == (0, 1)
    change(service, job, "rename_category", category="starters", name="First courses")
    assert table(service, job) == [before[0], ("soup", "First courses", "positive"), *before[3:]]
    assert "First courses" in service.get(f"{job}/report").text
    book = tomllib.loads(service.get(f"{job}/codebook").text)
    assert book["categories"]["First courses"]["examples"] == ["the soup was bad."]

    for _ in range(4):
        undone = service.delete(f"{job}/changes/last").json()
    assert undone == first | {"revision": 8}
    assert table(service, job) == before
    assert "First courses" not in service.get(f"{job}/report").text
    assert service.delete(f"{job}/changes/last").status_code == 409


def rename(old, new):
    return {"action": "rename_category", "category": old, "name": new}


def retopic(old, new):
    return {"action": "rename_topic", "topic": old, "name": new}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([rename("food", "Dishes")], {"Dishes": (2, 1), "service": (1, 1)}),
        (
            [rename("food", "A"), rename("A", "B"), rename("B", "food")],
            {"food": (2, 1), "service": (1, 1)},
        ),
        ([rename("food", "Service")], {"service": (3, 2)}),
        ([rename("food", "A"), rename("A", "service"), rename("service", "All")], {"All": (3, 2)}),
        (
            [{"action": "add_keyword", "category": "service", "keyword": "soups"}],
            {"food": (1, 1), "service": (2, 1)},
        ),
        (
            [
                retopic("soup", "pizza"),
                {"action": "move_topic", "topic": "pizza", "category": "service"},
            ],
            {"food": (0, 0), "service": (3, 2)},
        ),
        ([retopic("soup", "broth"), retopic("broth", "soup")], {"food": (2, 1), "service": (1, 1)}),
        ([{"action": "ignore", "opinion": "1-0"}], {"food": (1, 1), "service": (1, 1)}),
    ],
)
def test_a_second_file_under_the_saved_codebook_keeps_the_decisions(service, changes, expected):
    job = analysed(service, FILE)
    for each in changes:
        overview = change(service, job, **each)
    assert counts(overview) == expected
    saved = upload(service, service.get(f"{job}/codebook").text, "codebook.toml")
    book = service.post("/v1/categories", json={"upload": saved}).json()["categories"]
    second = analysed(service, FILE, categories=book)
    assert counts(service.get(f"{second}/review").json()) == expected
    assert table(service, second) == table(service, job)


def test_own_categories_are_renamed_in_place_and_a_codebooks_comments_stay(service):
    text = 'format = 1\n# Agreed in May.\n[categories.Q1]\ndescription = "food"\n'
    text += '[categories.Q2]\ndescription = "service"\n'
    job = analysed(service, FILE, categories=tomllib.loads(text), codebook_text=text)
    assert counts(change(service, job, **rename("Q2", "Q3"))) == {"Q1": (2, 1), "Q3": (1, 1)}
    saved = service.get(f"{job}/codebook").text
    assert "# Agreed in May." in saved
    assert tomllib.loads(saved)["categories"]["Q3"] == {
        "description": "service",
        "replaces": ["Q2"],
    }


def test_a_repeated_or_wrong_change_changes_nothing(service):
    job, dismiss = analysed(service, FILE), {"action": "dismiss", "opinion": "0-0"}
    statuses = [
        service.post(f"{job}/changes", json=body, params=query).status_code
        for body, query in [
            (dismiss, {"revision": 0}),
            (dismiss, {"revision": 0}),
            (dismiss, {}),
            (dismiss | {"opinion": "9-0"}, {}),
            (rename("drinks", "x"), {}),
            (rename("food", "..."), {}),
            (retopic("wine", "x"), {}),
        ]
    ]
    assert statuses == [200, 409, 422, 422, 422, 422, 422]
    assert service.get(f"{job}/review").json()["changes"] == ["Dismissed “the pizza was great.”."]


def test_a_cut_emoji_is_quoted_and_can_be_corrected(service):
    job = analysed(service, (json.dumps(["the soup was bad \ud83d"]), "a.json", {}))
    assert quote(service, job)["text"] == "the soup was bad \ud83d"
    assert counts(change(service, job, "move", opinion="0-0", category="service"))["service"] == (
        1,
        0,
    )
    assert "the soup was bad" in service.get(f"{job}/codebook").text


def test_corrected_results_never_make_way_for_other_jobs():
    with client(kept_files=2) as service:
        corrected = analysed(service, FILE)
        change(service, corrected, "dismiss", opinion="0-0")
        plain, last = analysed(service, FILE), analysed(service, FILE)
        assert [service.get(job).status_code for job in (corrected, plain)] == [200, 404]
        change(service, last, "dismiss", opinion="0-0")
        assert service.post("/v1/files", content=FILE).status_code == 429
