"""All code that imports fairseq. Importing it registers the tasks, models, losses and optimisers."""

from importlib import import_module
from pkgutil import walk_packages

from fairseq_qe.checkpoints.fairseq_files import allow_fairseq_types
from fairseq_qe.plugin.compat import batches, checkpoints, distributed, error_messages, mixed_precision

allow_fairseq_types()
batches.keep_last_batch()
checkpoints.copy_atomically()
checkpoints.leave_out_placeholder()
distributed.mend_workers()
error_messages.report_mistakes_in_one_line()
mixed_precision.unscale_amp_once()
mixed_precision.keep_small_fp16_steps()

for _module in walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)
