"""A model's attention, as a plot."""

from rnn2fsa.experiments.protocol import Plot, Series
from rnn2fsa.networks.text.pairs import Attention, PairModel


def heat_map(model: PairModel, attention: Attention, name: str, caption: str) -> Plot:
    texts = model.fixed_name, model.free_name
    attended, attending = texts if model.attends_to_fixed else texts[::-1]
    places = range(len(attention.columns))
    rows = zip(attention.rows, attention.weights.tolist(), strict=True)
    return Plot(
        name=name,
        caption=caption,
        x_label=attended,
        y_label=attending,
        series=[Series(word, places, weights) for word, weights in rows],
        kind="heat",
        x_names=attention.columns,
    )
