"""Training any QE model on data in WMT's layout."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fairseq.criterions import FairseqCriterion
from fairseq.logging.meters import MetersDict
from fairseq.models import ARCH_MODEL_NAME_REGISTRY, MODEL_REGISTRY
from fairseq.optim import FairseqOptimizer
from fairseq.tasks import FairseqTask, register_task
from omegaconf import II, MISSING, DictConfig

from fairseq_qe.checkpoints.fairseq_files import STATE_KEY
from fairseq_qe.checkpoints.slim_files import is_slim, read_qe_model
from fairseq_qe.checkpoints.stored_spec import spec_of_checkpoint, spec_to_state
from fairseq_qe.checks.guards import NO_GUARDS_HELP
from fairseq_qe.errors import InputError
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.network.precision import CPU_BF16_HELP
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.outputs import OUTPUTS, expand_errors, is_score, is_span, shown_names
from fairseq_qe.plugin.compat.options import choose_by_default
from fairseq_qe.plugin.compat.resume import ResumingConfig, starting_checkpoint
from fairseq_qe.plugin.optim.scaled import check_scales
from fairseq_qe.plugin.qe.dataset import QEDataset
from fairseq_qe.plugin.qe.grouped_dataset import GroupedDataset
from fairseq_qe.plugin.qe.loss import QELoss
from fairseq_qe.plugin.qe.model import QEModel, model_from_spec
from fairseq_qe.plugin.qe.splits import QEFolder
from fairseq_qe.plugin.qe.validation import GROUP_PEARSON, log_metrics, metric_names, tuned_thresholds
from fairseq_qe.text.languages import LanguagePair, base_language, check_language
from fairseq_qe.text.segmenters import (
    SEGMENTER_NAMES,
    check_segmenter,
    default_segmenter,
    read_segmenter_model,
)

logger = logging.getLogger(__name__)


@dataclass
class QETaskConfig(ResumingConfig):
    data: str = field(default=MISSING, metadata={"help": "folder of SPLIT.src, SPLIT.mt and their labels"})
    langs: str = field(default="", metadata={"help": "language pair, such as en-zh, or several with commas"})
    outputs: str = field(
        default="",
        metadata={"help": f"some of {','.join(shown_names(OUTPUTS))} (default: all that have labels)"},
    )
    group_by_source: bool = field(
        default=False,
        metadata={"help": "rank the consecutive lines of each source; --batch-size then counts sources"},
    )
    src_segmenter: str = field(
        default="", metadata={"help": f"how the sources were cut, for scoring raw text: {SEGMENTER_NAMES}"}
    )
    mt_segmenter: str = field(default="", metadata={"help": "the same for the translations"})
    other_languages: str = field(
        default="", metadata={"help": "codes with commas: a pair of these is scored untrained, with a notice"}
    )
    start_from: str = field(
        default="", metadata={"help": "a QE model to fine-tune: builtin, a slim file or a checkpoint"}
    )
    encoding: str = field(default="utf-8", metadata={"help": "of the data files"})
    src_encoding: str = field(default="", metadata={"help": "of the sources, if it differs"})
    mt_encoding: str = field(default="", metadata={"help": "of the translations, if it differs"})
    no_guards: bool = field(default=False, metadata={"help": NO_GUARDS_HELP})
    cpu_bf16: bool = field(default=False, metadata={"help": CPU_BF16_HELP})
    cpu_int8: bool = field(
        default=False, metadata={"help": "on a CPU, run a pretrained encoder's frozen linear layers in int8"}
    )
    num_workers: int = II("dataset.num_workers")
    train_subset: str = II("dataset.train_subset")
    valid_subset: str = II("dataset.valid_subset")
    disable_validation: bool = II("dataset.disable_validation")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    maximize_best_checkpoint_metric: bool = II("checkpoint.maximize_best_checkpoint_metric")


@register_task("quality_estimation", dataclass=QETaskConfig)
class QualityEstimationTask(FairseqTask):
    spec: ModelSpec

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        choose_by_default(parser, criterion="qe_loss", optimizer="qe_adam")
        parser.set_defaults(fp16_no_flatten_grads=True)  # One flat parameter could have only one rate.

    def __init__(self, cfg: QETaskConfig, **_: Any) -> None:
        super().__init__(cfg)
        if not cfg.langs:
            raise InputError("quality_estimation needs the language pair, such as --langs en-zh")
        pairs = [LanguagePair.parse(pair) for pair in cfg.langs.split(",")]
        encodings = Encodings(cfg.encoding, {"src": cfg.src_encoding, "mt": cfg.mt_encoding})
        self.folder = QEFolder(cfg.data, pairs, encodings, not cfg.no_guards, cfg.num_workers)
        self._tunes_thresholds = False
        self._has_begun_training = False

    def build_model(self, args: Namespace, from_checkpoint: bool = False) -> QEModel:
        """Build the model. A checkpoint's comes from its own spec, so its original files may be gone."""
        if from_checkpoint:
            model = model_from_spec(self.spec, "the checkpoint")
        else:
            model = self._model_to_train(args)
            self._check_best_checkpoint_metric()
        self.codecs = model.extractor.codecs
        self._extractor_pads = model.extractor.pads
        return model

    def _model_to_train(self, args: Namespace) -> QEModel:
        """Build a new model, or the one in the starting checkpoint, and set ``self.spec``."""
        name = ARCH_MODEL_NAME_REGISTRY[args.arch]
        model_class = MODEL_REGISTRY[name]
        if not issubclass(model_class, QEModel):
            raise InputError(f"--arch {args.arch} is not a QE model; try qe_cross_encoder")
        outputs, score_ranges = self._training_labels(model_class.marks_spans)
        path, fine_tuning = starting_checkpoint(self.cfg)
        # The weights of --start-from are loaded here. fairseq itself loads any other checkpoint.
        uses_start_from = not path and bool(self.cfg.start_from)
        if uses_start_from:
            path = self.cfg.start_from
            fine_tuning = True
        elif path and is_slim(path):
            raise InputError(f"{path}: fairseq cannot read a slim file; give it as --start-from")
        if path:
            earlier, earlier_weights = read_qe_model(path)
            _check_earlier_model(path, earlier, args.arch, outputs, fine_tuning)
            network = earlier.network
            pretrained = {}
        else:
            earlier = None
            network, pretrained = model_class.describe(args, self.folder.pairs)
        self.spec = ModelSpec(name, network, segmenters={}, outputs=outputs, score_ranges=score_ranges)
        self._set_segmenters(earlier)
        self._set_other_languages(earlier)
        self._set_thresholds(earlier)
        model: QEModel = model_class.from_spec(self.spec, args)
        model.may_change_heads = fine_tuning
        if uses_start_from:
            model.load_state_dict(earlier_weights)
        else:
            model.load_state_dict({key: pretrained.get(key, own) for key, own in model.state_dict().items()})
        logger.info(f"training for {', '.join(outputs)}")
        return model

    def _training_labels(self, marks_spans: bool) -> tuple[list[str], dict[str, list[float]]]:
        """Return the outputs to train, and the range of each z-score's labels."""
        found, score_ranges = self.folder.scan_labels(self.cfg.train_subset)
        wanted = expand_errors(self.cfg.outputs.replace(",", " ").split())
        if not marks_spans:
            found = [name for name in found if not is_span(name)]
            if not found or any(map(is_span, wanted)):
                raise InputError("only --arch qe_judge learns error spans")
        wanted = wanted or found
        for name in wanted:
            if name not in found:
                raise InputError(
                    f"--outputs {name}: the training data has labels for {', '.join(found)} only"
                )
        if self.cfg.group_by_source and not any(map(is_score, wanted)):
            raise InputError(
                "--group-by-source ranks by a sentence score, such as hter or da, and none is being trained"
            )
        return [name for name in found if name in wanted], score_ranges

    def _set_segmenters(self, earlier: ModelSpec | None) -> None:
        """Record each pair's segmenters in the spec, with a copy of any file that they need."""
        given = (self.cfg.src_segmenter, self.cfg.mt_segmenter)
        earlier_models = earlier.segmenter_models if earlier else {}
        for pair in self.folder.pairs:
            defaults = [default_segmenter(language) for language in pair]
            trained_pair = earlier.trained_pair(pair) if earlier else None
            if earlier and trained_pair:
                defaults = earlier.segmenters[trained_pair]
            names = [check_segmenter(name or default) for name, default in zip(given, defaults, strict=True)]
            self.spec.segmenters[pair.name] = names
            for name in names:
                model_text = earlier_models.get(name) or read_segmenter_model(name)
                if model_text:
                    self.spec.segmenter_models[name] = model_text

    def _set_other_languages(self, earlier: ModelSpec | None) -> None:
        """Record ``--other-languages`` in the spec, or else keep the earlier model's."""
        codes = self.cfg.other_languages.replace(",", " ").split()
        if earlier and not codes:
            self.spec.other_languages = earlier.other_languages
        else:
            self.spec.other_languages = [base_language(check_language(code)) for code in codes]

    def _set_thresholds(self, earlier: ModelSpec | None) -> None:
        """Start from the earlier model's thresholds, or from 0.5. Each validation tunes them anew."""
        tags = [name for name in self.spec.outputs if not is_score(name)]
        known = earlier.thresholds if earlier else {}
        self.spec.thresholds = {name: known.get(name, 0.5) for name in tags}
        if earlier and earlier.pair_thresholds:
            for pair in self.folder.pairs:
                thresholds = self.spec.thresholds | earlier.thresholds_for(pair)
                self.spec.pair_thresholds[pair.name] = {name: thresholds[name] for name in tags}

    def _check_best_checkpoint_metric(self) -> None:
        """Refuse now any options that would keep the worst checkpoint, or fail after the first epoch."""
        metric = self.cfg.best_checkpoint_metric
        if self.cfg.disable_validation:
            return
        labelled, _ = self.folder.scan_labels(self.cfg.valid_subset.split(",")[0])
        choices = [name for output, name in metric_names(self.spec.outputs).items() if output in labelled]
        if not choices:
            raise InputError(f"the validation set has no labels for {', '.join(self.spec.outputs)}")
        if self.cfg.group_by_source and "pearson" in choices:
            choices.append(GROUP_PEARSON)
        if metric not in ("loss", *choices):
            raise InputError(
                f"--best-checkpoint-metric {metric}: these labels give loss, {', '.join(choices)}"
            )
        higher_is_better = metric != "loss"
        if self.cfg.maximize_best_checkpoint_metric != higher_is_better:
            remedy = "add" if higher_is_better else "leave out"
            raise InputError(
                f"{metric} would select the worst model: {remedy} --maximize-best-checkpoint-metric"
            )

    def build_criterion(self, cfg: DictConfig, *args: Any, **kwargs: Any) -> QELoss:
        criterion = super().build_criterion(cfg, *args, **kwargs)
        if not isinstance(criterion, QELoss):
            raise InputError("quality_estimation has its own loss: leave out --criterion")
        return criterion

    def load_dataset(self, split: str, combine: bool = False, **_: Any) -> None:
        is_training = split == self.cfg.train_subset
        validation = self.cfg.valid_subset if is_training else None
        lines = self.folder.encoded(split, self.codecs, self.spec.outputs, validation)
        by_length = self._extractor_pads or not is_training
        dataset = QEDataset(lines, shuffle=is_training, by_length=by_length)
        logger.info(f"{split}: {len(dataset):,} lines")
        self.datasets[split] = GroupedDataset(dataset) if self.cfg.group_by_source else dataset
        if self.cfg.group_by_source and len(self.datasets[split]) == len(dataset):
            raise InputError(f"--group-by-source: no two consecutive lines of {split} have the same source")

    def has_sharded_data(self, split: str) -> bool:
        return False

    def begin_epoch(self, epoch: int, model: QEModel) -> None:
        """Before the run's first epoch, show the estimator the training set, and switch to int8 if asked."""
        if self._has_begun_training:
            return
        model.estimator.survey(self.datasets[self.cfg.train_subset].in_batches())
        if self.cfg.cpu_int8 and next(model.parameters()).is_cpu:
            model.use_int8()
        self._has_begun_training = True

    def optimizer_step(self, optimizer: FairseqOptimizer, model: QEModel, update_num: int) -> None:
        if update_num == 0:
            check_scales(optimizer, model)
        super().optimizer_step(optimizer, model, update_num)

    def begin_valid_epoch(self, epoch: int, model: QEModel) -> None:
        """Tune the thresholds on training's first validation set. Any other set is judged by them."""
        self._tunes_thresholds = True

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: FairseqCriterion) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        thresholds = None
        if not self._tunes_thresholds:
            thresholds = [self.spec.thresholds_for(pair) for pair in self.folder.pairs]
        log_metrics(logging_outputs, self.spec.outputs, thresholds)

    def post_validate(self, model: QEModel, stats: Mapping[str, Any], meters: MetersDict) -> None:
        """Store the thresholds that were best for all pairs together, and those for each of several pairs."""
        if not self._tunes_thresholds:
            return
        spec = self.spec
        spec.thresholds = spec.thresholds | tuned_thresholds(meters, spec.outputs)
        spec.pair_thresholds = {}
        if len(self.folder.pairs) > 1:
            for index, pair in enumerate(self.folder.pairs):
                only_this_pair = slice(index, index + 1)
                spec.pair_thresholds[pair.name] = tuned_thresholds(meters, spec.outputs, only_this_pair)
        self._tunes_thresholds = False

    def state_dict(self) -> dict[str, Any]:
        return {STATE_KEY: spec_to_state(self.spec)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.spec = spec_of_checkpoint({"task_state": state_dict}, "the checkpoint")


def _check_earlier_model(
    path: str, earlier: ModelSpec, arch: str, outputs: list[str], fine_tuning: bool
) -> None:
    """Refuse to start from a model of another architecture, or to resume one with other outputs."""
    if earlier.model != ARCH_MODEL_NAME_REGISTRY[arch]:
        raise InputError(f"{path}: is a {earlier.model}, but --arch is {arch}")
    if earlier.outputs != outputs and not fine_tuning:
        raise InputError(
            f"{path}: was trained for {', '.join(earlier.outputs)}, not {', '.join(outputs)}; "
            "to change that, give it as --finetune-from-model, with a new --save-dir"
        )
