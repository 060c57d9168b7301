"""Plant faults of several strengths in the recorded panels, and count what the auditors find.

    python benchmarks/planted_faults.py [--shared ../shared] [--draws 20]

Each draw takes 4 candidates and 200 questions of one domain from a panel, with their real replies
and grades. A fault is planted by its mechanism: a cap really cuts the text. Whether it ought to be
found is decided from what was planted, against the default thresholds written out below, and never
by the auditors' code. A detection is a warning or error with the right code on the right candidate,
which for a key or a leak must also name a planted question.
A false alarm is one where nothing, or less than the threshold, was planted.

Faults that the recordings really have count as false alarms, so those rates are upper bounds.
"""

import argparse
import gc
import re
from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from functools import cache
from math import log, sqrt
from pathlib import Path
from random import Random

from evalresearch.audits import Case, Policy, catalogue
from evalresearch.core.calls import Usage
from evalresearch.core.costs import Caps, Cost, Projection
from evalresearch.core.evaluation import Evaluation, Origin
from evalresearch.core.trials import Check, Trial
from evalresearch.models import count_tokens
from evalresearch.targets import load_panel

QUESTIONS = 200
SHARES = (0, 0.01, 0.02, 0.025, 0.04, 0.1, 0.3)
RATIOS = (1, 0.9, 0.78, 0.72, 0.6, 0.3)
SHARE_LIMIT, RATIO_LIMIT = 0.02, 0.75
length_of = cache(count_tokens)


def draw(panel, rng):
    """A control: questions that all four candidates finished, where the recording says."""
    names = rng.sample(sorted(panel.candidates), 4)
    domain = rng.choice(sorted({task.domain for task in panel.bank.values()}))
    pool = [task for task in panel.bank.values() if task.domain == domain]
    tasks, trials = {}, []
    for task in rng.sample(pool, len(pool)):
        replies = [panel.recordings[name, task.id] for name in names]
        if len(tasks) < QUESTIONS and all(
            reply.verdict is not None and reply.finish_reason != "max_tokens" for reply in replies
        ):
            tasks[task.id] = task
            trials += (
                Trial(
                    candidate=name,
                    task_id=task.id,
                    outcome="finished",
                    score=r.verdict,
                    text=r.text,
                )
                for name, r in zip(names, replies, strict=True)
            )
    return Evaluation(tasks, trials)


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


ALL, TEXT, KEYED = ("zeroeval", "bfcl", "erb-recorded"), ("zeroeval", "bfcl"), ("zeroeval",)
FAULTS = {
    "TR001": (cap_output("reason"), SHARES, TEXT),
    "TR002": (cap_output("usage"), SHARES, TEXT),
    "TR003": (cap_output("text"), SHARES, TEXT),
    "TR004": (lose(outcome="ungraded", cause="judge_truncated"), SHARES, ALL),
    "TR005": (cut_at_random(SHARE_LIMIT, score=1.0), SHARES, ALL),
    "TR006": (cut_at_random(0.1, score=0.0), (0, 0.05, 0.09, 0.11, 0.3), ("erb-recorded", "bfcl")),
    "BU001": (overspend, (0.5, 0.98, 1.02, 2), ALL),
    "BU002": (lose(outcome="not_run", cause="budget"), (0, 0.04, 0.1, 0.5), ALL),
    "BU003": (lose(outcome="limit_stopped", cause="tokens"), SHARES, ALL),
    "BU004": (lose(outcome="errored", cause="provider"), SHARES, ALL),
    "BU005": (lose(outcome="errored", cause="provider"), SHARES, ALL),
    "WT001": (skew_weights, RATIOS, ALL),
    "WT002": (average_subtasks, RATIOS, ALL),
    "WT003": (weigh_format, (0.1, 0.5, 0.78, 0.82, 0.95), ALL),
    "WT004": (share_a_call, (0, 0.02, 0.04, 0.05, 0.1, 0.3), ALL),
    "WT006": (zero_weights, (0, 0.08, 0.12, 0.5), ALL),
    "GR001": (flip_grades(1), (0, 0.025, 0.04, 0.1), KEYED),
    "GR002": (flip_grades(0), (0, 0.025, 0.04, 0.1), KEYED),
    "GR003": (lose(outcome="ungraded", cause="no_verdict"), SHARES, ALL),
    "KY001": (break_keys, (0, 1, 5), ALL),
    "KY002": (break_keys, (0, 1, 5), KEYED),
    "DU001": (copy_questions(lambda prompt, rng: f" {prompt.upper()} "), SHARES, TEXT),
    "DU002": (copy_questions(insert_word), SHARES, TEXT),
    "ME002": (leak_answers, (0, 1, 5), KEYED),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--draws", type=int, default=20, help="for each panel and strength")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="*", default=list(FAULTS), metavar="CODE")
    options = parser.parse_args()
    gc.disable()  # The panels are large, and nothing here makes cycles.
    controls = []
    for name in ALL:
        panel = load_panel(name if name == "erb-recorded" else options.shared / "recorded" / name)
        seeds = (f"{options.seed}/{name}/{index}" for index in range(options.draws))
        controls += ((name, seed, draw(panel, Random(seed))) for seed in seeds)
    print("| Auditor | Recall | False alarms | Misses by strength |\n| --- | --: | --: | --- |")
    for code in options.only:
        print(row(code, controls), flush=True)


def row(code, controls):
    plant, strengths, panels = FAULTS[code]
    alarms = {True: [], False: []}
    for name, seed, control in controls:
        for strength in strengths if name in panels else ():
            planted, faulty = plant(control, strength, Random(f"{seed}/{code}/{strength}"))
            alarm = any(
                finding.severity != "note"
                and finding.candidate in (None, control.trials[0].candidate)
                and (faulty in (True, False, set()) or not faulty.isdisjoint(finding.tasks))
                for finding in catalogue()[code].check(Case(planted, Policy()))
            )
            alarms[bool(faulty)].append((strength, alarm))
    missed = Counter(strength for strength, alarm in alarms[True] if not alarm)
    misses = ", ".join(f"{count} at {strength:g}" for strength, count in sorted(missed.items()))
    figures = f"{rate(alarms[True])} | {rate(alarms[False])}"
    return f"| {code} {catalogue()[code].name} | {figures} | {misses} |"


def rate(results):
    alarms = sum(alarm for _, alarm in results)
    return f"{alarms / len(results):.1%} of {len(results)}" if results else "-"


if __name__ == "__main__":
    main()
