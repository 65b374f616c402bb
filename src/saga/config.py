"""The validated settings shared by the workflow, the command and Python."""

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Window(Section):
    years: int = 10
    min_observed: int = 5


class Gkos(Section):
    simulated_people: int = Field(20_000, ge=500)
    bootstrap: int = Field(200, ge=20)
    max_iterations: int = Field(40, ge=1)
    particles: int = Field(256, ge=8)


class Config(Section):
    seed: int = 20260601
    window: Window = Window()
    gkos: Gkos = Gkos()
