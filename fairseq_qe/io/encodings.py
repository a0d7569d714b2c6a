"""The encoding of each input file, and the option that a user sets it with."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fairseq_qe.errors import InputError


@dataclass(frozen=True)
class Encoding:
    """One file's encoding.

    Attributes:
        option: The option that sets it for this file, if there is one.
        is_shared: It was named for all files at once, so it may not be meant for this one.
    """

    name: str = "utf-8"
    option: str | None = None
    is_shared: bool = False

    @property
    def advice(self) -> str:
        """What to tell a user whose file is not in this encoding."""
        if not self.option:
            return "save it as UTF-8"
        for_all = ", or that of all files with --encoding" if self.is_shared else ""
        return f"name its encoding with {self.option}, such as gbk or utf-16{for_all}"


UTF8 = Encoding()


@dataclass(frozen=True)
class Encodings:
    """The encodings that a command was given.

    Attributes:
        shared: The value of ``--encoding``.
        by_role: For each role, such as ``src``, the value of ``--ROLE-encoding`` if it was given.
    """

    shared: str = "utf-8"
    by_role: Mapping[str, str | None] = field(default_factory=dict)

    def of(self, role: str = "") -> Encoding:
        """The encoding of the one file that has this role."""
        return self.of_each(role, 1)[0]

    def of_each(self, role: str, files: int) -> list[Encoding]:
        """The encodings of a role's files.

        Its option names one for all of them, or each one's with commas.
        """
        if role not in self.by_role:
            return [Encoding(self.shared, "--encoding")] * files
        option, given = f"--{role}-encoding", self.by_role[role]
        names = given.split(",") if given else [self.shared]
        if len(names) == 1:
            advised = option if files == 1 else f"{option} (one for each file, with commas)"
            return [Encoding(names[0], advised, is_shared=not given or files > 1)] * files
        if len(names) != files:
            raise InputError(f"{option} {given}: expected one encoding, or one for each of the {files} files")
        return [Encoding(name, option) for name in names]

    def of_sides(self) -> list[Encoding]:
        """The encodings of the sources and of the translations."""
        return [self.of("src"), self.of("mt")]


ALL_UTF8 = Encodings()
