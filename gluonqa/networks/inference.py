"""Answering with MXNet's help: on a GPU, with a plugin, or from a model that has no graph."""

from gluonqa.data.packing import AnyBatch
from gluonqa.model.model import Model
from gluonqa.model.outputs import Map, Reading
from gluonqa.networks.building import build_network, on_device, without_dropout
from gluonqa.networks.network import Network, NetworkWrapper
from gluonqa.ops.selfcheck import open_checked_devices
from gluonqa.runtime import Backend, Tensor, on_mxnet_thread
from gluonqa.runtime.backend import use_kernels
from gluonqa.runtime.devices import Devices


class _Flattened(NetworkWrapper):
    """Flattens a `Reading` to a list of tensors, and keeps the attention maps' labels in `maps`."""

    def __init__(self, network: Network, with_attention: bool) -> None:
        super().__init__(network)
        self.with_attention = with_attention

    def hybrid_forward(self, F: Backend, batch: AnyBatch) -> list[Tensor]:
        reading = self.network(self.network.as_batch(batch))
        self.maps: list[Map] = reading.attention if self.with_attention else []
        return [reading.start, reading.end, *(each.weights for each in self.maps)]


class GluonForward:
    """The hybridized network as a function from a batch to a reading, both of NumPy arrays.

    Args:
        model: With its weights.
        device: "cpu", "gpu" or "gpu:N"; or opened devices, of which the first is used.
        with_attention: Whether a reading has the attention maps.
    """

    batch_tokens, is_concurrent = 4096, False  # MXNet takes one batch at a time

    @on_mxnet_thread
    def __init__(self, model: Model, device: str | Devices, with_attention: bool) -> None:
        opened = device if isinstance(device, Devices) else open_checked_devices([device])
        self._devices = Devices(opened.contexts[:1], opened.kernels)
        network = build_network(without_dropout(model), self._devices)
        self._network = _Flattened(network, with_attention)
        self._network.hybridize()

    @on_mxnet_thread
    def __call__(self, batch: AnyBatch) -> Reading:
        """Run the network on a batch, and copy its logits and any attention maps to NumPy."""
        with use_kernels(self._devices.kernels, accumulating=False):
            outputs = self._network(on_device(batch, self._devices.contexts[0]))
        start, end, *weights = (each.asnumpy() for each in outputs)
        pairs = zip(self._network.maps, weights, strict=True)
        return Reading(start, end, [each._replace(weights=array) for each, array in pairs])
