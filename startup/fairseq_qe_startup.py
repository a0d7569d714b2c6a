"""Lets fairseq be imported on current releases of Python and torch.

``import fairseq`` fails on them, and does so before any plugin can load. ``fairseq_qe_startup.pth`` therefore
imports this module when Python starts. It does nothing until one of two modules of fairseq is imported.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType, NoneType


class _OptionalSettings(SourceFileLoader):
    """fairseq knows an optional setting by its type's text, which from Python 3.14 on is ``int | None``."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        interpret = module.interpret_dc_type

        def without_none(field_type: object) -> object:
            choices: Sequence[object] = getattr(field_type, "__args__", ())
            return choices[0] if NoneType in choices else interpret(field_type)

        vars(module)["interpret_dc_type"] = without_none


class _WithoutTorchScript(SourceFileLoader):
    """torch has dropped ``torch.jit.script``. The functions that fairseq gives it work as plain Python."""

    def get_data(self, path: str) -> bytes:
        return super().get_data(path).replace(b"@torch.jit.script", b"")

    def path_stats(self, path: str) -> dict[str, int]:
        raise OSError  # Python then neither reads nor writes cached bytecode.


_LOADERS = {"fairseq.dataclass.utils": _OptionalSettings, "fairseq.models.model_utils": _WithoutTorchScript}


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _LOADERS:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin:
            spec.loader = _LOADERS[name](name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder)
