"""Lets ``torchrun`` start fairseq's workers on any hardware, and lets them resume."""

import os
from functools import wraps
from typing import Any

import torch
from fairseq.distributed import utils
from fairseq.models import distributed_fairseq_model
from torch import nn


def mend_workers() -> None:
    plain = utils.call_main

    @wraps(plain)
    def call_main(cfg: Any, main: Any, **kwargs: Any) -> None:
        workers = cfg.distributed_training
        if workers.distributed_init_method is None:
            if "override_args" in kwargs:  # fairseq-validate fails unless the batches divide evenly.
                workers.distributed_world_size = 1
            elif torch.distributed.is_available() and torch.distributed.is_torchelastic_launched():
                _follow_torchrun(workers)
        if cfg.common.cpu or not torch.cuda.is_available():
            workers.distributed_backend = "gloo"
        # The first worker would send it to the others, which torch's guard against code refuses.
        cfg.checkpoint.load_checkpoint_on_all_dp_ranks = True
        plain(cfg, main, **kwargs)

    utils.call_main = call_main
    distributed_fairseq_model.DistributedDataParallel = _data_parallel


def _follow_torchrun(workers: Any) -> None:
    """fairseq does so only on a machine with several GPUs. Elsewhere each worker would train alone."""
    workers.distributed_init_method, workers.distributed_no_spawn = "env://", True
    workers.distributed_world_size = int(os.environ["WORLD_SIZE"])
    workers.distributed_rank, workers.device_id = int(os.environ["RANK"]), int(os.environ["LOCAL_RANK"])


def _data_parallel(module: nn.Module, **options: Any) -> nn.Module:
    if next(module.parameters()).is_cpu:
        options |= {"device_ids": None, "output_device": None}
    return nn.parallel.DistributedDataParallel(module, **options)
