"""Makes ``--user-dir fairseq_qe`` work in a process that has already imported the package."""

import os
from importlib import import_module


class UserDirPath(list[str]):
    """The package's ``__path__``.

    For a package that is already imported, all that fairseq does is ask whether the ``--user-dir`` is
    ``in`` its ``__path__``. It spells an installed copy ``site-packages/fairseq/../fairseq_qe``, which a
    plain list rejects ("not globally unique"), and it registers nothing. So that question is answered by
    the folder's identity, and taken as the request to register. A clone's root, which fairseq finds if
    it bears the package's name, counts too.
    """

    def __contains__(self, folder: object) -> bool:
        if not isinstance(folder, str):
            return False
        spellings = {os.path.realpath(folder), os.path.realpath(os.path.join(folder, "fairseq_qe"))}
        if spellings.isdisjoint(map(os.path.realpath, self)):
            return False
        import_module("fairseq_qe.plugin")
        return True
