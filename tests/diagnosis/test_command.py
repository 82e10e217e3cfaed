"""python -m torchlemma diagnose, and the forms of its report."""

import json
import signal
import subprocess
import sys
from html.parser import HTMLParser

import pytest
import torch

from torchlemma import diagnose
from torchlemma.diagnosis.command import main

FAULT = """import sys, torch
torch.nn.functional.cross_entropy(torch.tensor([20.0, 0.0]), torch.tensor(0))
"""


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "argv", sys.argv)
    monkeypatch.setattr("threading._shutdown", lambda: None)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

    def write(text, name="train.py"):
        (tmp_path / name).write_text(text)
        return name

    return write


def _process(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_the_program_meets_what_python_would_give_it(script):
    script("ANSWER = 7", "beside.py")
    name = script(
        FAULT + "import beside, pickle\nclass Own: ...\npickle.dumps(Own())\n"
        "print(sys.argv, __name__, __file__, sys.path[0], __spec__, __package__)\n"
        "sys.exit(beside.ANSWER)"
    )
    arguments = name, "--steps", "x y", "--json", "-h", "--", "z"
    plain, watched = _process(*arguments), _process("-m", "torchlemma", "diagnose", *arguments)
    assert watched.returncode == plain.returncode == 7
    assert watched.stdout.startswith(plain.stdout) and "train.py:2" in watched.stdout


def test_a_thread_that_outlives_the_script_is_waited_for(script):
    name = script(
        "import threading, concurrent.futures\n"
        "idle = concurrent.futures.ThreadPoolExecutor()\nidle.submit(print)\n"
        f"threading.Timer(0.5, exec, [{FAULT!r}, {{}}]).start()"
    )
    found = _process("-m", "torchlemma", "diagnose", "--strict", "--json", name)
    assert found.returncode == 1 and json.loads(found.stdout)["findings"]


def test_ctrl_c_prints_the_report_and_ends_the_program_as_it_would(script):
    name = script(FAULT + "import signal\nsignal.raise_signal(signal.SIGINT)")
    found = _process("-m", "torchlemma", "diagnose", name)
    assert found.returncode == -signal.SIGINT and "1 finding" in found.stdout


@pytest.mark.parametrize(
    ("options", "text", "status"),
    [
        ([], FAULT, 0),
        (["--strict"], FAULT, 1),
        (["--strict"], FAULT + "sys.exit(0)", 1),
        (["--strict"], FAULT + "sys.exit(3)", 3),
        (["--strict", "--tolerance", "2"], FAULT, 0),
        ([], FAULT + "sys.exit('no data')", "no data"),
    ],
)
def test_the_exit_status(script, options, text, status):
    assert main([*options, script(text)]) == status


@pytest.mark.parametrize("text", [FAULT + "1 / 0", "def ("])
def test_an_exception_has_the_traceback_of_the_program_alone(script, capsys, text):
    assert main([script(text)]) == 1
    out, error = capsys.readouterr()
    assert "torchlemma diagnose:" in out and error.count('File "') == 1 and "train.py" in error


def test_steps_are_counted_once_each_and_cannot_be_caught(script, capsys):
    text = """import torch
class Wrapped(torch.optim.SGD):
    def step(self):
        super().step()
x = torch.ones(2, requires_grad=True)
torch.optim.SGD([x])
optimizer = Wrapped([x])
for k in range(100):
    try:
        print("step", k)
        x.sum().backward()
        optimizer.step()
    except Exception:
        pass
"""
    assert main(["--steps", "3", script(text)]) == 0
    out = capsys.readouterr().out
    assert "step 2" in out and "step 3\n" not in out and "Stopped after step 3." in out


def test_json_goes_to_a_new_file_and_overwrites_none(script, tmp_path, capsys):
    text = FAULT + "torch.nn.functional.soft_margin_loss(torch.tensor(-200.0), torch.tensor(1.0))"
    arguments = ["--json", "--output", "report.json", script(text)]
    main(arguments)
    with pytest.raises(SystemExit):
        main(arguments)
    assert "report.json: File exists" in capsys.readouterr().err
    report = json.loads((tmp_path / "report.json").read_text(), parse_constant=pytest.fail)
    assert (report["ok"], report["calls"], report["checked"]) == (False, 2, 2)
    assert [(x["line"], x["value_error"]) for x in report["findings"]] == [
        (3, sys.float_info.max),
        (2, pytest.approx(1)),
    ]


def test_a_module_runs_as_with_python_m(script, capsys, tmp_path):
    sys.path.insert(0, str(tmp_path))
    script(FAULT + "print(sys.argv[1:], __name__)", "some_trainer.py")
    assert main(["--strict", "-m", "some_trainer", "-m"]) == 1
    assert "['-m'] __main__" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name the script"),
        (["absent.py"], "absent.py: No such file"),
        (["-m", "absent"], "no module called absent"),
        (["--steps", "0", "train.py"], "at least 1"),
        (["--tolerance", "-1", "train.py"], "positive"),
        (["--stirct", "train.py"], "--stirct"),
    ],
)
def test_a_bad_command_is_explained_before_anything_runs(script, capsys, arguments, words):
    script("print('ran')")
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    out, error = capsys.readouterr()
    assert words in error and not out


def test_in_a_notebook_the_source_stays_text():
    with diagnose() as report:
        torch.tensor([1e6, 1000000.0625, 1000000.0625], requires_grad=True).var()  # <script>
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), text.append
    parser.feed(report._repr_html_())
    assert "table" in tags and "script" not in tags and "# <script>" in "".join(text)
