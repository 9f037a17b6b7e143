"""Saves the tiny Keras models of tests/loading/keras, with Keras's own outputs.

    pip install keras==3.8.0
    KERAS_BACKEND=torch python tools/keras_samples.py tests/loading/keras

Run again with keras==3.16.0, it adds only the model on which that version answers differently.
"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
from keras import layers

WORDS = ["b", "ca", "abc", "ccbab", "bacabca", "abbcaccba"]
LENGTH = 9


def sequential(shape, *parts):
    return keras.Sequential([keras.Input(shape), *parts])


def functional(shape, *parts):
    values = inputs = keras.Input(shape)
    for part in parts:
        values = part(values)
    return keras.Model(inputs, values)


def embedding(**settings):
    return layers.Embedding(4, 3, **settings)


def branches(tokens):
    vectors = embedding()(tokens)
    peaks = layers.GlobalMaxPooling1D()(layers.Conv1D(3, 2, activation="relu")(vectors))
    causal = layers.Conv1D(3, 2, padding="causal", dilation_rate=2)(vectors)
    means = layers.GlobalAveragePooling1D()(layers.Add()([vectors, causal]))
    return layers.Concatenate()([peaks, means])


def masked_stack():
    return functional(
        (LENGTH,),
        embedding(mask_zero=True),
        layers.LSTM(4, return_sequences=True),
        layers.SimpleRNN(3),
        layers.Dense(5, "relu"),
        layers.Dense(3, "softmax"),
    )


def models():
    if keras.__version__ == "3.16.0":
        return {"mask-ends.keras": masked_stack()}
    return {
        "gru.keras": sequential(
            (None,), embedding(), layers.GRU(4), layers.Dropout(0.5), layers.Dense(1, "sigmoid")
        ),
        "reset-first.h5": sequential(
            (LENGTH,), embedding(), layers.GRU(4, reset_after=False), layers.Dense(1, "sigmoid")
        ),
        "masked-stack.h5": masked_stack(),
        "masked-one-hot.keras": functional(
            (LENGTH, 3),
            layers.Masking(),
            layers.TimeDistributed(layers.Dense(4, "tanh")),
            layers.GRU(4),
            layers.Dense(2),
        ),
        "bidirectional.keras": sequential(
            (LENGTH,),
            embedding(mask_zero=True),
            layers.Bidirectional(layers.LSTM(3, return_sequences=True)),
            layers.LayerNormalization(),
            layers.Bidirectional(layers.GRU(2), merge_mode="ave"),
            layers.BatchNormalization(),
            layers.Dense(1, "sigmoid"),
        ),
        "convolution.keras": sequential(
            (LENGTH,),
            embedding(mask_zero=True),
            layers.Conv1D(4, 4, strides=2, padding="same", activation="elu"),
            layers.MaxPooling1D(2, padding="same"),
            layers.AveragePooling1D(2, 1, padding="same"),
            layers.LSTM(3, go_backwards=True, return_sequences=True),
            layers.Flatten(),
            layers.Dense(2),
        ),
        "branches.h5": functional((LENGTH,), branches, layers.LeakyReLU(0.1), layers.Dense(2)),
    }


def outputs(model, word, side):
    _, length, *columns = model.inputs[0].shape
    rows = ["-abc".index(symbol) for symbol in word]
    padding = [0] * ((length or len(rows)) - len(rows))
    rows = np.array([rows + padding if side == "right" else padding + rows])
    inputs = np.eye(4, dtype=np.float32)[rows][..., 1:] if columns else rows
    return keras.ops.convert_to_numpy(model(inputs))[0].tolist()


def main(folder):
    rng, index = np.random.default_rng(0), folder / "outputs.json"
    known = json.loads(index.read_text()) if index.exists() else {}
    for name, model in models().items():
        for weight in model.weights:
            numbers = rng.normal(0, 0.6, weight.shape)
            weight.assign(abs(numbers) + 0.5 if "variance" in weight.path else numbers)
        model.save(folder / name)
        known[name] = {
            side: {word: outputs(model, word, side) for word in WORDS} for side in ("left", "right")
        }
    index.write_text(json.dumps(known) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
