"""Train a 2 x 200 LSTM over the 50,000 commonest words of some Wikipedia text.

    python tools/train_word_model.py ../shared/data/wikipedia words.pt

It is the model of PyTorch's `word_language_model` example, with tied weights. `<eos>` ends a
sentence and begins the next. `tools/word_model.py` extracts from the file that this writes.
The default of 1,000 steps takes a minute on one core, and reads a tenth of the text.
"""

import argparse
import gzip
import re
from collections import Counter
from pathlib import Path

import torch
from torch import nn

WORDS, SIZE, BATCH, SPAN = 50_000, 200, 24, 20
END, UNKNOWN = "<eos>", "<unk>"


class WordModel(nn.Module):
    def __init__(self, counts: torch.Tensor) -> None:
        super().__init__()
        self.encoder = nn.Embedding(len(counts), SIZE, sparse=True)
        self.rnn, self.decoder = nn.LSTM(SIZE, SIZE, 2), nn.Linear(SIZE, len(counts))
        nn.init.uniform_(self.encoder.weight, -0.1, 0.1)
        self.decoder.weight = self.encoder.weight
        self.decoder.bias.data = (counts / counts.sum()).log()

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.decoder(self.rnn(self.encoder(rows))[0])
        return logits

    def sampled_loss(self, spans: torch.Tensor) -> torch.Tensor:
        """A softmax over the batch's own words. They come by frequency, so the bias cancels."""
        embedded = self.encoder(spans)
        logits = self.rnn(embedded[:-1])[0].flatten(0, 1) @ embedded[1:].flatten(0, 1).T
        return nn.functional.cross_entropy(logits, torch.arange(len(logits), device=spans.device))


def tokens_of(folder: Path) -> list[str]:
    tokens = []
    for path in sorted(folder.glob("*.gz")):
        for line in gzip.decompress(path.read_bytes()).decode().splitlines():
            for sentence in re.split(r"(?<=[a-z)][.?!]) (?=[A-Z])", line) * line.endswith("."):
                tokens += [END, *re.findall(r"\w+|[^\w\s]", sentence.lower())]
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    torch.manual_seed(0)

    tokens = tokens_of(arguments.folder)
    vocabulary = [UNKNOWN, *(word for word, _ in Counter(tokens).most_common(WORDS - 1))]
    rows = {word: row for row, word in enumerate(vocabulary)}
    text = torch.tensor([rows.get(token, 0) for token in tokens], device=arguments.device)
    starts = torch.nonzero(text[:-SPAN] == rows[END])[:, 0]
    held_out, starts = starts[-5000::50], starts[:-5010]
    model = WordModel(torch.bincount(text) + 0.5).to(arguments.device)
    optimisers = [
        torch.optim.SparseAdam(list(model.encoder.parameters()), 0.03),
        torch.optim.Adam(model.rnn.parameters(), 0.003),
    ]

    def spans_from(places: torch.Tensor) -> torch.Tensor:
        return text[places + torch.arange(SPAN + 1, device=text.device)[:, None]]

    for _ in range(arguments.steps):
        model.zero_grad()
        model.sampled_loss(spans_from(starts[torch.randint(len(starts), (BATCH,))])).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(model.rnn.parameters(), 0.5)
        for optimiser in optimisers:
            optimiser.step()
    with torch.no_grad():
        spans = spans_from(held_out)
        loss = nn.functional.cross_entropy(model(spans[:-1]).flatten(0, 1), spans[1:].flatten())
        unigram = -model.decoder.bias[spans[1:]].mean()
    print(f"Perplexity {loss.exp():.0f}; the words' frequencies alone give {unigram.exp():.0f}.")
    torch.save({"state_dict": model.cpu().state_dict(), "vocab": vocabulary}, arguments.output)


if __name__ == "__main__":
    main()
