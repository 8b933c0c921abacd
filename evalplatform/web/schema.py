"""Adjustments to the OpenAPI schema."""

import re

from drf_spectacular.openapi import AutoSchema


class RouteSchema(AutoSchema):
    def get_operation_id(self) -> str:
        # The default leaves out a path's variables, so two routes could share one name.
        if last_variable := re.search(r"{(verb|table)}/$", self.path):
            return f"{super().get_operation_id()}_{last_variable[1]}"
        return super().get_operation_id()

    def get_summary(self) -> str:
        """Give the first line of the route's docstring, for the list on the API's page."""
        return self.get_description().partition("\n")[0]
