"""Train a 2 x 200 LSTM over the 50,000 commonest words of some Wikipedia text.

    python tools/train_word_model.py ../shared/data/wikipedia words.pt --steps 8000 --device cuda

It is the model of PyTorch's `word_language_model` example, with tied weights. `<eos>` ends a
sentence and begins the next. `tools/word_model.py` extracts from the file that this writes.
"""

import argparse
import gzip
import re
from collections import Counter
from pathlib import Path

import torch
from torch import nn

WORDS, SIZE, BATCH, SPAN = 50_000, 200, 128, 35
END, UNKNOWN = "<eos>", "<unk>"


class WordModel(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.drop, self.encoder = nn.Dropout(0.2), nn.Embedding(words, SIZE)
        self.rnn, self.decoder = nn.LSTM(SIZE, SIZE, 2, dropout=0.2), nn.Linear(SIZE, words)
        nn.init.uniform_(self.encoder.weight, -0.1, 0.1)
        self.decoder.weight = self.encoder.weight

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.decoder(self.drop(self.rnn(self.drop(self.encoder(rows)))[0]))
        return logits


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
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    torch.manual_seed(0)

    tokens = tokens_of(arguments.folder)
    vocabulary = [UNKNOWN, *(word for word, _ in Counter(tokens).most_common(WORDS - 1))]
    rows = {word: row for row, word in enumerate(vocabulary)}
    text = torch.tensor([rows.get(token, 0) for token in tokens], device=arguments.device)
    starts = torch.nonzero(text[:-SPAN] == rows[END])[:, 0]
    held_out, starts = starts[-4 * BATCH :], starts[: -5 * BATCH]
    model = WordModel(len(vocabulary)).to(arguments.device)
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=arguments.steps)

    def loss_from(places: torch.Tensor) -> torch.Tensor:
        spans = text[places + torch.arange(SPAN + 1, device=text.device)[:, None]]
        return nn.functional.cross_entropy(model(spans[:-1]).flatten(0, 1), spans[1:].flatten())

    for _ in range(arguments.steps):
        optimiser.zero_grad()
        loss_from(starts[torch.randint(len(starts), (BATCH,))]).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        model.eval()
        loss = torch.stack([loss_from(part) for part in held_out.split(BATCH)]).mean()
    print(f"{len(tokens):,} tokens, {len(vocabulary):,} words, perplexity {loss.exp():.0f}")
    torch.save(
        {"state_dict": model.cpu().half().state_dict(), "vocab": vocabulary}, arguments.output
    )


if __name__ == "__main__":
    main()
