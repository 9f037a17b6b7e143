"""The `rnn2fsa` program."""

import gc


def run() -> None:
    # Torch and Numba make a million objects that are never garbage. Python would look through them
    # again and again as they load, and once more as it exits.
    gc.set_threshold(10_000)
    from rnn2fsa.cli.main import main

    try:
        main(prog_name="rnn2fsa")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
