"""What every group of settings is made of."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
commas = BeforeValidator(lambda value: re.findall(r"[^,\s]+", value) if isinstance(value, str) else value)


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)
