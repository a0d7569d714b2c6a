from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithStartup(build_py):
    """Also puts the files of startup/ at the top of site-packages, where Python reads them as it starts."""

    def run(self) -> None:
        super().run()
        for path in Path("startup").glob("fairseq_qe_startup.*"):
            self.copy_file(str(path), self.build_lib)


setup(cmdclass={"build_py": BuildWithStartup})
