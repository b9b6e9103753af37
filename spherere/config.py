"""Every setting: the sections of the components, and those of the job as a whole."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from spherere.components.classifier import Classifier
from spherere.components.decision import Decision
from spherere.components.encoder import Encoder
from spherere.components.mixture import Mixture
from spherere.components.prior import Prior, Projection
from spherere.components.sphere import Placement, SkipGram, SphereSettings, Walks
from spherere.corpus import Corpus, Mining
from spherere.features import Features
from spherere.section import Names, Section
from spherere.stages.settings import Job
from spherere.storage.settings import Input
from spherere.terms import TermSettings

PRESETS = ("default", "fast", "paper", "accurate")


class Relation(Section):
    direction: Literal["symmetric", "narrow_first", "broad_first"] | None = None
    """(dog, animal) is narrow_first; (animal, dog) and the part (dog, paw) are broad_first."""
    skos: str | None = None
    """The property that `export` writes: broader, related, altLabel, none, or a full IRI."""


class Discovery(Section):
    FREE = frozenset({"candidates", "min_confidence", "good_confidence"})
    UNSAVED = frozenset({"all_new", "reranker"})

    all_new: bool = False
    """Each term is a new concept of its own: none is suggested as a label of another."""
    reranker: str | None = None
    """A Hugging Face model to fine-tune, which reranks each term's best parents. Unset: none."""
    candidates: int = Field(default=50, ge=5, le=1000)
    """Candidates per new term."""
    min_confidence: float = Field(default=0.05, ge=0, le=1)
    """A less likely relation is not written; for a term's best five of each relation, a tenth of this."""
    good_confidence: float = Field(default=0.5, ge=0, le=1)
    """A term with nothing this likely is listed as having no good suggestion."""


class Config(Section):
    FREE = frozenset({"unrelated", "relations"})
    UNSAVED = frozenset({"workers", "held_out", "corpus", "mining", "job"})

    seed: int = Field(default=0, ge=0)
    """The same seed and number of workers give the same predictions on one kind of CPU."""
    workers: int = Field(default=1, ge=1)
    """Ranks that train together."""
    unrelated: Names | None = None
    """The labels of unrelated pairs. Unset: random, false, none, unrelated or negative, also as random-n."""
    held_out: float = Field(default=0.1, gt=0, le=0.5)
    """The share of the labelled pairs that is held out when no validation set is given."""
    relations: dict[str, Relation] = Field(default_factory=dict)
    """What `prepare`, `discover` and `export` need to know of each relation, by its label."""
    input: Input = Input()
    terms: TermSettings = TermSettings()
    corpus: Corpus = Corpus()
    projection: Projection = Projection()
    features: Features = Features()
    prior: Prior = Prior()
    walks: Walks = Walks()
    skipgram: SkipGram = SkipGram()
    placement: Placement = Placement()
    classifier: Classifier = Classifier()
    encoder: Encoder = Encoder()
    mixture: Mixture = Mixture()
    decision: Decision = Decision()
    discovery: Discovery = Discovery()
    mining: Mining = Mining()
    job: Job = Job()

    @property
    def sphere(self) -> SphereSettings:
        return SphereSettings(self.walks, self.skipgram, self.placement, self.seed)

    def portable(self) -> Config:
        """With only the settings that a model keeps."""
        return Config.model_validate(self.saved())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.classifier.on_prior and self.prior.folds == 1:
            raise ValueError("classifier.on_prior needs out-of-fold priors: set prior.folds above 1")
        if self.decision.calibrate and (self.prior.folds == 1 or self.placement.keep_joint):
            raise ValueError("decision.calibrate needs prior.folds above 1 and placement.keep_joint off")
        if self.encoder.model and not self.decision.calibrate:
            raise ValueError("an encoder is fused on held-out pairs, so it needs decision.calibrate")
        if self.placement.keep_joint and self.placement.way != "walks":
            raise ValueError("placement.keep_joint needs placement.way=walks")
        return self


def flat_settings(config: Config) -> dict[str, Any]:
    """Every setting's value by its dotted name."""
    flat: dict[str, Any] = {}
    for name, value in config:
        flat |= (
            {f"{name}.{key}": inner for key, inner in value} if isinstance(value, Section) else {name: value}
        )
    return flat
