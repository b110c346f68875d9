"""GRU4Rec (Hidasi et al., 2016): a GRU over the session, with a pairwise loss."""

from typing import Any, Literal

from ddrerank.models.sequential import SequentialModel


class Gru4Rec(SequentialModel):
    """`bpr` weighs all negatives alike; `bpr_max` attends to those that score highest."""

    loss: Literal["bpr_max", "bpr"] = "bpr_max"

    def states(self, keras: Any, embedded: Any) -> Any:
        dropped = keras.layers.Dropout(self.dropout)(embedded)
        return keras.layers.GRU(self.dimensions, return_sequences=True)(dropped)

    def losses(self, tf: Any, positive: Any, negative: Any) -> Any:
        ahead = tf.math.log_sigmoid(positive - negative)
        if self.loss == "bpr":
            return -tf.reduce_mean(ahead, 1)
        return -tf.reduce_sum(tf.stop_gradient(tf.nn.softmax(negative)) * ahead, 1)
