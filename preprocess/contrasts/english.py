"""Edits to an English sentence that each change one thing. Each function lists all that it could make."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from random import Random

from lemminflect import getInflection
from spacy.tokens import Doc, Span, Token

from contrasts import word_sets
from contrasts.lines import Edit
from contrasts.wordnet import WordNet
from fairseq_qe.formats.findings import Severity
from fairseq_qe.formats.span_labels import OMISSION

_CONTENT_WORDS = ("NOUN", "VERB", "ADJ", "ADV")
_NAMES = ("PERSON", "GPE", "ORG", "NORP", "LOC", "FAC", "LANGUAGE")
_PHRASES = ("prep", "advcl", "relcl", "appos", "acl", "npadvmod", "conj")
_DO = {"VBZ": "does", "VBP": "do", "VBD": "did", "VB": "do"}
_UNCONTRACTED = {"ca": "can", "wo": "will", "sha": "shall"}
_NEGATIVE_WORDS = {
    "no": "some",
    "never": "always",
    "nothing": "something",
    "nobody": "somebody",
    "none": "all",
}
_COMMON_COUNT = 2
_ROLE_WORDS = 5


class English:
    """Makes edits from WordNet, and from the names, phrases and words of the given sentences."""

    def __init__(self, sentences: Iterable[Doc], wordnet: WordNet, random: Random) -> None:
        self._wordnet, self._random = wordnet, random
        self._counts: Counter[str] = Counter()
        self._borrowed: dict[str, list[str]] = defaultdict(list)
        for sentence in sentences:
            self._counts.update(token.lemma_.lower() for token in sentence)
            for name in sentence.ents:
                self._borrowed[name.label_].append(name.text)
            for token in sentence:
                phrase = _subtree(token)
                if token.dep_ in ("prep", "advcl") and 2 <= len(phrase) <= 7 and phrase.text[0].islower():
                    self._borrowed["phrase"].append(phrase.text)
                elif token.is_alpha and token.is_lower and not token.is_stop:
                    self._borrowed[token.tag_].append(token.text)
        # Each change by its name, with how often to choose it where it is possible.
        self.changes: dict[str, tuple[Callable[[Doc], Iterator[Edit]], float]] = {
            "negation added": (_negations, 1.0),
            "negation dropped": (_affirmations, 8.0),
            "antonym": (self._antonyms, 2.0),
            "number word": (lambda doc: self._swaps(doc, word_sets.NUMBER_WORDS, "number", "critical"), 2.0),
            "unit": (lambda doc: self._swaps(doc, word_sets.UNITS, "number", "critical"), 1.5),
            "person": (lambda doc: self._swaps(doc, word_sets.GENDERS, "meaning", "major"), 1.0),
            "name": (self._names, 1.5),
            "near word": (self._near_words, 1.3),
            "other word": (self._other_words, 0.5),
            "words added": (self._additions, 1.1),
            "phrase dropped": (_dropped_phrases, 0.8),
            "modifier dropped": (_dropped_modifiers, 1.0),
            "word dropped": (_dropped_words, 1.6),
            "agreement": (self._misfits, 0.5),
            "tense": (_tenses, 0.25),
            "roles swapped": (_swapped_roles, 5.0),
        }

    def paraphrases(self, doc: Doc) -> Iterator[Edit]:
        """Edits that keep the meaning. A right line with one is as unusual as a wrong line."""
        for token in _content_words(doc):
            yield from self._replace(token, self._wordnet.synonyms(token.lemma_.lower(), token.pos_), "minor")

    def _antonyms(self, doc: Doc) -> Iterator[Edit]:
        yield from self._swaps(doc, word_sets.OPPOSITES, "meaning", "critical")
        for token in _content_words(doc):
            yield from self._replace(
                token, self._wordnet.antonyms(token.lemma_.lower(), token.pos_), "critical"
            )

    def _near_words(self, doc: Doc) -> Iterator[Edit]:
        for token in _content_words(doc):
            if token.pos_ == "NOUN" or self._random.random() < 0.3:
                yield from self._replace(
                    token, self._wordnet.sisters(token.lemma_.lower(), token.pos_), "major"
                )

    def _other_words(self, doc: Doc) -> Iterator[Edit]:
        for token in _content_words(doc):
            if (word := self._borrow(token.tag_)) and word != token.lower_:
                yield _replaced(token, word, "meaning", "major")

    def _names(self, doc: Doc) -> Iterator[Edit]:
        for name in doc.ents:
            if name.label_ in _NAMES and (other := self._borrow(name.label_)):
                has_article = name[0].lower_ == "the"
                other = other.removeprefix("the ").removeprefix("The ")
                if (
                    not set(other.lower().split()) & set(name.text.lower().split())
                    and len(name) > has_article
                ):
                    yield Edit(name[int(has_article)].idx, name.end_char, other, "name", "critical")

    def _additions(self, doc: Doc) -> Iterator[Edit]:
        for token in doc[1:]:
            before = doc[token.i - 1]
            if token.pos_ == "NOUN" and before.pos_ in ("DET", "ADP", "PRON") and before.whitespace_:
                if adjective := self._borrow("JJ"):
                    yield Edit(token.idx, token.idx, f"{adjective} ", "addition", "major")
            elif token.text in (",", ".") and before.is_alpha and (phrase := self._borrow("phrase")):
                yield Edit(token.idx, token.idx, f" {phrase}", "addition", "major")

    def _misfits(self, doc: Doc) -> Iterator[Edit]:
        for edit in self._swaps(doc, word_sets.MISFITS, "grammar", "minor"):
            yield edit._replace(is_fluent=False)
        for token in doc:
            tag = {"VBZ": "VBP", "VBP": "VBZ", "VBN": "VB", "VBG": "VBD", "NNS": "NN"}.get(token.tag_)
            if tag and token.pos_ != "AUX" and (word := _inflect(token.lemma_, tag)) != token.lower_:
                yield _replaced(token, word, "grammar", "minor")._replace(is_fluent=False)

    def _swaps(
        self, doc: Doc, swaps: Mapping[str, list[str]], kind: str, severity: Severity
    ) -> Iterator[Edit]:
        for token in doc:
            if token.lower_ in swaps and (token.whitespace_ or token.text.lower() not in word_sets.GENDERS):
                yield _replaced(token, self._random.choice(swaps[token.lower_]), kind, severity)

    def _replace(self, token: Token, lemmas: list[str], severity: Severity) -> Iterator[Edit]:
        common = [lemma for lemma in lemmas if len(lemma) > 2 and self._counts[lemma] >= _COMMON_COUNT]
        if common and (word := _inflect(self._random.choice(common), token.tag_)) != token.lower_:
            yield _replaced(token, word, "meaning", severity)

    def _borrow(self, kind: str) -> str:
        return self._random.choice(self._borrowed[kind] or [""])


def _negations(doc: Doc) -> Iterator[Edit]:
    for verb in doc:
        if verb.pos_ not in ("VERB", "AUX") or verb.dep_ not in ("ROOT", "ccomp", "conj", "advcl", "relcl"):
            continue
        if any(word.dep_ == "neg" or word.lower_ in _NEGATIVE_WORDS for word in verb.subtree):
            continue
        helpers = [child for child in verb.children if child.dep_ in ("aux", "auxpass")]
        if helpers or verb.lemma_ == "be":
            first = (helpers or [verb])[0]
            is_question = any(child.dep_.startswith("nsubj") and child.i > first.i for child in verb.children)
            if first.lower_ != "to" and not is_question:
                end = first.idx + len(first)
                yield Edit(end, end, " not", "negation", "critical")
        elif verb.tag_ in _DO and (verb.tag_ != "VB" or verb.i == 0):
            negation = "n't" if len(doc) % 3 == 0 else " not"
            yield _replaced(verb, f"{_DO[verb.tag_]}{negation} {verb.lemma_.lower()}", "negation", "critical")


def _affirmations(doc: Doc) -> Iterator[Edit]:
    for token in doc:
        if token.lower_ in _NEGATIVE_WORDS and (token.lower_ != "no" or token.dep_ == "det"):
            yield _replaced(token, _NEGATIVE_WORDS[token.lower_], "negation", "critical")
        elif token.dep_ == "neg" and token.i > 0:
            helper, end = doc[token.i - 1], token.idx + len(token)
            if helper.lemma_ == "do" and token.head.i == token.i + 1:
                verb = _in_case_of(helper, _inflect(token.head.lemma_, helper.tag_))
                yield Edit(helper.idx, token.head.idx + len(token.head), verb, "negation", "critical")
            elif helper.lower_ in _UNCONTRACTED:
                yield Edit(
                    helper.idx, end, _in_case_of(helper, _UNCONTRACTED[helper.lower_]), "negation", "critical"
                )
            else:
                yield Edit(token.idx, end, "", "negation", "critical")


def _tenses(doc: Doc) -> Iterator[Edit]:
    for token in doc:
        has_helper = any(child.dep_ in ("aux", "neg") for child in token.children)
        if token.tag_ == "VBD" and token.dep_ == "ROOT" and not has_helper:
            yield _replaced(token, f"will {token.lemma_.lower()}", "meaning", "major")


def _swapped_roles(doc: Doc) -> Iterator[Edit]:
    """Exchange a verb's subject and its object. The same words then say something else."""
    for verb in doc:
        roles = {child.dep_: child for child in verb.children if child.pos_ in ("NOUN", "PROPN")}
        if not {"nsubj", "dobj"} <= roles.keys() or verb.lemma_ in word_sets.SYMMETRIC_VERBS:
            continue
        subject, thing = _subtree(roles["nsubj"]), _subtree(roles["dobj"])
        is_agreeing = verb.tag_ == "VBD" or roles["nsubj"].tag_.endswith("S") == roles["dobj"].tag_.endswith(
            "S"
        )
        if is_agreeing and subject.end <= thing.start and max(len(subject), len(thing)) <= _ROLE_WORDS:
            first, last = thing.text, subject.text
            if subject[0].is_sent_start:
                first = first[0].upper() + first[1:]
                last = last if subject[0].pos_ == "PROPN" else last[0].lower() + last[1:]
            new = first + doc.text[subject.end_char : thing.start_char] + last
            yield Edit(subject.start_char, thing.end_char, new, "meaning", "critical")


def _dropped_phrases(doc: Doc) -> Iterator[Edit]:
    for token in doc:
        phrase = _subtree(token)
        if token.dep_ in _PHRASES and len(phrase) < 0.7 * len(doc) and any(_content_words(phrase)):
            has_conjunction = phrase.start > 0 and doc[phrase.start - 1].dep_ == "cc"
            start = doc[phrase.start - has_conjunction].idx
            yield Edit(start, phrase.end_char, "", OMISSION, "major")


def _dropped_modifiers(doc: Doc) -> Iterator[Edit]:
    for token in doc:
        is_modifier = token.dep_ in ("amod", "advmod", "compound", "nummod") and not token.is_stop
        if is_modifier and _stands_alone(token) and not any(token.children):
            yield _dropped(token, "major", is_fluent=True)


def _dropped_words(doc: Doc) -> Iterator[Edit]:
    """Drop a subject, a verb, a noun or a name, which the sentence cannot do without."""
    for token in doc:
        if token.pos_ in ("VERB", "NOUN") and token.dep_ != "compound" and _stands_alone(token):
            yield _dropped(token, "critical", is_fluent=False)
        if token.dep_ in ("nsubj", "nsubjpass") and len(subject := _subtree(token)) <= 4:
            yield Edit(subject.start_char, subject.end_char, "", OMISSION, "critical", is_fluent=False)
    for name in doc.ents:
        if name.label_ in _NAMES:
            yield Edit(name.start_char, name.end_char, "", OMISSION, "critical", is_fluent=False)


def _content_words(words: Iterable[Token]) -> Iterator[Token]:
    return (token for token in words if token.pos_ in _CONTENT_WORDS and token.is_alpha and not token.is_stop)


def _stands_alone(token: Token) -> bool:
    """Whether it is a word of its own, in a sentence that has others, and no part of a hyphenated one."""
    around = token.doc[max(token.i - 1, 0) : token.i + 2]
    return len(token.doc) > 2 and all(word.text != "-" for word in around)


def _subtree(token: Token) -> Span:
    return token.doc[token.left_edge.i : token.right_edge.i + 1]


def _dropped(token: Token, severity: Severity, is_fluent: bool) -> Edit:
    return Edit(token.idx, token.idx + len(token), "", OMISSION, severity, is_fluent)


def _replaced(token: Token, word: str, kind: str, severity: Severity) -> Edit:
    """Replace one word, and with it an ``a`` or ``an`` that would give the change away."""
    start, word = token.idx, _in_case_of(token, word)
    before = token.doc[token.i - 1]
    article = "an" if word[0].lower() in "aeiou" else "a"
    if token.i > 0 and before.lower_ in ("a", "an") and before.lower_ != article:
        start, word = before.idx, f"{_in_case_of(before, article)} {word}"
    return Edit(start, token.idx + len(token), word, kind, severity)


def _in_case_of(token: Token, word: str) -> str:
    if token.is_upper and len(token) > 1:
        return word.upper()
    is_capitalised = token.text[0].isupper() and (token.text != "I" or bool(token.is_sent_start))
    return word[0].upper() + word[1:] if is_capitalised else word


def _inflect(lemma: str, tag: str) -> str:
    forms = getInflection(lemma.lower(), tag) if tag[:2] in ("NN", "VB", "JJ", "RB") else ()
    return str(forms[0]) if forms else lemma.lower()
