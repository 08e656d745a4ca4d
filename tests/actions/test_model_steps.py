import base64
import json
import random

import pytest
from markdown_it import MarkdownIt
from pydantic import ValidationError

from tests.support.documents import pdf
from tests.support.model_server import ModelServer, says
from weirkeep.agents.schemas import OutputSchema
from weirkeep.agents.thinking.parts import parts_of, size_of
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError
from weirkeep.llm.gateway import BudgetError
from weirkeep.runtime.loop import InvalidAnswerError

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
TOTAL = {"fields": [{"name": "total", "type": "integer"}]}
KINDS = {"type": "record_set", "fields": [{"name": "file_id"}, {"name": "kind"}]}
FINDINGS = {"fields": [{"name": "report"}, *({"name": n, "type": "string[]"} for n in ("key_findings", "risks"))]}
MANY = [{"n": n, "note": "x" * 50} for n in range(200)]


@pytest.fixture
def model(steps_with):
    with ModelServer() as server:

        def steps(*replies, **settings):
            server.replies += replies
            settings = {"model": server.settings(**settings).model_dump(), "network": {"shared_folders": ["inbox"]}}
            return steps_with(json.dumps(settings))

        server.steps = steps
        yield server


def shown(request):
    content = request.messages[1]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])


def add_up(request):
    data = shown(request)
    numbers = [row["n"] for row in data["rows"]] if "rows" in data else [answer["total"] for answer in data]
    return says({"total": sum(numbers)})


def classify(request):
    data = shown(request)
    files = data["files"] if "files" in data else data[0]["results"]
    return says({"results": [{"file_id": each["file_id"], "kind": "receipt"} for each in files]})


def test_a_schema_takes_any_name_and_refuses_an_unknown_type():
    fields = [{"name": "json", "type": "number[]"}, {"name": "due date", "type": "date", "required": False}]
    answer = OutputSchema(fields=fields).model().model_validate({"json": ["1.5"]})
    assert answer.model_dump() == {"json": [1.5], "due date": None}
    with pytest.raises(ValidationError, match="Did you mean 'string'"):
        OutputSchema(fields=[{"name": "a", "type": "strng[]"}])


def test_without_a_schema_the_answer_is_prose(model):
    run = model.steps(says("Gifts {rose}."))
    assert run("llm_analyze", instructions="Say why.", gifts=[1]) == {"analysis": "Gifts {rose}."}
    assert (model.requests[0].messages[0]["content"][:8], shown(model.requests[0])) == ("Say why.", {"gifts": [1]})


def test_an_answer_is_repaired_once(model):
    run = model.steps(says({"total": "many"}), says({"total": 3, "more": 1}), says("No."), says({}), says({"total": 1}))
    assert run("llm_analyze", output_schema=TOTAL) == {"total": 3}
    assert "total: Input should be a valid integer" in model.requests[1].messages[-1]["content"]
    with pytest.raises(InvalidAnswerError, match="total: Field required"):
        run("llm_analyze", output_schema=TOTAL)
    assert len(model.requests) == 4


def test_a_large_input_is_read_whole_in_parts(model):
    run = model.steps(*[add_up] * 20, max_input_characters=2000)
    assert run("llm_analyze", rows=MANY, subject="gifts", output_schema=TOTAL) == {"total": sum(range(200))}
    assert all(len(request.messages[1]["content"]) <= 2000 for request in model.requests)
    assert all(shown(request)["subject"] == "gifts" for request in model.requests[:-1])
    assert f"processed in {len(model.requests) - 1} parts" in run.notes


def test_an_input_past_the_budget_is_refused_before_any_request(model):
    with pytest.raises(BudgetError):
        model.steps(max_input_characters=2000, token_budget=2000)("llm_analyze", rows=MANY)
    assert model.requests == []


def test_a_cancelled_step_asks_no_more(model):
    def checkpoint():
        if model.requests:
            raise ConflictError("Cancelled.")

    run = model.steps(add_up, max_input_characters=2000)
    run.context["checkpoint"] = checkpoint
    with pytest.raises(ConflictError):
        run("llm_analyze", rows=MANY, output_schema=TOTAL)
    assert len(model.requests) == 1


@pytest.mark.parametrize("seed", range(10))
def test_parts_fit_and_lose_nothing(seed):
    chance, words = random.Random(seed), []

    def value(depth):
        if not depth or chance.random() < 0.2:
            words.extend(made := [f'<{len(words) + n}"é>' for n in range(chance.choice([1, 3, 200]))])
            return " ".join(made)
        items = [value(depth - 1) for _ in range(chance.randrange(1, 6))]
        return items if chance.random() < 0.5 else {f"k{n}": item for n, item in enumerate(items)}

    def words_in(part):
        inner = part.values() if isinstance(part, dict) else part
        return set(part.split()) if isinstance(part, str) else set().union(*map(words_in, inner))

    parts = parts_of({"data": value(3)}, 2000)
    assert max(map(size_of, parts)) <= 2000
    assert words_in(parts) == set(words)


def test_files_are_shown_as_images_and_text(model):
    run = model.steps(classify, token_budget=5000)
    files = {"a.jpg": PNG + bytes(99_000), "b.pdf": pdf("Invoice 7"), "c.txt": "café".encode("utf-16"), "d.pdf": b"no"}
    records = [{"file_id": f"inbox/{run.write(f'inbox/{name}', data).name}"} for name, data in files.items()]
    assert run("llm_analyze", files=records, output_schema=KINDS)["count"] == 4
    image = model.requests[0].messages[1]["content"][-1]["image_url"]["url"]
    assert image == "data:image/png;base64," + base64.b64encode(files["a.jpg"]).decode()
    contents = [each.get("file_content") for each in shown(model.requests[0])["files"]]
    assert contents == ["attached below", "Invoice 7", "café", None]
    assert "not shown 1 file: inbox/d.pdf is not a PDF document" in run.notes


def test_many_images_and_a_long_text_give_one_record_for_each_file(model):
    run = model.steps(*[classify] * 20, max_images=2, max_input_characters=3000)
    files = {f"inbox/{n}.png": PNG for n in range(5)} | {"inbox/long.txt": "word " * 2000}
    for name, data in files.items():
        run.write(name, data)
    found = run("llm_analyze", files=[{"file_id": name} for name in files], output_schema=KINDS)
    assert [each["file_id"] for each in found["results"]] == list(files)
    assert max(json.dumps(request.body).count("base64") for request in model.requests) == 2


def test_a_model_cannot_name_a_file_that_it_was_not_given(model):
    run = model.steps(*[says({"results": [{"file_id": "other.txt", "kind": "receipt"}]})] * 2)
    run.write("inbox/a.txt", "text")
    with pytest.raises(InvalidAnswerError, match="not one of those given"):
        run("llm_analyze", files=[{"file_id": "inbox/a.txt"}], output_schema=KINDS)


def test_an_editors_model_sees_only_shared_files(model):
    run = model.steps()
    run.write("own/a.txt", "not shared")
    run.context["actor"] = Actor("ed", Access.EDITOR)
    with pytest.raises(ForbiddenError):
        run("llm_analyze", files=[{"file_id": "inbox/../own/a.txt"}])
    assert model.requests == []


def test_with_no_model_the_fix_is_named(run):
    with pytest.raises(InvalidInputError, match=r"Set model\.name"):
        run("llm_analyze", rows=[])


def test_a_model_writes_a_report_by_its_template(model):
    run = model.steps(says({"report": "# It", "total": 2}))
    found = run("synthesize_report", template="investigation_report", research=[1, 2], output_schema=TOTAL)
    assert found == {"report": "# It", "total": 2}
    told = model.requests[0].messages[0]["content"]
    assert "- Open questions." in told
    assert "Research: 2 records." in told


def test_a_chart_follows_a_models_report_and_is_not_sent(model):
    report = model.steps(says("# It"))("synthesize_report", chart={"svg": "<svg/>", "title": "Gifts"})["report"]
    assert report.startswith("# It\n\n![Gifts](data:image/svg+xml;base64,")
    assert "<svg" not in model.requests[0].messages[1]["content"]


def test_with_no_model_a_report_is_rendered_from_its_sections(run):
    inputs = {
        "nonprofit_data": {"results": [{"name": "River Fund", "ein": "01"}], "count": 1, "has_more": True},
        "fec_contributions": None,
        "officer_connections": {"matches": MANY, "unmatched": [{"name": "Bo"}], "count": 200},
        "weather": {"columns": ["sky"], "rows": [["grey"]]},
    }
    found = run("synthesize_report", template="nonprofit_investigation_report", output_schema=FINDINGS, **inputs)
    sections = dict(section.split("\n", 1) for section in found["report"].split("\n## ")[1:])
    assert list(sections) == ["Summary", "Organization overview", "Contributions", "Political connections", "Weather"]
    assert "| River Fund | 01 |" in sections["Organization overview"]
    assert "The first 100 of 200 records are shown." in sections["Political connections"]
    assert "| Bo |" in sections["Political connections"]
    assert found["key_findings"][:2] == [
        "Nonprofit data: 1 record, and the source has more.",
        "Fec contributions: no data.",
    ]
    assert (found["risks"], run.notes.endswith("left empty: risks.")) == ([], True)


def test_text_in_a_report_stays_text(run):
    odd = "a|b <i> ![x](y) *z* `q` _u_ \\"
    report = run("synthesize_report", rows=[{"v": odd}], sections=[{"title": "Rows", "source": "rows"}])["report"]
    assert f"<td>{odd.replace('<i>', '&lt;i&gt;')}</td>" in MarkdownIt().enable("table").render(report)
    with pytest.raises(InvalidInputError, match="Did you mean 'rows'"):
        run("synthesize_report", rows=[], sections=[{"title": "Rows", "source": "row"}])
