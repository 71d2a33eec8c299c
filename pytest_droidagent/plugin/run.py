"""The state of a run, on the controller and on each worker."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from ..core.episode import Key
from ..core.errors import HarnessError, UsageError
from ..core.result import Result, Totals, by_variant, final
from ..core.score import Scoring
from ..core.settings import Settings
from ..runner import agents, importing, suites
from ..storage.run import RunFolder
from ..tasks.instance import TaskSpec
from . import attempts, options
from .keys import AGENT_FIXTURE, CASE, RUN, RUN_FIXTURE
from .remote import Mirror, is_remote


@dataclass(frozen=True)
class Planned:
    """A selected item, as plain data: xdist's controller collects nothing itself."""

    nodeid: str
    #: Empty for a test that asks for the device alone.
    task: str = ""
    suite: str = ""
    variant: str = ""
    trial: int = 0
    max_steps: int = 0
    optimal_steps: int | None = None
    #: The name of its agent; empty if it needs none from us, ``None`` if none was given.
    agent: str | None = ""

    @property
    def key(self) -> Key:
        return Key(self.suite, self.variant, self.task, self.trial)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Run:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.is_controller = not hasattr(config, "workerinput")
        self.is_worker = not config.pluginmanager.has_plugin("dsession")
        self.settings = Settings(
            suites=options.SUITE.get(config) or (suites.default_suite(),),
            agent=options.AGENT.get(config),
            seed=options.SEED.get(config),
            trials=options.TRIALS.get(config),
            max_steps=options.MAX_STEPS.get(config),
            scoring=options.SCORE.get(config) or Scoring(),
        )
        self.plan: list[Planned] = []
        #: On the controller: every attempt so far, and the content of ``run.json``.
        self.results: list[Result] = []
        self.summary: dict[str, Any] = {}
        #: On the controller, once it has started: the kinds of device, as far as it can see.
        self.device_kinds: set[str] = set()
        #: The episodes that a resumed run need not play, and their results' ``id``.
        self.finished: set[Key] = set()
        self.on_record: set[int] = set()
        #: What a worker may ask of the controller. Under xdist each call has a thread of its own.
        self.services: dict[str, Callable[..., Any]] = {}
        #: On xdist's worker: its line to the controller.
        self.channel: Any = None
        self._asking = threading.Lock()

    @classmethod
    def activate(cls, config: pytest.Config) -> Run:
        importing.make_importable(config.rootpath, config.invocation_params.dir)
        run = config.stash[RUN] = cls(config)
        config.pluginmanager.register(run, "droidagent-run")
        config.pluginmanager.register(attempts, "droidagent-attempts")
        config.hook.pytest_droid_activate(run=run)
        return run

    @cached_property
    def tasks(self) -> list[TaskSpec]:
        return suites.load(self.settings.suites)

    @cached_property
    def brief(self) -> dict[str, Any]:
        return dict(self.channel.receive()) if self.channel else self.brief_for(None)

    def ask(self, service: str, *arguments: Any) -> Any:
        """Worker: have the controller call one of its ``services``, with plain data."""
        if not self.channel:
            return self.services[service](*arguments)
        with self._asking:
            _ = self.brief  # it comes first on the line
            self.channel.send((service, arguments))
            value, error = self.channel.receive()
        if error:
            raise HarnessError(error)
        return value

    @cached_property
    def folder(self) -> RunFolder:
        if self.is_controller:
            folder: RunFolder = self.config.hook.pytest_droid_folder(run=self)
            return folder
        return Mirror(self) if self.brief["remote"] else RunFolder(Path(self.brief["folder"]))

    def agent_name(self, item: pytest.Item) -> str | None:
        """``--droid-agent``, unless the test parametrizes ``agent`` indirectly with names."""
        params = item.callspec.params if hasattr(item, "callspec") else {}
        name: str | None = params.get("agent", self.settings.agent)
        return name if AGENT_FIXTURE in getattr(item, "fixturenames", ()) else ""

    def make_plan(self, items: Sequence[pytest.Item]) -> None:
        """Worker: see that the selected items can be run."""
        seen: dict[Key, str] = {}
        for item in items:
            if case := item.stash.get(CASE, None):
                if (other := seen.setdefault(case.key, item.nodeid)) != item.nodeid:
                    raise UsageError(f"{other} and {item.nodeid} would share results; rename one")
                budgets = case.max_steps or case.spec.max_steps, case.spec.optimal_steps
                names = case.spec.name, case.spec.suite, case.variant
                self.plan.append(
                    Planned(item.nodeid, *names, case.trial, *budgets, self.agent_name(item))
                )
            elif RUN_FIXTURE in getattr(item, "fixturenames", ()):
                self.plan.append(Planned(item.nodeid))
        if not self.config.option.collectonly:
            for name in {planned.agent for planned in self.plan} - {""}:
                agents.resolve(name)
            self.config.hook.pytest_droid_check(run=self)

    def start(self) -> None:
        """Controller: make the run folder, and start what the workers need."""
        self.show_header()
        if self.config.option.collectonly:
            return
        if not self.is_worker:
            self.config.hook.pytest_droid_check(run=self)
        episodes = {planned.key for planned in self.plan if planned.task}
        if episodes:
            _ = self.folder  # it may be refused, and then there is no run to finish
        planned = max(len(episodes), self.summary.pop("planned_before", 0)) if episodes else 0
        self.summary = {"started": now()} | self.summary | {"finished": None, "planned": planned}
        if episodes:
            self.write_summary()
        self.config.hook.pytest_droid_start(run=self)

    def show_header(self) -> None:
        settings = self.settings
        facts = {"suite": " + ".join(settings.suites), "agent": settings.agent}
        facts |= {"model": settings.model, "device": settings.device}
        facts |= {"seed": str(settings.seed), "trials": str(settings.trials)}
        self.add_to_header(", ".join(f"{name} {value}" for name, value in facts.items() if value))

    def add_to_header(self, text: str) -> None:
        terminal = self.config.pluginmanager.get_plugin("terminalreporter")
        if terminal and terminal.showheader and not terminal.no_header:
            if self.config.get_terminal_writer().width_of_current_line:  # "collecting ..."
                terminal.line("")
            terminal.write_line(f"droidagent: {text}")

    @property
    def has_episodes(self) -> bool:
        return bool(self.summary.get("planned"))

    def brief_for(self, node: Any) -> dict[str, Any]:
        brief: dict[str, Any] = {"folder": str(self.folder.path) if self.has_episodes else None}
        brief["remote"] = node is not None and is_remote(node.gateway.spec)
        self.config.hook.pytest_droid_brief(run=self, node=node, brief=brief)
        return brief

    def add(self, result: Result) -> None:
        self.results.append(result)
        self.folder.append(result)
        self.config.hook.pytest_droid_result(run=self, result=result)

    def write_summary(self) -> None:
        standing = final(self.results)
        totals = asdict(Totals.of(standing))
        variants = {name: asdict(Totals.of(group)) for name, group in by_variant(standing).items()}
        if len(variants) > 1:  # never pooled
            totals |= {"success_rate": None, "mean_score": None}
        self.summary |= {"settings": asdict(self.settings), "totals": totals, "variants": variants}
        self.summary["devices"] = sorted({result.device.kind for result in standing} - {"unknown"})
        self.folder.write_summary(self.summary)

    @pytest.hookimpl(trylast=True)
    def pytest_droid_folder(self) -> RunFolder:
        return RunFolder.create(options.OUT.get(self.config), self.config.rootpath)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.is_controller:
            for data in vars(report).pop("droid_results", ()):
                self.add(Result.from_dict(data))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.is_controller and self.has_episodes:
            self.summary["finished"] = now()
            self.write_summary()
            self.config.hook.pytest_droid_finish(run=self, session=session)
            self.write_summary()
