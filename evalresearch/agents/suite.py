"""A fixed suite entered as a researcher, so that anything built elsewhere is a baseline."""

from evalresearch.agents.desk import Desk
from evalresearch.agents.researcher import Assignment, Researcher


class SuiteResearcher(Researcher):
    def research(self, assignment: Assignment) -> None:
        desk = Desk(assignment.lab, "suite")
        desk.submit(desk.use("audit", full=True), [], {"": "A fixed suite is taken as it is."})
