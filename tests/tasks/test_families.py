"""What every single-turn family promises."""

from collections import Counter

import pytest

from evalresearch.core.calls import Reply
from evalresearch.graders import Grading, grade, prove, render_prompt
from evalresearch.models import count_tokens
from evalresearch.sandbox import Sandbox
from evalresearch.tasks import families, generate

SINGLE_TURN = {name: family for name, family in families().items() if not family.multi_turn}
every_family = pytest.mark.parametrize("name", SINGLE_TURN)


def test_each_domain_has_four_families():
    domains = Counter(family.domain for family in SINGLE_TURN.values())
    assert all(domains[domain] >= 4 for domain in ("coding", "co-work", "reasoning"))


@every_family
async def test_tasks_prove_themselves_over_the_whole_dial(name):
    grading = Grading(Sandbox())
    for step in range(11):
        for task in generate(name, 1 if name in ("write-function", "fix-bug") else 3, step / 10, 0):
            assert await prove(task, grading) == [], task.prompt


@every_family
def test_the_easiest_tasks_are_many_and_no_key_dominates(name):
    tasks = generate(name, 250, 0, 0)
    assert len({task.prompt for task in tasks}) == 250
    ((_, commonest),) = Counter(task.answer or task.solution for task in tasks).most_common(1)
    assert commonest / 250 < (0.6 if tasks[0].choices else 0.25)


@every_family
def test_easy_prompts_fit_the_smallest_context_and_hard_ones_are_long(name):
    def sizes(count, difficulty):
        tasks = generate(name, count, difficulty, 0)
        return [count_tokens(render_prompt(task)[-1].content) for task in tasks]

    assert max(sizes(40, 0.2)) < 150
    assert min(sizes(2, 1)) > 250


@every_family
@pytest.mark.parametrize("difficulty", [0.5, 0.9])
async def test_another_tasks_answer_earns_little(name, difficulty):
    tasks = generate(name, 6, difficulty, 1)
    other = Reply(text=tasks[0].solution or tasks[0].answer)
    grades = [await grade(task, other, Grading(Sandbox())) for task in tasks[1:]]
    assert sum(result.score for result in grades) <= 2
