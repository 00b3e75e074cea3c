"""The body of an audit. Every list has the likeliest first."""

from pydantic import BaseModel, Field

from app.schemas import Image, Trouble


class Doubted(Image):
    @property
    def claim(self) -> str:
        """The name under which a rejection is stored: the label that is then taken to be right."""
        return self.label or ""


class Mislabelled(Doubted):
    suggested: str = Field(description="The label that the other images speak for.")
    confidence: float = Field(description="That its label is wrong, from 0.5 to 1.")


class Outlier(Doubted):
    score: float = Field(description="How far it falls short of the likeness usual in its label, up to 1.")


class Confused(BaseModel):
    labels: tuple[str, str]
    images: int = Field(description="Those of either label that look more like the other's.")
    share: float = Field(description="Of all that the two labels have.")
    examples: list[Image]


class Leak(BaseModel):
    query: str = Field(description="The file in the other folder.")
    image: Image
    score: float = Field(description="How well their detail agrees. Identical files have 1.")


class LabelAudit(BaseModel):
    mislabelled: list[Mislabelled] = []
    outliers: list[Outlier] = []
    confused: list[Confused] = []
    notes: list[str] = Field([], description="What could not be judged, and why.")


class LeakAudit(BaseModel):
    leaks: list[Leak] = []
    compared: int | None = Field(
        None, description="The other folder's files that were read; null without one."
    )
    failed: list[Trouble] = Field([], description="Those that could not be.")


class Audit(LeakAudit, LabelAudit):
    images: int
