from pathlib import Path

import polars as pl
import pytest
from scipy.stats import spearmanr

from parvec import ParvecError

ANIMAL, DEVICE = "A grey {} ate the cheese in the barn.", "Click the {} button to open the file."
TEAM, TRAVEL = "The {} praised the team after the game.", "We boarded the {} to York at noon."
# People's graded change, and the sentences of each period.
WORDS = {
    "mouse": (0.9, [ANIMAL] * 24, [DEVICE] * 24),
    "coach": (0.5, [TEAM] * 14 + [TRAVEL] * 10, [TEAM] * 10 + [TRAVEL] * 14),
    "bus": (0.0, [TRAVEL] * 24, [TRAVEL] * 24),
    "tram": (0.2, [TRAVEL] * 24, []),
}


@pytest.fixture
def dwug():
    for word, (_, *periods) in WORDS.items():
        lines = ["identifier\tgrouping\tcontext\tindexes_target_token"]
        for period, patterns in enumerate(periods, 1):
            for pattern in patterns:
                start = pattern.index("{")
                span = f"{start}:{start + len(word)}"
                lines.append(f"u{len(lines)}\t{period}\t{pattern.format(word)}\t{span}")
        Path(f"set/data/{word}").mkdir(parents=True)
        Path(f"set/data/{word}/uses.csv").write_text("\n".join(lines))
    Path("set/stats/opt").mkdir(parents=True)
    graded = "".join(f"{word}\t{gold}\n" for word, (gold, *_) in WORDS.items())
    Path("set/stats/opt/stats_groupings.csv").write_text(f"lemma\tchange_graded\n{graded}")
    return "set"


def test_change_is_scored_against_peoples(shared_db, dwug, caplog):
    found = dict(shared_db.evaluate("change", dwug, answers="a.csv").rows())
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    answers = pl.read_csv("a.csv")
    assert dict(answers["word", "changed"].rows()) == {"bus": False, "coach": False, "mouse": True}
    assert found["spearman"] == pytest.approx(
        100 * spearmanr(answers["gold"], answers["change"])[0]
    )
    counts = "stable left alone", "changed flagged", "scored", "skipped"
    assert [found[name] for name in counts] == [100, 50, 3, 1]


def test_a_set_without_graded_change_is_named(shared_db, dwug):
    Path("set/stats/opt/stats_groupings.csv").unlink()
    with pytest.raises(ParvecError, match="no graded change"):
        shared_db.evaluate("change", dwug)
