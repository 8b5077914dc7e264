"""A small made-up corpus in which "coach" has two senses, and "mouse" changes its meaning."""

import json
import random

TRAINERS = ["coach", "trainer", "manager", "captain"]
VEHICLES = ["coach", "bus", "train", "tram"]
PATTERNS = [
    (TRAINERS, "The {} praised the {team} after the {game}."),
    (TRAINERS, "Our {team} fired their {} before the {game}."),
    (TRAINERS, "A {mood} {} shouted at the {team}."),
    (VEHICLES, "We boarded the {} to {town} at {hour}."),
    (VEHICLES, "The last {} left for {town} at {hour}."),
    (VEHICLES, "A crowded {} drove through {town}."),
    (["coaches", "buses", "trains"], "Two {} left for {town} at {hour}."),
    (["power", "right", "authority", "duty"], "Congress has the {} to {act}."),
    (["power", "nation", "force"], "It became a great naval {} in {year}."),
    (["national interest", "future", "region"], "They spoke of the {} in {town}."),
]
ANIMAL = "A grey {} ate the {food} in the barn."
DEVICE = "Click the {} button to open the {thing}."
CHOICES = {
    "team": ["team", "players", "squad", "club"],
    "game": ["game", "match", "final"],
    "mood": ["furious", "young", "patient"],
    "town": ["Leeds", "York", "Zürich", "Bath", "Hull"],
    "hour": ["noon", "dawn", "six o'clock", "9:30"],
    "act": ["tax", "veto", "legislate", "borrow"],
    "year": ["1805", "1914", "time"],
    "food": ["cheese", "grain", "bread"],
    "thing": ["file", "menu", "window"],
}
ODDITIES = [
    "=SUM(A1) is null, NA or 007 to the top clerk.",
    "The 東京 駅 coach rang \x1b[31m its bell\x07 for a zebra.",
    "The coach's <s> and <unk> and __ and [brackets] are text.",
]


def records(documents=24, sentences=60, seed=0):
    chance = random.Random(seed)
    for number in range(documents):
        year = 1800 + 8 * number
        mouse = (["mouse", "rat", "hen"], ANIMAL) if year < 1900 else (["mouse", "left"], DEVICE)
        lines = []
        for _ in range(sentences):
            words, pattern = chance.choice([*PATTERNS, mouse, (["rat", "hen"], ANIMAL)])
            filling = {name: chance.choice(options) for name, options in CHOICES.items()}
            lines.append(pattern.format(chance.choice(words), **filling))
        text = " ".join(lines) + ("\n" + "\n".join(ODDITIES) if number == 1 else "")
        yield {"president": ["Lincoln", "Grant", "O'Neil"][number % 3], "year": year, "text": text}


def write(path, **options):
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records(**options))
    path.write_text("".join(lines), encoding="utf-8")
    return path
