"""English words that are wrong in each other's place."""


def _swaps(*sets: str) -> dict[str, list[str]]:
    """For each word, the others of its sets."""
    swaps: dict[str, list[str]] = {}
    for words in map(str.split, sets):
        for word in words:
            swaps.setdefault(word, []).extend(other for other in words if other != word)
    return swaps


OPPOSITES = _swaps(
    *("before after", "with without", "more less", "most least", "above below", "over under", "always never"),
    *("inside outside", "first last", "maximum minimum", "everyone nobody", "everything nothing", "yes no"),
    *("left right", "north south east west", "up down", "earlier later", "next previous", "must may"),
    *("all some", "many few", "often rarely", "since until", "because although", "yesterday tomorrow"),
    *("enable disable", "enabled disabled", "show hide", "add remove", "open close", "lock unlock"),
    *("import export", "upload download", "start stop", "accept reject", "true false", "undo redo"),
    *("required optional", "public private", "publish unpublish", "expand collapse", "allowed forbidden"),
)
GENDERS = _swaps("he she", "his her", "himself herself", "man woman", "men women", "mr. ms.") | {
    "him": ["her"],
    "i": ["you", "we"],
    "we": ["they", "you"],
    "they": ["we", "you"],
    "my": ["your", "their"],
    "our": ["your", "their"],
    "your": ["my", "our"],
}
UNITS = _swaps(
    *("mg g kg mcg", "ml l dl", "mm cm m km", "kb mb gb tb", "miles kilometers meters feet", "kw mw"),
    *("seconds minutes hours days weeks months years", "second minute hour day week month year"),
    *("dollars euros pounds yuan yen", "$ € £ ¥", "grams kilograms tons", "daily weekly monthly yearly"),
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april june july august september october november december",
    *("morning evening night afternoon", "a.m. p.m.", "spring summer autumn winter"),
)
NUMBER_WORDS = _swaps(
    "two three four five six seven eight nine ten twelve twenty",
    "hundred thousand million billion trillion",
    "dozens hundreds thousands millions",
    "third fourth fifth sixth tenth",
    "half double",
)
# These give a sentence that is wrong in its grammar alone.
MISFITS = _swaps(
    *("is are", "was were", "has have", "does do", "this these", "that those", "a an", "who which"),
    *("in on at of", "to for by", "them they", "us we", "much many"),
)
# Their subject and their object can change places with little change of meaning.
SYMMETRIC_VERBS = frozenset(("meet", "marry", "join", "match", "equal", "resemble", "face", "play", "fight"))
