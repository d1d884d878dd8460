"""The training loop: validate every epoch, keep the best, stop early, resume. Imports PyTorch."""

import time
from dataclasses import asdict, dataclass
from math import ceil, cos, inf, pi
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from wildsift.errors import ModelError
from wildsift.learn.finetune.inputs import Inputs, Rows
from wildsift.learn.finetune.network import TunedNetwork
from wildsift.learn.finetune.regimes import Regime
from wildsift.models.device import device, training_precision
from wildsift.models.saved import SavedModel, load_if_whole, save_model
from wildsift.progress import Progress
from wildsift.records import Flags

WARM_UP_SHARE = 0.05  # of the steps, while Adam's estimates settle
HEAD_PENALTIES = (0.1, 0.02, 0.004)  # spans what suits 100 to 10,000 labels
TEMPERATURES = np.geomspace(1, 8, 19).tolist()  # none under 1: few labels never justify sharpening


@dataclass(frozen=True)
class Epoch:
    """Number 0 is the head alone. The validation loss is that at the best `temperature`."""

    number: int
    seconds: float
    training_loss: float
    training_accuracy: float
    validation_loss: float
    validation_accuracy: float
    temperature: float


def best_epoch(history: list[Epoch]) -> Epoch:
    return min(history, key=lambda epoch: epoch.validation_loss)


class Fitting:
    """Trains what is not frozen in `network` on the rows that are not `held`."""

    def __init__(
        self, network: TunedNetwork, inputs: Inputs, truth: Flags, held: Flags, regime: Regime
    ) -> None:
        self.network = network.to(device())
        self.inputs = inputs
        self.regime = regime
        self.training, self.held = np.flatnonzero(~held), np.flatnonzero(held)
        self.targets = torch.tensor(truth / truth.sum(1, keepdims=True), dtype=torch.float32)
        self.targets = self.targets.to(device())
        self.weights = self.targets @ self.targets.sum(0).pow(-regime.balance)
        self.weights /= self.weights.mean()
        if not regime.update_depthwise:
            for layer in network.modules():
                if isinstance(layer, torch.nn.Conv2d) and layer.groups == layer.in_channels:
                    layer.requires_grad_(False)
        self.parameters = [each for each in network.parameters() if each.requires_grad]
        self.optimiser = torch.optim.AdamW(
            self.parameters, regime.learning_rate, weight_decay=regime.weight_decay, fused=True
        )
        self.changing = [
            module
            for module in network.modules()
            if any(each.requires_grad for each in module.parameters(recurse=False))
        ]
        self.history: list[Epoch] = []
        self.best: dict[str, NDArray[Any]] = {}

    def run(self, checkpoint: Path, stage: str, progress: Progress) -> list[Epoch]:
        """Leave the network at its best epoch, calibrated. Carries on from `checkpoint`.

        A run that is resumed gives what an unbroken one would.
        """
        self._resume(checkpoint)
        steps = len(self._batches(self.training))
        done = self.history[-1].number if self.history else 0
        progress(stage, done * steps, self.regime.epochs * steps)
        started = time.perf_counter() - (self.history[-1].seconds if self.history else 0)
        while (number := self._next_number()) is not None:
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(number)
                trained, logits = self._epoch(number, stage, progress) if number else self._head()
            self.history.append(self._validated(number, trained, logits, started))
            if best_epoch(self.history).number == number:
                self.best = _copied(self._state(), "best.")
            self._save(checkpoint)
        _restore(self._state(), self.best, "best.")
        for parameter in self.network.head.parameters():
            parameter.data /= best_epoch(self.history).temperature
        return self.history

    @torch.no_grad()
    def predict(self, rows: Rows) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits and embeddings of `rows`."""
        outputs = [self.inputs.module(self.inputs(batch)) for batch in self._batches(rows)]
        logits, embeddings = map(torch.cat, zip(*outputs, strict=True))
        return logits, embeddings

    def _validated(
        self, number: int, trained: tuple[float, float], logits: torch.Tensor, started: float
    ) -> Epoch:
        """An epoch's record, from its training loss and accuracy and its held-out `logits`."""
        training_loss, training_accuracy = trained
        loss, temperature = min((self._loss(logits / t, self.held), t) for t in TEMPERATURES)
        accuracy = self._accuracy(logits, self.held)
        if not np.isfinite([training_loss, training_accuracy, float(loss), accuracy]).all():
            raise ModelError("Training diverged; freeze more stages or try another backbone.")
        return Epoch(
            number=number,
            seconds=time.perf_counter() - started,
            training_loss=training_loss,
            training_accuracy=training_accuracy,
            validation_loss=float(loss),
            validation_accuracy=accuracy,
            temperature=temperature,
        )

    def _next_number(self) -> int | None:
        if not self.history:
            return 0 if self.regime.head_first else 1
        last = self.history[-1].number
        waited = last - best_epoch(self.history).number
        if last >= self.regime.epochs or waited >= (self.regime.patience or inf):
            return None
        return last + 1

    def _head(self) -> tuple[tuple[float, float], torch.Tensor]:
        """Fit the head to the untouched backbone, with the penalty that validates best."""
        seen, unseen = self.predict(self.training)[1], self.predict(self.held)[1]
        mean = seen.mean(0)
        spread = (seen - mean).std().clamp(min=1e-6)
        standard = (seen - mean) / spread
        head = self.network.head
        weight, bias = (torch.zeros_like(each, requires_grad=True) for each in head.parameters())
        heads = []
        for penalty in HEAD_PENALTIES:
            solver = torch.optim.LBFGS([weight, bias], max_iter=25, line_search_fn="strong_wolfe")

            def objective(penalty: float = penalty) -> torch.Tensor:
                weight.grad = bias.grad = None
                loss = self._loss(standard @ weight.T + bias, self.training)
                loss = loss + penalty * weight.square().sum()
                loss.backward()
                return loss.detach()

            solver.step(objective)
            scaled = weight.detach() / spread
            heads.append((scaled, bias.detach() - scaled @ mean))
        head.weight.data[:], head.bias.data[:] = min(
            heads, key=lambda each: float(self._loss(functional.linear(unseen, *each), self.held))
        )
        with torch.no_grad():
            logits = head(seen)
            loss = float(self._loss(logits, self.training))
            return (loss, self._accuracy(logits, self.training)), head(unseen)

    def _epoch(
        self, number: int, stage: str, progress: Progress
    ) -> tuple[tuple[float, float], torch.Tensor]:
        regime = self.regime
        order = self.training[torch.randperm(len(self.training)).numpy()]
        batches = self._batches(order)
        outputs = []
        steps = regime.epochs * len(batches)
        for module in self.changing:
            module.training = regime.update_norms
        for step, rows in enumerate(batches, (number - 1) * len(batches)):
            pace = 1.0
            if regime.annealed:
                warming = min((step + 1) / (WARM_UP_SHARE * steps), 1)
                pace = warming * (1 + cos(pi * step / steps)) / 2
            self.optimiser.param_groups[0]["lr"] = regime.learning_rate * pace
            # The first epoch is unmirrored, since those features are cached already. The second is
            # all mirrored, and later ones alternate.
            mirrored = regime.mirrored and number > 1 and (number == 2 or step % 2 == 0)
            batch = self.inputs(rows, mirrored, shifted=True)
            with training_precision():
                logits = self.inputs.module(batch)[0].float()
            self.optimiser.zero_grad()
            self._loss(logits, rows).backward()
            self.optimiser.step()
            outputs.append(logits.detach())
            progress(stage, step + 1, steps)
        self.network.eval()
        logits = torch.cat(outputs)
        trained = float(self._loss(logits, order)), self._accuracy(logits, order)
        return trained, self.predict(self.held)[0]

    def _batches(self, rows: Rows) -> list[Rows]:
        """Of nearly equal size, because batch statistics fail on a last batch of one."""
        return np.array_split(rows, ceil(len(rows) / self.regime.batch_size))

    def _loss(self, logits: torch.Tensor, rows: Rows) -> torch.Tensor:
        losses = functional.cross_entropy(logits, self.targets[rows], reduction="none")
        return (losses * self.weights[rows]).mean()

    def _accuracy(self, logits: torch.Tensor, rows: Rows) -> float:
        guesses = logits.argmax(1, keepdim=True)
        return float((self.targets[rows].gather(1, guesses) > 0).float().mean())

    def _state(self) -> list[torch.Tensor]:
        """Every tensor of the network that training changes."""
        buffers = [buffer for module in self.changing for buffer in module.buffers(recurse=False)]
        return [*self.parameters, *buffers]

    def _save(self, checkpoint: Path) -> None:
        moments = {
            f"optimiser.{index}.{name}": tensor.cpu().numpy()
            for index, state in self.optimiser.state_dict()["state"].items()
            for name, tensor in state.items()
        }
        tensors = _copied(self._state(), "last.") | self.best | moments
        card = {"history": list(map(asdict, self.history))}
        save_model(SavedModel("checkpoint", card, tensors), checkpoint)

    def _resume(self, checkpoint: Path) -> None:
        saved = load_if_whole(checkpoint)
        if saved is None:
            checkpoint.unlink(missing_ok=True)
            return
        self.history = [Epoch(**epoch) for epoch in saved.card["history"]]
        self.best = {name: each for name, each in saved.tensors.items() if name.startswith("best.")}
        _restore(self._state(), dict(saved.tensors), "last.")
        state = self.optimiser.state_dict()
        for key, tensor in saved.tensors.items():
            if key.startswith("optimiser."):
                _, index, name = key.split(".")
                # The fused optimiser needs its moments laid out as their parameters are.
                like = self.parameters[int(index)] if tensor.ndim else torch.zeros(())
                moment = torch.empty_like(like).copy_(torch.tensor(tensor))
                state["state"].setdefault(int(index), {})[name] = moment
        self.optimiser.load_state_dict(state)


def _copied(tensors: list[torch.Tensor], prefix: str) -> dict[str, NDArray[Any]]:
    return {f"{prefix}{n}": each.detach().cpu().numpy().copy() for n, each in enumerate(tensors)}


def _restore(tensors: list[torch.Tensor], arrays: dict[str, NDArray[Any]], prefix: str) -> None:
    for n, each in enumerate(tensors):
        each.data.copy_(torch.tensor(arrays[f"{prefix}{n}"]))
