"""Writing a pre-trained network as a Hugging Face folder."""

from fairseq_qe.checkpoints.hub_files import no_progress_bars, read_model
from fairseq_qe.checkpoints.pretrained_files import ELECTRA, read_pretrained
from fairseq_qe.network.encoders.hub_models import MASKED_LM, PRETRAINING


def export(path: str, generator: bool, folder: str) -> None:
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerFast

    vocabulary = read_pretrained(path, ELECTRA if generator else None).network["vocabulary"]
    model = read_model(path, MASKED_LM if generator else PRETRAINING)
    with no_progress_bars():
        model.save_pretrained(folder)
    PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(vocabulary["tokenizer"]),
        model_input_names=["input_ids", "token_type_ids", "attention_mask"],
        model_max_length=model.config.max_position_embeddings,
        **vocabulary["special"],
    ).save_pretrained(folder)
