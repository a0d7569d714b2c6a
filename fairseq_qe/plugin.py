"""Importing this module registers everything with fairseq.

``--user-dir`` on its own would miss ``criterions/`` and ``optim/``.
"""

from importlib import import_module
from pkgutil import iter_modules

from fairseq_qe.compat import batches, checkpoints, distributed

batches.keep_last_batch()
checkpoints.allow_fairseq_types()
checkpoints.copy_atomically()
checkpoints.leave_out_placeholder()
distributed.mend_workers()

for _name in ("models", "criterions", "optim", "tasks"):
    _package = import_module(f"fairseq_qe.{_name}")
    for _module in iter_modules(_package.__path__):
        import_module(f"{_package.__name__}.{_module.name}")
