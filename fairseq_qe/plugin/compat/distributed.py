"""Lets ``torchrun`` start fairseq's workers on any hardware, and lets them resume."""

import multiprocessing
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from fairseq.distributed import LegacyDistributedDataParallel, utils
from fairseq.models import distributed_fairseq_model
from omegaconf import DictConfig
from torch import nn


def mend_workers() -> None:
    """Patch how fairseq starts its distributed workers, and how it wraps their models."""
    original = utils.call_main

    @wraps(original)
    def call_main(cfg: DictConfig, main: Callable[..., object], **kwargs: Any) -> None:
        workers = cfg.distributed_training
        if workers.distributed_init_method is None:
            if "override_args" in kwargs:  # fairseq-validate fails unless the batches divide evenly.
                workers.distributed_world_size = 1
            elif torch.distributed.is_available() and torch.distributed.is_torchelastic_launched():
                _follow_torchrun(workers)
        if cfg.common.cpu or not torch.cuda.is_available():
            workers.distributed_backend = "gloo"
        # Otherwise the first worker would send the checkpoint to the others, which torch's guard against
        # unpickling code refuses.
        cfg.checkpoint.load_checkpoint_on_all_dp_ranks = True
        # Python no longer forks by default, and each data worker would import torch and fairseq again.
        if sys.platform == "linux" and not multiprocessing.get_start_method(allow_none=True):
            multiprocessing.set_start_method("fork")
        original(cfg, main, **kwargs)

    utils.call_main = call_main
    distributed_fairseq_model.DistributedDataParallel = _data_parallel
    distributed_fairseq_model.LegacyDistributedDataParallel = _legacy_data_parallel


def _follow_torchrun(workers: DictConfig) -> None:
    """Take this worker's settings from the environment that ``torchrun`` has set.

    fairseq does so only on a machine with several GPUs. Elsewhere each worker would train alone.
    """
    workers.distributed_init_method = "env://"
    workers.distributed_no_spawn = True
    workers.distributed_world_size = int(os.environ["WORLD_SIZE"])
    workers.distributed_rank = int(os.environ["RANK"])
    workers.device_id = int(os.environ["LOCAL_RANK"])


def _data_parallel(module: nn.Module, **options: Any) -> nn.Module:
    """Wrap the module in torch's ``DistributedDataParallel``, naming no GPU if it is on the CPU."""
    if next(module.parameters()).is_cpu:
        options |= {"device_ids": None, "output_device": None}
    return nn.parallel.DistributedDataParallel(module, **options)


def _legacy_data_parallel(module: nn.Module, buffer_size: int, process_group: Any) -> nn.Module:
    """Wrap the module in fairseq's own class, with a buffer for only the gradients that there are.

    It sends its whole buffer at each update, and would size it by the frozen parameters too.
    """
    trained = sum(parameter.numel() for parameter in module.parameters() if parameter.requires_grad)
    return LegacyDistributedDataParallel(module, process_group, min(buffer_size, trained))
