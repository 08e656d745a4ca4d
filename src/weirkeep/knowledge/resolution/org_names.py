"""The words that tell one organisation's name from another's."""

import re
from functools import lru_cache
from typing import NamedTuple

from weirkeep.knowledge.resolution.cleaning import is_placeholder, words

_LEGAL_FORMS = frozenset(
    """inc incorporated corp corporation co company cos llc llp lllp lp pllc pc ltd limited plc pty pte pvt gmbh mbh ag
    aktiengesellschaft kg kgaa ohg ug ev se sa sas sarl sl slu srl spa sau ltda lda cia bv nv cv vof bvba vzw ab oy oyj
    as asa aps kk kabushiki kaisha sdn bhd sro kft zrt ooo ооо оао зао пао ао""".split()  # noqa: SIM905, RUF001
)
# These are nobody's name, wherever they stand.
_ALWAYS_LEGAL = frozenset("inc llc llp ltd plc gmbh bv nv corp ooo ооо оао зао пао".split())  # noqa: SIM905, RUF001
_UNSPACED_FORMS = re.compile("株式会社|有限会社|股份有限公司|有限责任公司|有限公司|주식회사")
_FILLERS = frozenset({"the", "and", "of", "for"})
_LONG_FORMS = {
    "intl": "international", "natl": "national", "assn": "association", "assoc": "association", "univ": "university",
    "inst": "institute", "dept": "department", "mfg": "manufacturing", "svcs": "services", "svc": "service",
    "bros": "brothers", "grp": "group", "hldgs": "holdings", "mgmt": "management", "ctr": "center", "centre": "center",
    "fdn": "foundation", "fndn": "foundation", "fdtn": "foundation", "cmte": "committee", "saint": "st",
    "labs": "laboratories", "sys": "systems", "hosp": "hospital",
}  # fmt: skip
# A body that bears another's name and is a legal person of its own.
_OFFSHOOTS = {
    "foundation": "foundation", "stiftung": "foundation", "stichting": "foundation", "fondation": "foundation",
    "fundacion": "foundation", "fondazione": "foundation", "fundacao": "foundation", "endowment": "endowment",
    "pac": "pac", "fund": "fund", "trust": "trust",
}  # fmt: skip
OFFSHOOT_WORDS = frozenset({*_OFFSHOOTS, "family", "charitable", "action", "education"})
# Words that a name gains and loses from one source to the next.
GENERAL_WORDS = frozenset(
    """group holding holdings international global worldwide enterprises industries services company companies partners
    associates usa us america americas uk europe asia pacific canada australia germany deutschland france italia spain
    netherlands nederland holland japan china india""".split()  # noqa: SIM905
)
# Bodies of these sorts serve one place, and those of other places bear the same names.
LOCAL_WORDS = frozenset(
    """church chapel parish temple mosque synagogue congregation school elementary academy preschool daycare library
    pta lodge cafe restaurant diner grill pizza bakery salon motel inn clinic""".split()  # noqa: SIM905
)
_SAME_FORM = {
    "incorporated": "inc", "corp": "inc", "corporation": "inc", "limited": "ltd", "aktiengesellschaft": "ag",
    "co": "", "cos": "", "company": "",
}  # fmt: skip
_NUMERAL = re.compile(r"\d+(?:st|nd|rd|th)?|[a-z]|x{0,3}(?:ix|iv|v?i{1,3}|v)|x{1,3}")


class OrgName(NamedTuple):
    """`offshoot` is `foundation` or the like, if the name says so."""

    words: tuple[str, ...]
    offshoot: str = ""
    legal_form: str = ""
    # Without and with its small words, if it has three letters.
    acronyms: tuple[str, str] = ("", "")

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def stem(self) -> tuple[str, ...]:
        """The words that an offshoot has from its namesake."""
        return tuple(word for word in self.words if word not in OFFSHOOT_WORDS) if self.offshoot else self.words


def is_number(word: str) -> bool:
    return _NUMERAL.fullmatch(word) is not None


@lru_cache(maxsize=20_000)
def parse_org(name: str) -> OrgName:
    if is_placeholder(name):
        return OrgName(())
    before, *after = (_with_initials_joined(words(part)) for part in _UNSPACED_FORMS.sub(" ", name[:300]).split(","))
    found = before
    for part in after:
        # What follows `Acme Ltd,` is where it is.
        if len(found) > 1 and found[-1] in _ALWAYS_LEGAL and not _OFFSHOOTS.keys() & set(part):
            break
        found = _with_initials_joined(found + part)
    found = [_LONG_FORMS.get(word, word) for word in found]
    spelled_out = [word for word in found if word != "the" and word not in _LEGAL_FORMS]
    found = [word for word in found if word not in _FILLERS] or found
    legal_form = _SAME_FORM.get(found[-1], found[-1]) if found and found[-1] in _LEGAL_FORMS else ""
    while len(found) > 1 and found[-1] in _LEGAL_FORMS:
        found.pop()
    found = [word for word in found if word not in _ALWAYS_LEGAL]
    if is_placeholder(" ".join(found)):
        return OrgName(())
    offshoot = next((_OFFSHOOTS[word] for word in found if word in _OFFSHOOTS), "")
    return OrgName(tuple(found), offshoot, legal_form, (_acronym(found), _acronym(spelled_out)))


def _acronym(found: list[str]) -> str:
    return "".join(word[0] for word in found) if len(found) > 2 else ""


def _with_initials_joined(found: list[str]) -> list[str]:
    """`I B M N V` becomes `IBM NV`."""
    joined: list[str] = []
    run = ""
    for word in (*found, ""):
        if len(word) == 1 and word.isascii() and word.isalpha():
            run += word
            continue
        form = next((run[-n:] for n in (4, 3, 2) if run[-n:] in _ALWAYS_LEGAL), "")
        joined += filter(None, (run.removesuffix(form), form, word))
        run = ""
    return joined
