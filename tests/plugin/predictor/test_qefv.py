import numpy as np
import pytest
import torch

from fairseq_qe.network.batch import collate
from fairseq_qe.scoring.torch_backend import TorchBackend
from fairseq_qe.tokens.codec import Encoded
from fairseq_qe.tokens.windows import Example

SOURCE, TOKENS = [9, 12, 7], [10, 5, 14, 8, 6]


@pytest.fixture(scope="module")
def extractor(trained):
    return TorchBackend(trained.path, "cpu", "fp32").network.extractor


def blocks(extractor, tokens):
    """The features of ``tokens``, read beside a longer line, by block and with start and end places."""
    lines = [(SOURCE, tokens), (SOURCE * 2, tokens * 2)]
    batch = collate([Example(*(Encoded(ids, [1] * len(ids)) for ids in line)) for line in lines])
    with torch.no_grad():
        features = extractor(batch["parts"][0]).mt[0, : len(tokens) + 2]
    return dict(
        zip(extractor.mt_columns, features.split(list(extractor.mt_columns.values()), -1), strict=True)
    )


@pytest.mark.parametrize("direction", ["l2r", "r2l"])
def test_pre_qefvs_sum_to_the_logit(extractor, direction):
    predictor, order = extractor.predictor, 1 if direction == "l2r" else -1
    encoder, decoder = (predictor.encoders()[order < 0], predictor.decoders()[order < 0])
    read = TOKENS[::order]
    with torch.no_grad():
        logits = decoder(torch.tensor([[2, *read[:-1]]]), encoder(torch.tensor([[*SOURCE, 2]])))[0][0]
    own = logits[range(len(read)), read].tolist()[::order]
    features = blocks(extractor, TOKENS)
    assert features[f"pre_{direction}"][1:-1].sum(-1).tolist() == pytest.approx(own, abs=1e-4)
    log_probabilities = logits.log_softmax(-1)[range(len(read)), read].tolist()[::order]
    mismatch = 4 * features[f"mismatch_{direction}"][1:-1]
    assert mismatch[:, 3].tolist() == pytest.approx(log_probabilities, abs=1e-4)
    assert mismatch[:, 1].tolist() == pytest.approx(logits.amax(-1).tolist()[::order], abs=1e-4)


@pytest.mark.parametrize("direction", ["l2r", "r2l"])
def test_only_the_post_state_has_read_the_word(extractor, direction):
    matrix = extractor.predictor.decoders()[direction == "r2l"].output_projection.weight.detach()
    one, other = blocks(extractor, TOKENS), blocks(extractor, [*TOKENS[:2], 20, *TOKENS[3:]])
    pre, post = f"pre_{direction}", f"post_{direction}"
    # pre is embedding times state, so equal states make these products equal.
    torch.testing.assert_close(one[pre][3] * matrix[20], other[pre][3] * matrix[TOKENS[2]])
    changed = (one[post] - other[post]).abs().amax(-1).gt(1e-5).tolist()
    assert changed[:: 1 if direction == "l2r" else -1] == [False] * 3 + [True] * 3 + [False]


def test_the_api_gives_each_words_mean_vector(model, extractor):
    words = ["zwei", "Zebrastreifen", "."]
    (features,) = model.features(["two dogs ."], [" ".join(words)], langs="en-de")
    example = Example.encode(["two", "dogs", "."], words, extractor.codecs)
    with torch.no_grad():
        tokens = extractor(collate([example])["parts"][0]).mt[0, 1:-1]
    assert max(example.mt.word_lengths) > 1
    expected = torch.stack([word.mean(0) for word in tokens.split(list(example.mt.word_lengths))])
    np.testing.assert_allclose(features, expected, atol=1e-5)
    assert model.feature_columns["pre_r2l"] == slice(16, 32)
    assert model.feature_columns["mismatch_r2l"].stop == features.shape[1]
