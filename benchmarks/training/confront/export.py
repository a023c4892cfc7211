"""Write the weights that retro ships."""

from pathlib import Path

import numpy as np

from benchmarks.training.confront.finetune import READ_LAYERS
from benchmarks.training.confront.head import Head
from benchmarks.training.confront.network import Network


def export(path: Path, ranker: np.ndarray, network: Network, head: Head) -> None:
    changes = {name: tensor.detach().half().numpy() for name, tensor in network.changes.items()}
    np.savez_compressed(
        path,
        ranker=ranker,
        layers=np.array(READ_LAYERS),
        centre=head.centre.numpy(),
        readout=(head.readout * head.scale).T.detach().numpy(),
        side=head.side.detach().numpy(),
        **changes,
    )
