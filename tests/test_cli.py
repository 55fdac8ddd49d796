"""The command, on files as people save them."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fewer
from fewer._cli import main


def customers():
    rng = np.random.default_rng(0)
    churned = rng.integers(2, size=400)
    return pd.DataFrame(
        {
            "id": [f"c{i}" for i in range(400)],
            "spend": (1200 + 300 * rng.normal(size=400) + 400 * churned).round(2),
            "country": np.where(rng.random(400) < 0.2 + 0.5 * churned, "NA", "Côte"),
            "joined": pd.Timestamp("2021")
            + pd.to_timedelta(rng.integers(300, size=400) + 99 * churned, "D"),
            "noise": np.where(rng.random(400) < 0.1, np.nan, rng.random(400).round(3)),
            "churned": np.array(["stayed", "left"])[churned],
        }
    )


FRAME = customers()
CLEAN = FRAME.to_csv(index=False)
FITTED = fewer.AutoSelector().fit(FRAME.drop(columns="churned"), FRAME.churned)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, *options, file="data.csv"):
        if text is not None:
            (tmp_path / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        status = main([file, "--target", "churned", *options])
        return status, *capsys.readouterr()

    return run


def assert_clean_result(outcome):
    status, out, err = outcome
    assert (status, err) == (0, "")
    result = json.loads(out)
    assert [name.lower() for name in result["selected"]] == FRAME.columns[FITTED.selected_].tolist()
    assert [column["score"] for column in result["columns"]] == pytest.approx(FITTED.scores_)


def assert_refused(outcome, *words):
    status, out, err = outcome
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert all(word in err for word in words), err


def test_the_command_prints_the_report(tmp_path):
    (tmp_path / "data.csv").write_text(CLEAN, "utf-8")
    command = [sys.executable, "-m", "fewer", tmp_path / "data.csv", "--target", "churned"]
    assert subprocess.check_output(command, text=True).strip() == str(FITTED.report())


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        FRAME.to_csv(index=False, sep=";"),
        FRAME.to_csv(index=False, sep="\t", na_rep="N/A"),
        FRAME.to_csv(index=False, date_format="%d/%m/%Y"),
        FRAME.rename(columns=str.upper).to_csv(index=False),
        "Customers, by month\n\n" + CLEAN,
        CLEAN.replace(",left", ",Left ", 3).replace("Côte", "CO\u0302TE", 9),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\nc7,", "\n\n,,,,,\nc7,") + ",,,,,\n",
    ],
    ids=[
        "clean",
        "Windows",
        "semicolons",
        "tabs",
        "day first",
        "capitals",
        "title",
        "labels",
        "spaces",
        "empty rows",
    ],
)
def test_files_as_people_save_them_give_the_clean_result(run, text):
    assert_clean_result(run(text, "--json"))


@pytest.mark.parametrize(
    ("text", "cause", "options"),
    [
        (FRAME.to_csv(index=False, sep=";", decimal=","), "'spend'", ["--decimal", ","]),
        (
            FRAME.assign(spend=FRAME.spend.map("{:,}".format)).to_csv(index=False),
            "'spend'",
            ["--thousands", ","],
        ),
        (FRAME.to_csv(index=False, na_rep="unknown"), "'noise'", ["--na", "unknown"]),
        (
            FRAME.to_csv(index=False, date_format="%d %b %Y"),
            "'joined'",
            ["--date-format", "%d %b %Y"],
        ),
        (CLEAN.encode("latin-1"), "encoding", ["--encoding", "latin-1"]),
    ],
    ids=["decimal", "thousands", "gaps", "dates", "encoding"],
)
def test_other_spellings_name_the_option_that_mends_them(run, text, cause, options):
    assert_refused(run(text), cause, options[0])
    assert_clean_result(run(text, "--json", *options))


def test_dates_that_could_go_either_way_are_refused(run):
    early = FRAME[FRAME.joined.dt.day <= 12]
    assert_refused(
        run(early.to_csv(index=False, date_format="%m/%d/%Y")), "'joined'", "--date-format"
    )


def test_one_late_word_among_numbers_is_noticed(run):
    rows = "".join(f"{i % 7}.5,{i % 2}\n" for i in range(50_000))
    assert_refused(run(f"x,churned\n{rows}oops,1\n"), "'x'", "'oops'")


def test_parquet_and_globs(run, tmp_path):
    FRAME[:150].to_parquet(tmp_path / "a.parquet")
    FRAME[150:].to_parquet(tmp_path / "b.parquet", index=False)
    assert_clean_result(run(None, "--json", file="*.parquet"))


def test_methods_sizes_and_forced_columns(run):
    options = ["--method", "JMI", "-k", "2", "--include", "noise", "--exclude", "spend,country"]
    assert json.loads(run(CLEAN, "--json", *options)[1])["selected"] == ["noise", "joined"]


def test_a_wrong_name_suggests_the_nearest(run):
    assert_refused(run(CLEAN.replace("churned", "churn")), "Did you mean 'churn'")
    assert_refused(run(CLEAN, "--exclude", "spent"), "Did you mean 'spend'")


@pytest.mark.parametrize("text", ["", "churned,x\n", "churned\na\nb\n", b"\x00\xff\x01" * 99])
def test_useless_files_give_one_line(run, text):
    assert_refused(run(text), "fewer: error:")


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.parquet"])
def test_the_reduced_table_keeps_its_values(run, tmp_path, name):
    assert run(CLEAN, "--output", name, "--plot", "scores.png")[0] == 0
    if name.endswith("parquet"):
        saved = pd.read_parquet(name)
    else:
        saved = pd.read_csv(name, sep=None, engine="python", keep_default_na=False)
    assert saved.astype(str).equals(FRAME[["spend", "country", "joined", "churned"]].astype(str))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", name, "scores.png"]


def test_the_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "link.csv").symlink_to("data.csv")
    assert_refused(run(CLEAN, "--output", "link.csv"), "input file")
    assert_refused(run(CLEAN, "--plot", "./data.csv"), "input file")
    assert (tmp_path / "data.csv").read_text("utf-8") == CLEAN


def test_a_failed_write_leaves_nothing_behind(run, tmp_path):
    assert_refused(run(CLEAN, "--plot", "scores.nonsense"), "nonsense")
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]
