from tmlrun.api.results import RunResult, ScenarioInfo, ScenarioResult
from tmlrun.api.running import load, run
from tmlrun.problems import Problem, UsageError

__all__ = ["Problem", "RunResult", "ScenarioInfo", "ScenarioResult", "UsageError", "load", "run"]
__version__: str
