"""The base of every group of options that a user can set."""

from pydantic import BaseModel, ConfigDict


class OptionGroup(BaseModel):
    """Refuses unknown names. Pages build forms from the fields' titles and descriptions."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
