"""Random flows with random failures, on the local back end, against a plain reading of the rules."""

import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from jsdl_lrms import Application, Client, Flow, Job
from jsdl_lrms.cli.statuses import exit_status

from .support import on

pytestmark = pytest.mark.slow


@dataclass
class Task:
    # How many of its attempts fail.
    failures: int
    handler: str | None
    other: "Task | None"
    name: str = ""
    # Filled in by the interpreter: the names that must have been written before its own.
    after: set = field(default_factory=set)


FAILURES = st.sampled_from([0, 0, 0, 1, 1, 3])
TASKS = st.recursive(
    st.builds(Task, FAILURES, st.sampled_from([None, None, "restart", "complete", "terminate"]), st.none()),
    lambda inner: st.builds(Task, st.sampled_from([0, 1, 1]), st.sampled_from(["replace", "start"]), inner),
    max_leaves=2,
)
STEPS = st.recursive(
    TASKS,
    lambda inner: st.tuples(st.sampled_from([";", ";", "||"]), st.lists(inner, min_size=2, max_size=3)),
    max_leaves=4,
)


def tasks_in(step):
    if isinstance(step, Task):
        return [step, *(tasks_in(step.other) if step.other else ())]
    return [task for inner in step[1] for task in tasks_in(inner)]


def text(step):
    return step.name if isinstance(step, Task) else f"({f' {step[0]} '.join(map(text, step[1]))})"


def job(task, folder):
    code = f"echo {task.name} >>ran; (($(grep -cx {task.name} ran) > {task.failures}))"
    handler = {"replace": "{}", "start": "start {}"}.get(task.handler, task.handler)
    events = [on("process failure", handler.format(task.other and task.other.name))] if handler else []
    application = Application(executable="bash", arguments=["-c", code], working_directory=folder)
    return Job(name=task.name, application=application, events=events)


class Interpreter:
    def __init__(self):
        self.endings, self.runs, self.is_well = {}, {}, True

    def run(self, step, after):
        """The names that what follows comes after, or None if that may not run. So too for `after`."""
        if isinstance(step, Task):
            return self.task(step, after)
        if step[0] == "||":
            results = [self.run(inner, after) for inner in step[1]]
            return None if None in results else set().union(*results)
        for inner in step[1]:
            after = self.run(inner, after)
        return after

    def task(self, task, after):
        self.endings |= {each.name: "not-needed" for each in tasks_in(task)}
        if after is None:
            self.endings[task.name], self.is_well = "dependency", False
            return None
        attempts = 3 if task.handler == "restart" else 1
        task.after, done = after, after | {task.name}
        self.runs[task.name] = min(attempts, task.failures + 1)
        if task.failures < attempts:
            self.endings[task.name] = "finished"
            return done
        self.endings[task.name] = "event" if task.handler in ("complete", "terminate") else "exit-code"
        other = task.other and self.task(task.other, done)
        self.is_well &= task.handler in ("complete", "replace")
        return {"complete": done, "replace": other}.get(task.handler)


@settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.tuples(st.just(";"), st.lists(STEPS, min_size=2, max_size=2)))
def test_a_flow_does_what_the_interpreter_does(tmp_path, step):
    folder, tasks, interpreter = tempfile.mkdtemp(dir=tmp_path), tasks_in(step), Interpreter()
    for task, number in zip(tasks, count()):
        task.name = f"t{number}"
    interpreter.run(step, set())

    with Client("local") as client:
        document = Flow(order=text(step), jobs=[job(task, folder) for task in tasks])
        statuses = client.submit(document).wait(timeout=300)
        assert exit_status(client, statuses) == (0 if interpreter.is_well else 1)

    ran = Path(folder, "ran").read_text().split()
    assert {status.name: status.reason or status.state for status in statuses} == interpreter.endings
    assert {name: ran.count(name) for name in ran} == interpreter.runs
    for task in tasks:
        assert task.name not in ran or task.after.isdisjoint(ran[ran.index(task.name) :])
