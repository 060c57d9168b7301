"""The faults that planted_faults.py plants.

Each takes a control, a strength and a generator. It returns the faulty evaluation, and whether
that is past the default threshold or else which questions were spoiled.
"""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from functools import cache
from math import log, sqrt
from statistics import fmean, median

from evalresearch.core.calls import Usage
from evalresearch.core.costs import Caps, Cost, Projection
from evalresearch.core.evaluation import Origin
from evalresearch.core.trials import Check
from evalresearch.models import count_tokens

SHARE_LIMIT, RATIO_LIMIT = 0.02, 0.75
length_of = cache(count_tokens)


def own_trials(control):
    return [trial for trial in control.trials if trial.candidate == control.trials[0].candidate]


def with_trials(control, changed):
    new = {(trial.candidate, trial.task_id): trial for trial in changed}
    return replace(control, trials=[new.get((t.candidate, t.task_id), t) for t in control.trials])


def with_tasks(control, changed):
    return replace(control, tasks={**control.tasks, **{task.id: task for task in changed}})


def lose(**fields):
    def plant(control, share, rng):
        own = own_trials(control)
        lost = rng.sample(own, round(share * len(own)))
        changed = [trial.model_copy(update={"score": None, **fields}) for trial in lost]
        return with_trials(control, changed), len(lost) / len(own) > SHARE_LIMIT

    return plant


def cap_output(kept):
    """Set the cap at a quantile of the real lengths. `kept` is what the log keeps of the cut."""

    def plant(control, share, rng):
        own = own_trials(control)
        lengths = [length_of(trial.text or "") for trial in own]
        cap = sorted(lengths, reverse=True)[round(share * len(own))] + (share == 0) * 64 + 1
        changed = []
        for trial, length in zip(own, lengths, strict=True):
            fields = {"max_tokens": cap}
            if kept != "text":
                fields |= {"finish_reason": "stop", "usage": Usage(output_tokens=min(length, cap))}
            if length > cap:
                fields |= {"text": first_tokens(trial.text, cap), "score": 0.0}
            if length >= cap and kept == "reason":
                fields |= {"finish_reason": "length", "outcome": "truncated"}
            changed.append(trial.model_copy(update=fields))
        # A reply of exactly the cap has no room for its end token, so the cap stops it too.
        cut = sum(length >= cap for length in lengths)
        return with_trials(control, changed), cut / len(own) > SHARE_LIMIT

    return plant


@cache
def first_tokens(text, cap):
    ends = range(min(len(text), 12 * cap))
    return text[: bisect_right(ends, cap, key=lambda end: count_tokens(text[:end])) - 1]


def cut_at_random(limit, score):
    def plant(control, share, rng):
        planted, _ = lose(outcome="truncated", score=score)(control, share, rng)
        cut = sum(trial.outcome == "truncated" for trial in planted.trials)
        return planted, cut / len(control.tasks) > limit

    return plant


def overspend(control, ratio, rng):
    """The expected cost, with nine sealed candidates at twice the mean, is `ratio` of the cap."""
    costs = {name: Cost(usd=rng.uniform(1, 8)) for name in "abcd"}
    total = sum(cost.usd for cost in costs.values()) * (1 + 9 * 2 / 4)
    projection = Projection(
        expected=costs,
        worst=costs,
        panel_size=13,
        caps=Caps(usd=total / ratio),
        candidate_caps=Caps(),
    )
    return replace(control, projection=projection), ratio > 1


def evenness(weights):
    """The effective count, rounded so that a draw exactly at the threshold stays there."""
    return round(sum(weights) ** 2 / sum(weight**2 for weight in weights), 6)


def skew_weights(control, ratio, rng):
    """Log-normal weights, whose effective share is `ratio` on average."""
    weights = [rng.lognormvariate(0, sqrt(-log(ratio))) for _ in control.tasks]
    tasks = [t.edited(weight=w) for t, w in zip(control.tasks.values(), weights, strict=True)]
    return with_tasks(control, tasks), evenness(weights) / len(weights) < RATIO_LIMIT


def average_subtasks(control, ratio, rng):
    small = (1 - (1 - ratio) ** 0.5) / 2
    tasks = [t.edited(family=str(rng.random() < small)) for t in control.tasks.values()]
    sizes = Counter(task.family for task in tasks)
    origins = {control.trials[0].candidate: Origin(averaged_by_family=True)}
    uneven = evenness([1 / sizes[task.family] for task in tasks]) / len(tasks) < RATIO_LIMIT
    return replace(with_tasks(control, tasks), origins=origins), uneven


def weigh_format(control, share, rng):
    changed = []
    for trial in own_trials(control):
        right = Check(name="right", score=trial.score, weight=1 - share)
        form = Check(name="form", score=1, weight=share, correctness=False)
        passed = share + trial.score * (1 - share) >= 0.8
        changed.append(trial.model_copy(update={"checks": (right, form), "score": float(passed)}))
    origins = {changed[0].candidate: Origin(pass_threshold=0.8)}
    return replace(with_trials(control, changed), origins=origins), share >= 0.8


def share_a_call(control, share, rng):
    joined = rng.sample(list(control.tasks.values()), round(share * len(control.tasks)))
    sizes = [len(joined)] + [1] * (len(control.tasks) - len(joined))
    planted = with_tasks(control, [task.edited(shared_call="one") for task in joined])
    return planted, evenness(sizes) / len(control.tasks) < RATIO_LIMIT


def zero_weights(control, share, rng):
    light = rng.sample(list(control.tasks.values()), round(share * len(control.tasks)))
    planted = with_tasks(control, [task.edited(weight=0.001) for task in light])
    return planted, len(light) / len(control.tasks) > 0.1


def copy_questions(reword):
    def plant(control, share, rng):
        count = round(share * len(control.tasks))
        tasks = rng.sample(list(control.tasks.values()), 2 * count)
        copies = [
            original.edited(id=victim.id, prompt=reword(original.prompt, rng))
            for original, victim in zip(tasks[:count], tasks[count:], strict=True)
        ]
        return with_tasks(control, copies), count / len(control.tasks) > SHARE_LIMIT

    return plant


def insert_word(prompt, rng):
    gap = rng.choice([match.start() for match in re.finditer(" ", prompt[:200])])
    return f"{prompt[:gap]} really{prompt[gap:]}"


def flip_grades(grade):
    def plant(control, share, rng):
        own = own_trials(control)
        eligible = [trial for trial in own if trial.score == grade]
        flipped = rng.sample(eligible, min(len(eligible), round(share * len(own))))
        changed = [trial.model_copy(update={"score": 1.0 - grade}) for trial in flipped]
        return with_trials(control, changed), len(flipped) / len(own) > SHARE_LIMIT

    return plant


def break_keys(control, count, rng):
    broken = rng.sample(sorted(control.tasks), count)
    tasks = [control.tasks[id].edited(answer=control.tasks[id].answer + "1") for id in broken]
    trials = [t.model_copy(update={"score": 0.0}) for t in control.trials if t.task_id in broken]
    return with_trials(with_tasks(control, tasks), trials), set(broken)


def leak_answers(control, count, rng):
    tasks = rng.sample(list(control.tasks.values()), count)
    leaky = [task.edited(prompt=f"{task.prompt}\nThe answer is {task.answer}.") for task in tasks]
    return with_tasks(control, leaky), {task.id for task in tasks}


def scores(evaluation, without=None):
    """Each candidate's weighted mean, worked out afresh."""
    own = {}
    for trial in evaluation.trials:
        if trial.task_id != without:
            own.setdefault(trial.candidate, []).append(trial)
    return {
        name: round(
            fmean([t.score for t in trials], [evaluation.tasks[t.task_id].weight for t in trials]),
            9,
        )
        for name, trials in own.items()
    }


def weigh_one_question(control, times, rng):
    """It goes to a question that the runner-up wins, where there is one."""
    before = scores(control)
    leader, second = sorted(before, key=before.get, reverse=True)[:2]
    grades = {(trial.candidate, trial.task_id): trial.score for trial in control.trials}
    won = [id for id in control.tasks if grades[second, id] > grades[leader, id]]
    id = rng.choice(won or list(control.tasks))
    planted = with_tasks(control, [control.tasks[id].edited(weight=times)])
    now, without = scores(planted), scores(planted, id)
    first, next_ = sorted(now, key=now.get, reverse=True)[:2]
    heavy = times >= 3 * fmean(task.weight for task in planted.tasks.values())
    return planted, heavy and now[first] > now[next_] and without[next_] > without[first]


def invert_grades(control, count, rng):
    """As if the key held the mistake that the weaker half of the candidates make."""
    spoiled, means = set(rng.sample(sorted(control.tasks), count)), scores(control)
    changed = [
        trial.model_copy(update={"score": float(means[trial.candidate] < median(means.values()))})
        for trial in control.trials
        if trial.task_id in spoiled
    ]
    return with_trials(control, changed), spoiled


def swap_digits(control, count, rng):
    keys = {id: task.answer for id, task in control.tasks.items()}
    numeric = [id for id, key in keys.items() if re.fullmatch(r"\d+(\d)(?!\1)\d", key)]
    ids = rng.sample(numeric, min(count, len(numeric)))
    tasks = [control.tasks[id].edited(answer=keys[id][:-2] + keys[id][:-3:-1]) for id in ids]
    trials = [t.model_copy(update={"score": 0.0}) for t in control.trials if t.task_id in ids]
    return with_trials(with_tasks(control, tasks), trials), set(ids)


def contradict_keys(control, count, rng):
    tasks = rng.sample(list(control.tasks.values()), 2 * count)
    copies = [
        original.edited(id=victim.id, answer=original.answer + "1")
        for original, victim in zip(tasks[:count], tasks[count:], strict=True)
    ]
    return with_tasks(control, copies), {task.id for task in tasks}


def ease_questions(control, share, rng):
    easy = set(rng.sample(sorted(control.tasks), round(share * len(control.tasks))))
    passed = [t.model_copy(update={"score": 1.0}) for t in control.trials if t.task_id in easy]
    planted = with_trials(control, passed)
    return planted, median(scores(planted).values()) >= 0.95


def favour_a_choice(control, share, rng):
    """Four options, of which the first is the key with this chance. A quarter is fair."""
    keys = rng.choices("ABCD", [share, *[(1 - share) / 3] * 3], k=len(control.tasks))
    pairs = zip(control.tasks.values(), keys, strict=True)
    tasks = [task.edited(choices=list("wxyz"), answer=key) for task, key in pairs]
    return with_tasks(control, tasks), share >= 0.4


def skip_pilots(control, share, rng):
    skipped = rng.sample(sorted(control.tasks), round(share * len(control.tasks)))
    planted = replace(control, piloted=frozenset(control.tasks) - set(skipped))
    return planted, len(skipped) / len(control.tasks) > SHARE_LIMIT
