"""The API's reference, drawn from its OpenAPI document. Swagger's page would need a looser content policy."""

from collections.abc import Iterator
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from reviewapp.agents.api import api

Schema = dict[str, Any]


@login_not_required
@require_safe
def api_docs(request: HttpRequest) -> HttpResponse:
    document: Schema = api.get_openapi_schema()
    shapes = document["components"]["schemas"]
    operations = []
    for path, methods in document["paths"].items():
        for method, about in methods.items():
            asked = [param for param in about["parameters"] if param["in"] == "query"]
            fields = [_field(param["name"], param["schema"], param["required"], "query") for param in asked]
            body = about.get("requestBody", {})
            if sent := body.get("content", {}).get("application/json"):
                fields += _fields(shapes[_type(sent["schema"])], "JSON")
            answer = _type(about["responses"][200]["content"]["application/json"]["schema"])
            operations.append(
                about | {"method": method, "path": path, "fields": fields, "body": body, "answer": answer}
            )
    sent_shapes = {name for name, shape in shapes.items() if not shape.get("additionalProperties")}
    answers = [(name, list(_fields(shape))) for name, shape in sorted(shapes.items()) if name not in sent_shapes]
    return render(request, "api_docs.html", {"about": document["info"], "operations": operations, "shapes": answers})


def _fields(shape: Schema, place: str = "") -> Iterator[Schema]:
    for name, schema in shape["properties"].items():
        yield _field(name, schema, name in shape.get("required", ()), place)


def _field(name: str, schema: Schema, is_required: bool, place: str) -> Schema:
    about = {"description": schema.get("description", ""), "default": schema.get("default")}
    return {"name": name, "type": _type(schema), "is_required": is_required, "place": place, **about}


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(filter(None, schema["enum"]))
    return f"[{_type(schema['items'])}]" if "items" in schema else str(schema["type"])
