"""The training loop: steps, evaluations and checkpoints, until the end or a signal."""

import random
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gluonqa.config.records import Record
from gluonqa.data.examples import Example
from gluonqa.data.tensor_files import Arrays
from gluonqa.errors import InputError, RunStoppedError
from gluonqa.evaluation.abstention import fit_threshold
from gluonqa.evaluation.calibration import UNCALIBRATED, fit_calibration, is_correct
from gluonqa.model.model import Model
from gluonqa.model.storage import hash_weights, holds_model
from gluonqa.progress import pluralize, progress_bar, say
from gluonqa.reader import Reader
from gluonqa.reader.arguments import can_ask
from gluonqa.reader.datasets import check_questions, guess, score_guesses
from gluonqa.reader.reader import Guess
from gluonqa.runtime.backend import Kernels
from gluonqa.runtime.devices import Devices
from gluonqa.training.checkpoints import Checkpoint, Progress
from gluonqa.training.corpus import Corpus
from gluonqa.training.folder import RunFolder
from gluonqa.training.items import Item
from gluonqa.training.resuming import check_fits, confirm_best_model
from gluonqa.training.signals import defer_signals
from gluonqa.training.trainer import Trainer

_LOG_STEPS = 50
_SAMPLE_QUESTIONS = 1000  # of train are scored at most, and never more than dev has
_BAR = "{desc} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} steps{postfix}, {remaining} left"


@dataclass(frozen=True)
class TrainingResult:
    """The best model of a run, and its scores on dev."""

    model: Path
    step: int  # 0 where fine-tuning didn't improve on the original
    exact_match: float
    f1: float


class TrainingLoop:
    """Runs the steps, evaluates on dev, and saves checkpoints and the best model.

    Args:
        model: The model before the first step.
        corpus: The training items.
        train: The training examples, of which a sample is scored at each evaluation.
        dev: The examples that choose the best model and calibrate it.
        record: The run's settings, which each checkpoint also stores.
        devices: Where to train.
        folder: Where to write. The caller holds its lock.
    """

    def __init__(
        self,
        model: Model,
        corpus: Corpus,
        train: Sequence[Example],
        dev: Sequence[Example],
        record: Record,
        devices: Devices,
        folder: RunFolder,
    ) -> None:
        config = record.training
        self._corpus, self._dev, self._record, self._config = corpus, dev, record, config
        self._devices, self._folder = devices, folder
        count = min(_SAMPLE_QUESTIONS, len(train), len(dev))
        self._sample = [
            x for x in random.Random(0).sample(train, count) if can_ask(x.question, model)
        ]
        check_questions(dev, model, "The dev question")  # now, rather than after an epoch
        if config.max_withheld is not None and not any(each.answers for each in dev):
            raise InputError("max_withheld needs dev questions that have answers. Change --dev.")
        self._total = min(config.epochs * corpus.steps_per_epoch, config.max_steps or sys.maxsize)
        self._trainer = Trainer(
            model, corpus.words, config, self._total, devices, corpus.teacher_count > 0
        )

    def run(self, original: Model | None, checkpoint: Checkpoint | None) -> TrainingResult:
        """Train from the checkpoint, if any. The result must beat `original` to replace it."""
        self._original = original
        self._earlier_calibration = original.calibration if original else UNCALIBRATED
        self._progress = Progress(evaluation_due=original is not None)
        if checkpoint:
            self._restore(checkpoint)
        if self._progress.evaluation_due or self._progress.step < self._total:
            logged = checkpoint.logged if checkpoint else 0
            self._folder.begin(self._record, self._progress, self._finite_state(), logged)
            self._saved_at = time.monotonic()
        if self._progress.best_step is None and holds_model(self._folder.model):
            say(f"The earlier model stays in {self._folder.model} until this run saves one.")
        if self._progress.evaluation_due:
            self._evaluate(self._latest_model())
        if self._progress.step < self._total:
            self._train()
        elif self._config.decay_fraction:
            say("This run has finished. To go further, start another with --init and its model.")
        else:
            say("This run has finished. To go further, raise its --epochs or --max-steps.")
        best = self._progress
        return TrainingResult(
            self._folder.model, best.best_step or 0, best.best_exact_match, best.best_f1
        )

    def _restore(self, checkpoint: Checkpoint) -> None:
        check_fits(checkpoint, self._trainer.state(), self._total, self._folder)
        self._trainer.restore(checkpoint.arrays)
        self._progress = checkpoint.progress
        self._progress = confirm_best_model(self._progress, self._latest_model(), self._folder)
        say(f"Resuming after step {self._progress.step:,}.")

    def _latest_model(self) -> Model:
        if self._original and not self._progress.step:
            return self._original
        return self._trainer.model()

    def _train(self) -> None:
        progress, per_epoch = self._progress, self._corpus.steps_per_epoch
        say(f"The run has {pluralize(self._total, 'step')}, and an epoch has {per_epoch:,}.")
        bar = progress_bar(total=self._total, initial=progress.step, bar_format=_BAR)
        with bar, defer_signals() as signals:
            began = time.perf_counter()
            for items in self._remaining_batches():
                self._step(items)
                progress.seconds += time.perf_counter() - began
                began = time.perf_counter()
                speed = progress.examples / progress.seconds
                loss = progress.loss_sum / progress.loss_steps
                bar.set_description_str(f"Epoch {-(-progress.step // per_epoch)}", refresh=False)
                bar.set_postfix_str(f"loss {loss:.3f}, {speed:.0f} examples/s", refresh=False)
                bar.update()

                periods = per_epoch, self._config.evaluate_steps or per_epoch, self._total
                progress.evaluation_due = any(progress.step % period == 0 for period in periods)
                if progress.evaluation_due or progress.step % _LOG_STEPS == 0:
                    self._log_loss()
                if progress.evaluation_due or self._checkpoint_is_due():
                    self._save_checkpoint()
                if progress.evaluation_due and not signals:
                    self._evaluate(self._trainer.model())
                    began = time.perf_counter()
                if signals:
                    self._save_checkpoint()
                    raise RunStoppedError(
                        f"Saved after step {progress.step:,}. To go on, run the same command with "
                        "--resume.",
                        signals[0],
                    )

    def _remaining_batches(self) -> Iterator[list[Item]]:
        while self._progress.step < self._total:
            epoch, done = divmod(self._progress.step, self._corpus.steps_per_epoch)
            yield from self._corpus.epoch(epoch)[done : done + self._total - self._progress.step]

    def _step(self, items: list[Item]) -> None:
        progress = self._progress
        loss = self._trainer.step(progress.step + 1, items)
        self._check_finite(progress.step + 1, [loss])
        progress.step += 1
        progress.examples += len(items)
        progress.loss_sum += loss
        progress.loss_steps += 1

    def _check_finite(self, step: int, values: Iterable[float | np.ndarray]) -> None:
        if not all(np.isfinite(each).all() for each in values):
            raise RunStoppedError(
                f"The loss, its gradient or a weight is not finite at step {step:,}. What "
                f"{self._folder.path} holds is from before that. Train again with a lower "
                "learning_rate, or with clip_norm."
            )

    def _log_loss(self) -> None:
        progress = self._progress
        self._folder.log(
            step=progress.step,
            loss=progress.loss_sum / progress.loss_steps,
            examples=progress.examples,
            seconds=round(progress.seconds, 3),
        )
        progress.loss_sum, progress.loss_steps = 0, 0

    def _evaluate(self, model: Model) -> None:
        progress = self._progress
        self._check_finite(progress.step, (model.weights or {}).values())
        reader = Reader(model, "cpu" if self._devices.kernels is Kernels.CPU else self._devices)
        guesses = guess(reader, self._dev)
        model = self._fit_threshold(model, guesses)
        scores = score_guesses(self._dev, guesses, model)
        fit = score_guesses(self._sample, guess(reader, self._sample), model)
        self._folder.log(
            step=progress.step,
            exact_match=scores.exact_match,
            f1=scores.f1,
            train_exact_match=fit.exact_match,
            train_f1=fit.f1,
        )
        when = f"Step {progress.step:,}" if progress.step else "Before fine-tuning"
        say(f"{when}: dev EM {scores.exact_match:.2f}, F1 {scores.f1:.2f}")
        if progress.best_step is None or scores.f1 > progress.best_f1:
            best = self._calibrate(model, guesses) if progress.step else model
            self._folder.save_model(best, is_first=progress.best_step is None)
            progress.best_step, progress.best_weights = progress.step, hash_weights(best)
            progress.best_exact_match, progress.best_f1 = scores.exact_match, scores.f1
        progress.evaluation_due = False
        self._save_checkpoint()

    def _fit_threshold(self, model: Model, guesses: Sequence[Guess]) -> Model:
        if self._config.max_withheld is None:
            return model
        margins = [x.margin for each, x in zip(self._dev, guesses, strict=True) if each.answers]
        return replace(model, null_threshold=fit_threshold(margins, self._config.max_withheld))

    def _calibrate(self, model: Model, guesses: Sequence[Guess]) -> Model:
        """Fit the calibration to all its uncalibrated guesses on dev, withheld or not."""
        pairs = [(each, x.answer) for each, x in zip(self._dev, guesses, strict=True) if x.answer]
        right = [is_correct(each, found.answer) for each, found in pairs]
        line = fit_calibration([a.score for _, a in pairs], right, self._earlier_calibration)
        return replace(model, calibration=line)

    def _checkpoint_is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._config.checkpoint_seconds

    def _finite_state(self) -> Arrays:
        state = self._trainer.state()
        self._check_finite(self._progress.step, state.values())
        return state

    def _save_checkpoint(self) -> None:
        self._folder.save_checkpoint(self._record, self._progress, self._finite_state())
        self._saved_at = time.monotonic()
