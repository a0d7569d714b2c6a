"""Mock repositories on the local disk, for the fetch scripts."""

import io
import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "preprocess"
# Git's variables, as set in a hook, would point the mock repositories' commands at the real one.
ENV = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "PYTHON": sys.executable,
}


def tarball(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def encoded(files: dict[str, str]) -> dict[str, bytes]:
    return {name: text.encode() for name, text in files.items()}


def write(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def contents(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in files}


@dataclass
class Mirror:
    """A folder that holds git clones, or else the files that GitHub's URLs serve."""

    root: Path
    clones: bool = False

    def publish(self, source: tuple[str, str], files: dict[str, bytes]) -> None:
        repo, commit = self.root / source[0], source[1]
        if not self.clones:
            write(repo / "raw" / commit, files)
            tree = {f"{repo.name}-{commit}/{name}": content for name, content in files.items()}
            write(repo / "archive", {f"{commit}.tar.gz": tarball(tree)})
            return
        write(repo, files)
        git = ["git", "-C", str(repo), "-c", "user.name=Mock", "-c", "user.email=mock@example.org"]
        # A replace ref makes the mock answer to the pinned hash. HEAD then moves on, as upstream's does.
        steps = ["init", "add .", "commit -m pinned", f"update-ref refs/replace/{commit} HEAD"]
        for step in [*steps, "rm -r .", "commit -m later"]:
            subprocess.run([*git, *step.split()], env=ENV, check=True, capture_output=True)

    def fetch(self, script: str, *arguments: str | Path, **env: str) -> subprocess.CompletedProcess[str]:
        env["CORPUS_MIRROR"] = str(self.root) if self.clones else self.root.as_uri()
        command = [SCRIPTS / script, *arguments]
        return subprocess.run(command, cwd=self.root.parent, env=ENV | env, capture_output=True, text=True)


def assert_refused(result: subprocess.CompletedProcess[str], message: str, folder: Path) -> None:
    assert result.returncode == 1
    (line,) = [line for line in result.stderr.splitlines() if not line.startswith(("fetching", "dropped"))]
    assert message in line
    assert {path.name for path in folder.iterdir()} <= {"mirror"}
