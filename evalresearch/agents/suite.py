"""A fixed suite entered as a researcher, so that anything built elsewhere is a baseline."""

import json
from pathlib import Path

from evalresearch.agents.desk import Desk
from evalresearch.agents.researcher import Assignment, Researcher
from evalresearch.core.errors import InputError
from evalresearch.core.suites import read_suite


class SuiteResearcher(Researcher):
    path: str
    """A suite, relative to the researcher's file."""

    def resolved(self, folder: Path) -> "SuiteResearcher":
        return self.model_copy(update={"path": str(folder / self.path)})

    def research(self, assignment: Assignment) -> None:
        desk = Desk(assignment.lab, "suite")
        tasks = read_suite(Path(self.path))
        if desk.brief()["rules"]["recorded"]:
            added = desk.use("add_from_bank", ids=[task.id for task in tasks])
            for weight in sorted({task.weight for task in tasks}):
                ids = [task.id for task in tasks if task.weight == weight]
                desk.attempt("edit_tasks", ids=ids, changes={"weight": weight})
        else:
            added = desk.use("add_tasks", tasks=[task.plain() for task in tasks])
        if added["rejected"]:
            raise InputError(
                f"{self.path}: {added['rejected']} tasks cannot be used, and a baseline is taken "
                f"whole or not at all. Repair or remove them: {json.dumps(added['rejections'])}"
            )
        desk.submit(desk.use("audit", full=True), [], {"": "A fixed suite is taken as it is."})
