"""Each key is worked out again from the prompt's text alone, by another method."""

import json
import re
import sqlite3
from fractions import Fraction
from itertools import combinations, permutations

import pytest

from evalresearch.core.calls import Reply
from evalresearch.graders import Grading, grade
from evalresearch.sandbox import PYTHON, Sandbox
from evalresearch.tasks import generate
from evalresearch.tasks.families.write_function import _ENDINGS
from evalresearch.tasks.words import DAYS


def drawn(name, *difficulties, count=6):
    return [task for difficulty in difficulties for task in generate(name, count, difficulty, 5)]


def test_arithmetic_keys_follow_from_the_definitions():
    for task in drawn("arithmetic", 0, 0.2, 0.5, 1):
        rules, known = dict(re.findall(r"^(\w+) = (.+)$", task.prompt, re.M)), {}
        while len(known) < len(rules):
            for name in rules.keys() - known.keys():
                if set(re.findall("[a-z]+", rules[name])) <= known.keys():
                    value = eval(rules[name], {}, known)
                    known[name] = value % 997 if "modulo 997" in task.prompt else value
        asked = re.search(r"What is (.+)\?", task.prompt)[1]
        asked = asked.replace("plus", "+").replace("minus", "-").replace("times", "*")
        assert str(eval(asked, {}, known)) == task.answer


def test_a_line_up_has_exactly_one_order():
    readings = {
        r"(\w+) finished ahead of (\w+)": lambda a, b: a < b,
        r"(\w+) finished behind (\w+)": lambda a, b: b < a,
        r"(\w+) and (\w+) finished next to each other": lambda a, b: a - b in (1, -1),
        r"(\w+) finished somewhere between (\w+) and (\w+)": lambda a, b, c: b < a < c or c < a < b,
        r"(\w+) and (\w+) finished an even .*": lambda a, b: a % 2 == b % 2,
        r"(\w+) finished closer to (\w+) than to (\w+)": lambda a, b, c: (
            (a - b) ** 2 < (a - c) ** 2
        ),
        r"Either (\w+) beat (\w+) or (\w+) beat (\w+),.*": lambda a, b, c, d: (a - b) * (c - d) < 0,
        r"(\w+) and (\w+) were .* as (\w+) and (\w+)": lambda a, b, c, d: a - b in (c - d, d - c),
    }
    for task in drawn("line-up", 0, 0.3, 0.6):
        _, *clues, question = task.prompt.split(". ")
        orders = list(permutations(task.choices))
        for clue in clues:
            ((names, holds),) = [
                (m.groups(), holds) for p, holds in readings.items() if (m := re.fullmatch(p, clue))
            ]
            orders = [order for order in orders if holds(*map(order.index, names))]
        (order,) = orders
        word = question.split()[-1].rstrip("?")
        place = {"first": 0, "last": -1}[word] if word.isalpha() else int(word) - 1
        assert order[place] == task.choices[ord(task.answer) - ord("A")]


def test_chance_keys_match_a_count_of_every_history():
    def weight(bags, lines):
        if not lines:
            return Fraction(1)
        bag, *target = re.findall(r"(?:bag|to) ([A-D])\b", lines[0])
        total = 0
        for colour in set(bags[bag]):
            after = dict(bags)
            if target:
                after[bag] = list(bags[bag])
                after[bag].remove(colour)
                after[target[0]] = [*bags[target[0]], colour]
            if target or colour in lines[0]:
                total += Fraction(bags[bag].count(colour), len(bags[bag])) * weight(
                    after, lines[1:]
                )
        return total

    for task in drawn("chance", 0, 0.3, 0.7):
        held = re.findall(r"Bag (\w) holds (\d) (\w+) and (\d) (\w+)", task.prompt)
        bags = {bag: [a] * int(m) + [b] * int(n) for bag, m, a, n, b in held}
        lines = task.prompt.splitlines()[len(bags) :]
        assert weight(bags, lines) / weight(bags, lines[:-1]) == Fraction(task.answer)


def test_best_load_keys_match_a_search_of_every_subset():
    for task in drawn("best-load", 0, 0.1, 0.3, 0.62, count=4):
        *listed, rule, _ = task.prompt.splitlines()
        crates = [[int(n) for n in re.findall(r"(?<!Crate) (\d+)", line)] for line in listed]
        limits = [int(n) for n in re.findall(r"\d+", rule)]
        sizes = range(1, len(crates) + 1) if limits else [1 if "one" in rule else 2]
        loads = (map(sum, zip(*c, strict=True)) for n in sizes for c in combinations(crates, n))
        fitting = [worth for *used, worth in loads if all(map(int.__le__, used, limits))]
        assert max(fitting) == int(task.answer)


async def test_trace_keys_are_what_a_fresh_interpreter_prints(tmp_path):
    tasks = drawn("trace-code", 0, 0.2, 0.4, 0.6, 1)
    source = "".join(task.prompt.split("```")[1].removeprefix("python") for task in tasks)
    ran = await Sandbox().run([*PYTHON, "-c", source], tmp_path)
    assert ran.stdout.splitlines() == [task.answer for task in tasks]


def test_sql_keys_come_from_the_rows_and_query_as_shown():
    for task in drawn("sql-result", 0, 0.2, 0.5, 0.65):
        database = sqlite3.connect(":memory:")
        database.execute("CREATE TABLE staff (name TEXT, team INTEGER, pay INTEGER)")
        # Backwards, since no result may depend on the order of the rows.
        for row in re.findall(r"name (\w+), team (\d), pay (\w+)", task.prompt)[::-1]:
            database.execute("INSERT INTO staff VALUES ('{}', {}, {})".format(*row))
        query = re.search(r"^(WITH|SELECT).*;", task.prompt, re.M | re.S)[0]
        assert database.execute(query).fetchall() == [(int(task.answer),)]
        database.close()


def test_a_bug_is_one_character_and_the_examples_show_it():
    for task in drawn("fix-bug", 0, 0.3, 0.6, 1):
        broken = task.prompt.split("```")[1].removeprefix("python\n")
        assert sum(a != b for a, b in zip(broken, task.answer, strict=True)) == 1
        for source, right in ((broken, False), (task.answer, True)):
            exec(source, scope := {})
            examples = re.findall(r"(\w+\(\d+\)) should be (-?\d+)", task.prompt)
            assert all(eval(call, scope) == int(value) for call, value in examples) == right


def test_pipeline_endings_match_exhaustive_search():
    def sets(xs):
        picks = (c for n in range(len(xs) + 1) for c in combinations(range(len(xs)), n))
        return sum(all(i + 1 not in c for i in c) and sum(xs[i] for i in c) % 3 == 0 for c in picks)

    def cuts(xs, runs=3):
        splits = (sum(xs[:i]) ** 2 + cuts(xs[i:], runs - 1) for i in range(1, len(xs)) if runs > 1)
        return min([sum(xs) ** 2, *splits])

    def game(xs):
        ends = [(end, n) for end in (xs, xs[::-1]) for n in (1, 3) if n <= len(xs)]
        return max((sum(end[:n]) - game(end[n:]) for end, n in ends), default=0)

    for (_, code), search in zip(_ENDINGS, (sets, cuts, game), strict=True):
        exec("def f(xs):\n " + code.replace("K", "3").replace("\n", "\n "), scope := {})
        for xs in ([4], [5, -2], [3, 9, -4, 7, 1, 12, -6, 2]):
            assert scope["f"](xs) == search(xs)


def test_extracted_orders_agree_with_every_note_about_them():
    checked = 0
    for task in drawn("extract-fields", 0.4, 0.7, 1):
        key = json.loads(task.answer)
        boxes = {name: order["boxes"] for name, order in key.items()}
        for name, extra, other in re.findall(
            r"(\w+) ordered (\d+) more boxes than (\w+)", task.prompt
        ):
            if other in key:
                checked += 1
                assert boxes[name] == boxes[other] + int(extra)
        for line in task.prompt.splitlines():
            for field, *pair in re.findall(r"The (\w+) is that of (\w+) or (\w+)", line):
                if {name := line.split()[0], *pair} <= key.keys():
                    checked += 1
                    assert key[name][field] == key[max(pair, key=boxes.get)][field]
    assert checked > 100


def test_schedules_match_a_replay_of_the_messages():
    for task in drawn("track-changes", 0.5, 1):
        planned = re.findall(r"The (\w+) was planned for (\w+)", task.prompt)
        states = [{meeting: DAYS.index(day) for meeting, day in planned}]
        for text in re.findall(r"^\d+\. \w+: (.*)", task.prompt, re.M):
            days = dict(states[-1])
            a, b = [*(w for w in re.findall("[a-z]+", text) if w in days), None][:2]
            n = int(m[0]) if (m := re.search(r"\d+", text)) else 0
            match text.split()[0]:
                case "Make":
                    days[a] += n
                case "The":
                    days[a], days[b] = days[b], days[a]
                case "Hold":
                    days[a] = days[b] + n
                case "Give":
                    days[a] = states[n][b]
                case "If":
                    days[b] += n if DAYS[days[a] % 7] in text else -1
            states.append(days)
        assert json.loads(task.answer) == {name: DAYS[day % 7] for name, day in states[-1].items()}


def test_warehouse_calls_match_a_box_by_box_replay():
    for task in drawn("call-tools", 0.4, 1):
        limit = int(re.search(r"is over (\d+)", task.prompt)[1])
        shelf, sent, calls = [], [], []
        for line in task.prompt.splitlines()[5:-1]:
            goods = [(p, int(n)) for n, p in re.findall(r"(\d+) (?:boxes )?of (\w+)", line)]
            (product, boxes), customer = goods[0], line.split()[0]
            if " orders " not in line:
                shelf += [p for p, n in goods for _ in range(n)]
            elif sent.count(customer) + boxes > limit:
                calls.append(["refuse", product, boxes])
            else:
                taken = [shelf.remove(product) for _ in range(boxes) if product in shelf]
                sent += [customer] * len(taken)
                calls += [["ship", product, len(taken)], ["reorder", product, boxes - len(taken)]]
        key = [[call["name"], *call["arguments"].values()] for call in json.loads(task.answer)]
        assert key == [call for call in calls if call[2]]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace("\n", " sun\n") + " sun",
        lambda text: text.replace("a", "o"),
        lambda text: "\n".join(text.splitlines()[::-1]),
        lambda text: text + ".",
    ],
)
async def test_a_near_miss_breaks_the_hardest_formats(spoil):
    for task in drawn("follow-format", 1):
        assert (await grade(task, Reply(text=spoil(task.solution)), Grading(Sandbox()))).score == 0
