import pytest

from weirkeep.knowledge.resolution import Mention, blocking_keys, is_placeholder, normalise, normalise_id
from weirkeep.knowledge.resolution.cleaning import clean_value


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("Dr. José GARCÍA", "jose garcia"),
        ("SMITH, JOHN Q.", "john q smith"),
        ("Smith Jr., Mr. John", "john smith"),
        ("John Smith, Ph.D.", "john smith"),
        ("Garcia Lopez, Maria", "maria garcia lopez"),
        ("Søren O\u2019Łeary", "soren oleary"),
        ("Ann Mc Donald (deceased)", "ann mcdonald"),
        ("Петров, Иван", "иван петров"),
        ("王伟", "王伟"),
        ("राहुल शर्मा", "राहुल शर्मा"),
        ("\x1b[1;31mAda Quist\x1b[0m", "ada quist"),
        ("Mr.", ""),
        ("Unknown", ""),
    ],
)
def test_a_persons_name_is_normalised(name, plain):
    assert normalise(name, "person") == plain


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("The Acme Co., Ltd.", "acme"),
        ("ACME, L.L.C.", "acme"),
        ("I.B.M. N.V.", "ibm"),
        ("Acme Ltd, Leeds", "acme"),
        ("Smith &amp; Sons Intl", "smith sons international"),
        ("Acme Fdn Inc", "acme foundation"),
        ("トヨタ自動車株式会社", "トヨタ自動車"),
        ("LLC", ""),
        ("N/A, Inc.", ""),
    ],
)
def test_an_organisations_name_is_normalised(name, plain):
    assert normalise(name, "org") == plain


@pytest.mark.parametrize("text", ["", " - ", "N/A", "SELF-EMPLOYED", "Information requested", "000-00-0000", "xxx"])
def test_a_placeholder_has_no_keys(text):
    assert is_placeholder(text)
    assert not blocking_keys(Mention("org", text, {"city": "Leeds"}, {"ein": text}))


def test_values_and_ids_are_read_however_they_were_written():
    assert {clean_value(text) for text in ("1970-03-24", "3/24/1970", "24/03/1970", "24.3.1970")} == {"19700324"}
    assert clean_value("12 Oak Street") == clean_value("12 OAK ST.")
    assert {normalise_id(text) for text in ("04-1234560", "41234560", "41234560.0")} == {"41234560"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Mention("person", "Stephen Phillips"), Mention("person", "Steven Filips")),
        (Mention("person", "Bob Quist"), Mention("person", "Robert Quiste")),
        (Mention("org", "Globex", aliases=["Initech"]), Mention("org", "Initech LLC")),
        (Mention("org", "Globex", external_ids={"EIN": "04-12"}), Mention("org", "", external_ids={"ein": "412"})),
        (Mention("org", "Friends of the Levels"), Mention("org", "FOL")),
    ],
)
def test_sounds_nicknames_aliases_ids_and_acronyms_share_a_key(one, other):
    assert blocking_keys(one) & blocking_keys(other)
