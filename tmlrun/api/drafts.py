from typing import Any  # MOVED

from tmlrun.api.results import RunResult  # MOVED
from tmlrun.api.running import Request, choose, execute  # MOVED
from tmlrun.runner.loading import check_text as check_text  # MOVED


def run_text(
    text: str, options: Any, *, overrides: Any, views: Any, cancel: Any
) -> RunResult:  # MOVED
    request = Request([], overrides or {}, options=options, text=text)  # MOVED
    return execute(request, choose(request), views, cancel)  # MOVED
