"""A session transformer with a causal mask, trained by cross-entropy."""

from typing import Any

from pydantic import Field

from ddrerank.models.sequential import SequentialModel


class Transformer(SequentialModel):
    """Each block adds to its input, so that the latest item stays visible in the state."""

    layers: int = Field(2, ge=1)
    heads: int = Field(2, ge=1)
    learning_rate: float = Field(0.002, gt=0)

    def states(self, keras: Any, embedded: Any) -> Any:
        layers, width = keras.layers, self.dimensions
        places = keras.ops.cumsum(keras.ops.ones_like(embedded[:, :, 0], "int32"), axis=1)
        state = embedded + 0.2 * layers.Embedding(self.sessions.longest + 1, width)(places)
        state = layers.Dropout(self.dropout)(layers.LayerNormalization(epsilon=1e-6)(state))
        for _ in range(self.layers):
            normal = layers.LayerNormalization()(state)
            attention = layers.MultiHeadAttention(self.heads, max(width // self.heads, 1))
            state += layers.Dropout(self.dropout)(attention(normal, normal, use_causal_mask=True))
            hidden = layers.Dense(2 * width, "gelu")(layers.LayerNormalization()(state))
            state += layers.Dropout(self.dropout)(layers.Dense(width)(hidden))
        return layers.LayerNormalization()(state)

    def losses(self, tf: Any, positive: Any, negative: Any) -> Any:
        return tf.reduce_logsumexp(tf.concat([positive, negative], 1), 1) - positive[:, 0]
