"""Cut a trained BERT down to a student: its first layers, each with fewer feed-forward units.

At one cost, six narrow layers follow their teacher more closely than four whole ones.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from aspectra.errors import InputError
from aspectra.nn.encoder import Encoder

# How closely a kept unit is held to its own weights, as a share of the units' mean variance.
_RIDGE = 0.01


@torch.no_grad()
def shrink(
    encoder: Encoder, samples: Sequence[Sequence[int]], *, layers: int, units: int | None
) -> None:
    """In place. `samples` are token ids, which show what each unit does."""
    transformer, config = encoder.transformer, encoder.transformer.config
    if config.model_type != "bert":
        raise InputError(f"distil.layers needs a BERT encoder, and this is {config.model_type}.")
    if layers > config.num_hidden_layers or (units or 0) > config.intermediate_size:
        raise InputError(
            f"The teacher has {config.num_hidden_layers} layers of {config.intermediate_size:,} "
            "units, and distil.layers and distil.units can be no more than that."
        )
    whole = transformer.encoder.layer
    # The heads expect states at the scale of the last layer's.
    whole[layers - 1].output.LayerNorm.load_state_dict(whole[-1].output.LayerNorm.state_dict())
    transformer.encoder.layer, config.num_hidden_layers = whole[:layers], layers
    if units:
        for layer, seen in zip(whole[:layers], _activations(encoder, samples), strict=True):
            keep_units(layer.intermediate.dense, layer.output.dense, seen, units)
        config.intermediate_size = units
    # A student falls short of its teacher and does not overfit, so dropout would only slow it.
    config.hidden_dropout_prob = config.attention_probs_dropout_prob = 0.0
    for part in transformer.modules():
        if isinstance(part, nn.Dropout):
            part.p = 0.0


def _activations(encoder: Encoder, samples: Sequence[Sequence[int]]) -> list[Tensor]:
    """For each layer, its units' outputs (tokens, units)."""
    seen: dict[Any, list[Tensor]] = {x.intermediate: [] for x in encoder.transformer.encoder.layer}
    hooks = [part.register_forward_hook(lambda own, _, y: seen[own].append(y[0])) for part in seen]
    for ids in samples:
        encoder.eval()(torch.tensor([ids]))
    for hook in hooks:
        hook.remove()
    return [torch.cat(outputs) for outputs in seen.values()]


def keep_units(up: nn.Linear, down: nn.Linear, seen: Tensor, count: int) -> None:
    """Keep the units that move the output most, and refit `down` so that they stand in for all."""
    weight, mean = down.weight.detach(), seen.mean(dim=0)
    kept = (seen.std(dim=0) * weight.norm(dim=0)).topk(count).indices
    centred = seen - mean
    own = centred[:, kept]
    gram = own.T @ own
    ridge = _RIDGE * gram.diag().mean()
    wanted = own.T @ (centred @ weight.T) + ridge * weight[:, kept].T
    refitted = torch.linalg.solve(gram + ridge * torch.eye(count), wanted).T.contiguous()
    up.weight, up.bias = nn.Parameter(up.weight[kept]), nn.Parameter(up.bias[kept])
    down.bias = nn.Parameter(down.bias + weight @ mean - refitted @ mean[kept])
    down.weight = nn.Parameter(refitted)
    up.out_features = down.in_features = count
