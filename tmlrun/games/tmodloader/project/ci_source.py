"""This module works out where a CI machine can get the tmlrun that is running here."""

import json
import re
import subprocess
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tmlrun.games.tmodloader.host.systems import is_windows_path
from tmlrun.problems import UsageError

_REPOSITORY = r"(?P<repository>[\w-]+/[\w.-]+?)"
_REF = r"(?P<ref>\w[\w./-]*?)"
_ON_GITHUB = (
    rf"git\+(?:https://|ssh://git@)github\.com/{_REPOSITORY}(?:\.git)?/?@{_REF}"
    r"(?:#subdirectory=(?P<inside>\w[\w./-]*))?",
    rf"https://github\.com/{_REPOSITORY}/archive/(?:refs/\w+/)?{_REF}\.(?:zip|tar\.gz)",
    rf"https://github\.com/{_REPOSITORY}/releases/download/{_REF}/[^/]+",
)
_ADDRESS = re.compile(r"[\w+]+://\S*")
_THIS_MACHINE = re.compile(r"localhost|127\.[\d.]+|::1|")
_HOW_TO_WRITE_ONE = "give git+https://HOST/PATH@COMMIT, or a wheel in your repository"


@dataclass(frozen=True)
class CiSource:
    """A `CiSource` is what pip installs tmlrun from in CI. It is empty if that isn't known."""

    requirement: str = ""

    @property
    def action(self) -> str | None:
        """Returns what follows `uses:` in a workflow, if this is a revision on GitHub."""
        for pattern in _ON_GITHUB:
            if found := re.fullmatch(pattern, self.requirement, re.ASCII):
                path = filter(None, (found["repository"], found.groupdict().get("inside")))
                return f"{'/'.join(path)}@{found['ref']}"
        return None


def given_source(written: str, repository: Path) -> CiSource:
    """Returns the source that `--source` names. Raises UsageError if CI can't or mustn't use it."""
    if address := _ADDRESS.search(written):
        if not _may_be_published(address[0]):
            message = "--source has credentials, a query or a place on this machine in it"
            raise UsageError(message, f"a workflow is public, so {_HOW_TO_WRITE_ONE}")
        return CiSource(written)
    path, root = Path(written).resolve(), repository.resolve()
    if path.exists() and path.is_relative_to(root):
        return CiSource(f"./{path.relative_to(root).as_posix()}")
    is_elsewhere = is_windows_path(written) or written.startswith(("/", "~", "..", "file:"))
    if is_elsewhere or path.exists():
        raise UsageError(f"{written} is outside the repository, so CI lacks it", _HOW_TO_WRITE_ONE)
    if re.search("[:@]", written):
        raise UsageError("--source is neither a whole address nor a path", _HOW_TO_WRITE_ONE)
    if "/" not in written and not written.endswith((".whl", ".tar.gz")):
        message = f"pip would look {written} up in its index, where tmlrun is not published"
        raise UsageError(message, _HOW_TO_WRITE_ONE)
    return CiSource(written)


def installed_source() -> CiSource:
    """Returns the source that the installer has recorded (PEP 610), if CI could reach it too."""
    try:
        origin = json.loads(distribution("tmlrun").read_text("direct_url.json") or "{}")
    except (PackageNotFoundError, ValueError):
        return CiSource()
    url, inside = origin.get("url", ""), origin.get("subdirectory", "")
    vcs = origin.get("vcs_info")
    if url.startswith("file:") and "archive_info" not in origin:
        folder = Path(url2pathname(urlsplit(url).path), inside)
        url, inside = _origin_of_clone(folder, vcs["commit_id"] if vcs else "HEAD")
    elif vcs:
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    source = CiSource(f"{url}#subdirectory={inside}" if inside else url)
    # CI has no key for SSH, but GitHub fetches an action by itself.
    is_reachable = source.action or re.match(r"(\w+\+)?https://", url)
    return source if is_reachable and _may_be_published(url) else CiSource()


def _origin_of_clone(folder: Path, revision: str) -> tuple[str, str]:
    """Returns pip's address for a clone's commit if a remote has it, and the folder inside it."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(folder), *arguments]
        done = subprocess.run(command, capture_output=True, check=True, timeout=30)
        return done.stdout.decode(errors="replace").strip()

    try:
        # An unpacked copy may lie inside a repository that doesn't hold it.
        git("cat-file", "-e", f"{revision}:./action.yml")
        commit, inside = git("rev-parse", revision), git("rev-parse", "--show-prefix")
        for remote in sorted(git("remote").split(), key=lambda name: name != "origin"):
            if git("for-each-ref", "--contains", commit, f"refs/remotes/{remote}/"):
                url = git("config", f"remote.{remote}.url")
                url = re.sub(r"^git@([\w.-]+):", r"ssh://git@\1/", url)
                return f"git+{url}@{commit}", inside.rstrip("/")
    except (OSError, subprocess.SubprocessError):
        pass
    return "", ""


def _may_be_published(url: str) -> bool:
    """Tells whether an address is of another machine, and has no place for a secret."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    user = parts.netloc.rpartition("@")[0]
    has_secret = parts.query or (user and not (user == "git" and parts.scheme.endswith("ssh")))
    is_local = parts.scheme.endswith("file") or _THIS_MACHINE.fullmatch(parts.hostname or "")
    return not (has_secret or is_local)
