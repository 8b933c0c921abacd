"""The API's reference page, drawn from its OpenAPI schema. It needs no script."""

from collections import defaultdict
from functools import cache
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.generators import SchemaGenerator

from evalplatform.web.pages import Request


def page(request: Request) -> HttpResponse:
    return render(request, "accounts/api.html", {"groups": _groups()})


@cache
def _groups() -> dict[str, list[dict[str, Any]]]:
    schema = SchemaGenerator().get_schema(public=True)
    components = schema["components"]["schemas"]

    def resolved(part: dict[str, Any]) -> dict[str, Any]:
        inner = part.get("allOf", part.get("anyOf", [part]))[0]
        return components.get(inner.get("$ref", "").rpartition("/")[2], inner) | part

    def fields(part: dict[str, Any], prefix: str = "") -> list[tuple[str, str, str]]:
        part, rows = resolved(part), []
        for name, field in part.get("properties", {}).items():
            field = resolved(field)
            inner = resolved(field.get("items", {}))
            kinds = field.get("enum") or field.get("type", "")
            kind = kinds if isinstance(kinds, str) else " | ".join(map(str, kinds))
            kind = "files" if inner.get("format") == "binary" else kind
            needed = ", required" * (name in part.get("required", []) and not field.get("readOnly"))
            rows.append((prefix + name, kind + needed, field.get("description", "")))
            rows += fields(inner if "items" in field else field, f"{prefix}{name}.")
        return rows

    def body(message: dict[str, Any]) -> list[tuple[str, str, str]]:
        return [
            row
            for kind in [*message.get("content", {}).values()][:1]
            for row in fields(kind["schema"])
        ]

    groups = defaultdict(list)
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            parameters = {
                p["name"]: p["schema"]
                for p in operation.get("parameters", [])
                if p["in"] == "query"
            }
            answer = body(next(iter(operation["responses"].values())))
            groups[operation["tags"][0]].append(
                {
                    "method": method.upper(),
                    "path": path,
                    "description": operation.get("description", ""),
                    "tables": {
                        "Query": fields({"properties": parameters}),
                        "Takes": body(operation.get("requestBody", {})),
                        "Gives": [(n, k.removesuffix(", required"), d) for n, k, d in answer],
                    },
                }
            )
    return dict(groups)
