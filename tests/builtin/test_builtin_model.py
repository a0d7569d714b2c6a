"""The model in the package, on its real encoder, which these tests download."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.cli.commands.demo import show_builtin
from fairseq_qe.errors import MissingBackboneError
from support import check_stored_scores, numbers

pytestmark = pytest.mark.builtin

DOWNLOAD = "import fairseq_qe; fairseq_qe.load()"
STORED = Path(__file__).parents[1] / "stored/format1/builtin"
SOURCE = "The museum reopened in 1998, after a fire had destroyed its east wing."
RIGHT = {
    "en-de": "Das Museum wurde 1998 wiedereröffnet, nachdem ein Brand seinen Ostflügel zerstört hatte.",
    "en-zh": "在一场大火烧毁了东翼之后，博物馆于1998年重新开放。",
}
UNRELATED = {"en-de": "Die Katze schläft den ganzen Tag auf dem Sofa.", "en-zh": "这只猫整天在沙发上睡觉。"}


@pytest.fixture(scope="module")
def builtin(hub_environment):
    subprocess.run([sys.executable, "-c", DOWNLOAD], env=hub_environment, check=False)
    try:
        return fairseq_qe.load(device="cpu")
    except MissingBackboneError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("langs", RIGHT)
def test_a_right_translation_beats_gross_errors(builtin, langs):
    right = RIGHT[langs]
    wrong = [SOURCE, UNRELATED[langs], right[: len(right) // 2], right + right[-7:] * 4]
    best, *others = builtin.score([SOURCE] * 5, [right, *wrong], langs)
    assert list(best.outputs) == ["hter", "da", "mt", "gaps", "src"]
    assert all(best.hter < other.hter and best.da > other.da for other in others)


def test_a_changed_number_is_likelier_to_be_bad(builtin):
    lines = [RIGHT["en-de"], RIGHT["en-de"].replace("1998", "1948")]
    right, wrong = builtin.score([SOURCE] * 2, lines, "en-de")
    assert wrong.mt.words[3] == "1948" and wrong.mt.p_bad[3] > 2 * right.mt.p_bad[3]


def test_int8_follows_fp32_and_not_the_batch(builtin):
    quick, lines = fairseq_qe.load(precision="int8"), [RIGHT["en-de"], UNRELATED["en-de"], "Ja."]
    found, expected = (list(map(numbers, m.score([SOURCE] * 3, lines, "en-de"))) for m in (quick, builtin))
    assert abs(np.concatenate(found) - np.concatenate(expected)).mean() < 0.02
    np.testing.assert_allclose(numbers(quick.score([SOURCE], lines[:1], "en-de")[0]), found[0], atol=0.01)


def test_an_untrained_pair_gets_a_notice_and_what_xlmr_cannot_read_is_refused(builtin, caplog):
    french = "Le musée a rouvert en 1998, après qu'un incendie eut détruit son aile est."
    right, wrong = builtin.score([SOURCE] * 2, [french, "Le chat dort toute la journée."], "en-fr")
    assert right.hter < wrong.hter and "not en-fr" in caplog.text
    tibetan = ["བོད་ཡིག་སློབ།", "ཁོང་གིས་ཇ་འཐུང་།", "དཔེ་ཆ་ཀློག", "ཁོང་གིས་ཁ་ལག་ཟ།", "སློབ་གྲྭར་འགྲོ།"]
    for langs, message in [("dz-zh", "cannot read dz"), ("en-zh", "Tibetan")]:
        with pytest.raises(InputError, match=message):
            builtin.score(tibetan, ["学习藏文。", "他喝茶。", "看书。", "他吃饭。", "去学校。"], langs)


def test_the_demo_ends_with_its_scores_and_a_report(builtin, tmp_path, capsys):
    show_builtin(None, str(tmp_path))
    assert capsys.readouterr().out.count("HTER") == 8
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Lhasa" in page and ("拉萨" in page or json.dumps("拉萨")[1:-1] in page)


def test_the_encoder_read_from_its_files_is_the_one_that_transformers_reads(builtin, monkeypatch):
    monkeypatch.setattr("fairseq_qe.checkpoints.backbones._read_directly", lambda *_: None)
    lines = [SOURCE, "Ｆull ＜s＞ </s> café…"], [RIGHT["en-zh"], "全角，１２３ <mask> 😀"]
    found, expected = (m.score(*lines, "en-zh") for m in (builtin, fairseq_qe.load(device="cpu")))
    assert [one.to_json() for one in found] == [one.to_json() for one in expected]


def test_it_gives_its_stored_scores(builtin):
    check_stored_scores(builtin, STORED / "builtin.jsonl")


def test_a_stored_file_from_tune_that_names_it_gives_its_stored_scores(builtin):
    check_stored_scores(fairseq_qe.load(STORED / "tuned.json", device="cpu"), STORED / "tuned.jsonl")


def test_french_does_not_beat_german(builtin):
    (ranking,) = builtin.rerank(
        ["The door is open."], [["La porte est ouverte.", "Die Tür ist geöffnet."]], "en-de"
    )
    assert ranking.order == [1, 0]


def test_the_middle_of_a_japanese_paragraph_is_read(builtin):
    ends = "私の姉は駅の近くの小さなパン屋で働いています。" * 5
    source = "My sister works in a small bakery near the station. " * 5
    middles = "今年の冬は山に行きません。", "猫は一日中ソファで寝ています。"
    right, wrong = builtin.score(
        [f"{source}We will not go to the mountains this winter. {source}"] * 2,
        [ends + own + ends for own in middles],
        "en-ja",
    )
    assert len(right.mt.words) > 100 and right.hter < wrong.hter
