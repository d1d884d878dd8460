"""The kinds of parameter that the review page's routes share."""

from typing import Annotated

from fastapi import Body, Header, Path

Id = Annotated[int, Path(ge=0, lt=2**62)]
Tab = Annotated[str, Header(alias="x-tab", max_length=64)]
Text = Annotated[str, Body(embed=True)]
