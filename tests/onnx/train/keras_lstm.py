"""An LSTM autoencoder in Keras, exported by Keras itself, through TensorFlow and tf2onnx."""

import keras
import numpy as np
from simulate import FIXTURES, WHEEL

keras.utils.set_random_seed(0)
window = keras.Input((8, 3), name="window")
code = keras.layers.LSTM(8)(window)
decoded = keras.layers.LSTM(8, return_sequences=True)(keras.layers.RepeatVector(8)(code))
network = keras.Model(window, {"rebuilt": keras.layers.Dense(3)(decoded)})

windows = WHEEL.windows(8).astype(np.float32)
network.compile(keras.optimizers.Adam(0.02), "mse")
network.fit(windows, {"rebuilt": windows}, batch_size=64, epochs=30, verbose=0)
network.export(FIXTURES / "keras_lstm.onnx", format="onnx", verbose=False)
