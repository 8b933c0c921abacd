"""JSON is stored as checked text, as SQLite stores it.

jsonb sorts an object's keys, which would reorder systems, columns and metrics on pages and in
exports. It also refuses \\u0000. The price is that a query cannot look inside a JSON field.
"""

import json
from typing import Any

from django.db.backends.postgresql import base, operations


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: type[json.JSONEncoder] | None) -> str:
        return json.dumps(value, cls=encoder)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    data_types = base.DatabaseWrapper.data_types | {"JSONField": "text"}
    data_type_check_constraints = base.DatabaseWrapper.data_type_check_constraints | {
        "JSONField": """json_typeof("%(column)s"::json) <> ''"""
    }
