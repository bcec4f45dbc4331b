"""The application, called in process."""

import json
from dataclasses import replace

import jsonschema
import pytest
from fastapi.testclient import TestClient
from hypothesis import example, given
from hypothesis import strategies as st

import segmenters
from pipelines.server import endpoints
from pipelines.server.application import create_application

MAX_BODY_BYTES = 200_000
TEXTS = ["他在北京的大学里研究生命的起源", "", ' "a\\b" 😀\n大学生\x00 ']
CHARACTERS = st.sampled_from('研究生命大学北京aZ1é😀"\\/,[] \n\r\t\x00\x1f\x7f\u2028\ufeff\ud83d')


@pytest.fixture(scope="module")
def extractor(tagger):
    return segmenters.KeywordExtractor(segmenter=tagger.segmenter)


@pytest.fixture(scope="module")
def client(tagger, extractor):
    served = [
        endpoints.build_segment_endpoint(tagger.segmenter),
        endpoints.build_tag_endpoint(tagger),
        endpoints.build_keywords_endpoint(extractor),
    ]
    return TestClient(create_application(served, MAX_BODY_BYTES))


def post_json(client, path, **fields):
    response = client.post(path, content=json.dumps(fields))
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "application/json"
    return json.loads(response.content.decode("utf-8"))


@pytest.mark.parametrize("options", [{}, {"search": True}, {"query": True}], ids=str)
@given(st.lists(st.none() | st.lists(CHARACTERS).map("".join), max_size=5))
@example([])
@example([None, "\x00" * 50, None])
def test_segment_equals_library(client, tagger, options, texts):
    segment = tagger.segmenter.segment
    expected = [None if text is None else segment([text], **options)[0] for text in texts]
    assert post_json(client, "/segment", texts=texts, **options) == {"words": expected}


@pytest.mark.parametrize("path", ["/segment", "/tag"])
@pytest.mark.parametrize(
    ("unit", "encoding", "width"),
    [("codepoint", "utf-32-le", 4), ("utf16", "utf-16-le", 2), ("utf8", "utf-8", 1)],
)
def test_offsets_index_encoded_text(client, path, unit, encoding, width):
    texts = [*TEXTS, "\ufeff😀é北京\ud83d大学"]
    result = post_json(client, path, texts=[*texts, None], offsets=True, offset_unit=unit)
    assert result["offsets"].pop() is result["words"].pop() is None
    for text, words, offsets in zip(texts, result["words"], result["offsets"], strict=True):
        data = text.encode(encoding, "surrogatepass")
        parts = [data[start * width : stop * width] for start, stop in offsets]
        assert [part.decode(encoding, "surrogatepass") for part in parts] == words


def test_tag_equals_library(client, tagger):
    result = post_json(client, "/tag", texts=[None, *TEXTS])
    assert result["words"].pop(0) is result["tags"].pop(0) is None
    rows = map(zip, result["words"], result["tags"], strict=True)
    assert list(map(list, rows)) == tagger.tag_texts(TEXTS)
    assert set(result["tags"][0]) == {"long", '"短"'}


def test_keywords_equal_library(client, extractor):
    result = post_json(client, "/keywords", texts=[None, *TEXTS], top_k=2)
    assert result["keywords"].pop(0) is result["scores"].pop(0) is None
    rows = map(zip, result["keywords"], result["scores"], strict=True)
    assert list(map(list, rows)) == extractor.extract_keywords_batch(TEXTS, 2)
    assert len(result["keywords"][0]) == 2


@pytest.mark.parametrize("path", ["/tag", "/keywords"])
@pytest.mark.parametrize("texts", [[], [""], ["北京\ud83d大学"]], ids=ascii)
def test_empty_and_surrogate_texts_get_one_item_each(client, path, texts):
    assert {len(rows) for rows in post_json(client, path, texts=texts).values()} == {len(texts)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_body_needs_no_json_content_type(client, encoding):
    headers = {"content-type": "application/x-www-form-urlencoded"}  # The default of `curl -d`.
    body = '{"texts": ["在北京"]}\r\n'.encode(encoding)
    response = client.post("/segment", content=body, headers=headers)
    assert response.text == '{"words":[["在","北京"]]}'


@pytest.mark.parametrize(
    ("path", "fields", "location"),
    [
        ("/segment", {}, ["texts"]),
        ("/segment", {"texts": "北京"}, ["texts"]),
        ("/segment", {"texts": ["北京", 1, 2]}, ["texts", 1]),
        ("/segment", {"texts": [["北京"]]}, ["texts", 0]),
        ("/segment", {"texts": [], "serach": True}, ["serach"]),
        ("/segment", {"texts": [], "search": "北京"}, ["search"]),
        ("/segment", {"texts": [], "search": True, "query": True}, ["query"]),
        ("/segment", {"texts": [], "offsets": True, "offset_unit": "北京"}, ["offset_unit"]),
        ("/segment", {"texts": [], "offset_unit": "utf8"}, ["offset_unit"]),
        ("/tag", {"texts": [], "search": True}, ["search"]),
        ("/keywords", {"texts": [], "top_k": 0}, ["top_k"]),
    ],
)
def test_invalid_field_is_named_without_its_value(client, path, fields, location):
    response = client.post(path, json=fields)
    assert response.status_code == 422
    assert [error["loc"] for error in response.json()["detail"]] == [["body", *location]]
    assert "北京" not in response.text


@pytest.mark.parametrize(
    "body",
    [b"", b'{"texts": [', '{"texts": ["北京"]}'.encode("gbk"), b"[" * 100_000],
    ids=["empty", "truncated", "gbk", "nested"],
)
def test_malformed_body_names_expected_field(client, body):
    response = client.post("/segment", content=body)
    assert response.status_code == 400 and '"texts"' in response.json()["detail"][0]["msg"]


def test_array_body_names_expected_field(client):
    response = client.post("/segment", json=["北京"])
    assert response.status_code == 422 and '"texts"' in response.json()["detail"][0]["msg"]


def test_surrogate_in_field_name_is_rejected(client):
    assert client.post("/segment", content=rb'{"texts": [], "\ud83d": 1}').status_code == 422


def test_body_limit_is_inclusive(client):
    body = b'{"texts": []}'.ljust(MAX_BODY_BYTES)
    assert client.post("/segment", content=body).status_code == 200
    response = client.post("/segment", content=body + b" ")
    assert response.status_code == 413 and str(MAX_BODY_BYTES) in response.text


def test_model_without_vocabulary_serves_words_and_rejects_search():
    model = segmenters.External(function="builtins.list")
    client = TestClient(create_application([endpoints.build_segment_endpoint(model)], 100))
    assert post_json(client, "/segment", texts=["北京"]) == {"words": [["北", "京"]]}
    response = client.post("/segment", json={"texts": ["北京"], "search": True})
    assert response.status_code == 422 and "no search mode" in response.text


def test_internal_error_is_logged_without_user_text(tagger, caplog):
    def look_up_secret(batch, request):
        return {}[batch.text] if batch.text.startswith("密码") else {}

    endpoint = replace(endpoints.build_tag_endpoint(tagger), annotate=look_up_secret)
    client = TestClient(create_application([endpoint], 100))
    assert client.post("/tag", json={"texts": ["密码是1234"]}).status_code == 500
    assert "KeyError" in caplog.text and "look_up_secret" in caplog.text
    assert "是1234" not in caplog.text


def test_openapi_schema_describes_requests_and_responses(client):
    document = client.get("/openapi.json").json()
    assert set(document["paths"]) == {"/segment", "/tag", "/keywords", "/health"}

    def validate_body(value, part):
        jsonschema.validate(value, document | part["content"]["application/json"]["schema"])

    for path in ("/segment", "/tag", "/keywords"):
        operation = document["paths"][path]["post"]
        fields = {"texts": [None, *TEXTS]} | ({} if path == "/keywords" else {"offsets": True})
        validate_body(fields, operation["requestBody"])
        validate_body(post_json(client, path, **fields), operation["responses"]["200"])
        validate_body(client.post(path, json={}).json(), operation["responses"]["422"])
        for part in (operation["requestBody"], operation["responses"]["200"]):
            with pytest.raises(jsonschema.ValidationError):
                validate_body({}, part)


@pytest.mark.parametrize("path", ["/", "/docs", "/redoc"])
def test_no_html_page_is_served(client, path):
    assert client.get(path).status_code == 404
