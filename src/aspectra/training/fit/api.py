"""The fit stage: from a network that is set up to its float weights."""

import torch
from accelerate import Accelerator
from torch import nn

from aspectra.monitor import Monitor
from aspectra.nn.entities.probe import Probe
from aspectra.training.baselines.tnet_attention import MINING_SHARE, MiningObjective
from aspectra.training.entities.gate import fit_gate
from aspectra.training.fit.checkpoint import Checkpoint
from aspectra.training.fit.distillation import teacher_network
from aspectra.training.fit.loop import optimise, wants_plain_attention
from aspectra.training.fit.losses import Objective
from aspectra.training.fit.opinion_losses import OpinionObjective
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.space import open_space, place_the_rest
from aspectra.training.fit.torch_runner import described
from aspectra.training.fit.validation import overall_score, validate
from aspectra.training.fit.weights import Fitted, load_teacher

# The encoder drifts, so the descriptions are read again this often.
_STEPS_BETWEEN_DESCRIPTIONS = 50


def fit(setup: Setup, accelerator: Accelerator, checkpoint: Checkpoint, monitor: Monitor) -> Fitted:
    network = setup.network.to(accelerator.device)
    if wants_plain_attention(accelerator):
        setup.use_plain_attention()
    objective, extras = _objective(setup)

    def before_step(step: int, total: int) -> None:
        if isinstance(objective, MiningObjective | OpinionObjective):
            objective.before_step(step, total)
        if step % _STEPS_BETWEEN_DESCRIPTIONS == 0:
            setup.read_descriptions()

    scores = optimise(
        objective,
        setup.items,
        setup.recipe.training,
        accelerator=accelerator,
        checkpoint=checkpoint,
        before_step=before_step,
        choose_after=MINING_SHARE if isinstance(objective, MiningObjective) else 0,
        # Until the probe is fitted to the trained encoder, validation keeps every link.
        validate=lambda: overall_score(validate(setup))[0],
        describe=lambda score: f"validation score {score:.2f}",
        monitor=monitor,
    ).scores
    final, kept = max(scores), []
    if setup.knowledge and "probe" in network.parts:
        # The probe is fitted again, because the model that users get has only the trained encoder.
        probe = network.parts["probe"]
        assert isinstance(probe, Probe)
        gated = fit_gate(setup.recipe, setup.base, setup.knowledge, probe)
        rows, kept = gated.gate.directions._asdict(), gated.validation
        extras |= {f"gate.{name}": torch.from_numpy(array) for name, array in rows.items()}
        if not all(kept):
            final = overall_score(validate(setup, gated.gate))[0]
    weights = network.state_dict()
    weights.pop("mined", None)
    return Fitted(checkpoint.fingerprint, described(setup), scores, final, kept, weights, extras)


def _objective(setup: Setup) -> tuple[nn.Module, dict[str, torch.Tensor]]:
    """The objective, and the projection of its space if it has one."""
    if setup.recipe.terms.head == "tnet-att":
        return MiningObjective(setup), {}
    if setup.prepared.subjects is None:
        return Objective(setup), {}
    teacher, projection = None, None
    if setup.recipe.distil.teacher:
        fitted = load_teacher(setup.recipe.distil.teacher)
        teacher = teacher_network(setup, fitted)
        projection = {name: fitted.extras[f"space.{name}"] for name in ("weight", "bias")}
    space = open_space(setup, projection)
    place_the_rest(setup, space)
    extras = {f"space.{name}": each for name, each in space.head.project.state_dict().items()}
    return OpinionObjective(setup, space, teacher), extras
