"""Every setting, with its bounds and its help text. The defaults are the preset `default`."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

PRESETS = ("default", "paper", "accurate")


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @field_validator("encoding", check_fields=False)
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"there is no encoding {name!r}") from None


class Input(Section):
    columns: Annotated[
        tuple[Literal["subject", "object", "relation", "_"], ...] | None, BeforeValidator(_split_commas)
    ] = None
    """The file's columns in order, with _ for one to skip. Unset: by the header, or the usual order."""
    header: bool | None = None
    """Whether files have a header. Unset: recognised by its column names."""
    encoding: str | None = None
    """The encoding of text files. Unset: UTF-8."""
    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    """What separates cells. Unset: a tab, semicolon, comma or bar, whichever fits."""
    sheet: str | None = None
    """The workbook's sheet. Unset: the only one that holds pairs."""
    relation: str | None = Field(default=None, min_length=1)
    """The label of every row, in files that have no relation column."""
    strip_suffix: bool = False
    """Look up dog-n and dog.n.01 as dog. Output keeps the suffix."""
    uris: Literal["words", "text"] = "words"
    """Look up a URI as the words that it ends in, or whole, as for vectors that are keyed by URI."""

    @property
    def of_terms(self) -> "Input":
        """The settings that say what a term means, without those that say how a file is laid out."""
        return Input(strip_suffix=self.strip_suffix, uris=self.uris)

    @field_validator("columns")
    @classmethod
    def _each_role_once(cls, columns: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if columns is None:
            return None
        if columns.count("subject") != 1 or columns.count("object") != 1 or columns.count("relation") > 1:
            raise ValueError("name subject and object once each, and relation at most once")
        return columns


class Relation(Section):
    direction: Literal["symmetric", "narrow_first", "broad_first"] | None = None
    """(dog, animal) is narrow_first; (animal, dog) and the part (dog, paw) are broad_first."""
    skos: str | None = None
    """The property that `export` writes: broader, related, altLabel, none, or a full IRI."""


class Terms(Section):
    vectors: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = Field(
        default=(
            "sentence-transformers/all-mpnet-base-v2",
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "intfloat/e5-small-v2",
        ),
        min_length=1,
    )
    """Vector files or Hugging Face models. Several are joined."""
    dimension: int = Field(default=256, ge=2)
    """d: the principal components that are kept of the joined, centred vectors."""
    encoding: str = "utf-8"
    """The encoding of a vector file's words."""
    language: str = "en"
    """Which language to read from a file with Numberbatch's /c/en/ keys."""
    min_coverage: float = Field(default=0.3, ge=0, le=1)
    """Stop if a smaller share of the terms has a vector."""


class Projection(Section):
    ridge: float = Field(default=1.0, gt=0)
    """μ in Eq. (1)."""


class Features(Section):
    interactions: bool = True
    """Cosines, neighbour ranks and the gap between the two term vectors."""
    spelling: bool = True
    """Shared head words, affixes and character trigrams."""
    evidence: bool = True
    """Each term's labelled pairs, the reverse pair's label and two-step paths."""
    votes: bool = True
    """Votes of the labelled terms and pairs nearby."""


class Training(Section):
    hidden: int = Field(default=128, ge=0)
    """Units in a hidden layer; 0 gives logistic regression."""
    layers: int = Field(default=1, ge=1)
    """Hidden layers."""
    epochs: int = Field(default=9, ge=1)
    """Passes over the labelled pairs, within the two bounds on steps."""
    min_steps: int = Field(default=100, ge=1)
    """A small set is passed over until this many steps are done."""
    max_steps: int = Field(default=4000, ge=1)
    """A large set stops after this many steps."""
    batch: int = Field(default=512, ge=1)
    """Pairs per step, on each worker."""
    rate: float = Field(default=0.006, gt=0)
    """AdamW's peak learning rate."""
    weight_decay: float = Field(default=0.5, ge=0)
    """AdamW's weight decay."""
    dropout: float = Field(default=0.35, ge=0, lt=1)
    """Dropout on the hidden units."""
    term_dropout: float = Field(default=0.4, ge=0, lt=1)
    """Dropout on the term vectors."""
    projection_scale: float = Field(default=0.55, ge=0)
    """The scale of the projection features F among the inputs; 0 leaves them out."""


class Prior(Training):
    layers: int = Field(default=2, ge=1)
    """Hidden layers."""
    small_below: int = Field(default=8000, ge=0)
    """Fewer labelled pairs get one hidden layer, and twice the steps at half the batch and rate."""
    folds: int = Field(default=4, ge=1, le=20)
    """Networks, each blind to one fold of the pairs. With 1, labelled pairs' priors are in-sample."""
    gap_scale: float = Field(default=0.3, ge=0)
    """The scale of |x - y| among the inputs, when `features.interactions` is on."""
    seen_scale: float = Field(default=0.3, gt=0)
    """Both scales are multiplied by this for pairs with a seen term, where evidence tells more."""
    seen_components: int = Field(default=64, ge=1)
    """How many of a term vector's leading components are read for pairs of two seen terms."""
    hide_terms: float = Field(default=0.3, ge=0, le=0.5)
    """How often each term's evidence is hidden from the networks for pairs with one unseen term."""


class Classifier(Training):
    hidden: int = Field(default=64, ge=0)
    """Units in a hidden layer; 0 gives logistic regression."""
    rate: float = Field(default=0.0005, gt=0)
    """AdamW's peak learning rate."""
    epochs: int = Field(default=4, ge=1)
    """Passes over the labelled pairs, within the two bounds on steps."""
    max_steps: int = Field(default=2000, ge=1)
    """A large set stops after this many steps."""
    min_steps: int = Field(default=200, ge=1)
    """A small set is passed over until this many steps are done."""
    projection_scale: float = Field(default=0.0, ge=0)
    """The scale of the projection features F among the inputs; 0 leaves them out."""
    vector_scale: float = Field(default=0.2, ge=0)
    """The scale of the SphereRE vector among the inputs; 0 leaves it out."""
    on_prior: bool = True
    """Learn a correction to the prior, not the labels from nothing."""


class Walks(Section):
    sampler: Literal["stratified", "minibatch"] = "stratified"
    """minibatch is Eq. (3) as published; stratified keeps small relations from draining."""
    count: int | None = Field(default=None, ge=1)
    """Walks from random pairs: the paper's iterations. Unset: one from every pair."""
    length: int = Field(default=25, ge=2)
    """|S|: pairs in a walk."""
    minibatch: int = Field(default=20, ge=1)
    """|D_mini|: candidates per step."""
    gamma: float = Field(default=2.0, gt=0)
    """γ: the boost of unlabelled candidates."""
    sample: int = Field(default=30_000, ge=100)
    """The most pairs, labelled and unlabelled, whose vectors are learnt jointly."""


class SkipGram(Section):
    dimension: int = Field(default=64, ge=2)
    """d_r: the length of a SphereRE vector."""
    window: int = Field(default=3, ge=1, le=24)
    """l: contexts on each side."""
    taper: bool = True
    """Weigh near contexts more, as word2vec does."""
    negatives: int = Field(default=5, ge=1)
    """Negative samples per context."""
    epochs: int = Field(default=3, ge=1)
    """Passes over the walks."""
    rate: float = Field(default=0.1, gt=0)
    """The first learning rate, which falls linearly. A pair is visited too seldom for word2vec's 0.025."""


class Placement(Section):
    way: Literal["fold_in", "walks"] = "fold_in"
    """How a pair gets its vector: a weighted mean of the anchors', or walks inside its block."""
    anchors: int = Field(default=50, ge=2)
    """Labelled pairs per relation whose vectors are frozen in the model."""
    epochs: int = Field(default=1, ge=1)
    """Skip-gram passes over a block's walks. With anchors to lean on, few are needed."""
    keep_joint: bool = False
    """Pairs of the sample keep their jointly learnt vectors, which encode a labelled pair's label."""


class Encoder(Section):
    model: str | None = None
    """A Hugging Face masked language model to fine-tune on pairs. Unset: none."""
    templates: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = Field(
        default=(" {subject} {mask} {object}", "The word {subject} is the {mask} of {object}."), min_length=1
    )
    """The texts that the encoder reads, each with the terms in both orders. Put the shortest first."""
    epochs: float = Field(default=8, gt=0)
    """Passes over the labelled pairs, within `max_steps`."""
    max_steps: int = Field(default=4000, ge=1)
    """The most steps."""
    batch: int = Field(default=32, ge=1)
    """Pairs per step, over all workers."""
    rate: float = Field(default=4e-5, gt=0)
    """AdamW's peak learning rate."""
    frozen: float = Field(default=0.1, ge=0, lt=1)
    """The share of the layers, from the bottom, that is not trained."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """Dropout on the encoder's hidden states."""
    smoothing: float = Field(default=0.05, ge=0, lt=1)
    """Label smoothing. Without it the encoder learns to be certain, and fusing discounts it."""
    sure_above: float = Field(default=0.95, gt=0, le=1)
    """Above this confidence a pair skips the encoder, or its further readings; with 1, none does."""

    @field_validator("templates")
    @classmethod
    def _have_places(cls, templates: tuple[str, ...]) -> tuple[str, ...]:
        if any(text.count(place) != 1 for text in templates for place in ("{subject}", "{object}", "{mask}")):
            raise ValueError("each must hold {subject}, {object} and {mask} once")
        return templates


class Decision(Section):
    calibrate: bool = True
    """Fit the probabilities, and the rule for the unrelated class, to held-out pairs."""
    min_confidence: float = Field(default=0, ge=0, le=1)
    """A pair with a lower confidence is marked undecided."""
    unrelated_share: float | None = Field(default=None, gt=0, lt=1)
    """The share of unrelated pairs expected in the collection. Unset: as in training."""
    screen_tolerance: float = Field(default=0.01, ge=0, le=1)
    """The share that dismissing plainly unrelated pairs early may add to the errors; 0 dismisses none."""


class Discovery(Section):
    candidates: int = Field(default=50, ge=5, le=1000)
    """Candidates per new term."""
    min_confidence: float = Field(default=0.05, ge=0, le=1)
    """A less likely relation is not written; for a term's best five of each relation, a tenth of this."""
    good_confidence: float = Field(default=0.5, ge=0, le=1)
    """A term with nothing this likely is listed as having no good suggestion."""


class Job(Section):
    collective: Literal["horovod", "torch"] = "horovod"
    """What several workers talk through: Horovod or torch.distributed."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """auto takes the GPU that Spark assigns, or in local mode any GPU."""
    block_pairs: int = Field(default=100_000, ge=10)
    """Pairs in a block: one task, and one file of predictions. With an encoder, at most 10,000."""
    memory_mb: int = Field(default=512, ge=16)
    """What a task's working arrays may take. It sizes batches and the sample."""
    checkpoint_seconds: float = Field(default=120, ge=0)
    """How often training saves its state."""
    wait_seconds: float = Field(default=30, gt=0)
    """How long to wait for a cluster's executors before giving up."""
    cache: str | None = None
    """The local folder for term vectors. Unset: ~/.cache/spherere, or a temporary one."""


class Config(Section):
    seed: int = Field(default=0, ge=0)
    """The same seed and number of workers give the same predictions on one kind of CPU."""
    workers: int = Field(default=1, ge=1)
    """Ranks that train together."""
    unrelated: Annotated[tuple[str, ...] | None, BeforeValidator(_as_list)] = None
    """The labels of unrelated pairs. Unset: random, false, none, unrelated or negative, also as random-n."""
    held_out: float = Field(default=0.1, gt=0, le=0.5)
    """The share of the labelled pairs that is held out when no validation set is given."""
    relations: dict[str, Relation] = Field(default_factory=dict)
    """What `prepare`, `discover` and `export` need to know of each relation, by its label."""
    input: Input = Input()
    terms: Terms = Terms()
    projection: Projection = Projection()
    features: Features = Features()
    prior: Prior = Prior()
    walks: Walks = Walks()
    skipgram: SkipGram = SkipGram()
    placement: Placement = Placement()
    classifier: Classifier = Classifier()
    encoder: Encoder = Encoder()
    decision: Decision = Decision()
    discovery: Discovery = Discovery()
    job: Job = Job()

    @property
    def block_skipgram(self) -> SkipGram:
        return self.skipgram.model_copy(update={"epochs": self.placement.epochs})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        inputs = self.classifier
        if not (inputs.vector_scale or inputs.on_prior or inputs.projection_scale):
            raise ValueError("the classifier has no input: set vector_scale, on_prior or projection_scale")
        if inputs.on_prior and self.prior.folds == 1:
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
