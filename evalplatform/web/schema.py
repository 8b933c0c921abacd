"""Adjustments to the OpenAPI schema."""

import re

from drf_spectacular.openapi import AutoSchema


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        # The default leaves out a path's variables, so two routes could share one name.
        last = re.search(r"{(verb|table)}/$", self.path)
        return super().get_operation_id() + (f"_{last[1]}" if last else "")
