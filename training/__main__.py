"""python -m training DATA: trains both adapters again, in place of those in the package."""

import argparse
from pathlib import Path

import torch

from parvec.models.encoder.model import adapter_path
from training.train import train

# A step takes about two seconds of one core.
STEPS = {"FacebookAI/roberta-base": 1500, "FacebookAI/xlm-roberta-base": 900}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of semcor.tar.xz and wordnet.tar.xz")
    parser.add_argument("--model", choices=STEPS, help="train only this one's")
    parser.add_argument("--steps", type=int, help="stop after so many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, help="a folder, in place of the package's")
    given = parser.parse_args()
    torch.set_num_threads(1)
    for model in [given.model] if given.model else STEPS:
        path = adapter_path(model)
        path = given.output / path.name if given.output else path
        train(model, given.data, path, given.steps or STEPS[model], given.seed)
