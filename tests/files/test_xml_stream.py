import pytest

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.xml_stream import XmlQuery, xml_records

ORDERS = """<?xml version="1.0" encoding="ISO-8859-1"?>
<shop xmlns="urn:shop" xmlns:x="urn:extra">
  <name><first>Café</first><second>Nord</second></name>
  <order id="007"><note>rush</note>
    <line n="1"><sku>00012345678901234567890</sku><tag>a</tag><tag>b</tag><price unit="EUR">1.50</price></line>
    <line n="2"><sku><![CDATA[<2>]]> &amp; &#51;</sku><tag>c</tag><x:sku>other</x:sku></line>
  </order>
  <order id="008"><line n="3"><sku/></line></order>
</shop>""".encode("latin-1")


@pytest.fixture
def read(source):
    def read(content, path, fields=None, lists=()):
        query = XmlQuery.of(path, fields or {}, {"s": "urn:shop", "e": "urn:extra"}, lists)
        return list(xml_records(source(content), query))

    return read


def test_elements_become_nested_records(read, any_chunks):
    first, second, third = read(ORDERS, "order/line", lists=["tag"])
    price = {"@unit": "EUR", "#text": "1.50"}
    assert first == {"@n": "1", "sku": "00012345678901234567890", "tag": ["a", "b"], "price": price}
    assert second == {"@n": "2", "sku": ["<2> & 3", "other"], "tag": ["c"]}
    assert third == {"@n": "3", "sku": None}


def test_values_above_a_record_are_those_of_its_own_ancestors(read, any_chunks):
    fields = {"shop": "/shop/name", "word": "/shop/name/first", "order": "/shop/order/@id", "note": "/shop/order/note"}
    assert [list(each.values()) for each in read(ORDERS, "line", fields | {"sku": "e:sku | s:sku | @n"})] == [
        ["Café Nord", "Café", "007", "rush", "00012345678901234567890"],
        ["Café Nord", "Café", "007", "rush", "other"],
        ["Café Nord", "Café", "008", None, "3"],
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "shift_jis"])
def test_declared_encodings(read, encoding):
    content = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?><a><b>東京</b></a>'
    assert read(content.encode(encoding), "b") == [{"b": "東京"}]


def test_every_cut_is_an_error(read):
    for end in range(1, len(ORDERS), 3):
        with pytest.raises(InvalidInputError, match="cut short"):
            read(ORDERS[:end], "line")


@pytest.mark.parametrize(
    ("content", "path", "cause"),
    [
        ("", "a", "is empty"),
        ("<!doctype html><html><body><a>Down</a></body></html>", "a", "is an HTML page"),
        ("Forbidden", "a", "is not XML"),
        (ORDERS, "lines", "'lines' matches nothing in data. Did you mean 'line'"),
        (ORDERS, "e:line", "matches nothing"),
        (ORDERS, "/e:shop/order", "root element is '{urn:shop}shop', not '{urn:extra}shop'"),
        (ORDERS, "z:line", "prefix 'z'"),
        (ORDERS, "line[1]", "not a path"),
        (ORDERS.replace(b"ISO-8859-1", b"UTF-8"), "line", "wrong charset: it is said to be utf-8, but line 3"),
        ('<!DOCTYPE a [<!ENTITY x "y">]><a><b>&x;</b></a>', "b", "declares an entity"),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "other.txt">]><a><b>&x;</b></a>', "b", "declares an entity"),
        ('<!DOCTYPE a SYSTEM "a.dtd"><a><b c="&x;"/></a>', "b", "undefined entity"),
        ("<a>\n<b>R & D</b></a>", "b", "line 2.*write & as &amp;"),
        ("<a>" * 5000 + "</a>" * 5000, "b", "nested more than"),
        ("<a>" * 5000 + "</a>" * 5000, "a", "nested more than"),
    ],
    ids=range(15),
)
def test_refusals(read, content, path, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content, path)


def test_a_value_that_comes_after_its_records_is_not_lost_in_silence(read):
    with pytest.raises(InvalidInputError, match="'name' comes after the records"):
        read("<a><b/><name>x</name></a>", "b", {"name": "/a/name"})


def test_only_a_record_has_a_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 10_000)
    content = "<a>" + f"<b>{'x' * 1000}</b>" * 600 + "</a>"
    assert len(read(content, "b")) == 600
    with pytest.raises(InvalidInputError, match="one element is longer"):
        read(content, "a")
