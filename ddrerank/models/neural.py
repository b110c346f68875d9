"""Running Keras on TensorFlow, on the chosen device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from ddrerank import extras
from ddrerank.errors import SettingsError
from ddrerank.models.base import Run
from ddrerank.models.device import Device

# For the choice of a device. On two cores, the networks took about this long on a large log.
_CPU_SECONDS_PER_EVENT = 0.0003


@contextmanager
def tensorflow(run: Run, events: int) -> Iterator[tuple[Any, Any]]:
    """TensorFlow and Keras, seeded, on the device that suits training on so many events."""
    tf, keras = extras.require("neural", "A neural model"), import_module("keras")
    if keras.backend.backend() != "tensorflow":
        raise SettingsError("The neural models need Keras on TensorFlow. Unset KERAS_BACKEND.")
    keras.utils.set_random_seed(run.seed)
    device = run.device.for_network("tensorflow", events * _CPU_SECONDS_PER_EVENT)
    with tf.device("/GPU:0" if device is Device.CUDA else "/CPU:0"):
        yield tf, keras


def descent(
    tf: Any,
    optimizer: Any,
    variables: Sequence[Any],
    loss: Callable[..., Any],
    specs: Sequence[Any],
) -> Callable[..., None]:
    """A compiled step down the gradient of `loss`, whose arguments `specs` describe."""
    optimizer.build(variables)

    def step(*batch: Any) -> None:
        with tf.GradientTape() as tape:
            value = loss(*batch)
        gradients = map(tf.convert_to_tensor, tape.gradient(value, variables))
        optimizer.apply(list(gradients), variables)

    compiled: Callable[..., None] = tf.function(step, input_signature=specs, autograph=False)
    return compiled
