"""The command, on files as people save them."""

import csv
import gzip
import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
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


def assert_clean_result(outcome, warning=None):
    status, out, err = outcome
    assert status == 0, err
    assert err == "" if warning is None else warning in err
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
        CLEAN.replace(",", ", "),
        CLEAN.replace("\nc7,", "\n\n,,,,,\nc7,") + ",,,,,\n",
        CLEAN.replace("\nc7,", "\n   \nc7,"),
        CLEAN.replace("\n", "\r\n", 50),
        "Customers,,,,,\nExported,2024,,,,\n,,,,,\n" + CLEAN,
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\nc7,", "\n'c7,").replace("\nc9,", "\nc9',"),
        FRAME.to_csv(index=False, date_format="%m/%d/%y"),
    ],
    ids=[
        "clean",
        "Windows",
        "semicolons",
        "tabs",
        "day first",
        "capitals",
        "title",
        "spaces",
        "empty rows",
        "a line of spaces",
        "mixed line ends",
        "padded title",
        "trailing separators",
        "apostrophes",
        "short years",
    ],
)
def test_files_as_people_save_them_give_the_clean_result(run, text):
    assert_clean_result(run(text, "--json"))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (CLEAN.replace(",left", ",Left ", 3).replace("Côte", "CO\u0302TE", 9), "count as one"),
        (CLEAN.replace(",left", ",left.", 3).replace("stayed", "\uff53tayed\xa0", 3), "as one"),
        (CLEAN + "Total,560000,,,200,left\n,,,,,\n", "totals and was left out"),
        (CLEAN + "c400,1,,,,?\nc401,1,,,,\n", "2 row(s) without a label"),
    ],
    ids=["letter case", "periods and wide letters", "totals", "no label"],
)
def test_what_is_merged_or_left_out_is_said(run, text, warning):
    assert_clean_result(run(text, "--json"), warning)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (FRAME.to_csv(index=False, sep=";", decimal=","), ["--decimal", ","]),
        (
            FRAME.assign(spend=FRAME.spend.map("{:,}".format)).to_csv(index=False),
            ["--thousands", ","],
        ),
        (FRAME.to_csv(index=False, na_rep="unknown"), ["--na", "unknown"]),
        (FRAME.to_csv(index=False, date_format="%d %b %Y"), ["--date-format", "%d %b %Y"]),
        (CLEAN.encode("latin-1"), ["--encoding", "latin-1"]),
        (CLEAN.replace("Côte", "€").encode("cp1252"), ["--encoding", "cp1252"]),
        (CLEAN.encode("utf-16"), ["--encoding", "utf-16"]),
        (FRAME.to_csv(index=False, date_format="%d/%m/%y"), ["--date-format", "%d/%m/%y"]),
        (CLEAN.replace("left", "None"), ["--categorical", "churned"]),
        ("Title\n\n" + FRAME.to_csv(index=False, sep="|"), ["--skip", "2", "--delimiter", "|"]),
    ],
    ids=[
        "decimal",
        "thousands",
        "gaps",
        "dates",
        "latin-1",
        "cp1252",
        "utf-16",
        "short years",
        "None",
        "skip",
    ],
)
def test_other_spellings_need_no_option_and_take_one(run, text, options):
    assert_clean_result(run(text, "--json"))
    assert_clean_result(run(text, "--json", *options))


def test_a_file_too_large_to_load_is_streamed(run, monkeypatch):
    monkeypatch.setattr("fewer._cli.run._LOADED", 0)
    monkeypatch.setattr("fewer._cli.csv._CHUNK", 2048)
    text = FRAME.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    assert_clean_result(run(text + "c400;1;;;;?\n", "--json"), "1 row(s) without")


def test_rare_signs_do_not_hide_that_a_file_is_utf_8(run):
    spend = FRAME.spend.map("\u20b9{:,.2f}".format)
    assert_clean_result(run(FRAME.assign(spend=spend).to_csv(index=False), "--json"))


def test_files_are_joined_whatever_the_letter_case_of_their_names(run, tmp_path):
    FRAME[:150].to_csv(tmp_path / "a.csv", index=False)
    FRAME[150:].rename(columns=str.upper).to_csv(tmp_path / "b.csv", index=False)
    assert_clean_result(run(None, "--json", file="?.csv"))


def test_a_file_without_a_header(run, capsys):
    run(FRAME.to_csv(index=False, header=False))
    for target in ("column5", "5", "-1"):
        assert main(["data.csv", "--no-header", f"--target={target}", "--json"]) == 0
        names = json.loads(capsys.readouterr().out)["selected"]
        assert names == [f"column{j}" for j in FITTED.selected_]


@pytest.mark.parametrize("file", ["data.csv", "data.parquet"])
def test_the_exact_name_wins_and_a_name_may_hold_a_line_break(run, file):
    frame = FRAME.rename(columns={"noise": "Churned", "spend": "spend\r\n(€)"})
    text = frame.to_parquet() if "parquet" in file else frame.to_csv(index=False)
    result = json.loads(run(text, "--json", file=file)[1])
    assert (result["target"], result["selected"][0]) == ("churned", "spend\r\n(€)")


def test_only_folders_between_the_files_are_columns(run, tmp_path):
    (tmp_path / "spend=5").mkdir()
    assert_clean_result(run(CLEAN, "--json", file="spend=5/data.csv"))
    shuffled = FRAME.sample(frac=1, random_state=0)
    shuffled.to_parquet(tmp_path / "spend=5/parts", partition_cols=["country"])
    result = json.loads(run(None, "--json", file="spend=5/parts")[1])
    assert sorted(own["feature"] for own in result["columns"]) == sorted(FRAME.columns[:-1])
    assert set(result["selected"]) == set(FITTED.get_feature_names_out())


def test_parquet_keeps_its_types_and_may_hold_json(run):
    table = pa.table(FRAME.assign(wait=pd.to_timedelta(FRAME.spend, "s")))
    table = table.append_column("extra", pa.array(['{"a": 1}', "[]"] * 200, pa.json_()))
    pq.write_table(table, "data.parquet")
    assert run(None, "--include=wait,extra", "-o", "out.parquet", file="data.parquet")[0] == 0
    assert pq.read_table("out.parquet")["wait"] == table["wait"]


def test_a_closed_pipe_is_no_error(tmp_path):
    (tmp_path / "data.csv").write_text(CLEAN, "utf-8")
    command = [sys.executable, "-m", "fewer", tmp_path / "data.csv", "--target", "churned"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_being_terminated_leaves_nothing_behind(run, tmp_path, monkeypatch):
    def terminated(path, *_):
        path.write_text("half")
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("fewer._cli.output._write_text", terminated)
    with pytest.raises(SystemExit, match="143"):
        run(CLEAN, "--output", "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_dates_that_could_go_either_way_are_refused(run):
    early = FRAME[FRAME.joined.dt.day <= 12]
    assert_refused(
        run(early.to_csv(index=False, date_format="%m/%d/%Y")), "'joined'", "--date-format"
    )


def test_points_that_may_group_thousands_are_refused(run):
    spend = FRAME.spend.round().astype(int)
    grouped = FRAME.assign(spend=spend.map("{:,}".format).str.replace(",", "."))
    text = grouped.drop(columns="noise").to_csv(index=False, sep=";")
    assert_refused(run(text), "'spend'", "--thousands", "--decimal")
    assert run(text, "--decimal", ".")[0] == 0
    assert run(text, "--thousands", ".", "--output", "out.parquet")[0] == 0
    assert pd.read_parquet("out.parquet").spend.tolist() == spend.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (CLEAN.replace("\nc7,", "\nc7,x,"), "line 9 has 7 field"),
        (CLEAN + "# c400,1\n", "line 402 has 2 field"),
        (CLEAN.replace("\nc7,", '\n"c7,'), "line 9 has a stray quote"),
        (
            "Title\n\n" + CLEAN.replace("\nc3,", '\n"c\n3",').replace("\nc7,", "\nc7,x,"),
            "line 12 has",
        ),
        (CLEAN.replace("noise", "churned"), "twice"),
        (CLEAN.replace("\nc7,", '\n"c7,').replace("\nc30,", '\nc30",'), "line 9 has a stray"),
    ],
    ids=["empty", "long", "short", "quote", "below a title", "two targets", "two quotes"],
)
def test_a_refusal_names_the_cause(run, text, cause):
    assert_refused(run(text), cause)


def test_a_wide_table_of_labels(run):
    genes = np.random.default_rng(0).choice(["AA", "Aa", "aa"], size=(60, 300))
    frame = pd.DataFrame(genes).add_prefix("g").assign(churned=genes[:, 7] == "Aa")
    assert json.loads(run(frame.to_csv(index=False), "--json", "-k", "1")[1])["selected"] == ["g7"]


def test_a_repeated_name_is_reported(run):
    status, _, err = run(CLEAN.replace("noise", "spend"))
    assert status == 0
    assert "repeats 'spend'" in err


def test_categorical_columns_are_compared_as_typed(run):
    text = "version,churned\n" + "1.1,a\n1.10,b\n" * 50
    assert json.loads(run(text, "--json", "--categorical", "version")[1])["selected"] == ["version"]


def test_advice_names_options(run):
    assert "-k 1 keeps" in run("x,churned\n" + "1,a\n1,b\n2,a\n2,b\n" * 20)[2]


def test_gzip_and_a_file_named_twice(run, tmp_path, capsys):
    assert_clean_result(run(gzip.compress(CLEAN.encode()), "--json", file="data.csv.gz"))
    status = main(["data.csv.gz", "*.gz", "--target", "churned", "--json"])
    assert_clean_result((status, *capsys.readouterr()))


def test_one_late_word_among_numbers_is_noticed(run):
    rows = "".join(f"{i % 70}.5,{i % 2}\n" for i in range(50_000))
    assert (
        "'x' is numbers or dates but for values such as 'oops'"
        in run(f"x,churned\n{rows}oops,1\n")[2]
    )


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


def save_all(run, frame, name, *options, file="data.csv"):
    """Run the command so that it keeps every column."""
    frame = frame.assign(churned=["a", "b"] * (len(frame) // 2))
    text = frame.to_parquet() if file.endswith("parquet") else frame.to_csv(index=False)
    include = [f"--include={column}" for column in frame.columns[:-1]]
    assert run(text, *include, "--output", name, *options, file=file)[0] == 0


def columns_of(name):
    with open(name, encoding="utf-8", newline="") as file:
        rows = csv.reader(file, delimiter="\t" if name.endswith("tsv") else ",")
        return {column[0]: list(column[1:]) for column in zip(*rows, strict=True)}


@pytest.mark.parametrize("file", ["data.csv", "data.parquet"])
def test_text_never_becomes_a_formula(run, file):
    notes = ["=1+1", "+A1", "-A1", "@home", " =A1", "=A1\n+1", "a=b", "-5"]
    frame = pd.DataFrame({'=a "note"': notes, "x": [-1.5, -2.0] * 4})
    for name in ("out.csv", "out.tsv"):
        save_all(run, frame, name, file=file)
        saved = columns_of(name)
        assert saved['\'=a "note"'] == ["'" + note for note in notes[:6]] + notes[6:]
        assert saved["x"] == ["-1.5", "-2.0"] * 4
    save_all(run, frame, "out.parquet", file=file)
    assert pd.read_parquet("out.parquet")['=a "note"'].tolist() == notes


def test_saved_values_keep_their_spelling(run):
    exact = {
        "zip": ["00123", "04500"],
        "long": [str(10**22 + 1), str(10**22 + 3)],
        "longer": [str(10**45 + 1), str(10**45 + 3)],
        "version": ["1,10", "1,1"],
        "phone": ["+49176369616", "+49176369617"],
        "born": ["25/03/55", "26/03/55"],
        "note": ["a\r\n  \nb", "NA"],
    }
    values = exact | {"price": ["-1,50", "2,00"], "day": ["31.01.2024", "01.02.2024"]}
    options = ["--decimal", ",", "--categorical", "version"]
    save_all(run, pd.DataFrame(values), "out.csv", *options)
    assert columns_of("out.csv") == values | {"churned": ["a", "b"]}
    save_all(run, pd.DataFrame(values), "out.parquet", *options)
    saved = pd.read_parquet("out.parquet")
    assert saved[list(exact)].to_dict("list") == exact
    assert saved.price.tolist() == [-1.5, 2]


def test_the_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "link.csv").symlink_to("data.csv")
    assert_refused(run(CLEAN, "--output", "link.csv"), "input file")
    assert_refused(run(CLEAN, "--plot", "./data.csv"), "input file")
    assert_refused(run(None, "--output", "data.csv", file="l*.csv"), "input file")
    assert (tmp_path / "data.csv").read_text("utf-8") == CLEAN


def test_a_failed_write_leaves_nothing_behind(run, tmp_path):
    assert_refused(run(CLEAN, "--plot", "scores.nonsense"), "nonsense")
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


@pytest.mark.filterwarnings("ignore:.*(distinct whole values|all but determines)")
@pytest.mark.parametrize(
    ("name", "target", "reading", "needed"),
    [
        ("telco.csv", "Churn", {}, {"TotalCharges"}),
        ("air_quality_eu.csv", "C6H6(GT)", {"sep": ";"}, {"PT08.S2(NMHC)"}),
        ("seoul_bike_cp1252.csv", "y", {"encoding": "cp1252"}, {"Functioning Day", "Rainfall(mm)"}),
        ("pima_no_header.csv", "column8", {"names": [f"column{j}" for j in range(9)]}, {"column1"}),
    ],
)
def test_public_files_give_the_picks_of_pandas(saved_file, capsys, name, target, reading, needed):
    path = saved_file(name)
    assert main([str(path), "-t", target, "--json", *["--no-header"] * ("names" in reading)]) == 0
    picks = json.loads(capsys.readouterr().out)["selected"]
    frame = pd.read_csv(path, **reading)
    X = frame.drop(columns=target)
    assert picks == X.columns[fewer.AutoSelector().fit(X, frame[target]).selected_].tolist()
    assert needed <= set(picks)
